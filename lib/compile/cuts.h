/* Where a plan's tensors can be cut into stripes; see compile/stripes.h, which also gives ownership and threading.
 *
 * Of K stripes of width w, stripe k holds the elements e for which e / w is k modulo K, in their order. */
#ifndef QL_COMPILE_CUTS_H
#define QL_COMPILE_CUTS_H

#include "dag/dag.h"
#include "ir/plan.h"

typedef enum ql_side { QL_SIDE_OUT, QL_SIDE_A, QL_SIDE_B, QL_SIDE_COUNT } ql_side;

/* How a term sees one of its three tensors. The node of a missing `b` is QL_NONE. */
static inline ql_operand ql_operand_on(const ql_term *term, uint32_t out, ql_side side)
{
    if (side == QL_SIDE_OUT)
        return (ql_operand){.node = out, .offset = term->offset};
    return side == QL_SIDE_A ? term->a : term->b;
}

static inline int64_t ql_stride_on(const ql_loop *loop, ql_side side)
{
    if (side == QL_SIDE_OUT)
        return loop->out;
    return side == QL_SIDE_A ? loop->a : loop->b;
}

/* One of a term's loops is cut likewise, into stripes of `width` turns. A width of 0 leaves the term whole. */
typedef struct ql_term_cut {
    uint32_t loop;
    int64_t width;
} ql_term_cut;

/* Stripe k of a term touches only stripe k of each tensor that is cut. Leaves and roots stay whole. All the terms of a
 * cut tensor are cut, and otherwise only terms of roots are, along a loop that they sum over. */
typedef struct ql_node_cut {
    uint32_t tensor;    /* The last link of the node's chain, or QL_NONE if none of the roots needs it. */
    int64_t width;      /* Or 0 if it stays whole. */
    ql_term_cut *terms; /* Of a computed node. */
} ql_node_cut;

/* One for each node. */
const ql_node_cut *ql_find_cuts(ql_arena *arena, const ql_plan *plan, ql_nodes roots, int64_t stripe_count);

#endif
