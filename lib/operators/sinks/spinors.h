/* The gamma matrices and spinors of built-in hadrons, from the job's own gammas. Plain values; no state. */
#ifndef QL_OPERATORS_SINKS_SPINORS_H
#define QL_OPERATORS_SINKS_SPINORS_H

#include "formula/spin.h"
#include "operators/hadrons/mesons.h"

enum { QL_DIRAC_SIZE = 4 };

/* With two-component spin, all but the upper left block is zero. */
typedef struct ql_dirac_matrix {
    ql_complex at[QL_DIRAC_SIZE][QL_DIRAC_SIZE];
} ql_dirac_matrix;

typedef struct ql_spinors {
    int size;                            /* 4, or 2. */
    ql_dirac_matrix g[5];                /* g1 to g5. Only with the size 4, as are the lower spinors. */
    ql_complex chi[2][2][QL_DIRAC_SIZE]; /* [is_lower][is_down] */
} ql_spinors;

/* Fails, at this hadron, unless the job's gammas are constants that obey the Euclidean Clifford algebra. Call it under
 * ql_arena_run. */
ql_status ql_find_spinors(ql_draft *draft, ql_spin_basis basis, const ql_hadron *hadron, ql_spinors *spinors);

/* g4^a (i g5)^b, times the gamma of this axis if the family is a vector. */
ql_dirac_matrix ql_family_matrix(const ql_spinors *spinors, const ql_gamma_family *family, int axis);

#endif
