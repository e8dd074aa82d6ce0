/* YAML nodes as fields, numbers and formulas. */
#include "base/text.h"
#include "formula/characters.h"
#include "io/job/reader.h"

#include <inttypes.h>
#include <string.h>

ql_place ql_yaml_place(const ql_job_reader *r, const ql_yaml *node)
{
    return (ql_place){r->files.items[node->file].name, node->line, node->column};
}

static bool is_empty(const ql_yaml *node)
{
    return node->kind == QL_YAML_SCALAR && !node->count;
}

/* "{T}" without its quotes. */
static bool is_bare_variable(const ql_yaml *node)
{
    return node->kind == QL_YAML_MAPPING && node->is_bracketed && node->count == 2 && is_empty(&node->items[1]) &&
           ql_name_length(node->items->text) &&
           strspn(node->items->text + ql_name_length(node->items->text), ":0123456789d") ==
               node->items->count - ql_name_length(node->items->text);
}

void ql_record_wrong_kind(ql_job_reader *r, const ql_yaml *node, const char *what, const char *wanted)
{
    const char *found = node->kind == QL_YAML_LIST ? "a list" : "a mapping";
    if (is_bare_variable(node))
        found = ql_arena_printf(r->scratch, "a mapping to YAML; a value that starts with `{` needs quotes: \"{%s}\"",
                                node->items->text);
    else if (is_empty(node))
        found = "empty";
    else if (node->kind == QL_YAML_SCALAR)
        found = ql_arena_printf(r->scratch, "the text `%.60s`%s", node->text,
                                strchr(node->text, ':') ? "; YAML needs a space after a key's `:`" : "");
    ql_error_record(r->err, QL_ERR_INPUT, ql_yaml_place(r, node), "%s must be %s, but is %s", what, wanted, found);
}

static ql_status unknown_field(ql_job_reader *r, const ql_yaml *key, const char *what, const char *const *names,
                               size_t count)
{
    ql_nearest nearest = {.word = ql_arena_printf(r->scratch, "%.*s", (int)strcspn(key->text, "["), key->text)};
    const char *mend = "; the keys are", *odd = key->text;
    for (size_t i = 0; i < count; i++) {
        const char *name = ql_arena_printf(r->scratch, "%.*s", (int)strcspn(names[i], "["), names[i]);
        ql_nearest_offer(&nearest, name);
        mend = ql_arena_printf(r->scratch, "%s%s `%s`", mend, i ? "," : "", name);
    }
    while (*odd && !(*odd & 0x80))
        odd++;
    if (*odd)
        mend = ql_arena_printf(r->scratch, "; it has %s", ql_character_text(r->scratch, odd));
    else if (strchr(key->text, ':'))
        mend = "; YAML needs a space after a key's `:`";
    else if (nearest.best)
        mend = ql_suggestion(r->scratch, nearest.best);
    else if (key->is_bracketed && is_empty(key + 1))
        mend = "; inside {...} YAML cuts a value at a comma, so put quotes round it";
    return ql_fail_at(r->err, ql_yaml_place(r, key), "unknown key `%.200s` in %s%s", key->text, what, mend);
}

static bool is_field(const char *key, const char *name)
{
    size_t length = strcspn(name, "[");
    return !strncmp(key, name, length) &&
           (!key[length] || (name[length] && key[length + strspn(key + length, " ")] == '['));
}

ql_status ql_read_fields(ql_job_reader *r, const ql_yaml *map, const char *what, const char *const *names, size_t count,
                         const ql_yaml **values)
{
    for (size_t i = 0; i < count; i++)
        values[i] = NULL;
    if (map->kind != QL_YAML_MAPPING || is_bare_variable(map))
        return ql_wrong_kind(r, map, what, "a mapping of `key: value` lines");
    QL_EACH_KEY (key, map) {
        size_t i = 0;
        while (i < count && !is_field(key->text, names[i]))
            i++;
        if (i == count)
            return unknown_field(r, key, what, names, count);
        if (values[i])
            return ql_fail_at(r->err, ql_yaml_place(r, key), "the key `%.200s` is repeated in %s", key->text, what);
        values[i] = key + 1;
    }
    return QL_OK;
}

ql_yaml ql_as_list(const ql_yaml *node)
{
    return node->kind == QL_YAML_LIST ? *node : (ql_yaml){.kind = QL_YAML_LIST, .count = 1, .items = node};
}

ql_text ql_literal_text(const ql_yaml *scalar)
{
    return (ql_text){scalar->text,   scalar->file,         scalar->line,
                     scalar->column, scalar->first_column, .may_be_cut = scalar->is_bracketed};
}

