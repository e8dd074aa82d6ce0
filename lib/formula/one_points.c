/* A matrix has its sinks and sources apart. A single formula is split term by term: of
 *
 *     mean(p in 0..1) 2 sigma(p,t) adj(sigma(p,t0))
 *
 * come the sinks 2 sigma(0,t) and 2 sigma(1,t), and the sources adj(sigma(0,t0)) and adj(sigma(1,t0)). */
#include "formula/one_points.h"

#include "base/sets.h"
#include "formula/quark_content.h"
#include "ir/correlator.h"

enum { MOST_TERMS = 4096 };

typedef struct finder {
    ql_arena *arena, *scratch;
    ql_job *job;
    ql_key_table keys;
    QL_VEC(ql_request) requests;
} finder;

typedef QL_VEC(ql_member) member_list;
typedef QL_VEC(const ql_expr *) factor_list;

static ql_quark_content content_of(finder *f, const ql_expr *expr, const ql_member *scope)
{
    return ql_quark_content_of(&f->keys, f->job, expr, scope->family_keys, scope->family_key_count);
}

static ql_expr node_like(const ql_expr *model, ql_expr_kind kind, size_t size)
{
    return (ql_expr){
        .kind = kind, .file = model->file, .line = model->line, .column = model->column, .size = (uint32_t)size};
}

static ql_members only_one(finder *f, const ql_expr *model)
{
    ql_expr tree[] = {node_like(model, QL_EXPR_SUM, 2), node_like(model, QL_EXPR_NUMBER, 1)};
    tree[1].number = 1;
    const ql_formula formula = {.root = QL_COPY(f->arena, tree, QL_COUNT(tree))};
    const ql_member member = {.formula = QL_COPY(f->arena, &formula, 1)};
    return (ql_members){QL_COPY(f->arena, &member, 1), NULL, 1};
}

/* Each is a matrix whose other side is the number 1. */
static void add_pair(finder *f, const ql_request *owner, ql_members sinks, ql_members sources, bool are_adjoint)
{
    const ql_members one = only_one(f, owner->rows.items->formula->root);
    const ql_request common = {.place = owner->place,
                               .is_matrix = true,
                               .rows = one,
                               .columns = one,
                               .copies = 1,
                               .separations = owner->separations,
                               .separation_count = owner->separation_count};
    ql_request sink = common, source = common;
    sink.name = ql_arena_printf(f->arena, QL_ONE_POINT_GROUP "%s/sink", owner->name);
    sink.rows = sinks;
    source.name = ql_arena_printf(f->arena, QL_ONE_POINT_GROUP "%s/source", owner->name);
    source.columns = sources;
    source.adjoint_columns = are_adjoint;
    QL_PUSH(f->arena, &f->requests, sink);
    QL_PUSH(f->arena, &f->requests, source);
}

/* ---- Matrices ---- */

typedef struct side_summary {
    int most_sink_fields;
    bool has_parity[2], can_close, is_unknown;
} side_summary;

static side_summary summarise(finder *f, const ql_members *side)
{
    side_summary s = {0};
    for (const ql_member *member = side->items; member < side->items + side->count; member++) {
        ql_quark_content c = content_of(f, member->formula->root, member);
        s.most_sink_fields = QL_MAX(s.most_sink_fields, c.fields[QL_SINK]);
        s.has_parity[c.fields[QL_SINK] % 2] = true;
        s.can_close |= c.fields[QL_SINK] + c.fields[QL_SOURCE] > 0 && c.flavour[QL_SINK] + c.flavour[QL_SOURCE] == 0;
        s.is_unknown |= c.is_unknown;
    }
    return s;
}

static void add_matrix(finder *f, ql_request request)
{
    const ql_members *columns = request.columns.count ? &request.columns : &request.rows;
    side_summary sink = summarise(f, &request.rows), source = request.columns.count ? summarise(f, columns) : sink;
    request.quarks = sink.is_unknown || (sink.has_parity[0] && sink.has_parity[1]) ? 0 : sink.most_sink_fields;
    QL_PUSH(f->arena, &f->requests, request);
    if (!sink.can_close || !source.can_close || sink.is_unknown || source.is_unknown)
        return;
    ql_members sinks = request.rows, sources = *columns;
    if (request.copies > 1) {
        sinks = (ql_members){sinks.items, NULL, request.copies * sinks.count};
        sources = (ql_members){sources.items, NULL, request.copies * sources.count};
    }
    add_pair(f, &request, sinks, sources, !request.columns.count || request.adjoint_columns);
}

