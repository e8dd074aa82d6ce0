/* What a run would do on each rank, without a device or any data. */
#ifndef QL_DISTRIBUTE_FORECAST_H
#define QL_DISTRIBUTE_FORECAST_H

#include "distribute/outcome.h"
#include "distribute/split.h"

/* Fills in the ranks of `outcome`, which the arena owns, and its split and run time. Call it under ql_arena_run.
 * The counts are those that the run reports if no rank takes over another's work. They are estimates where *rough is
 * set: there were too many parts to schedule each with the care that its rank would. */
ql_status ql_forecast(ql_arena *arena, const ql_split *split, int ranks, ql_machine rates, int threads,
                      ql_outcome *outcome, bool *rough, ql_error *err);

#endif