ql_status ql_read_choice(ql_job_reader *r, const ql_yaml *node, const char *what, const char *const names[2],
                         int *choice)
{
    ql_text text;
    QL_TRY(ql_read_text(r, node, what, &text));
    ql_nearest nearest = {.word = text.chars};
    for (*choice = 0; *choice < 2; ++*choice) {
        if (!strcmp(text.chars, names[*choice]))
            return QL_OK;
        ql_nearest_offer(&nearest, names[*choice]);
    }
    return ql_fail_at(r->err, ql_yaml_place(r, node), "%s must be `%s` or `%s`, not `%.100s`%s", what, names[0],
                      names[1], text.chars, ql_suggestion(r->scratch, nearest.best));
}

/* Puts the value's name in front of a scanner's complaint. */
static ql_status within(ql_job_reader *r, const char *what, ql_status status)
{
    if (status != QL_OK)
        ql_wrap(r->err, "in %s", what);
    return status;
}

ql_status ql_read_integer(ql_job_reader *r, const ql_yaml *node, const char *what, int64_t least, int64_t *value)
{
    ql_text text;
    QL_TRY(ql_read_text(r, node, what, &text));
    ql_scanner scanner = ql_scan(&r->draft, &text);
    QL_TRY(within(r, what, ql_scan_integer(&scanner, "an integer", value)));
    QL_TRY(within(r, what, ql_expect_end(&scanner, "one integer alone")));
    if (*value < least)
        return ql_fail_at(r->err, ql_yaml_place(r, node), "%s must be at least %" PRId64 ", not %" PRId64, what, least,
                          *value);
    return QL_OK;
}

static ql_status scan_integers(ql_scanner *scanner, ql_integers *values)
{
    do {
        int64_t value;
        QL_TRY(ql_scan_integer(scanner, "an integer", &value));
        QL_PUSH(scanner->draft->arena, values, value);
    } while (ql_accept(scanner, ','));
    return QL_OK;
}

static ql_status read_each(ql_job_reader *r, const ql_yaml *node, const char *what,
                           ql_status (*scan)(ql_scanner *, ql_integers *), ql_integers *values)
{
    ql_yaml list = ql_as_list(node);
    QL_EACH_ITEM (item, &list) {
        ql_text text;
        if (item->kind != QL_YAML_SCALAR)
            return ql_wrong_kind(r, item, item == node ? what : ql_arena_printf(r->scratch, "an item of %s", what),
                                 "an integer");
        QL_TRY(ql_read_text(r, item, what, &text));
        ql_scanner scanner = ql_scan(&r->draft, &text);
        QL_TRY(within(r, what, scan(&scanner, values)));
        QL_TRY(within(
            r, what,
            ql_expect_end(&scanner, scan == scan_integers ? "`,` or the end" : "values such as `0..7 step 2, 9`")));
    }
    return QL_OK;
}

ql_status ql_read_integers(ql_job_reader *r, const ql_yaml *node, const char *what, ql_integers *values)
{
    return read_each(r, node, what, scan_integers, values);
}

ql_status ql_read_values(ql_job_reader *r, const ql_yaml *node, const char *what, ql_tuples *values)
{
    ql_integers integers = {0};
    QL_TRY(read_each(r, node, what, ql_parse_values, &integers));
    return ql_make_tuples(&r->draft, &integers, 1, what, ql_yaml_place(r, node), values);
}

ql_status ql_read_formula(ql_job_reader *r, const ql_yaml *node, const ql_head *head, ql_formula *formula)
{
    ql_yaml list = ql_as_list(node);
    if (!list.count)
        return ql_fail_at(r->err, ql_yaml_place(r, node), "the list of formulas for `%s` is empty", head->name);
    ql_formula_parser parser = ql_formula_begin(&r->draft, head);
    QL_EACH_ITEM (item, &list) {
        if (item->kind == QL_YAML_LIST)
            return ql_fail_at(r->err, ql_yaml_place(r, item),
                              "a list of formulas holds no lists, and YAML reads `- - A` as a nested list; for a minus "
                              "sign write `- -A`");
        if (item->kind != QL_YAML_SCALAR || is_empty(item))
            return ql_wrong_kind(r, item,
                                 ql_arena_printf(r->scratch, "%s`%s`", item == node ? "" : "an item of ", head->name),
                                 "a formula");
        ql_text text;
        QL_TRY(ql_read_text(r, item, "a formula", &text));
        QL_TRY(ql_formula_add(&parser, &text));
    }
    *formula = ql_formula_end(&parser);
    return QL_OK;
}
