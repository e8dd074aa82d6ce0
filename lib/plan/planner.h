/* The planner: diagrams in, a plan out. docs/planner.md explains how. Deterministic, and without shared state. */
#ifndef QL_PLAN_PLANNER_H
#define QL_PLAN_PLANNER_H

#include "base/arena.h"
#include "plan/plan.h"
#include "wick/diagrams.h"

typedef struct ql_plan_options {
    /* How many elements the device holds, or 0 for no limit. The plan keeps each node with its operands within this
     * if it can; the memory manager refuses one that does not fit. */
    int64_t memory_elements;
} ql_plan_options;

/* What running a plan does not need to know. */
typedef struct ql_plan_summary {
    int64_t diagrams; /* For one pair, after merging. */
    int64_t families;
    double unshared_flops;         /* For one pair, if each diagram were contracted by itself along the same tree. */
    const char *const *node_names; /* Of the leaves; NULL for a computed node. */
    const bool *is_leaf; /* For each tensor of the diagrams: the device gets it. Not if its diagrams cancel. */
} ql_plan_summary;

/* `arena` owns the results, which also point into `diagrams`. Runs the arena itself. */
ql_status ql_plan_create(ql_arena *arena, const ql_diagrams *diagrams, const ql_plan_options *options, ql_plan *plan,
                         ql_plan_summary *summary, ql_error *err);

#endif
