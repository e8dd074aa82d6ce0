#include "wick/expander.h"

#include "base/text.h"

#include <string.h>

enum {
    MOST_FACTORS = 4096, /* In one term. */
    MOST_INDICES = 1 << 22,
    MOST_PARTS = 300000000,
    PARTS_TO_FORECAST_FROM = 1 << 19,
    UNEVENNESS = 4, /* A sum's first term may be this many times its average one. */
    MERGE_SLACK = 256,
    LEAST_BYTES_OF_SLOTS = 16
};

typedef struct resolver {
    ql_expander *x;
    uint32_t scope[QL_MAX_SCOPE];
    int scope_count;
    double copies;  /* Of its term, in the sum that was resolved last: one for each combination of its bindings. */
    double repeats; /* The product of the lengths of the enclosing sums that are still at their first term. */
    uint64_t crowded_times; /* At which an enclosing product has several hadrons; see ql_traits. */
} resolver;

static const ql_traits ONE = {.terms = {1, 1}};

ql_status ql_too_large(const ql_expander *x, const char *what, int64_t limit)
{
    return ql_fail_at(x->err, x->place, "`%s` is too large to expand: it passes the limit of %s %s", x->name,
                      ql_count_text(limit).text, what);
}

ql_status ql_check_host_memory(const ql_expander *x, double parts, double terms, double form_bytes)
{
    double bytes =
        parts * sizeof(ql_wick_node) + terms * (sizeof(ql_operator_term) + LEAST_BYTES_OF_SLOTS) + form_bytes;
    if (!x->job->host_bytes || bytes <= (double)x->job->host_bytes)
        return QL_OK;
    return ql_fail_at(x->err, x->place,
                      "`%s` is too large to expand here: the job's terms would take about %s of host memory, beside "
                      "--memory, and this process may use %s; split the job, or name repeated sums in `define`",
                      x->name, ql_bytes_text(bytes).text, ql_bytes_text((double)x->job->host_bytes).text);
}

int ql_boundary_sign(const ql_expander *x, uint32_t key)
{
    return x->job->times.antiperiodic ? ql_key_fixed_sign(&x->keys, key) : 1;
}

static uint32_t saturated(double count)
{
    return count < UINT32_MAX ? (uint32_t)count : UINT32_MAX;
}

ql_wick_node ql_use_part(ql_wick_use *use, const ql_subscript *subscripts, int count)
{
    return (ql_wick_node){.kind = QL_PART_USE,
                          .count = (uint32_t)count,
                          .terms = {saturated(use->traits.terms[QL_CLOSED]), saturated(use->traits.terms[QL_OPENED])},
                          .use = use,
                          .subscripts = subscripts};
}

ql_wick_node ql_number_part(ql_complex number)
{
    return (ql_wick_node){.kind = QL_PART_NUMBER, .terms = {1, 1}, .number = number};
}

ql_wick_node ql_parent_part(ql_expander *x, int kind, const ql_wick_node *children, size_t count)
{
    if (count == 1 && (kind == QL_PART_SUM || kind == QL_PART_PRODUCT))
        return *children;
    uint32_t(*starts)[2] = kind == QL_PART_SUM ? ql_arena_alloc(x->scratch, count, sizeof *starts) : NULL;
    ql_wick_node part = {.kind = kind, .count = (uint32_t)count, .children = children, .starts = (void *)starts};
    for (int mode = QL_CLOSED; mode <= QL_OPENED; mode++) {
        double terms = starts ? 0 : 1;
        for (size_t i = 0; i < count; i++) {
            if (starts)
                starts[i][mode] = saturated(terms);
            terms = starts ? terms + children[i].terms[mode] : terms * children[i].terms[mode];
        }
        part.terms[mode] = saturated(terms);
    }
    return part;
}

static double combined(double a, double b, bool adds)
{
    return adds ? a + b : QL_MAX(a, b);
}

static ql_status check_size(const ql_expander *x, const ql_traits *traits)
{
    if (traits->terms[QL_CLOSED] > QL_MAX_TERMS)
        return ql_too_large(x, "terms", QL_MAX_TERMS);
    if (traits->fields > QL_MAX_FIELDS)
        return ql_too_large(x, "quark fields in one term", QL_MAX_FIELDS);
    if (traits->factors > MOST_FACTORS)
        return ql_too_large(x, "factors in one term", MOST_FACTORS);
    return traits->indices > MOST_INDICES ? ql_too_large(x, "indices in one term", MOST_INDICES) : QL_OK;
}

