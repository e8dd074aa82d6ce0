/* The sections that name things for formulas to use: `sets`, `quarks`, `currents` and `define`. */
#include "io/job/reader.h"

#include <inttypes.h>
#include <string.h>

static ql_status read_head(ql_job_reader *r, const ql_yaml *key, ql_head *head)
{
    ql_text text = ql_literal_text(key);
    return ql_parse_head(&r->draft, &text, head);
}

/* A mapping from values of the first key. One whose first value is empty is rather a variable without its quotes. */
static bool has_cases(const ql_head *head, const ql_yaml *node)
{
    return head->keys.count && node->kind == QL_YAML_MAPPING && node->count &&
           (node->items[1].count || !node->is_bracketed);
}

static ql_status add_case(ql_job_reader *r, const ql_head *head, const ql_yaml *key, ql_numbering *cases)
{
    int64_t value;
    size_t count = cases->keys.count;
    QL_TRY(ql_read_integer(r, key, ql_arena_printf(r->scratch, "a case of `%s`", head->name), INT64_MIN, &value));
    if (ql_number(r->draft.arena, cases, (uint64_t)value) < count)
        return ql_fail_at(r->err, ql_yaml_place(r, key), "the case %" PRId64 " of `%s` is repeated", value, head->name);
    return QL_OK;
}

static ql_status read_tuples(ql_job_reader *r, const ql_yaml *node, const char *what, ql_tuples *tuples)
{
    if (node->kind != QL_YAML_LIST || !node->count || node->items->kind != QL_YAML_LIST)
        return ql_read_values(r, node, what, tuples);
    ql_integers values = {0};
    size_t width = 0;
    QL_EACH_ITEM (item, node) {
        size_t before = values.count;
        QL_TRY(ql_read_integers(r, item, what, &values));
        width = item == node->items ? values.count : width;
        if (width < 1 || width > QL_MAX_KEYS)
            return ql_fail_at(r->err, ql_yaml_place(r, item), "a tuple of %s must have from 1 to %d integers", what,
                              QL_MAX_KEYS);
        if (values.count - before != width)
            return ql_fail_at(r->err, ql_yaml_place(r, item),
                              "this tuple of %s has the length %zu, but the first has %zu", what, values.count - before,
                              width);
    }
    return ql_make_tuples(&r->draft, &values, (int)width, what, ql_yaml_place(r, node), tuples);
}

static ql_status read_set(ql_job_reader *r, const ql_head *head, const ql_yaml *node, ql_set *set)
{
    const char *what = ql_arena_printf(r->scratch, "the set `%s`", head->name);
    if (head->keys.count > 1 || head->index_count)
        return ql_fail_at(r->err, head->place, "%s can have one key at most, and no indices", what);
    if (head->keys.count && !has_cases(head, node))
        return ql_wrong_kind(r, node, what, "a mapping from each value of its key to a set");
    ql_tuples *tuples = QL_NEW(r->draft.arena, ql_tuples, head->keys.count ? node->count / 2 : 1);
    *set = (ql_set){.name = head->name, .has_key = head->keys.count, .tuples = tuples};
    if (!set->has_key)
        return read_tuples(r, node, what, tuples);
    QL_EACH_KEY (key, node) {
        QL_TRY(add_case(r, head, key, &set->cases));
        QL_TRY(read_tuples(r, key + 1, what, tuples));
        if (tuples++->width != set->tuples->width)
            return ql_fail_at(r->err, ql_yaml_place(r, key + 1), "all cases of %s must have tuples of one length",
                              what);
    }
    return QL_OK;
}

ql_status ql_read_sets(ql_job_reader *r)
{
    QL_EACH (const ql_yaml *, key, &r->sections[QL_SECTION_SETS]) {
        ql_head head;
        ql_set *set = QL_NEW(r->draft.arena, ql_set, 1);
        QL_TRY(read_head(r, *key, &head));
        QL_TRY(read_set(r, &head, *key + 1, set));
        uint32_t name = ql_draft_name(&r->draft, head.name, strlen(head.name));
        if (r->draft.meanings.items[name].set)
            return ql_fail_at(r->err, head.place, "the set `%s` is declared twice", head.name);
        r->draft.meanings.items[name].set = set;
    }
    return QL_OK;
}

static ql_status declare_quark(ql_job_reader *r, const ql_head *head, uint32_t number)
{
    if (head->keys.count || head->index_count)
        return ql_fail_at(r->err, head->place, "the quark `%s` is declared by its name alone, as in `u: tau`",
                          head->name);
    ql_symbol field = {QL_SYMBOL_FIELD, head->name, head->place, 1, 2, .number = number};
    QL_TRY(ql_draft_declare(&r->draft, field));
    field.kind = QL_SYMBOL_ANTIFIELD;
    field.name = ql_arena_printf(r->draft.arena, "%sbar", head->name);
    return ql_draft_declare(&r->draft, field);
}

