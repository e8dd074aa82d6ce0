/* The covariance of a correlator's points, in the form in which fits use it. Call these under ql_arena_run.
 *
 * Each point is regressed on the `band` points after it. What remains, divided by its error, is independent of those,
 * and chi^2 is the sum of its squares. With a band of all points this is Cholesky's factor of the inverse covariance.
 * A narrower one needs fewer configurations: Bickel and Levina, Ann. Statist. 36, 199. Windows that end at the same
 * point share their rows. */
#ifndef QL_ANALYSIS_SPECTRUM_COVARIANCE_H
#define QL_ANALYSIS_SPECTRUM_COVARIANCE_H

#include "base/arena.h"

#include <stdbool.h>

typedef struct ql_covariance {
    double *values; /* [count][count] */
    size_t count;
    double samples; /* The number of independent ones that it is worth. */
} ql_covariance;

typedef struct ql_whitening {
    size_t count, band;
    const double *rows;   /* [count][band + 1]: the weights of a point and of those after it. */
    const double *excess; /* [count]: how much a row's noisy estimate raises its expected square. */
} ql_whitening;

/* For the first `count` points. `ridge` times each variance is added to it. */
ql_whitening ql_whitening_of(ql_arena *arena, const ql_covariance *covariance, size_t count, size_t band, double ridge);

/* In place, for the points from `first` on: x = W x, and x = W^T x. */
void ql_whiten(const ql_whitening *w, size_t first, double *x);
void ql_whiten_transposed(const ql_whitening *w, size_t first, double *x);

/* Solves a x = b in place for `count` vectors b of the length n, and overwrites the lower triangle of a. False unless a
 * is positive definite. It is for matrices too small to be worth a call of LAPACK. */
bool ql_solve_positive(size_t n, double *a, double *b, size_t count);

#endif
