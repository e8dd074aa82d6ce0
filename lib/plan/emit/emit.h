/* The planner's last step: the graph as a flat plan, with its scalar arithmetic left to the host.
 * `arena` owns the plan and what the summary gets. Threading is the catalog's. */
#ifndef QL_PLAN_EMIT_EMIT_H
#define QL_PLAN_EMIT_EMIT_H

#include "ir/plan.h"
#include "plan/algebra/rebuild.h"

/* `outputs` has a use for each target, which is zero for a defined tensor. `footprint` is how many elements a node may
 * take with its operands. Fills in the summary's `node_names` and `is_leaf`. */
ql_status ql_emit_plan(ql_arena *arena, const ql_graph *graph, ql_outputs outputs, double footprint, ql_plan *plan,
                       ql_plan_summary *summary, ql_error *err);

#endif
