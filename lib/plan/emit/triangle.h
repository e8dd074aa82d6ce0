/* Packing the pairs j < k of two axes into one axis, and unpacking them, as a few strided copies. No state.
 *
 * A triangle has no strides, but it is made of sets of squares that have: one of side n/2, two of side n/4, and so on
 * down the diagonal. The packed axis holds one set after another. Where n is no power of two, a set may end in a
 * square that is cut short. */
#ifndef QL_PLAN_EMIT_TRIANGLE_H
#define QL_PLAN_EMIT_TRIANGLE_H

#include "ir/plan.h"

enum { QL_TRIANGLE_LOOPS = 3, QL_MOST_TRIANGLE_COPIES = 4 * 32 + 1 };

typedef struct ql_triangle {
    int64_t n;
    int64_t packed, j, k; /* Strides. */
    bool unpacks;
    bool is_antisymmetric; /* What is packed is, so x[j,k] - x[k,j] = 2 x[j,k]. */
} ql_triangle;

typedef struct ql_triangle_copy {
    ql_loop start; /* Its offsets in the result and the operand. */
    ql_loop loops[QL_TRIANGLE_LOOPS];
    int factor;    /* 0 for the diagonal of what is unpacked. */
    bool is_first; /* To touch its elements. */
} ql_triangle_copy;

/* Returns their number. */
size_t ql_triangle_copies(const ql_triangle *triangle, ql_triangle_copy copies[QL_MOST_TRIANGLE_COPIES]);

#endif
