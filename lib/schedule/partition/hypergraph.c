#include "schedule/partition/hypergraph.h"

#include "schedule/order/measure.h"

#include <math.h>

enum { BISECTIONS = 12 };

/* Keeps trees that cost nothing from all going to one part. */
static const double LEAST_SHARE = 1e-6;

/* The fullest step of each of QL_MOMENTS equal stretches of the order. */
static void choose_moments(const int64_t *profile, size_t count, uint32_t moments[QL_MOMENTS])
{
    for (size_t moment = 0; moment < QL_MOMENTS; moment++) {
        size_t fullest = count * moment / QL_MOMENTS;
        for (size_t step = fullest; step < count * (moment + 1) / QL_MOMENTS; step++)
            fullest = profile[step] > profile[fullest] ? step : fullest;
        moments[moment] = (uint32_t)fullest;
    }
}

static void weigh_memory(ql_arena *arena, const ql_tree_index *tree_index, ql_nodes order, ql_burden *burden_of)
{
    const ql_dag *dag = tree_index->dag;
    int64_t *profile = QL_NEW(arena, int64_t, order.count);
    double peak = (double)ql_order_peak(arena, dag, order, profile) + 1;
    uint32_t moments[QL_MOMENTS], *step_of = QL_NEW(arena, uint32_t, dag->node_count);
    choose_moments(profile, order.count, moments);
    for (uint32_t step = 0; step < order.count; step++)
        step_of[order.items[step]] = step;
    for (uint32_t node = 0; node < dag->node_count; node++) {
        if (tree_index->group_of[node] == QL_COMMON)
            continue;
        uint32_t made = ql_dag_is_leaf(dag, node) ? UINT32_MAX : step_of[node], released = 0;
        QL_FOR_NODES (parent, ql_dag_parents(dag, node)) {
            made = QL_MIN(made, step_of[parent]);
            released = QL_MAX(released, step_of[parent]);
        }
        float share = (float)((double)dag->size[node] / peak), *memory = burden_of[tree_index->group_of[node]].memory;
        for (int moment = 0; moment < QL_MOMENTS; moment++)
            memory[moment] += made <= moments[moment] && moments[moment] < released ? share : 0;
    }
}

ql_hypergraph ql_hypergraph_create(ql_arena *arena, const ql_dag *dag, ql_nodes order, int64_t max_work)
{
    ql_tree_index tree_index = ql_tree_index_create(arena, dag, max_work);
    ql_burden *burden_of = QL_NEW(arena, ql_burden, tree_index.group_count);
    double total = ql_dag_flops(dag);
    for (uint32_t tree = 0; tree < tree_index.tree_count; tree++)
        burden_of[tree].flops = LEAST_SHARE / tree_index.tree_count;
    for (uint32_t node = 0; node < dag->node_count; node++)
        if (tree_index.group_of[node] != QL_COMMON && dag->cost[node] > 0)
            burden_of[tree_index.group_of[node]].flops += dag->cost[node] / total;
    weigh_memory(arena, &tree_index, order, burden_of);
    return (ql_hypergraph){tree_index, burden_of};
}

typedef struct cutter {
    const ql_hypergraph *sharing;
    ql_ids trees;
    uint32_t *paid_by; /* For each group, the last run that paid for it. Runs are numbered across all tries. */
    uint32_t run;
} cutter;

static double pay(cutter *c, uint32_t tree)
{
    double flops = 0;
    QL_FOR_NODES (group, ql_list(&c->sharing->tree_index.groups_of, tree)) {
        flops += c->paid_by[group] == c->run ? 0 : c->sharing->burden_of[group].flops;
        c->paid_by[group] = c->run;
    }
    return flops;
}

/* Fills each part up to `limit`, and the last with all the rest. Returns the most flops that a part got. */
static double cut(cutter *c, double limit, ql_tree_split *split)
{
    uint32_t part = 0;
    double flops = 0, most = 0;
    c->run++;
    QL_FOR_NODES (tree, c->trees) {
        double more = pay(c, tree);
        if (flops > 0 && flops + more > limit && part + 1 < split->part_count) {
            part++;
            c->run++;
            flops = 0;
            more = pay(c, tree);
        }
        flops += more;
        most = QL_MAX(most, flops);
        split->part_of[tree] = part;
    }
    return most;
}

ql_tree_split ql_split_runs(ql_arena *arena, const ql_hypergraph *sharing, ql_nodes order, uint32_t part_count)
{
    const ql_tree_index *tree_index = &sharing->tree_index;
    ql_tree_split split = {.part_count = part_count, .part_of = QL_NEW(arena, uint32_t, tree_index->tree_count)};
    cutter c = {.sharing = sharing, .paid_by = QL_NEW(arena, uint32_t, tree_index->group_count)};
    QL_FOR_NODES (node, order)
        if (ql_dag_is_root(tree_index->dag, node))
            QL_PUSH(arena, &c.trees, tree_index->group_of[node]);
    double high = cut(&c, INFINITY, &split), low = high / part_count;
    for (int i = 0; i < BISECTIONS; i++) {
        double middle = sqrt(low * high);
        if (cut(&c, middle, &split) <= middle)
            high = middle;
        else
            low = middle;
    }
    cut(&c, high, &split);
    return split;
}