/* ---- Single formulas ---- */

typedef struct splitter {
    finder *f;
    const ql_formula *formula;
    int64_t values[QL_MAX_SCOPE];
    ql_member scope;  /* Its keys are `values`. */
    int sink_indices; /* The first so many open ones. */
    member_list ends[QL_ENDS];
    QL_VEC(ql_complex *) weights; /* The first factor of each sink. */
    size_t copies;
    bool has_vacuum, has_failed;
} splitter;

static bool is_wrapper(const ql_expr *expr)
{
    return (expr->kind == QL_EXPR_SUM || expr->kind == QL_EXPR_PRODUCT) && expr->size == expr[1].size + 1;
}

/* Opens parentheses that hold one term. Returns the sign that they had. */
static double list_factors(splitter *s, const ql_expr *expr, factor_list *factors)
{
    double sign = 1;
    QL_EACH_CHILD (child, expr) {
        if (child->kind == QL_EXPR_PRODUCT || is_wrapper(child))
            sign *= (child->is_negated ? -1 : 1) * list_factors(s, child, factors);
        else
            QL_PUSH(s->f->scratch, factors, child);
    }
    return sign;
}

/* Sets of the factors, and after them the indices, that belong together. */
static uint32_t *join_by_indices(const splitter *s, const factor_list *factors)
{
    size_t indices = (size_t)s->formula->open_count + s->formula->summed_count;
    uint32_t *parents = ql_sets_create(s->f->scratch, factors->count + indices);
    for (uint32_t i = 0; i < factors->count; i++) {
        for (const ql_expr *expr = factors->items[i]; expr < factors->items[i] + factors->items[i]->size; expr++) {
            int count = 0;
            const ql_subscript *subscripts =
                expr->kind == QL_EXPR_USE ? ql_subscripts_of(&s->f->job->vocabulary, expr, &count) : NULL;
            for (int axis = 0; axis < count; axis++)
                if (subscripts[axis].number >= 0)
                    ql_sets_join(parents, i, (uint32_t)(factors->count + (size_t)subscripts[axis].number));
        }
    }
    return parents;
}

/* For each factor and then each open index, whether it is the sink's. NULL if an index joins the two ends, or if
 * bringing the fields of each together could change the sign. */
static const bool *assign_ends(splitter *s, const factor_list *factors)
{
    uint32_t *parents = join_by_indices(s, factors);
    size_t count = factors->count + (size_t)s->formula->open_count;
    bool *is_sink = QL_NEW(s->f->scratch, bool, count + s->formula->summed_count);
    ql_quark_content *contents = QL_NEW(s->f->scratch, ql_quark_content, factors->count);
    for (uint32_t i = 0; i < factors->count; i++) {
        contents[i] = content_of(s->f, factors->items[i], &s->scope);
        is_sink[ql_sets_find(parents, i)] |= contents[i].uses_separation;
    }
    for (uint32_t i = 0; i < count; i++)
        is_sink[i] = is_sink[ql_sets_find(parents, i)];
    int runs = 0, last = QL_ENDS;
    for (size_t i = 0; i < factors->count; i++) {
        int end = is_sink[i] ? QL_SINK : QL_SOURCE;
        if (contents[i].is_unknown || (is_sink[i] && contents[i].fields[QL_SOURCE]))
            return NULL;
        runs += contents[i].fields[end] && end != last;
        last = contents[i].fields[end] ? end : last;
    }
    return runs == QL_ENDS ? is_sink : NULL;
}

/* The open indices of the other end are gone, and the numbers close up. */
static void renumber(const splitter *s, ql_expr *use, int end)
{
    ql_vocabulary *vocabulary = &s->f->job->vocabulary;
    int count, open = s->formula->open_count;
    const ql_subscript *before = ql_subscripts_of(vocabulary, use, &count);
    if (!count || !open)
        return;
    ql_subscript *after = QL_COPY(s->f->scratch, before, (size_t)count);
    for (ql_subscript *at = after; at < after + count; at++)
        if (at->number >= s->sink_indices)
            at->number -= end == QL_SOURCE ? s->sink_indices : open - s->sink_indices;
    use->use.subscripts = ql_intern(s->f->arena, &vocabulary->subscript_lists, after, (size_t)count * sizeof *after);
}

