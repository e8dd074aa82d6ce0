/* From a sequence of goals to an order, in linear time. The goals include every root. Each is computed in its turn,
 * depth first, unless it is done by then. Call these under ql_arena_run; the arena keeps the order alone. */
#ifndef QL_SCHEDULE_ORDER_WALK_H
#define QL_SCHEDULE_ORDER_WALK_H

#include "dag/dag.h"

ql_nodes ql_depth_first(ql_arena *arena, const ql_dag *dag, ql_nodes goals);

/* Also runs, after each step, whatever cannot raise the memory in use: roots and in-place sums whose operands are
 * there, and all the remaining consumers of a tensor if they are ready and together no larger than it. */
ql_nodes ql_eager_order(ql_arena *arena, const ql_dag *dag, ql_nodes goals);

/* An eager walk that finds its own goals: all the consumers of the tensor in memory that has the most bytes
 * for each. */
ql_nodes ql_sweep_order(ql_arena *arena, const ql_dag *dag);

#endif
