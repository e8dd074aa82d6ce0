#include "analysis/spectrum/basis.h"

#include "analysis/autocorrelation.h"
#include "analysis/spectrum/lapack.h"

enum { ABOVE_ROUNDING = 100, LEAST_SIGNAL = 4, FAINT = 10 };

/* Each v^H H v over its error. Infinite for one configuration. */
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

/* For a unit diagonal. An operator that is only noise would then spoil the others, so with `drops_noise` it gets 0.
 * Returns the number of those. */
static size_t find_scales(ql_arena *arena, const ql_hermitian_slice *slice, bool drops_noise, double *scale)
{
    size_t n = slice->order, dropped = 0;
    ql_complex *units = QL_NEW(arena, ql_complex, n * n);
    double *diagonal = QL_NEW(arena, double, n);
    for (size_t i = 0; i < n; i++) {
        units[i * n + i] = 1;
        diagonal[i] = creal(slice->mean[i * n + i]);
    }
    const double *signals = signals_of(arena, slice, units, diagonal);
    for (size_t i = 0; i < n; i++) {
        bool is_noise = diagonal[i] < 0 || (drops_noise && signals[i] < LEAST_SIGNAL);
        scale[i] = diagonal[i] > 0 && !is_noise ? 1 / sqrt(diagonal[i]) : 0;
        dropped += is_noise;
    }
    return dropped;
}

/* The eigenvectors of the scaled matrix, in terms of the operators as they are. */
static ql_status find_directions(ql_arena *arena, const ql_hermitian_slice *slice, const double *scale,
                                 ql_complex *vectors, double *values, ql_error *err)
{
    size_t n = slice->order;
    for (size_t i = 0; i < n * n; i++)
        vectors[i] = scale[i % n] * slice->mean[i] * scale[i / n];
    QL_TRY(ql_diagonalise(arena, n, vectors, values, err));
    for (size_t i = 0; i < n * n; i++)
        vectors[i] *= scale[i % n];
    return QL_OK;
}

ql_status ql_choose_basis(ql_arena *arena, const ql_hermitian_slice *slice, ql_pruning pruning, ql_operator_basis *out,
                          ql_error *err)
{
    size_t n = slice->order;
    ql_complex *vectors = QL_NEW(arena, ql_complex, n * n);
    double *values = QL_NEW(arena, double, n), faint = 0;
    double *scale = QL_NEW(arena, double, n);
    size_t dropped = find_scales(arena, slice, pruning.rule == QL_PRUNE_NOISE, scale);
    QL_TRY(find_directions(arena, slice, scale, vectors, values, err));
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
    out->null_count -= QL_MIN(dropped, out->null_count);
    return QL_OK;
}
