/* Fuses sums into the traces that use them, for a device that multiplies far faster than it moves memory.
 *
 * A meson operator is a sum of products phi tau whose spin blocks are permuted by gamma matrices. With x_a for block a
 * of a source x, S = sum c x_a and T = sum d y_b give
 *
 *     S . T = sum over (x, y) of C . G,    G[a,b] = x_a . y_b,    C[a,b] = sum c d.
 *
 * So one Gram matrix G for each pair of sources, and a tiny constant C for each trace, replace the sums. That takes
 * more flops, but no sum is written or read.
 *
 * Deterministic, and without shared state. Call it under ql_arena_run; that arena owns the result, which also points
 * into the given plan. */
#ifndef QL_LOWER_FUSE_H
#define QL_LOWER_FUSE_H

#include "dag/dag.h"
#include "ir/plan.h"

typedef struct ql_fusing {
    double balance;         /* How many multiply-adds take as long as reading or writing one element. */
    int64_t least_elements; /* Of a sum that is worth the trouble. */
} ql_fusing;

typedef struct ql_fused_plan {
    ql_plan plan;   /* Fills the slots of the given roots. */
    ql_nodes roots; /* Ascending. */
} ql_fused_plan;

/* False if no group of traces would be faster. */
bool ql_fuse_sums(ql_arena *arena, const ql_plan *plan, ql_nodes roots, ql_fusing fusing, ql_fused_plan *out);

#endif