static ql_status declare(ql_job_reader *r, ql_section section, const ql_head *head, uint32_t number)
{
    if (section == QL_SECTION_QUARKS)
        return declare_quark(r, head, number);
    if (section == QL_SECTION_CURRENTS && head->index_count)
        return ql_fail_at(r->err, head->place, "the current `%s` can have keys, but no indices", head->name);
    return ql_draft_declare(
        &r->draft, (ql_symbol){section == QL_SECTION_DEFINE ? QL_SYMBOL_DEFINITION : QL_SYMBOL_CURRENT, head->name,
                               head->place, head->keys.count, head->index_count, .number = number});
}

ql_status ql_declare_operators(ql_job_reader *r)
{
    for (ql_section section = QL_SECTION_QUARKS; section <= QL_SECTION_DEFINE; section++) {
        for (uint32_t i = 0; i < r->sections[section].count; i++) {
            ql_head head;
            QL_TRY(read_head(r, r->sections[section].items[i], &head));
            QL_TRY(declare(r, section, &head, i));
        }
    }
    return QL_OK;
}

static ql_status scan_symbol(ql_scanner *scanner, const char *what, uint32_t *symbol)
{
    ql_place place = ql_scanner_place(scanner);
    uint32_t name;
    QL_TRY(ql_scan_name(scanner, what, &name));
    *symbol = ql_draft_symbol(scanner->draft, name);
    return *symbol == QL_NONE ? ql_draft_unknown_name(scanner->draft, name, place) : QL_OK;
}

static ql_status read_symbol(ql_job_reader *r, const ql_text *text, uint32_t *number)
{
    ql_scanner scanner = ql_scan(&r->draft, text);
    QL_TRY(scan_symbol(&scanner, "the name of a tensor or a definition", number));
    return ql_expect_end(&scanner, "a name alone, without keys or indices");
}

/* `keys` says in words what its `key_count` keys are. */
static ql_status read_line(ql_job_reader *r, const ql_yaml *node, const ql_head *owner, int key_count, const char *keys,
                           uint32_t *number)
{
    *number = QL_NONE;
    if (!node)
        return QL_OK;
    ql_text text;
    QL_TRY(ql_read_text(r, node, ql_arena_printf(r->scratch, "a line of `%s`", owner->name), &text));
    QL_TRY(read_symbol(r, &text, number));
    const ql_symbol *line = &r->draft.symbols.items[*number];
    if (line->key_count == key_count && (line->kind == QL_SYMBOL_ENTRY || line->index_count == 4))
        return QL_OK;
    return ql_fail_at(
        r->err, ql_yaml_place(r, node),
        "`%s` cannot serve as this line of `%s`, which needs a tensor or definition with %d %s (%s) and 4 "
        "indices",
        line->name, owner->name, key_count, key_count == 1 ? "key" : "keys", keys);
}

enum { FORWARD, BACKWARD, THIRD, FIELD_COUNT, LOOP = FIELD_COUNT };

static ql_status read_quark(ql_job_reader *r, const ql_head *head, const ql_yaml *node, ql_quark *quark)
{
    static const char *const NAMES[] = {"forward", "backward", "local"};
    const ql_yaml *fields[FIELD_COUNT] = {node};
    if (node->kind == QL_YAML_MAPPING)
        QL_TRY(ql_read_fields(r, node, ql_arena_printf(r->scratch, "the quark `%s`", head->name), NAMES, FIELD_COUNT,
                              fields));
    if (!fields[FORWARD])
        return ql_fail_at(r->err, head->place, "the quark `%s` needs a `forward` line", head->name);
    *quark = (ql_quark){.name = head->name, .place = head->place};
    QL_TRY(read_line(r, fields[FORWARD], head, 2, "to, from", &quark->lines.forward));
    QL_TRY(read_line(r, fields[BACKWARD], head, 2, "to, from", &quark->lines.backward));
    return read_line(r, fields[THIRD], head, 1, "the time", &quark->lines.local);
}

static ql_status read_bilinear(ql_job_reader *r, const ql_yaml *node, ql_current *current)
{
    static const char WHAT[] = "an antiquark and then a quark, as in `ubar d`";
    ql_text text;
    QL_TRY(ql_read_text(r, node, "`fields`", &text));
    ql_scanner scanner = ql_scan(&r->draft, &text);
    uint32_t left, right;
    QL_TRY(scan_symbol(&scanner, WHAT, &left));
    QL_TRY(scan_symbol(&scanner, WHAT, &right));
    QL_TRY(ql_expect_end(&scanner, "only the two fields' names"));
    const ql_symbol *symbols = r->draft.symbols.items;
    if (symbols[left].kind != QL_SYMBOL_ANTIFIELD || symbols[right].kind != QL_SYMBOL_FIELD)
        return ql_fail_at(r->err, ql_yaml_place(r, node), "`fields` must be %s", WHAT);
    current->antiquark = symbols[left].number;
    current->quark = symbols[right].number;
    return QL_OK;
}

