/* The numbers of a plan's leaves for one pair: stored tensors, constants and boundary signs. Safe on any thread. */
#ifndef QL_ENGINE_LEAVES_H
#define QL_ENGINE_LEAVES_H

#include "leaves/read.h"

/* It borrows both. */
typedef struct ql_leaves {
    const ql_plan *plan;
    const ql_source *source;
    ql_precision precision;
} ql_leaves;

static inline int64_t ql_leaf_bytes(const ql_leaves *leaves, uint32_t leaf)
{
    return leaves->plan->nodes[leaf].elements * (int64_t)ql_element_bytes(leaves->precision);
}

static inline ql_status ql_leaf_read(const ql_leaves *leaves, uint32_t leaf, size_t pair_number, void *out,
                                     ql_error *err)
{
    return ql_plan_read_leaf(leaves->plan, leaf, pair_number, leaves->source, leaves->precision, out, err);
}

#endif
