#include "schedule/schedule.h"

#include "schedule/order/walk.h"
#include "schedule/published/published.h"
#include "schedule/search/auto.h"

static ql_nodes find_order(ql_arena *arena, const ql_dag *dag, const ql_schedule_options *options)
{
    if (options->scheduler == QL_SCHEDULER_AUTO)
        return ql_auto_order(arena, dag, options);
    if (options->scheduler == QL_SCHEDULER_SIBLING)
        return ql_sibling_order(arena, dag);
    ql_tree_index tree_index = ql_tree_index_create(arena, dag, ql_tree_index_default_work(dag));
    bool by_gain = options->scheduler == QL_SCHEDULER_TREE;
    return ql_depth_first(arena, dag, by_gain ? ql_tree_roots(arena, &tree_index) : ql_rs_gs_roots(arena, &tree_index));
}

ql_nodes ql_schedule(ql_arena *arena, const ql_dag *dag, const ql_schedule_options *options)
{
    ql_arena *scratch = ql_arena_child(arena);
    ql_nodes order = ql_nodes_copy(arena, find_order(scratch, dag, options));
    ql_arena_destroy(scratch);
    return order;
}
