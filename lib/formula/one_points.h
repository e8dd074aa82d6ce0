/* What an analysis needs to know of a job's correlators: how many quarks propagate, and the one-point functions of
 * operators that can contract with themselves. */
#ifndef QL_FORMULA_ONE_POINTS_H
#define QL_FORMULA_ONE_POINTS_H

#include "formula/job.h"

/* Sets `quarks` and `lacks_one_points` of each request, and puts its two one-point functions after it, as
 * ir/correlator.h describes them. The arena is the job's. Call it under ql_arena_run. */
void ql_add_one_points(ql_arena *arena, ql_job *job);

#endif
