#include "formula/key_syntax.h"

#include "base/text.h"
#include "formula/key_table.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_SET_VALUES = 1 << 23 };

typedef struct key_parser {
    ql_scanner *scanner;
    const ql_scope *scope;
    int depth;
} key_parser;

static void add_step(ql_draft *draft, int64_t operation, int64_t operand)
{
    QL_PUSH(draft->arena, &draft->steps, (ql_key_step){operation, operand});
}

static ql_status unknown_key(const key_parser *parser, uint32_t name, ql_place place)
{
    ql_draft *draft = parser->scanner->draft;
    const char *text = ql_draft_text(draft, name), *known = "there are none";
    for (size_t i = 0; i < draft->job->variable_count; i++)
        if (!strcmp(draft->job->variables[i].name, text))
            return ql_fail_at(draft->err, place, "unknown key `%s`; the variable is written `{%s}`", text, text);
    ql_nearest nearest = {.word = text};
    for (int at = 0; at < parser->scope->count; at++) {
        const char *key = ql_draft_text(draft, parser->scope->names[at]);
        known = ql_arena_printf(draft->arena, "%s%s `%.40s`", at ? known : "there are only", at ? "," : "", key);
        ql_nearest_offer(&nearest, key);
    }
    bool is_time = !strcmp(text, "t") || !strcmp(text, "t0") || !strcmp(text, "dt");
    return ql_fail_at(draft->err, place, "unknown key `%.200s`: here %s%s", text, known,
                      is_time ? "; a definition sees only its own keys, so pass the time as one"
                              : ql_suggestion(draft->arena, nearest.best));
}

static ql_status parse_key_sum(key_parser *parser);

static ql_status parse_key_operand(key_parser *parser)
{
    static const char WHAT[] = "a key, such as `0`, `t` or `t0+1`";
    ql_scanner *scanner = parser->scanner;
    ql_draft *draft = scanner->draft;
    bool is_negated = !ql_accept(scanner, '+') && ql_accept(scanner, '-');
    if (ql_accept(scanner, '(')) {
        if (++parser->depth > QL_MAX_KEY_NESTING)
            return ql_fail_at(draft->err, ql_scanner_place(scanner),
                              "a key is nested too deeply: the limit is %d levels", QL_MAX_KEY_NESTING);
        QL_TRY(parse_key_sum(parser));
        parser->depth--;
        QL_TRY(ql_expect(scanner, ')', "`)`"));
    } else if (ql_starts_name(ql_peek(scanner))) {
        const char *start = scanner->at;
        uint32_t name;
        QL_TRY(ql_scan_name(scanner, WHAT, &name));
        int at = ql_scope_find(parser->scope, name);
        if (at < 0)
            return unknown_key(parser, name, ql_text_place(draft, scanner->text, start));
        add_step(draft, '$', at);
    } else {
        int64_t value;
        QL_TRY(ql_scan_digits(scanner, WHAT, &value));
        add_step(draft, '#', is_negated ? -value : value);
        return QL_OK;
    }
    if (is_negated)
        add_step(draft, '~', 0);
    return QL_OK;
}

static ql_status parse_key_product(key_parser *parser)
{
    ql_scanner *scanner = parser->scanner;
    QL_TRY(parse_key_operand(parser));
    for (char c; (c = ql_peek(scanner)) == '*' || c == '/' || c == '%';) {
        if (c == '/' && scanner->at[1] != '/')
            return ql_fail_at(scanner->draft->err, ql_scanner_place(scanner),
                              "keys are integers, so `/` cannot divide them; `//` rounds down");
        scanner->at += c == '/' ? 2 : 1;
        QL_TRY(parse_key_operand(parser));
        add_step(scanner->draft, c, 0);
    }
    return QL_OK;
}

static ql_status parse_key_sum(key_parser *parser)
{
    QL_TRY(parse_key_product(parser));
    for (char c; (c = ql_peek(parser->scanner)) == '+' || c == '-';) {
        parser->scanner->at++;
        QL_TRY(parse_key_product(parser));
        add_step(parser->scanner->draft, c, 0);
    }
    return QL_OK;
}

ql_status ql_parse_key(ql_scanner *scanner, const ql_scope *scope, uint32_t *key)
{
    ql_draft *draft = scanner->draft;
    draft->steps.count = 0;
    QL_TRY(parse_key_sum(&(key_parser){scanner, scope, 0}));
    *key = ql_intern(draft->arena, &draft->job->vocabulary.keys, draft->steps.items,
                     draft->steps.count * sizeof *draft->steps.items);
    return QL_OK;
}

