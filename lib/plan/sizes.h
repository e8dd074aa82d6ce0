/* Measures a plan's stored leaves at every pair. */
#ifndef QL_PLAN_SIZES_H
#define QL_PLAN_SIZES_H

#include "plan/falloffs.h"
#include "plan/leaves.h"

/* Fills in `sizes` at the stored leaves, each within `slack` of what it measures. */
ql_status ql_measure_leaves(ql_falloffs *falloffs, const ql_plan *plan, const ql_source *source, double slack,
                            ql_size *sizes, ql_error *err);

#endif
