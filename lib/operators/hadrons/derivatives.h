/* Products of up to three derivatives with a definite angular momentum. Plain values; no state. */
#ifndef QL_OPERATORS_HADRONS_DERIVATIVES_H
#define QL_OPERATORS_HADRONS_DERIVATIVES_H

#include "base/number.h"

enum { QL_MAX_MESON_DERIVATIVES = 3, QL_MAX_BARYON_DERIVATIVES = 2, QL_MAX_ORBITALS = 7 };

/* The directions 1..3 of some derivatives, as decimal digits: 21 is D2 D1, and 0 is none. */
typedef int ql_derivative_axes;

int ql_directions_count(int derivatives); /* 3 to that power. */
ql_derivative_axes ql_directions_at(int derivatives, int position);

/* Two derivatives couple to K. Of three, the outer two do, and then the middle one joins them. */
typedef struct ql_orbital {
    int derivatives;
    int k2, l2; /* Doubled. K is 0 for fewer than two. */
} ql_orbital;

int ql_orbitals_of(int derivatives, ql_orbital orbitals[QL_MAX_ORBITALS]); /* Returns how many. */

/* The weight of one product in the state with this doubled m. */
ql_complex ql_orbital_weight(ql_orbital orbital, int m2, ql_derivative_axes directions);

#endif
