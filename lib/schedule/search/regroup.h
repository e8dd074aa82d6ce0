/* Moves contractions to where they cost no traffic. Call it under ql_arena_run; the arena keeps its scratch data.
 *
 * Under a budget a tensor stays in memory several times. A contraction that adds little to the memory (a root, an
 * in-place sum, or one whose result is small beside its operands) can run for free wherever stays of its large operands
 * overlap. Gathering such contractions at one end shortens or empties the stays at the other. */
#ifndef QL_SCHEDULE_SEARCH_REGROUP_H
#define QL_SCHEDULE_SEARCH_REGROUP_H

#include "schedule/order/measure.h"

/* Takes each to the earliest such place, or to the latest. `stays` are those of `order`. */
ql_nodes ql_regroup(ql_arena *arena, const ql_dag *dag, ql_nodes order, const ql_stays *stays, bool late);

#endif
