/* The double cubic group with inversion, and its action on momenta and spins. Plain values; no state. */
#ifndef QL_OPERATORS_GROUP_CUBIC_H
#define QL_OPERATORS_GROUP_CUBIC_H

#include "operators/group/su2.h"

enum {
    QL_CUBIC_ORDER = 96,
    QL_MAX_STAR = 48,
    QL_MAX_MOMENTUM = 1000 /* Of a component, so that no sum of squares overflows. */
};

/* In units of 2 pi / L. */
typedef struct ql_momentum {
    int n[3];
} ql_momentum;

static inline int ql_momentum_square(ql_momentum m)
{
    return m.n[0] * m.n[0] + m.n[1] * m.n[1] + m.n[2] * m.n[2];
}

/* By x, then y, then z. */
static inline int ql_momentum_compare(ql_momentum a, ql_momentum b)
{
    int axis = a.n[0] != b.n[0] ? 0 : a.n[1] != b.n[1] ? 1 : 2;
    return QL_COMPARE(a.n[axis], b.n[axis]);
}

typedef struct ql_cubic_element {
    ql_quaternion turn;
    int sign;         /* -1 with inversion. */
    int matrix[3][3]; /* R: the sign times the rotation. */
} ql_cubic_element;

/* Those without inversion come first, and then they go by falling (w, x, y, z). So the first is the identity. */
typedef struct ql_cubic_group {
    ql_cubic_element elements[QL_CUBIC_ORDER];
} ql_cubic_group;

void ql_cubic_group_init(ql_cubic_group *group);

ql_momentum ql_cubic_move(const ql_cubic_element *g, ql_momentum p); /* R p */

/* Wigner's D, times the parity if `g` inverts. */
void ql_cubic_spin_matrix(const ql_cubic_element *g, int j2, int parity, ql_complex *d);

/* The equivalent momentum of the form (0,0,n), (0,n,n), (n,n,n), (0,n,m) with n < m, (n,n,m), or three rising ones. */
ql_momentum ql_reference_frame(ql_momentum p);

/* The first element that takes the reference frame of `p` to `p`. */
const ql_cubic_element *ql_cubic_carrier(const ql_cubic_group *group, ql_momentum p);

/* Lists the momenta that are equivalent to `p`, falling, and returns how many there are. */
int ql_cubic_star(const ql_cubic_group *group, ql_momentum p, ql_momentum star[QL_MAX_STAR]);

#endif
