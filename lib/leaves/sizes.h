/* Measures a plan's stored leaves at every pair. */
#ifndef QL_LEAVES_SIZES_H
#define QL_LEAVES_SIZES_H

#include "leaves/falloffs.h"
#include "leaves/read.h"

/* Fills in `sizes` at the stored leaves, each within `slack` of what it measures. */
ql_status ql_measure_leaves(ql_falloffs *falloffs, const ql_plan *plan, const ql_source *source, double slack,
                            ql_size *sizes, ql_error *err);

#endif
