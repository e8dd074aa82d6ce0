#include "plan/expand/build.h"

#include "plan/expand/evaluate.h"

/* What is asked of one family: a sum for each context that it is filed under, then each of its cofactors alone. */
typedef struct requests {
    ql_numbering contexts, cofactors;
    ql_use *values;
} requests;

typedef struct contribution {
    uint32_t target, sequence;
    ql_use use;
} contribution;

typedef struct builder {
    ql_arena *arena;
    ql_graph *graph;
    const ql_families *families;
    const ql_tree *trees;
    requests *asked;
    QL_VEC(contribution) contributions;
} builder;

/* A counting sort by request. */
static void sort_rows(ql_arena *scratch, const ql_family *family, const uint32_t *requests_of_rows, size_t count,
                      ql_matrix *sums)
{
    size_t *ends = QL_NEW(scratch, size_t, count + 1);
    for (size_t r = 0; r < family->rows.count; r++)
        ends[requests_of_rows[r] + 1]++;
    for (size_t request = 0; request < count; request++)
        ends[request + 1] += ends[request];
    ql_weight *weights =
        QL_RESERVE(scratch, &sums->weights, family->rows.count + QL_MIN(family->cofactors.count, family->tuple_count));
    for (size_t r = 0; r < family->rows.count; r++)
        weights[ends[requests_of_rows[r]]++] =
            (ql_weight){family->rows.items[r].tuple, family->rows.items[r].coefficient};
    sums->weights.count = family->rows.count;
    for (size_t request = 0; request < count; request++)
        QL_PUSH(scratch, &sums->ends, ends[request]);
}

static ql_matrix list_requests(builder *b, ql_arena *scratch, uint32_t id)
{
    const ql_family *family = &b->families->all.items[id];
    requests *asked = &b->asked[id];
    ql_matrix sums = {0};
    ql_arena *arena = ql_arena_child(scratch);
    uint32_t *requests_of_rows = QL_NEW(arena, uint32_t, family->rows.count);
    for (size_t r = 0; r < family->rows.count; r++)
        requests_of_rows[r] = ql_number(b->arena, &asked->contexts, family->rows.items[r].context);
    sort_rows(scratch, family, requests_of_rows, asked->contexts.keys.count, &sums);
    ql_arena_destroy(arena);
    QL_EACH (const ql_row, cofactor, &family->cofactors)
        ql_number(b->arena, &asked->cofactors, cofactor->tuple);
    QL_EACH (const uint64_t, tuple, &asked->cofactors.keys) {
        QL_PUSH(scratch, &sums.weights, (ql_weight){*tuple, 1});
        ql_matrix_end_row(scratch, &sums);
    }
    return sums;
}

/* A part's value, with the target's axes as its indices. */
static ql_indexed on_target(const builder *b, uint32_t family, ql_use use, bool conjugated)
{
    const ql_tree *tree = &b->trees[family];
    const ql_branch *root = &tree->branches.items[tree->branches.count - 1];
    ql_indexed part = {.use = ql_use_conjugated_if(conjugated, use), .rank = root->rank};
    for (int k = 0; k < root->rank; k++)
        part.index[k] = (uint32_t)tree->topology->open[root->index[k]];
    return part;
}

static ql_indexed outer_product(const builder *b, const ql_indexed *x, const ql_indexed *y)
{
    ql_indexed both = *x;
    for (int k = 0; k < y->rank; k++)
        both.index[both.rank++] = y->index[k];
    both.use = ql_graph_product(b->graph, x->use, y->use, ql_pairing_for(&b->graph->catalog->axes, x, y, &both));
    return both;
}

static ql_indexed other_part(const builder *b, ql_component_use part)
{
    const requests *asked = &b->asked[part.family];
    size_t at = asked->contexts.keys.count + ql_number_find(&asked->cofactors, part.tuple);
    return on_target(b, part.family, asked->values[at], part.conjugated);
}

