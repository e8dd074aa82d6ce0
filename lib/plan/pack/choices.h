/* Which expressions to compute in packed form. Private to this folder. The arena owns the result. */
#ifndef QL_PLAN_PACK_CHOICES_H
#define QL_PLAN_PACK_CHOICES_H

#include "plan/algebra/rebuild.h"

/* Two axes, or two indices of a product. Equal ones stand for no pair. */
typedef struct ql_axis_pair {
    uint8_t j, k;
} ql_axis_pair;

static inline bool ql_is_pair(ql_axis_pair pair)
{
    return pair.j != pair.k;
}

typedef struct ql_packing_choice {
    uint32_t users; /* 0 if no output needs it. */
    /* A sum is computed packed over these axes, j < k. So is a product, unless they are indices that it sums: then both
     * its operands are packed. */
    ql_axis_pair pair;
} ql_packing_choice;

/* One for each node of the graph, or NULL if packing saves nothing. */
const ql_packing_choice *ql_choose_packing(ql_arena *arena, const ql_graph *graph, ql_outputs outputs);

#endif
