/* The keys and indices that follow a name in a formula. */
#include "formula/key_syntax.h"
#include "formula/parser.h"

#include <string.h>

enum { MOST_INDICES = 1 << 20 };

typedef ql_formula_parser parser;

static ql_status wrong_count(const parser *p, const ql_expr *use, const char *noun, int wanted, int given)
{
    const ql_draft *draft = p->scanner.draft;
    bool are_keys = *noun == 'k';
    const char *plural = are_keys ? "keys" : "indices";
    return ql_fail_at(draft->err, ql_expr_place(draft->job, use), "`%s` has %d %s, but is given %d",
                      draft->symbols.items[use->use.symbol].name, wanted, wanted == 1 ? noun : plural, given);
}

static ql_status parse_keys(parser *p, ql_expr *use, int wanted)
{
    ql_draft *draft = p->scanner.draft;
    uint32_t keys[QL_MAX_KEYS + 1];
    int count = 0;
    if (wanted && ql_accept(&p->scanner, '(')) {
        do {
            QL_TRY(ql_parse_key(&p->scanner, &p->scope, &keys[QL_MIN(count, QL_MAX_KEYS)]));
            count++;
        } while (ql_accept(&p->scanner, ','));
        QL_TRY(ql_expect(&p->scanner, ')', "`,` or `)` after a key"));
    }
    if (count != wanted)
        return wrong_count(p, use, "key", wanted, count);
    use->use.keys = ql_intern(draft->arena, &draft->job->vocabulary.key_lists, keys, (size_t)count * sizeof *keys);
    return QL_OK;
}

static ql_status parse_subscript(parser *p, ql_subscript *subscript)
{
    static const char WHAT[] = "an index: a name, or a component counted from 0";
    ql_scanner *scanner = &p->scanner;
    ql_draft *draft = scanner->draft;
    if (!ql_starts_name(ql_peek(scanner))) {
        int64_t component;
        QL_TRY(ql_scan_digits(scanner, WHAT, &component));
        *subscript = (ql_subscript){-1 - component, 0};
        return QL_OK;
    }
    const char *start = scanner->at;
    uint32_t name;
    QL_TRY(ql_scan_name(scanner, WHAT, &name));
    if (ql_scope_find(&p->scope, name) >= 0)
        return ql_fail_at(draft->err, ql_text_place(draft, scanner->text, start),
                          "the index `%s` is named like a key; rename it", ql_draft_text(draft, name));
    ql_meaning *meaning = &draft->meanings.items[name];
    if (meaning->index_term != draft->term_serial) {
        if (p->index_count == MOST_INDICES)
            return ql_fail_at(draft->err, ql_scanner_place(scanner), "too many indices in one term: the limit is %d",
                              MOST_INDICES);
        meaning->index_term = draft->term_serial;
        meaning->index = p->index_count++;
    }
    *subscript = (ql_subscript){meaning->index, name};
    return QL_OK;
}

static ql_status parse_subscripts(parser *p, ql_expr *use, int wanted)
{
    ql_draft *draft = p->scanner.draft;
    ql_subscript subscripts[QL_MAX_RANK];
    int count = 0;
    if (ql_accept(&p->scanner, '[')) {
        do {
            if (count == QL_MAX_RANK)
                return ql_fail_at(draft->err, ql_expr_place(draft->job, use),
                                  "too many indices on `%s`: the limit is %d",
                                  draft->symbols.items[use->use.symbol].name, QL_MAX_RANK);
            QL_TRY(parse_subscript(p, &subscripts[count++]));
        } while (ql_accept(&p->scanner, ','));
        QL_TRY(ql_expect(&p->scanner, ']', "`,` or `]` after an index"));
    }
    if (wanted >= 0 && count != wanted && (count || !p->head->implies_indices))
        return wrong_count(p, use, "index", wanted, count);
    use->use.subscripts = ql_intern(draft->arena, &draft->job->vocabulary.subscript_lists, subscripts,
                                    (size_t)count * sizeof *subscripts);
    return QL_OK;
}

/* Whether "(0, t)", "(0)[" or, with no space before it, "(t)" follows: keys, and surely not a factor. */
static bool keys_follow(parser *p)
{
    if (ql_peek(&p->scanner) != '(')
        return false;
    const char *end = p->scanner.at + 1 + strcspn(p->scanner.at + 1, ",()[");
    if (*end == ',' || (*end == ')' && end[1] == '['))
        return true;
    ql_scanner ahead = p->scanner;
    uint32_t name;
    return *end == ')' && ql_accept(&ahead, '(') && ql_starts_name(ql_peek(&ahead)) &&
           ql_scan_name(&ahead, "", &name) == QL_OK && ql_scope_find(&p->scope, name) >= 0 &&
           ahead.draft->meanings.items[name].symbol == QL_NONE && p->scanner.at[-1] != ' ';
}

ql_status ql_parse_use(ql_formula_parser *p, uint32_t number, ql_expr *use)
{
    const ql_draft *draft = p->scanner.draft;
    ql_symbol symbol = draft->symbols.items[number];
    use->use.symbol = number;
    if (!symbol.key_count && keys_follow(p))
        return ql_fail_at(draft->err, ql_expr_place(draft->job, use), "`%s` has no keys, but is given some",
                          symbol.name);
    QL_TRY(parse_keys(p, use, symbol.key_count));
    return parse_subscripts(p, use, symbol.index_count);
}
