/* The planner: diagrams in, a plan out. docs/internals/planner.md explains how. Deterministic, and without shared
 * state. */
#ifndef QL_PLAN_PLANNER_H
#define QL_PLAN_PLANNER_H

#include "base/arena.h"
#include "ir/diagrams.h"
#include "ir/plan.h"
#include "ir/price.h"

/* Prices a whole plan as it would run. */
typedef struct ql_pricing {
    ql_status (*price)(const void *context, const ql_plan *plan, ql_price *price, ql_error *err);
    const void *context;
} ql_pricing;

typedef struct ql_plan_options {
    /* How many elements the device holds, or 0 for no limit. The plan keeps each node with its operands within this
     * if it can; the memory manager refuses one that does not fit. */
    int64_t memory_elements;
    ql_pricing pricing; /* Chooses among the candidates. Without it there is one. */
} ql_plan_options;

/* `arena` owns the results, which also point into `diagrams`. Runs the arena itself. */
ql_status ql_plan_create(ql_arena *arena, const ql_diagrams *diagrams, const ql_plan_options *options, ql_plan *plan,
                         ql_plan_summary *summary, ql_error *err);

#endif
