#include "formula/quark_content.h"

enum { MOST_STEPS = 100000 };

typedef struct scope {
    uint32_t keys[QL_MAX_SCOPE];
    int count;
} scope;

typedef struct counter {
    ql_key_table *keys;
    const ql_job *job;
    int steps;
    bool is_adjoint;
    ql_quark_content content;
    ql_error ignored; /* The Wick stage says what is wrong. */
} counter;

static bool count_expr(counter *c, const ql_expr *expr, scope *s);

static bool run_key(counter *c, uint32_t program, const scope *s, uint32_t *key)
{
    if (ql_key_run(c->keys, &c->job->vocabulary, program, s->keys, (ql_place){0}, key, &c->ignored) != QL_OK)
        return false;
    c->content.uses_separation |= ql_key_uses_separation(c->keys, *key);
    return true;
}

static bool count_definition(counter *c, const ql_symbol *symbol, scope *keys)
{
    uint32_t chosen = 0;
    if (symbol->cases) {
        const ql_key *key = &c->keys->keys.items[keys->keys[0]];
        bool is_constant = !key->source && !key->separation && key->rest == QL_NONE;
        chosen = is_constant ? ql_number_find(symbol->cases, (uint64_t)key->constant) : QL_NONE;
    }
    return chosen != QL_NONE && count_expr(c, symbol->formulas[chosen].root, keys);
}

static bool count_use(counter *c, const ql_expr *use, const scope *s)
{
    const ql_symbol *symbol = &c->job->symbols[use->use.symbol];
    const uint32_t *programs = c->job->vocabulary.key_lists.strings.items[use->use.keys].bytes;
    scope keys = {.count = symbol->key_count};
    for (int k = 0; k < keys.count; k++)
        if (!run_key(c, programs[k], s, &keys.keys[k]))
            return false;
    if (!symbol->has_fields)
        return true;
    if (symbol->kind == QL_SYMBOL_DEFINITION)
        return count_definition(c, symbol, &keys);
    int end = ql_key_uses_separation(c->keys, keys.keys[0]) ? QL_SINK : QL_SOURCE;
    uint64_t flavour = ql_mix(symbol->number + 1);
    c->content.fields[end]++;
    c->content.flavour[end] += (symbol->kind == QL_SYMBOL_FIELD) != c->is_adjoint ? flavour : -flavour;
    return true;
}

static bool count_first_copy(counter *c, const ql_expr *sum, scope *s)
{
    const ql_tuples *tuples;
    int64_t values[QL_MAX_SCOPE];
    if (ql_binding_tuples(c->keys, &c->job->vocabulary, sum->binding, s->keys, (ql_place){0}, &tuples, &c->ignored) !=
        QL_OK)
        return false;
    ql_arrangement(tuples, sum->binding->key_count, 0, values);
    for (int k = 0; k < sum->binding->key_count; k++)
        s->keys[s->count++] = ql_key_integer(c->keys, values[k]);
    bool is_known = count_expr(c, sum + 1, s);
    s->count -= sum->binding->key_count;
    return is_known;
}

static int fields_so_far(const counter *c)
{
    return c->content.fields[QL_SINK] + c->content.fields[QL_SOURCE];
}

static bool count_children(counter *c, const ql_expr *expr, scope *s)
{
    int before = fields_so_far(c);
    bool is_known = true;
    c->is_adjoint ^= expr->kind == QL_EXPR_ADJ;
    QL_EACH_CHILD (child, expr) {
        is_known = count_expr(c, child, s);
        if (!is_known || (expr->kind == QL_EXPR_SUM && fields_so_far(c) > before))
            break;
    }
    c->is_adjoint ^= expr->kind == QL_EXPR_ADJ;
    return is_known;
}

static bool count_expr(counter *c, const ql_expr *expr, scope *s)
{
    if (++c->steps > MOST_STEPS)
        return false;
    if (expr->kind == QL_EXPR_USE)
        return count_use(c, expr, s);
    if (expr->kind == QL_EXPR_BOUNDARY)
        return run_key(c, expr->key, s, &(uint32_t){0});
    if (expr->kind == QL_EXPR_SUM_OVER || expr->kind == QL_EXPR_MEAN_OVER)
        return count_first_copy(c, expr, s);
    return count_children(c, expr, s);
}

static bool has_current(const ql_job *job, const ql_expr *root)
{
    for (const ql_expr *expr = root; job->current_count && expr < root + root->size; expr++)
        if (expr->kind == QL_EXPR_USE && job->symbols[expr->use.symbol].has_current)
            return true;
    return false;
}

ql_quark_content ql_quark_content_of(ql_key_table *keys, const ql_job *job, const ql_expr *expr,
                                     const int64_t *family_keys, int family_key_count)
{
    counter c = {keys, .job = job};
    scope s = {.count = QL_SCOPE_TIMES + family_key_count};
    ql_key_scope(keys, family_keys, family_key_count, s.keys);
    return !has_current(job, expr) && count_expr(&c, expr, &s) ? c.content : (ql_quark_content){.is_unknown = true};
}