static ql_use in_order_of_target(const builder *b, const ql_indexed *whole)
{
    ql_joint joints[QL_MAX_PLAN_AXES] = {0};
    for (int k = 0; k < whole->rank; k++)
        for (int other = 0; other < whole->rank; other++)
            joints[k] += whole->index[other] < whole->index[k];
    return whole->rank > 1 ? ql_graph_view(b->graph, whole->use, joints) : whole->use;
}

static void contribute(builder *b, uint32_t target, ql_use use)
{
    QL_PUSH(b->arena, &b->contributions, (contribution){target, (uint32_t)b->contributions.count, use});
}

/* The cheapest part, often a sign, is multiplied last, so that the factoring finds it first. */
static void join_context(builder *b, uint32_t family, uint32_t id, ql_use sum)
{
    size_t count;
    const ql_context *context = ql_context_of(b->families, id, &count);
    ql_indexed whole = on_target(b, family, sum, context->conjugated);
    while (count-- > 0) {
        ql_indexed other = other_part(b, context->others[count]);
        whole = outer_product(b, &whole, &other);
    }
    contribute(b, context->target, in_order_of_target(b, &whole));
}

static void contribute_numbers(builder *b)
{
    QL_EACH (const ql_row, row, &b->families->numbers.rows) {
        size_t count;
        ql_complex one = 1, scale;
        uint32_t atom = ql_catalog_constant(b->graph->catalog, &(ql_form){0}, &one, &scale);
        contribute(b, ql_context_of(b->families, row->context, &count)->target,
                   ql_use_scaled(ql_graph_leaf(b->graph, atom), row->coefficient));
    }
}

static int by_target(const void *left, const void *right)
{
    const contribution *a = left, *b = right;
    return a->target != b->target ? QL_COMPARE(a->target, b->target) : QL_COMPARE(a->sequence, b->sequence);
}

static void add_contributions(builder *b, ql_use *values)
{
    QL_SORT(&b->contributions, by_target);
    ql_uses terms = {0};
    for (size_t i = 0; i < b->contributions.count;) {
        uint32_t target = b->contributions.items[i].target;
        for (terms.count = 0; i < b->contributions.count && b->contributions.items[i].target == target; i++)
            QL_PUSH(b->arena, &terms, b->contributions.items[i].use);
        values[target] = ql_graph_sum(b->graph, terms.items, terms.count);
    }
}

void ql_build_targets(ql_graph *graph, const ql_families *families, const ql_tree *trees, const ql_use *defined,
                      ql_use *values)
{
    builder b = {.arena = ql_arena_child(graph->arena), .graph = graph, .families = families, .trees = trees};
    ql_arena *scratch = ql_arena_child(b.arena);
    b.asked = QL_NEW(b.arena, requests, families->all.count);
    for (uint32_t id = 0; id < families->all.count; id++) {
        ql_matrix sums = list_requests(&b, scratch, id);
        b.asked[id].values = QL_NEW(b.arena, ql_use, sums.ends.count);
        if (sums.ends.count)
            ql_evaluate_family(graph, defined, &families->all.items[id], &trees[id], &sums, b.asked[id].values);
        ql_arena_reset(scratch);
    }
    for (uint32_t id = 0; id < families->all.count; id++)
        for (size_t i = 0; i < b.asked[id].contexts.keys.count; i++)
            join_context(&b, id, (uint32_t)b.asked[id].contexts.keys.items[i], b.asked[id].values[i]);
    contribute_numbers(&b);
    add_contributions(&b, values);
    ql_arena_destroy(b.arena);
}

double ql_unshared_products(const ql_families *families, const ql_tree *trees)
{
    double products = 0;
    for (size_t id = 0; id < families->all.count; id++) {
        const ql_family *family = &families->all.items[id];
        if (trees[id].branches.count)
            products += (double)(family->rows.count + family->cofactors.count) * ql_tree_products(&trees[id]);
    }
    return products;
}
