/* Long sums. Call this under ql_arena_run; the arena keeps its scratch data with its result. */
#ifndef QL_SCHEDULE_ORDER_SUMS_H
#define QL_SCHEDULE_ORDER_SUMS_H

#include "dag/dag.h"

/* Whether the node's one parent goes on with a sum that it began. A DAG file does not mark sums, so sizes tell. */
static inline bool ql_is_partial_sum(const ql_dag *dag, uint32_t node)
{
    ql_nodes parents = ql_dag_parents(dag, node);
    return parents.count == 1 && dag->size[parents.items[0]] == dag->size[node] && !ql_dag_is_leaf(dag, node);
}

/* Goals that take all long sums through their terms at the same pace, so that a term which many of them share is soon
 * done with. None if the DAG has no long sums. */
ql_nodes ql_sums_abreast(ql_arena *arena, const ql_dag *dag);

#endif
