/* A declared symmetry is checked when its tensor is read. But the symmetry may cancel all of that tensor's diagrams,
 * and then the plan relies on it and never reads it. This reads those tensors. No state. */
#ifndef QL_PLAN_CLAIMS_H
#define QL_PLAN_CLAIMS_H

#include "ir/source.h"
#include "plan/planner.h"

/* Holds one tensor at a time, and none if no claim is left over. Runs the arena itself. */
ql_status ql_check_unread_claims(ql_arena *arena, const ql_diagrams *diagrams, const ql_plan_summary *summary,
                                 const ql_source *source, ql_precision precision, ql_error *err);

#endif
