#include "analysis/spectrum/basis.h"

#include "analysis/autocorrelation.h"
#include "analysis/spectrum/lapack.h"

enum { ABOVE_ROUNDING = 100, LEAST_SIGNAL = 4, FAINT = 10 };

/* The eigenvectors of the matrix with a unit diagonal, in terms of the operators as they are. */
static ql_status find_directions(ql_arena *arena, const ql_hermitian_slice *slice, ql_complex *vectors, double *values,
                                 ql_error *err)
{
    size_t n = slice->order;
    double *scale = QL_NEW(arena, double, n);
    for (size_t i = 0; i < n; i++) {
        double diagonal = creal(slice->mean[i * n + i]);
        scale[i] = diagonal > 0 ? 1 / sqrt(diagonal) : 0;
    }
    for (size_t i = 0; i < n * n; i++)
        vectors[i] = scale[i % n] * slice->mean[i] * scale[i / n];
    QL_TRY(ql_diagonalise(arena, n, vectors, values, err));
    for (size_t i = 0; i < n * n; i++)
        vectors[i] *= scale[i % n];
    return QL_OK;
}

/* Each eigenvalue over its error. Infinite for one configuration. */
static double *signals_of(ql_arena *arena, const ql_hermitian_slice *slice, const ql_complex *vectors,
                          const double *values)
{
    size_t n = slice->order, configurations = slice->configurations;
    double *signals = QL_NEW(arena, double, n);
    const double *deviations = ql_slice_project(arena, slice, vectors, n);
    double time = ql_autocorrelation_of(arena, deviations, n, configurations).time;
    for (size_t k = 0; k < n; k++) {
        double error = ql_jackknife_error(ql_bins_of(configurations, 1), deviations + k * configurations);
        signals[k] = error > 0 ? values[k] / (error * sqrt(2 * time)) : INFINITY;
    }
    return signals;
}

ql_status ql_choose_basis(ql_arena *arena, const ql_hermitian_slice *slice, ql_pruning pruning, ql_operator_basis *out,
                          ql_error *err)
{
    size_t n = slice->order;
    ql_complex *vectors = QL_NEW(arena, ql_complex, n * n);
    double *values = QL_NEW(arena, double, n), faint = 0;
    QL_TRY(find_directions(arena, slice, vectors, values, err));
    const double *signals = signals_of(arena, slice, vectors, values);
    for (size_t k = 0; k < n; k++)
        faint += signals[k] < FAINT;
    /* Noise in k directions has eigenvalues up to about 2 sqrt(k) errors: Wigner's semicircle. */
    double least_signal = LEAST_SIGNAL + 2 * sqrt(fmax(faint - 1, 0));
    *out = (ql_operator_basis){.vectors = vectors, .weakest = INFINITY};
    for (size_t k = 0; k < n; k++) {
        double rounding = fmax(ql_slice_rounding(slice, vectors + k * n), slice->precision * values[0]);
        bool is_null = fabs(values[k]) <= ABOVE_ROUNDING * rounding;
        bool is_wanted = pruning.rule == QL_PRUNE_TO_COUNT ? (double)out->count < pruning.value
                         : pruning.rule == QL_PRUNE_BELOW  ? values[k] >= pruning.value * values[0]
                                                           : signals[k] >= least_signal;
        out->null_count += is_null;
        if (is_null || values[k] < 0 || !is_wanted)
            continue;
        for (size_t i = 0; i < n; i++)
            vectors[out->count * n + i] = vectors[k * n + i] / sqrt(values[k]);
        out->weakest = fmin(out->weakest, signals[k]);
        out->count++;
    }
    return QL_OK;
}
