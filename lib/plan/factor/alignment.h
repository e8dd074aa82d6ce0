/* A term a x of a sum, seen from one of its operands: how the shared operand `a` sits in the sum, and how `x` must be
 * arranged so that it can be added to the partners of `a` in other such terms.
 * The arena owns the table. Threading is the catalog's. */
#ifndef QL_PLAN_FACTOR_ALIGNMENT_H
#define QL_PLAN_FACTOR_ALIGNMENT_H

#include "plan/algebra/axes.h"

typedef struct ql_alignment {
    uint32_t pairing;    /* Of `a` with the arranged `x`, giving the sum's axes. */
    uint32_t order;      /* Arranges `x`: the axes that it shares with `a` in a's order, then its own in the sum's. */
    uint32_t straighten; /* Puts the own axes of an arranged `x` back as they are in `x`, and leaves the shared ones. */
    uint32_t role;       /* Equal for two terms if the same axes of `a` are summed, and the same ones shared. */
} ql_alignment;

typedef struct ql_alignments {
    ql_arena *arena;
    ql_axes *axes;
    ql_numbering asked, roles;
    QL_VEC(ql_alignment) answers;
} ql_alignments;

/* For a product under `pairing` that the sum uses in `order`, with `a` as operand number `side`. */
ql_alignment ql_alignment_of(ql_alignments *alignments, uint32_t pairing, uint32_t order, int side);

#endif
