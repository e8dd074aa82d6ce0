/* The little group of a momentum, with all its irreps. Names and bases are those of docs/reference/operators.md.
 * Call these under ql_arena_run; the arena owns the results, which are read-only. */
#ifndef QL_OPERATORS_GROUP_IRREPS_H
#define QL_OPERATORS_GROUP_IRREPS_H

#include "base/arena.h"
#include "operators/group/cubic.h"

enum { QL_MAX_IRREPS = 16, QL_MAX_IRREP_ROWS = 4 };

typedef struct ql_irrep {
    const char *name; /* "T1u", "B1" */
    int dimension;
    bool is_spinorial;          /* A turn by 2 pi is -1. */
    const ql_complex *matrices; /* [element of the little group][row][column]; unitary. */
} ql_irrep;

/* The elements that leave a reference frame as it is, in the order of the whole group. */
typedef struct ql_little_group {
    ql_momentum frame;
    int order, irrep_count;
    ql_cubic_element elements[QL_CUBIC_ORDER];
    ql_irrep irreps[QL_MAX_IRREPS];
} ql_little_group;

/* That of the reference frame of `p`. ql_cubic_carrier takes its states to `p`. */
const ql_little_group *ql_little_group_of(ql_arena *arena, const ql_cubic_group *group, ql_momentum p);

const ql_irrep *ql_irrep_named(const ql_little_group *little, const char *name); /* Or NULL. */

static inline ql_complex ql_irrep_entry(const ql_irrep *irrep, int element, int row, int column)
{
    return irrep->matrices[(element * irrep->dimension + row) * irrep->dimension + column];
}

/* The weight of an element g in P_rc = (dimension / order) sum_g conj(D_rc(g)) g. That takes a state of row c to its
 * partner in row r, and any other row or irrep to zero. Rows count from 0. */
static inline ql_complex ql_projector_weight(const ql_little_group *little, const ql_irrep *irrep, int element, int row,
                                             int column)
{
    return conj(ql_irrep_entry(irrep, element, row, column)) * irrep->dimension / little->order;
}

/* How often the irrep occurs among the 2J + 1 states of a hadron with this spin and parity. */
int ql_subduction_count(const ql_little_group *little, const ql_irrep *irrep, int j2, int parity);

/* Those states, as orthonormal coefficients [occurrence][row][k] of the components m = J - k along z. In flight each
 * occurrence has one |helicity|, falling. For j2 <= QL_MAX_SPIN2. */
const ql_complex *ql_subduction_vectors(ql_arena *arena, const ql_little_group *little, const ql_irrep *irrep, int j2,
                                        int parity);

#endif
