/* The table of a plan's contractions by shape, on standard output. Call it under ql_arena_run. */
#ifndef QL_APP_PRINT_PLAN_SHAPES_H
#define QL_APP_PRINT_PLAN_SHAPES_H

#include "distribute/cost.h"

/* `total` is the plan's flops over those runs. */
void ql_print_shapes(ql_arena *arena, const ql_plan *plan, const ql_by_dependence *runs, double total);

#endif
