/* The generalised eigenvalue problem H(t) v = lambda H(t0) v, with v^H H(t0) v = 1. Call it under ql_arena_run.
 *
 * LAPACK solves it for the means. A jackknife sample differs from those by a share 1 / N of one configuration, and is
 * solved by one step of perturbation theory: d lambda = v^H (dH(t) - lambda dH(t0)) v. What that leaves out changes an
 * error by a share of the order 1 / N. */
#ifndef QL_ANALYSIS_SPECTRUM_GEVP_H
#define QL_ANALYSIS_SPECTRUM_GEVP_H

#include "analysis/spectrum/basis.h"

/* One state, followed through time by the overlap of its eigenvector with that at the reference time. */
typedef struct ql_principal {
    double *values;      /* [separation]: lambda */
    double *deviations;  /* [separation][configuration] */
    double *rounding;    /* [separation]: the rounding error of lambda. */
    ql_complex *vectors; /* [separation][operator] */

    /* These are for the eigenvector v at the reference time. */
    double *norm_deviations;     /* [configuration]: of v^H H(t0) v, with v held fixed. */
    ql_complex *coupling;        /* [operator]: H(t0) v */
    double *coupling_deviations; /* [operator][configuration]: of its modulus. */
} ql_principal;

/* `t0` and `reference` are positions among the separations. Gives one state for each vector of the basis, which is
 * that of H(t0), in the order of their falling eigenvalues at the reference time. */
ql_status ql_solve_gevp(ql_arena *arena, const ql_hermitian *matrix, const ql_operator_basis *basis, size_t t0,
                        size_t reference, ql_principal **out, ql_error *err);

#endif
