#include "schedule/search/auto.h"

#include "schedule/order/sums.h"
#include "schedule/order/walk.h"
#include "schedule/published/published.h"
#include "schedule/search/greedy.h"
#include "schedule/search/search.h"

#include <string.h>

enum { FEWEST_PASSES = 10 }; /* With fewer left, a search would not get beyond its preparations. */

void ql_search_offer(ql_order_search *search, ql_nodes order)
{
    const ql_schedule_options *options = &search->options;
    int64_t peak = ql_order_peak(search->arena, search->dag, order, NULL), moved = 0;
    if (options->capacity)
        moved = ql_order_simulate(search->arena, search->dag, order, options->capacity, options->eviction).bytes_moved;
    search->steps_left -= ql_pass_steps(search->dag) * (options->capacity ? 5 : 1) / 4;
    if (moved < search->best_bytes_moved || (moved == search->best_bytes_moved && peak < search->best_peak)) {
        memcpy(search->best, order.items, order.count * sizeof *order.items);
        search->best_bytes_moved = moved;
        search->best_peak = peak;
    }
}

static bool moves_only_leaves(const ql_order_search *search)
{
    const ql_dag *dag = search->dag;
    int64_t compulsory = 0;
    for (uint32_t node = 0; node < dag->node_count; node++)
        if (ql_dag_is_leaf(dag, node) && ql_dag_parents(dag, node).count)
            compulsory += dag->size[node];
    return search->best_bytes_moved <= compulsory;
}

static void start_with(ql_order_search *search, ql_nodes order, int64_t steps)
{
    QL_PUSH(search->arena, &search->first_orders, order);
    ql_search_offer(search, order);
    search->steps_left -= steps;
    ql_arena_reset(search->scratch);
}

static ql_tree_index make_tree_index(ql_arena *arena, ql_order_search *search, const ql_dag *dag)
{
    int64_t pass = ql_pass_steps(dag), work = ql_tree_index_default_work(dag);
    if (search->options.effort)
        work = QL_MIN(work, 2 * pass + QL_MAX(search->steps_left, 0) / 32);
    ql_tree_index tree_index = ql_tree_index_create(arena, dag, work);
    search->steps_left -= pass + QL_TREE_INDEX_STEPS * tree_index.work;
    return tree_index;
}

/* The first few run at any effort, since each is at times many times better than the others. */
static void try_quick_methods(ql_order_search *search)
{
    const ql_dag *dag = search->dag;
    ql_arena *arena = search->arena, *scratch = search->scratch, *tree_index_arena = ql_arena_child(arena);
    ql_tree_index tree_index = make_tree_index(tree_index_arena, search, dag);
    int64_t pass = ql_pass_steps(dag);
    start_with(search, ql_depth_first(arena, dag, ql_tree_roots(scratch, &tree_index)),
               QL_TREE_STEPS * tree_index.work);
    start_with(search, ql_sweep_order(arena, dag), 2 * pass);
    start_with(search, ql_depth_first(arena, dag, ql_nodes_below(scratch, dag->node_count)), pass / 2);
    ql_nodes abreast = ql_sums_abreast(scratch, dag);
    if (abreast.count)
        start_with(search, ql_eager_order(arena, dag, abreast), pass);
    if (!moves_only_leaves(search)) {
        ql_greed greed = ql_greed_for_traffic(search->options.capacity);
        start_with(search,
                   ql_depth_first(arena, dag, ql_greedy_roots(scratch, &tree_index, greed, &search->steps_left)), 0);
    }
    if (search->steps_left > 0 || !search->options.effort) {
        start_with(search, ql_depth_first(arena, dag, ql_rs_gs_roots(scratch, &tree_index)),
                   QL_RS_GS_STEPS * tree_index.work);
        start_with(search, ql_nodes_copy(arena, ql_sibling_order(scratch, dag)), pass);
    }
    ql_arena_destroy(tree_index_arena);
    ql_search_offer(search, ql_eager_order(scratch, dag, ql_search_best(search)));
    search->steps_left -= pass;
    ql_arena_reset(scratch);
}

ql_nodes ql_auto_order(ql_arena *arena, const ql_dag *dag, const ql_schedule_options *options)
{
    ql_order_search search = {.arena = arena,
                              .scratch = ql_arena_child(arena),
                              .dag = dag,
                              .options = *options,
                              .steps_left = ql_useful_steps(dag, options->effort),
                              .best = QL_NEW(arena, uint32_t, dag->contraction_count),
                              .best_bytes_moved = INT64_MAX,
                              .best_peak = INT64_MAX};
    const ql_nodes best = ql_search_best(&search);
    if (!best.count)
        return best;
    try_quick_methods(&search);
    if (search.steps_left < FEWEST_PASSES * ql_pass_steps(dag))
        return best;
    search.coarse = ql_coarsen(arena, dag);
    search.steps_left -= ql_pass_steps(dag);
    search.tree_index = make_tree_index(arena, &search, &search.coarse.dag);
    ql_search_low_peak(&search, search.steps_left / (moves_only_leaves(&search) ? 1 : 4));
    if (!moves_only_leaves(&search))
        ql_search_low_traffic(&search, search.steps_left);
    return best;
}