ql_status ql_combine_traits(const ql_expander *x, ql_traits *whole, const ql_traits *part, bool is_sum)
{
    for (int mode = QL_CLOSED; mode <= QL_OPENED; mode++)
        whole->terms[mode] = is_sum ? whole->terms[mode] + part->terms[mode] : whole->terms[mode] * part->terms[mode];
    whole->weight = combined(whole->weight, part->weight, is_sum);
    whole->factors = combined(whole->factors, part->factors, !is_sum);
    whole->fields = combined(whole->fields, part->fields, !is_sum);
    whole->indices = combined(whole->indices, part->indices, !is_sum);
    if (part->least_spins && (!whole->least_spins || part->least_spins < whole->least_spins))
        whole->least_spins = part->least_spins;
    whole->most_spins = QL_MAX(whole->most_spins, part->most_spins);
    whole->times |= part->times;
    whole->level = QL_MAX(whole->level, part->level);
    whole->dependence |= part->dependence;
    whole->has_data |= part->has_data;
    return check_size(x, whole);
}

ql_status ql_resolve_adjoint(ql_expander *x, ql_place place, ql_traits *traits)
{
    if (traits->fields == 0)
        return QL_OK;
    QL_TRY(ql_spin_matrix(x, x->job->g4, traits->least_spins, "`adj`", place, &x->g4));
    QL_TRY(ql_spin_matrix(x, x->job->g4, traits->most_spins, "`adj`", place, &x->g4));
    traits->factors += traits->fields * x->g4->traits.factors;
    traits->indices += traits->fields * (1 + x->g4->traits.indices);
    return check_size(x, traits);
}

static ql_status run_key(const resolver *r, const ql_expr *expr, uint32_t key, uint32_t *out)
{
    ql_expander *x = r->x;
    return ql_key_run(&x->keys, &x->job->vocabulary, key, r->scope, ql_expr_place(x->job, expr), out, x->err);
}

static ql_status read_key(void *context, const ql_expr *expr, int64_t *value)
{
    const resolver *r = context;
    ql_expander *x = r->x;
    if (ql_key_run_constant(&x->keys, &x->job->vocabulary, expr->key, r->scope, ql_expr_place(x->job, expr), value,
                            x->err) != QL_OK)
        return ql_wrap(x->err, "a key cannot stand as a number here");
    return QL_OK;
}

static ql_status resolve_constant(resolver *r, const ql_expr *expr, ql_wick_node *part, ql_traits *traits)
{
    *part = ql_number_part(0);
    *traits = ONE;
    return ql_constant_value(expr, (ql_key_reader){read_key, r}, ql_expr_place(r->x->job, expr), &part->number,
                             r->x->err);
}

static ql_status resolve_boundary(const resolver *r, const ql_expr *expr, ql_wick_node *part, ql_traits *traits)
{
    uint32_t key;
    QL_TRY(run_key(r, expr, expr->key, &key));
    int sign = ql_boundary_sign(r->x, key);
    *part = sign ? ql_number_part(sign) : (ql_wick_node){.kind = QL_PART_SIGN, .terms = {1, 1}, .key = key};
    *traits = ONE;
    if (!sign) {
        traits->factors = 1;
        traits->has_data = true;
        traits->dependence = ql_key_uses_separation(&r->x->keys, key) ? QL_ON_PAIR : QL_ON_SOURCE;
    }
    return QL_OK;
}

static ql_status resolve_use(const resolver *r, const ql_expr *expr, ql_wick_node *part, ql_traits *traits)
{
    ql_expander *x = r->x;
    const ql_symbol *symbol = &x->job->symbols[expr->use.symbol];
    const uint32_t *programs = x->job->vocabulary.key_lists.strings.items[expr->use.keys].bytes;
    uint32_t keys[QL_MAX_KEYS];
    for (int i = 0; i < symbol->key_count; i++) {
        QL_TRY(run_key(r, expr, programs[i], &keys[i]));
        if (symbol->kind == QL_SYMBOL_FIELD || symbol->kind == QL_SYMBOL_ANTIFIELD)
            keys[i] = ql_key_as_time(&x->keys, keys[i]);
    }
    ql_wick_use *use;
    QL_TRY(ql_use_of(x, expr->use.symbol, keys, ql_expr_place(x->job, expr), &use));
    if (use->traits.times & r->crowded_times)
        QL_TRY(ql_fuse_bilinears(x, &use));
    int count;
    const ql_subscript *subscripts = ql_subscripts_of(&x->job->vocabulary, expr, &count);
    *part = ql_use_part(use, subscripts, count);
    *traits = use->traits;
    size_t base = x->lengths.count;
    QL_TRY(ql_push_lengths(x, expr, use));
    return ql_merge_lengths(x, base, false);
}

