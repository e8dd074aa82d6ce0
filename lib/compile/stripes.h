/* Stripes: the same flops on smaller tensors.
 *
 * A trace sums over indices that its operands, and often theirs too, only carry along. If the range of one such index
 * is cut into K parts, those tensors fall into K stripes that are made and used up one after another, and the roots add
 * the parts up.
 *
 * Deterministic, and without shared state. Call it under ql_arena_run; that arena owns the result, which also points
 * into the given plan. */
#ifndef QL_COMPILE_STRIPES_H
#define QL_COMPILE_STRIPES_H

#include "dag/dag.h"
#include "ir/plan.h"

typedef struct ql_striped_plan {
    ql_plan plan;   /* Fills the slots of the given roots. Its nodes come stripe after stripe. */
    ql_nodes roots; /* Ascending. */
} ql_striped_plan;

typedef struct ql_striping {
    int64_t count; /* At least 2. */
    /* At least this share of the intermediates' elements must lie in stripes of at least that many. */
    double least_share;
    int64_t least_elements;
} ql_striping;

/* False if no such stripes are found. */
bool ql_stripe_plan(ql_arena *arena, const ql_plan *plan, ql_nodes roots, ql_striping striping, ql_striped_plan *out);

#endif