static void add_end(splitter *s, const factor_list *factors, const bool *is_sink, int end, double weight)
{
    enum { SUM, PRODUCT, WEIGHT, FACTORS };
    ql_arena *arena = s->f->arena;
    size_t size = FACTORS;
    for (size_t i = 0; i < factors->count; i++)
        size += is_sink[i] == (end == QL_SINK) ? factors->items[i]->size : 0;
    ql_expr *tree = QL_NEW(arena, ql_expr, size), *next = tree + FACTORS;
    tree[SUM] = node_like(factors->items[0], QL_EXPR_SUM, size);
    tree[PRODUCT] = node_like(tree, QL_EXPR_PRODUCT, size - 1);
    tree[WEIGHT] = node_like(tree, QL_EXPR_NUMBER, 1);
    tree[WEIGHT].number = weight;
    for (size_t i = 0; i < factors->count; i++)
        for (size_t k = 0; is_sink[i] == (end == QL_SINK) && k < factors->items[i]->size; k++)
            if ((*next++ = factors->items[i][k]).kind == QL_EXPR_USE)
                renumber(s, next - 1, end);
    int first = end == QL_SINK ? 0 : s->sink_indices;
    const ql_formula formula = {tree, s->formula->open_names + first,
                                (end == QL_SINK ? s->sink_indices : s->formula->open_count) - first,
                                s->formula->summed_count};
    int keys = s->scope.family_key_count;
    QL_PUSH(arena, &s->ends[end],
            (ql_member){QL_COPY(arena, &formula, 1), QL_COPY(arena, s->values, (size_t)keys), keys});
    if (end == QL_SINK)
        QL_PUSH(arena, &s->weights, &tree[WEIGHT].number);
}

static bool split_product(splitter *s, const factor_list *factors, double weight)
{
    const bool *is_sink = assign_ends(s, factors);
    if (!is_sink || s->weights.count == MOST_TERMS)
        return false;
    int sink_indices = 0;
    for (int i = 0; i < s->formula->open_count; i++)
        if (is_sink[factors->count + (size_t)i] && sink_indices++ != i)
            return false;
    if (s->weights.count && sink_indices != s->sink_indices)
        return false;
    s->sink_indices = sink_indices;
    add_end(s, factors, is_sink, QL_SINK, weight);
    add_end(s, factors, is_sink, QL_SOURCE, 1);
    return true;
}

static void split(splitter *s, const ql_expr *expr, factor_list factors, double weight);

/* `others` multiply each term of the sum. Returns the number of those, over all bindings of `sum(p in a; q in b)`. */
static double split_copies(splitter *s, const ql_expr *sum, factor_list others, double weight)
{
    uint32_t scope[QL_MAX_SCOPE];
    const ql_tuples *tuples;
    int first = s->scope.family_key_count, count = sum->binding->key_count;
    ql_key_scope(&s->f->keys, s->values, first, scope);
    s->has_failed |= ql_binding_tuples(&s->f->keys, &s->f->job->vocabulary, sum->binding, scope, (ql_place){0}, &tuples,
                                       &(ql_error){0}) != QL_OK;
    double ways = s->has_failed ? 0 : ql_arrangement_count(tuples, count), copies = 0;
    s->scope.family_key_count += count;
    for (size_t way = 0; (double)way < ways && !s->has_failed; way++) {
        ql_arrangement(tuples, count, way, s->values + first);
        if (sum[1].kind == QL_EXPR_SUM_OVER) {
            copies += split_copies(s, sum + 1, others, weight);
        } else {
            split(s, sum + 1, others, weight);
            copies++;
        }
        s->has_failed |= ++s->copies > MOST_TERMS;
    }
    s->scope.family_key_count = first;
    return copies;
}

