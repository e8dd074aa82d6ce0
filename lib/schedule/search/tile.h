/* Tiling for a memory that is too small. Call it under ql_arena_run; the arena keeps the result alone.
 *
 * An order with a low peak holds many tensors and streams the rest past them. If the held ones do not fit, every
 * streamed tensor evicts some. So the order is walked in passes: each holds as many long-lived tensors as fit, first
 * come first served, and leaves what needs others to the next pass. */
#ifndef QL_SCHEDULE_SEARCH_TILE_H
#define QL_SCHEDULE_SEARCH_TILE_H

#include "dag/dag.h"

typedef struct ql_tile_pass {
    double fill;   /* The share of the capacity that long-lived tensors may take. */
    double span;   /* A tensor is long-lived if more than this many capacities are first touched during its life. */
    bool backward; /* The pass walks the roots the other way than the one before, and so starts with what is there. */
} ql_tile_pass;

enum { QL_DISTINCT_PASSES = 8 };

typedef struct ql_tiling {
    int64_t capacity;
    bool on_demand; /* Small subtrees wait for a consumer, and do not run where the order has them. */
    ql_tile_pass passes[QL_DISTINCT_PASSES]; /* The last serves all further ones. */
} ql_tiling;

/* Passes that nearly fill the memory, back and forth. */
ql_tiling ql_plain_tiling(int64_t capacity, double span);

/* Adds its work to *steps, and once that exceeds `max_steps` takes all that is left in one pass. */
ql_nodes ql_tile_order(ql_arena *arena, const ql_dag *dag, ql_nodes order, const ql_tiling *tiling, int64_t max_steps,
                       int64_t *steps);

#endif
