/* Keeps a device's numbers near 1, since their range may be that of single precision. Each node is divided by a power
 * of two, which its users and in the end the host multiply back in. That rounds nothing. `arena` is the plan's. */
#ifndef QL_LEAVES_RESCALE_H
#define QL_LEAVES_RESCALE_H

#include "base/arena.h"
#include "leaves/read.h"

/* Takes out what coefficients and constants give, as if stored tensors were about 1. Call it under ql_arena_run. */
void ql_balance_plan(ql_arena *arena, ql_plan *plan);

/* Takes out the sizes of the stored tensors too, at every pair. It reads a little of each. It may add nodes, and so
 * renumber them. For a plan that is to run in single precision, once. Runs the arena itself. */
ql_status ql_balance_plan_for_data(ql_arena *arena, ql_plan *plan, const ql_source *source, ql_error *err);

#endif
