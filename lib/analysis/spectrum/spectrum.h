/* The energy levels of one correlator matrix. docs/internals/spectrum.md gives the method.
 *
 * Several matrices of one ensemble must share their bins, so there are two steps: ql_find_spectrum for each, and then
 * ql_spectrum_set_errors for each with the largest bin size that any asks for. Call both under ql_arena_run. */
#ifndef QL_ANALYSIS_SPECTRUM_SPECTRUM_H
#define QL_ANALYSIS_SPECTRUM_SPECTRUM_H

#include "analysis/autocorrelation.h"
#include "analysis/estimate.h"
#include "analysis/spectrum/basis.h"
#include "analysis/spectrum/fit.h"

typedef enum ql_backward_wave {
    QL_BACKWARD_AUTO,
    QL_BACKWARD_NONE,
    QL_BACKWARD_COSH,
    QL_BACKWARD_SINH
} ql_backward_wave;

/* Zeroed ones leave everything to the data. */
typedef struct ql_spectrum_options {
    bool has_t0, has_window;
    double t0, first, last; /* Separations. */
    size_t bin_size;
    ql_pruning pruning;
    ql_backward_wave backward;
} ql_spectrum_options;

/* A value with its deviations, as analysis/jackknife.h has them. */
typedef struct ql_resampled {
    double value, error;
    const double *deviations;
} ql_resampled;

typedef struct ql_level {
    const char *doubt; /* Why the data do not determine it, or NULL. If so its energy and overlaps are NaN. */
    /* The error of the first is the jackknife's. The second is what the choice of windows and models adds. */
    ql_resampled energy;
    double spread, error; /* The two together. NaN for one configuration. */

    /* The fit of the largest weight. */
    ql_fit_model model;
    double first, last, chi2, p_value;
    int dof;
    bool is_correlated;
    size_t fits; /* That have a weight. 0 for a plateau of data without noise. */

    ql_resampled *principal;   /* [separation] */
    ql_estimate *effective;    /* [separation]: the energy between this one and the next. NaN without a signal. */
    const ql_complex *vectors; /* [separation][operator], with v^H C(t0) v = 1. */
    /* [operator]: <0|O|n>, with C = sum Z Z^H exp(-E t), and its modulus. The phase of a level is arbitrary. */
    ql_complex *overlaps;
    ql_resampled *overlap_sizes;
    double overlap_spread; /* Relative. It is part of their errors. */
    double *shares;        /* [operator]: this level's part of the operator's own correlator at t0. */
} ql_level;

typedef struct ql_spectrum {
    /* One for each direction that was kept, by rising energy. One in doubt stands where its eigenvalue puts it. */
    ql_level *levels;
    size_t level_count, order, null_count, configurations, count;
    const double *separations;
    double t0, reference_time; /* NaN if there is no level. */
    double asymmetry;          /* See ql_hermitian_asymmetry. */
    bool is_folded;
    ql_autocorrelation autocorrelation;
    ql_bins bins;
} ql_spectrum;

/* Fails with QL_ERR_INPUT if the options name separations that are not there. The result does not refer to `samples`.
 */
ql_status ql_find_spectrum(ql_arena *arena, const ql_matrix_samples *samples, const ql_spectrum_options *options,
                           ql_spectrum *out, ql_error *err);

/* With `is_exact` the bins are taken as they are, and not widened. */
void ql_spectrum_set_errors(ql_arena *arena, ql_spectrum *spectrum, size_t bin_size, bool is_exact);

#endif