static ql_status resolve(resolver *r, const ql_expr *expr, ql_wick_node *part, ql_traits *traits);

/* A parent whose children are being resolved. */
typedef struct family {
    ql_wick_node *children;
    size_t count, base, merged;
    bool is_sum;
    ql_traits traits;
    uint64_t hadron_times, shared_times; /* At which one child has a hadron, and at which several have. */
} family;

static ql_status begin_family(ql_expander *x, double count, bool is_sum, family *f)
{
    x->parts += count;
    if (is_sum && count > QL_MAX_TERMS)
        return ql_too_large(x, "terms", QL_MAX_TERMS);
    if (x->parts > MOST_PARTS)
        return ql_too_large(x, "factors in all", MOST_PARTS);
    QL_TRY(ql_check_host_memory(x, x->parts, 0, 0));
    *f = (family){QL_NEW(x->scratch, ql_wick_node, (size_t)count), .base = x->lengths.count, .is_sum = is_sum};
    if (!is_sum)
        f->traits = ONE;
    return QL_OK;
}

static ql_status add_child(resolver *r, family *f, const ql_expr *child)
{
    ql_expander *x = r->x;
    ql_traits traits;
    QL_TRY(resolve(r, child, &f->children[f->count++], &traits));
    if (traits.fields >= 2) {
        f->shared_times |= f->hadron_times & traits.times;
        f->hadron_times |= traits.times;
    }
    if (x->lengths.count - f->base > 2 * f->merged + MERGE_SLACK) {
        QL_TRY(ql_merge_lengths(x, f->base, f->is_sum));
        f->merged = x->lengths.count - f->base;
    }
    return ql_combine_traits(x, &f->traits, &traits, f->is_sum);
}

/* A sum of bilinears is fused where it would multiply the terms of another hadron at its time. Alone it is cheaper as
 * it stands. The second hadron tells, and then the product starts again. */
static ql_status add_children(resolver *r, family *f, const ql_expr *expr)
{
    const family empty = *f;
    QL_EACH_CHILD (child, expr) {
        QL_TRY(add_child(r, f, child));
        if (f->is_sum || !(f->shared_times & ~r->crowded_times))
            continue;
        r->crowded_times |= f->shared_times;
        if (f->traits.terms[QL_CLOSED] > 1) {
            *f = empty;
            r->x->lengths.count = f->base;
            return add_children(r, f, expr);
        }
    }
    return QL_OK;
}

static ql_status resolve_children(resolver *r, const ql_expr *expr, int kind, ql_wick_node *part, ql_traits *traits)
{
    size_t count = 0;
    QL_EACH_CHILD (child, expr)
        count++;
    if (count == 1 && (kind == QL_PART_SUM || kind == QL_PART_PRODUCT))
        return resolve(r, expr + 1, part, traits);
    family f;
    QL_TRY(begin_family(r->x, (double)count, kind == QL_PART_SUM, &f));
    uint64_t crowded_times = r->crowded_times;
    QL_TRY(add_children(r, &f, expr));
    r->crowded_times = crowded_times;
    *part = ql_parent_part(r->x, kind, f.children, f.count);
    *traits = f.traits;
    QL_TRY(ql_merge_lengths(r->x, f.base, f.is_sum));
    return kind == QL_PART_ADJ ? ql_resolve_adjoint(r->x, ql_expr_place(r->x->job, expr), traits) : QL_OK;
}

/* Refuses a sum as soon as its first terms show that it cannot finish. `parts` is the count after the very first,
 * which pays for the definitions that all of them share. */