static void split_sum_over(splitter *s, const ql_expr *sum, factor_list others, double weight)
{
    size_t before = s->weights.count;
    double copies = split_copies(s, sum, others, weight);
    for (size_t i = before; sum->kind == QL_EXPR_MEAN_OVER && i < s->weights.count; i++)
        *s->weights.items[i] /= copies;
}

/* Such a factor cannot move into another sum, since keys are known by their positions. */
static bool binds_keys(const ql_expr *factor)
{
    for (const ql_expr *expr = factor; expr < factor + factor->size; expr++)
        if (expr->kind == QL_EXPR_SUM_OVER || expr->kind == QL_EXPR_MEAN_OVER)
            return true;
    return false;
}

static bool has_both_ends(ql_quark_content c)
{
    return c.fields[QL_SINK] && c.fields[QL_SOURCE];
}

/* `factors` have no fields, and multiply `expr`. */
static void split(splitter *s, const ql_expr *expr, factor_list factors, double weight)
{
    weight *= expr->is_negated ? -1 : 1;
    if (expr->kind == QL_EXPR_SUM) {
        QL_EACH_CHILD (child, expr)
            split(s, child, factors, weight);
        return;
    }
    ql_quark_content whole = content_of(s->f, expr, &s->scope);
    if (has_both_ends(whole) && whole.flavour[QL_SINK])
        return;
    s->has_vacuum |= has_both_ends(whole);
    /* A term without fields may be the user's own subtraction. */
    s->has_failed |= !has_both_ends(whole);
    if (s->has_failed)
        return;
    if (expr->kind == QL_EXPR_SUM_OVER || expr->kind == QL_EXPR_MEAN_OVER) {
        split_sum_over(s, expr, factors, weight);
        return;
    }
    factors.capacity = factors.count; /* The caller's list stays as it is. */
    factors.items = factors.count ? QL_COPY(s->f->scratch, factors.items, factors.count) : NULL;
    size_t first = factors.count;
    if (expr->kind == QL_EXPR_PRODUCT)
        weight *= list_factors(s, expr, &factors);
    for (size_t i = first; i < factors.count; i++) {
        const ql_expr *factor = factors.items[i];
        ql_quark_content own = content_of(s->f, factor, &s->scope);
        if (own.fields[QL_SINK] == whole.fields[QL_SINK] && own.fields[QL_SOURCE] == whole.fields[QL_SOURCE]) {
            factors.items[i] = factors.items[--factors.count];
            for (size_t k = first; k < factors.count; k++)
                s->has_failed |= binds_keys(factors.items[k]);
            split(s, factor, factors, weight);
            return;
        }
    }
    s->has_failed = factors.count == first || !split_product(s, &factors, weight);
}

static void add_single(finder *f, ql_request request)
{
    const ql_member *whole = request.rows.items;
    splitter s = {f, whole->formula, .scope = *whole};
    for (int k = 0; k < whole->family_key_count; k++)
        s.values[k] = whole->family_keys[k];
    s.scope.family_keys = s.values;
    request.quarks = content_of(f, whole->formula->root, whole).fields[QL_SINK];
    if (request.quarks && request.quarks % 2 == 0)
        split(&s, whole->formula->root, (factor_list){0}, 1);
    request.lacks_one_points = s.has_vacuum && s.has_failed;
    QL_PUSH(f->arena, &f->requests, request);
    if (!s.has_vacuum || s.has_failed)
        return;
    QL_EACH (ql_complex *, weight, &s.weights) /* The vacuum's part is the mean over the terms. */
        **weight *= (double)s.weights.count;
    add_pair(f, &request, (ql_members){s.ends[QL_SINK].items, NULL, s.weights.count},
             (ql_members){s.ends[QL_SOURCE].items, NULL, s.weights.count}, false);
}

void ql_add_one_points(ql_arena *arena, ql_job *job)
{
    if (!job->quark_count)
        return;
    ql_arena *own = ql_arena_child(arena);
    finder f = {arena, ql_arena_child(own), .job = job};
    ql_key_table_init(&f.keys, own, job);
    for (size_t i = 0; i < job->request_count; i++, ql_arena_reset(f.scratch))
        (job->requests[i].is_matrix ? add_matrix : add_single)(&f, job->requests[i]);
    job->requests = f.requests.items;
    job->request_count = f.requests.count;
    ql_arena_destroy(own);
}