static ql_status read_loop(ql_job_reader *r, const ql_head *head, const ql_yaml *node, ql_current *current)
{
    current->loop = QL_NONE;
    current->is_loop_open = !node && current->antiquark == current->quark;
    if (!node)
        return QL_OK;
    ql_text text;
    QL_TRY(ql_read_text(r, node, "`loop`", &text));
    if (!strcmp(text.chars, "none"))
        return QL_OK;
    if (current->antiquark != current->quark)
        return ql_fail_at(r->err, ql_yaml_place(r, node), "the current `%s` changes flavour, so it has no `loop`",
                          head->name);
    if (read_symbol(r, &text, &current->loop) != QL_OK)
        return ql_wrap(r->err, "the `loop` of `%s` is `none` or a name", head->name);
    const ql_symbol *loop = &r->draft.symbols.items[current->loop];
    if (loop->key_count == head->keys.count && loop->kind <= QL_SYMBOL_DEFINITION && loop->index_count <= 0)
        return QL_OK;
    return ql_fail_at(r->err, ql_yaml_place(r, node),
                      "`%s` cannot serve as the `loop` of `%s`, which needs a tensor or definition with as many keys "
                      "as the current (%d) and no indices",
                      loop->name, head->name, head->keys.count);
}

static ql_status read_current(ql_job_reader *r, const ql_head *head, const ql_yaml *node, ql_current *current)
{
    static const char *const NAMES[] = {"forward", "backward", "fields", "loop"};
    static const char KEYS[] = "to, the current's own, from";
    const ql_yaml *fields[QL_COUNT(NAMES)];
    QL_TRY(ql_read_fields(r, node, ql_arena_printf(r->scratch, "the current `%s`", head->name), NAMES, QL_COUNT(NAMES),
                          fields));
    if (!fields[FORWARD] || !fields[THIRD])
        return ql_fail_at(r->err, head->place, "the current `%s` needs `fields` and a `forward` line", head->name);
    current->lines.local = QL_NONE;
    QL_TRY(read_bilinear(r, fields[THIRD], current));
    QL_TRY(read_loop(r, head, fields[LOOP], current));
    QL_TRY(read_line(r, fields[FORWARD], head, head->keys.count + 2, KEYS, &current->lines.forward));
    return read_line(r, fields[BACKWARD], head, head->keys.count + 2, KEYS, &current->lines.backward);
}

static ql_status read_definition(ql_job_reader *r, const ql_head *head, const ql_yaml *node)
{
    ql_draft *draft = &r->draft;
    ql_numbering *cases = has_cases(head, node) ? QL_NEW(draft->arena, ql_numbering, 1) : NULL;
    ql_formula *formulas = QL_NEW(draft->arena, ql_formula, cases ? node->count / 2 : 1);
    uint32_t name = ql_draft_name(draft, head->name, strlen(head->name));
    ql_symbol *symbol = &draft->symbols.items[draft->meanings.items[name].symbol];
    symbol->formulas = formulas;
    symbol->cases = cases;
    if (!cases)
        return ql_read_formula(r, node, head, formulas);
    QL_EACH_KEY (key, node) {
        QL_TRY(add_case(r, head, key, cases));
        QL_TRY(ql_read_formula(r, key + 1, head, formulas++));
    }
    return QL_OK;
}

ql_status ql_read_operators(ql_job_reader *r)
{
    ql_job *job = r->draft.job;
    job->quark_count = r->sections[QL_SECTION_QUARKS].count;
    job->current_count = r->sections[QL_SECTION_CURRENTS].count;
    ql_quark *quarks = QL_NEW(r->draft.arena, ql_quark, job->quark_count);
    ql_current *currents = QL_NEW(r->draft.arena, ql_current, job->current_count);
    job->quarks = quarks;
    job->currents = currents;
    for (ql_section section = QL_SECTION_QUARKS; section <= QL_SECTION_DEFINE; section++) {
        QL_EACH (const ql_yaml *, key, &r->sections[section]) {
            ql_head head;
            QL_TRY(read_head(r, *key, &head));
            QL_TRY(section == QL_SECTION_QUARKS     ? read_quark(r, &head, *key + 1, quarks++)
                   : section == QL_SECTION_CURRENTS ? read_current(r, &head, *key + 1, currents++)
                                                    : read_definition(r, &head, *key + 1));
        }
    }
    return QL_OK;
}