uint32_t ql_key_in_scope(ql_draft *draft, int place)
{
    ql_key_step step = {'$', place};
    return ql_intern(draft->arena, &draft->job->vocabulary.keys, &step, sizeof step);
}

ql_status ql_append_range(ql_draft *draft, int64_t first, int64_t last, int64_t step, ql_place place,
                          ql_integers *values)
{
    if (step < 1)
        return ql_fail_at(draft->err, place, "a range's step must be 1 or more, not %" PRId64, step);
    if (last < first)
        return ql_fail_at(draft->err, place, "the range %" PRId64 "..%" PRId64 " is empty: a range must rise", first,
                          last);
    uint64_t steps = ((uint64_t)last - (uint64_t)first) / (uint64_t)step;
    draft->set_values += (double)steps + 1;
    if (draft->set_values > MOST_SET_VALUES)
        return ql_fail_at(draft->err, place, "too many values: the limit for all of a job's ranges is %s",
                          ql_count_text(MOST_SET_VALUES).text);
    for (uint64_t i = 0; i <= steps; i++)
        QL_PUSH(draft->arena, values, (int64_t)((uint64_t)first + i * (uint64_t)step));
    return QL_OK;
}

static bool accept_dots(ql_scanner *scanner)
{
    bool is_there = ql_peek(scanner) == '.' && scanner->at[1] == '.';
    scanner->at += is_there ? 2 : 0;
    return is_there;
}

static ql_status parse_range(ql_scanner *scanner, ql_integers *values)
{
    ql_draft *draft = scanner->draft;
    ql_place place = ql_scanner_place(scanner);
    int64_t first, last, step = 1;
    QL_TRY(ql_scan_integer(scanner, "an integer or a range, such as `0..7`", &first));
    last = first;
    if (accept_dots(scanner)) {
        QL_TRY(ql_scan_integer(scanner, "the integer that ends the range", &last));
        if (ql_accept_word(scanner, "step"))
            QL_TRY(ql_scan_integer(scanner, "the range's step", &step));
    }
    return ql_append_range(draft, first, last, step, place, values);
}

ql_status ql_parse_key_ranges(ql_scanner *scanner, const ql_scope *scope, ql_key_ranges *ranges)
{
    ql_draft *draft = scanner->draft;
    const ql_key_step one = {'#', 1};
    do {
        ql_key_range range = {.step = ql_intern(draft->arena, &draft->job->vocabulary.keys, &one, sizeof one),
                              .place = ql_scanner_place(scanner)};
        QL_TRY(ql_parse_key(scanner, scope, &range.first));
        range.last = range.first;
        if (accept_dots(scanner)) {
            QL_TRY(ql_parse_key(scanner, scope, &range.last));
            if (ql_accept_word(scanner, "step"))
                QL_TRY(ql_parse_key(scanner, scope, &range.step));
        }
        QL_PUSH(draft->arena, ranges, range);
    } while (ql_accept(scanner, ','));
    return QL_OK;
}

static bool starts_binding(ql_scanner ahead)
{
    ql_peek(&ahead);
    ahead.at += ql_name_length(ahead.at);
    return ql_accept_word(&ahead, "in");
}

ql_status ql_parse_values(ql_scanner *scanner, ql_integers *values)
{
    do {
        if (values->count && starts_binding(*scanner))
            return ql_fail_at(scanner->draft->err, ql_scanner_place(scanner),
                              "bindings are separated by `;`, as in `m in 0..3; n in 0..3`");
        QL_TRY(parse_range(scanner, values));
    } while (ql_accept(scanner, ','));
    return QL_OK;
}

/* The position of the first tuple that equals an earlier one, or `count`. */
static size_t find_repeat(ql_arena *arena, const ql_tuples *tuples)
{
    size_t width = (size_t)tuples->width, bytes = width * sizeof *tuples->values, at = 1;
    while (width == 1 && at < tuples->count && tuples->values[at - 1] < tuples->values[at])
        at++;
    if (at == tuples->count)
        return at;
    ql_index seen = {0};
    for (at = 0; at < tuples->count; at++) {
        const int64_t *tuple = tuples->values + at * width;
        ql_probe probe = ql_index_probe(arena, &seen, ql_hash_bytes(tuple, bytes));
        for (uint32_t other; (other = ql_index_next(&seen, &probe)) != QL_NONE;)
            if (!memcmp(tuple, tuples->values + other * width, bytes))
                return at;
        ql_index_insert(&seen, &probe, (uint32_t)at);
    }
    ql_index_release(&seen);
    return at;
}