static ql_status forecast(const resolver *r, const family *f, double count, double parts)
{
    const ql_expander *x = r->x;
    double made = x->parts - parts, scale = count / (double)f->count;
    if (made < PARTS_TO_FORECAST_FROM)
        return QL_OK;
    if (f->traits.terms[QL_CLOSED] * scale * QL_MAX(1, r->repeats / UNEVENNESS) > 2.0 * QL_MAX_TERMS)
        return ql_too_large(x, "terms", QL_MAX_TERMS);
    if (made * scale > MOST_PARTS)
        return ql_too_large(x, "factors in all", MOST_PARTS);
    return ql_check_host_memory(x, parts + made * scale, f->traits.terms[QL_CLOSED] * scale, 0);
}

static ql_status resolve_sum_over(resolver *r, const ql_expr *expr, ql_wick_node *part, ql_traits *traits)
{
    ql_expander *x = r->x;
    const ql_tuples *tuples;
    QL_TRY(ql_binding_tuples(&x->keys, &x->job->vocabulary, expr->binding, r->scope, ql_expr_place(x->job, expr),
                             &tuples, x->err));
    int key_count = expr->binding->key_count, first_key = r->scope_count;
    double count = ql_arrangement_count(tuples, key_count), copies = 0, parts = 0, repeats = r->repeats;
    family f;
    QL_TRY(begin_family(x, count, true, &f));
    int64_t *values = QL_NEW(x->scratch, int64_t, (size_t)key_count);
    r->scope_count += key_count;
    for (size_t way = 0; way < (size_t)count; way++) {
        ql_arrangement(tuples, key_count, way, values);
        for (int i = 0; i < key_count; i++)
            r->scope[first_key + i] = ql_key_integer(&x->keys, values[i]);
        r->repeats = way ? repeats : repeats * count;
        QL_TRY(add_child(r, &f, expr + 1));
        r->repeats = repeats;
        copies += expr[1].kind == QL_EXPR_SUM_OVER ? r->copies : 1;
        parts = way ? parts : x->parts;
        QL_TRY(forecast(r, &f, count, parts));
    }
    r->scope_count = first_key;
    r->copies = copies;
    *part = ql_parent_part(x, QL_PART_SUM, f.children, f.count);
    *traits = f.traits;
    if (expr->kind == QL_EXPR_MEAN_OVER) {
        ql_wick_node factors[] = {ql_number_part(1 / copies), *part};
        *part = ql_parent_part(x, QL_PART_PRODUCT, QL_COPY(x->scratch, factors, 2), 2);
    }
    return ql_merge_lengths(x, f.base, true);
}

static ql_status resolve_unsigned(resolver *r, const ql_expr *expr, ql_wick_node *part, ql_traits *traits)
{
    switch (expr->kind) {
    case QL_EXPR_BOUNDARY:
        return resolve_boundary(r, expr, part, traits);
    case QL_EXPR_USE:
        return resolve_use(r, expr, part, traits);
    case QL_EXPR_SUM:
        return resolve_children(r, expr, QL_PART_SUM, part, traits);
    case QL_EXPR_PRODUCT:
        return resolve_children(r, expr, QL_PART_PRODUCT, part, traits);
    case QL_EXPR_CONJ:
        return resolve_children(r, expr, QL_PART_CONJ, part, traits);
    case QL_EXPR_ADJ:
        return resolve_children(r, expr, QL_PART_ADJ, part, traits);
    case QL_EXPR_SUM_OVER:
    case QL_EXPR_MEAN_OVER:
        return resolve_sum_over(r, expr, part, traits);
    default:
        return resolve_constant(r, expr, part, traits);
    }
}

static ql_status resolve(resolver *r, const ql_expr *expr, ql_wick_node *part, ql_traits *traits)
{
    QL_TRY(resolve_unsigned(r, expr, part, traits));
    part->is_negated ^= expr->is_negated;
    return QL_OK;
}

ql_status ql_resolve(ql_expander *x, const ql_formula *formula, const uint32_t *keys, int key_count, ql_body *body,
                     ql_traits *traits)
{
    resolver r = {.x = x, .scope_count = key_count, .repeats = 1};
    memcpy(r.scope, keys, (size_t)key_count * sizeof *keys);
    *body = (ql_body){.open_count = (uint32_t)formula->open_count, .summed_count = formula->summed_count};
    while (x->length_places.count < body->open_count + body->summed_count)
        QL_PUSH(x->scratch, &x->length_places, 0);
    size_t base = x->lengths.count;
    QL_TRY(resolve(&r, formula->root, &body->root, traits));
    traits->indices += formula->summed_count;
    QL_TRY(check_size(x, traits));
    return ql_pop_open_shape(x, base, formula, &body->shape);
}
