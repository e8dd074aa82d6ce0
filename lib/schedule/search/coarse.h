/* A smaller DAG for the searches to work on.
 *
 * A node with one parent, and no smaller than any of its operands, is best made just before that parent. So it is fused
 * into it, and the searches see only the tensors that are worth placing. Roots with the same operands become one.
 *
 * Call these under ql_arena_run. The arena owns the results, which are read-only. */
#ifndef QL_SCHEDULE_SEARCH_COARSE_H
#define QL_SCHEDULE_SEARCH_COARSE_H

#include "schedule/order/lists.h"

typedef struct ql_coarse {
    ql_dag dag; /* Its costs mean nothing. */
    const ql_dag *fine;
    const uint32_t *coarse_of; /* For each fine node; QL_NONE if it is fused into its parent. */
    ql_lists stands_for;       /* The fine nodes of each coarse one, without those fused into them. */
} ql_coarse;

ql_coarse ql_coarsen(ql_arena *arena, const ql_dag *fine);

/* From an order of one DAG to the goals, for ql_depth_first or ql_eager_order, that follow it on the other. */
ql_nodes ql_coarse_goals(ql_arena *arena, const ql_coarse *coarse, ql_nodes fine_order);
ql_nodes ql_fine_goals(ql_arena *arena, const ql_coarse *coarse, ql_nodes coarse_order);

#endif