ql_status ql_make_tuples(ql_draft *draft, const ql_integers *values, int width, const char *what, ql_place place,
                         ql_tuples *tuples)
{
    if (!values->count)
        return ql_fail_at(draft->err, place, "%s is empty", what);
    *tuples = (ql_tuples){values->items, values->count / (size_t)width, width};
    size_t repeat = find_repeat(draft->arena, tuples);
    if (repeat == tuples->count)
        return QL_OK;
    const char *text = "";
    for (int i = 0; i < width; i++)
        text = ql_arena_printf(draft->arena, "%s%s%" PRId64, text, i ? ", " : "", values->items[repeat * width + i]);
    return ql_fail_at(draft->err, place, "%s repeats the value %s%s%s", what, width > 1 ? "[" : "", text,
                      width > 1 ? "]" : "");
}

static ql_status unknown_set(ql_draft *draft, uint32_t name, ql_place place)
{
    ql_nearest nearest = {.word = ql_draft_text(draft, name)};
    QL_EACH (ql_meaning, meaning, &draft->meanings)
        if (meaning->set)
            ql_nearest_offer(&nearest, meaning->set->name);
    return ql_fail_at(draft->err, place, "unknown set `%.200s`: `sets` does not declare it%s", nearest.word,
                      ql_suggestion(draft->arena, nearest.best));
}

static ql_status parse_set(ql_scanner *scanner, const ql_scope *scope, ql_binding *binding)
{
    ql_draft *draft = scanner->draft;
    ql_place place = ql_scanner_place(scanner);
    if (!ql_starts_name(ql_peek(scanner))) {
        ql_integers values = {0};
        ql_tuples *tuples = QL_NEW(draft->arena, ql_tuples, 1);
        binding->set = QL_COPY(draft->arena, (&(ql_set){.name = "", .tuples = tuples}), 1);
        QL_TRY(ql_parse_values(scanner, &values));
        return ql_make_tuples(draft, &values, 1, "this set", place, tuples);
    }
    uint32_t name;
    QL_TRY(ql_scan_name(scanner, "a set", &name));
    binding->set = draft->meanings.items[name].set;
    if (!binding->set)
        return unknown_set(draft, name, place);
    if (!binding->set->has_key)
        return QL_OK;
    QL_TRY(ql_expect(scanner, '(', "`(` and the key that chooses one of the set's cases"));
    QL_TRY(ql_parse_key(scanner, scope, &binding->set_key));
    return ql_expect(scanner, ')', "`)` after the set's one key");
}

static ql_status parse_bound_names(ql_scanner *scanner, ql_scope *scope)
{
    ql_draft *draft = scanner->draft;
    do {
        ql_place place = ql_scanner_place(scanner);
        uint32_t name;
        QL_TRY(ql_scan_name(scanner, "the name of a new key, as in `p in 0..3`", &name));
        if (ql_scope_find(scope, name) >= 0)
            return ql_fail_at(draft->err, place, "`%s` is already a key here; choose another name",
                              ql_draft_text(draft, name));
        if (scope->count == QL_MAX_SCOPE)
            return ql_fail_at(draft->err, place, "too many keys at once: the limit is %d", QL_MAX_SCOPE);
        scope->names[scope->count++] = name;
    } while (ql_accept(scanner, ','));
    return ql_accept_word(scanner, "in") ? QL_OK : ql_expected(scanner, "`in` and a set, as in `p in 0..3`");
}

ql_status ql_parse_binding(ql_scanner *scanner, ql_scope *scope, const ql_binding **binding)
{
    ql_draft *draft = scanner->draft;
    ql_place place = ql_scanner_place(scanner);
    bool is_distinct = ql_accept_word(scanner, "distinct");
    ql_scope wider = *scope;
    ql_binding *made = QL_NEW(draft->arena, ql_binding, 1);
    QL_TRY(parse_bound_names(scanner, &wider));
    QL_TRY(parse_set(scanner, scope, made));
    made->key_count = wider.count - scope->count;
    int width = made->set->tuples->width;
    if (made->key_count % width || (made->key_count > width && !is_distinct))
        return ql_fail_at(draft->err, place, "%d keys cannot take their values from a set whose members have %d%s",
                          made->key_count, width,
                          made->key_count % width ? "" : "; write `distinct a, b in SET`, or `a in SET; b in SET`");
    *scope = wider;
    *binding = made;
    return QL_OK;
}
