/* Whether a correlator's signal is real, and the phases of a Hermitian matrix's operators that make it so. No state. */
#ifndef QL_ANALYSIS_PHASES_H
#define QL_ANALYSIS_PHASES_H

#include "base/arena.h"
#include "base/number.h"

/* The mean of a complex value over configurations, and its sums of squared deviations. A zeroed one is empty. Long
 * double holds the square of any double. */
typedef struct ql_moments {
    long double re, im, re_re, re_im, im_im;
} ql_moments;

void ql_moments_add(ql_moments *moments, size_t earlier, ql_complex value);

typedef struct ql_signal {
    const ql_moments *moments; /* [separation][element] */
    const int16_t *rounding;   /* Likewise, or NULL: a value below 2 to this power may be only rounding error. */
    size_t configurations, separations, elements;
    double sigmas; /* What is further from zero than so many standard errors is signal. */
    /* A matrix has the axes [row, column, row's indices, column's indices], and rows x inner operators. `rows` is 0
     * for any other correlator. */
    size_t rows, inner;
} ql_signal;

/* A number of standard errors that noise is unlikely to reach in any of `values` means. */
double ql_sigmas_for(size_t configurations, size_t values);

/* For a matrix C that is Hermitian within its errors, the phases p that make p_i C_ij conj(p_j) as real as can be, with
 * p_0 = 1. A phase that agrees with 1 or i is exactly that. NULL for any other correlator. Under ql_arena_run. */
const ql_complex *ql_signal_phases(ql_arena *arena, const ql_signal *signal);

/* What an element is multiplied by: p_i conj(p_j), or 1 if `phases` is NULL. */
ql_complex ql_signal_turn(const ql_signal *signal, const ql_complex *phases, size_t element);

/* Whether the real part of a turned element would misrepresent it: at most separations with a signal, the imaginary
 * part is the larger; or in a Hermitian matrix, where it moves the eigenvalues, more than a hundredth. */
bool ql_signal_is_imaginary(const ql_signal *signal, const ql_complex *phases, size_t element);

#endif
