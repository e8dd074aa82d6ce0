#include "analysis/spectrum/level.h"

#include "analysis/spectrum/plateau.h"

enum { ABOVE_ROUNDING = 100, FEWEST_POINTS = 3, LEAST_SIGNAL = 3 };
static const double LEAST_P_VALUE = 1e-4, STEEPEST_PLATEAU = 0.2;
static const double LEAST_FALL = 0.1; /* Of the energy times the time extent. */

static double plain_error(const ql_level_context *x, const double *deviations)
{
    return ql_jackknife_error(ql_bins_of(x->matrix->samples->configurations, 1), deviations) * sqrt(2 * x->time);
}

size_t ql_signal_end(const ql_level_context *context, const ql_principal *state)
{
    const ql_matrix_samples *m = context->matrix->samples;
    size_t at = context->first;
    for (; at < context->end; at++) {
        double value = state->values[at], error = plain_error(context, state->deviations + at * m->configurations);
        error = isnan(error) ? 0 : error;
        if (!(value > ABOVE_ROUNDING * state->rounding[at]))
            break;
        if (context->options->has_window)
            continue;
        if (value < LEAST_SIGNAL * error ||
            (at > context->first && value > state->values[at - 1] + LEAST_SIGNAL * error))
            break;
    }
    return at;
}

/* What is fitted: y = lambda(t) v^H H(t0) v with v held fixed. That factor has the mean 1, and a free amplitude absorbs
 * it; but with it the point t0 has an error like any other. */
typedef struct series {
    ql_points_to_fit points;
    const double *deviations; /* [point][configuration] */
    size_t configurations;
    bool has_noise;
} series;

static ql_covariance covariance_of(ql_arena *arena, const ql_level_context *x, const series *s, size_t count)
{
    ql_bins bins = ql_bins_of(s->configurations, QL_MAX(x->bin_size, 1));
    double *shifts = QL_NEW(arena, double, count *bins.count), *values = QL_NEW(arena, double, count *count);
    /* Autocorrelation multiplies the variance by twice its time, and the subtracted mean takes as many samples. */
    double n = (double)bins.count, scale = (n - 1) / n * 2 * x->time * (n - 1) / fmax(n - 2 * x->time, 1);
    for (size_t i = 0; i < count; i++) {
        ql_jackknife_shifts(bins, s->deviations + i * s->configurations, shifts + i * bins.count);
        for (size_t j = 0; j <= i; j++) {
            double sum = 0;
            for (size_t b = 0; b < bins.count; b++)
                sum += shifts[i * bins.count + b] * shifts[j * bins.count + b];
            values[i * count + j] = values[j * count + i] = sum * scale;
        }
    }
    /* A product of two series forgets twice as fast as each. */
    return (ql_covariance){values, count, n / (x->time + 1 / (4 * x->time))};
}

static series series_of(ql_arena *arena, const ql_level_context *x, const ql_principal *state, size_t end)
{
    const ql_matrix_samples *m = x->matrix->samples;
    size_t count = end - x->first, n = m->configurations;
    const double *y = state->values + x->first;
    double *deviations = QL_COPY(arena, state->deviations + x->first * n, count * n);
    series s = {{m->separations + x->first, y, .choices = x->choices}, deviations, n, n > 1};
    for (size_t i = 0; i < count; i++)
        for (size_t c = 0; c < n; c++)
            deviations[i * n + c] += y[i] * state->norm_deviations[c];
    s.points.covariance = covariance_of(arena, x, &s, count);
    /* Configurations that differ only by rounding are as good as one. */
    size_t noisy = 0;
    for (size_t i = 0; i < count; i++) {
        double *variance = &s.points.covariance.values[i * count + i];
        double rounding = fmax(state->rounding[x->first + i], m->precisions[x->first + i] * y[i]);
        noisy += sqrt(*variance) > ABOVE_ROUNDING * rounding;
        *variance += rounding * rounding;
    }
    s.has_noise = 2 * noisy > count;
    return s;
}

static double *respond(ql_arena *arena, const series *s, const double *response)
{
    double *out = QL_NEW(arena, double, s->configurations);
    for (size_t i = 0; response && i < s->points.covariance.count; i++)
        for (size_t c = 0; c < s->configurations; c++)
            out[c] += response[i] * s->deviations[i * s->configurations + c];
    return out;
}

static ql_fit_average from_plateau(const series *s, bool takes_all, ql_level *level)
{
    ql_plateau p = ql_find_plateau(&s->points, takes_all);
    if (isnan(p.energy) || (!takes_all && p.variation > STEEPEST_PLATEAU * p.energy))
        level->doubt = "its effective energy has no plateau";
    return (ql_fit_average){.best = {.model = p.model, .first = p.first, .end = p.end, .chi2 = NAN},
                            .energy = p.energy,
                            .log_amplitude = p.log_amplitude,
                            .energy_spread = p.variation};
}

static ql_fit_average from_fits(ql_arena *arena, const series *s, bool takes_all, ql_level *level)
{
    ql_fit_average a = takes_all ? ql_fit_all_points(arena, &s->points) : ql_average_fits(arena, &s->points);
    if (!a.fits)
        level->doubt = "no fit converges";
    else if (!takes_all && ql_p_value(a.best.chi2, a.best.dof) < LEAST_P_VALUE)
        level->doubt = "no window gives an acceptable fit";
    return a;
}

/* Z = sqrt(A) C(t0) v, where lambda = A f(t). */
static void set_overlaps(ql_arena *arena, const ql_level_context *x, const ql_principal *state, const ql_fit_average *a,
                         const double *amplitude_deviations, ql_level *level)
{
    size_t order = x->matrix->samples->order, n = x->matrix->samples->configurations;
    level->overlaps = QL_NEW(arena, ql_complex, order);
    level->overlap_sizes = QL_NEW(arena, ql_resampled, order);
    level->shares = QL_NEW(arena, double, order);
    level->overlap_spread = a->amplitude_spread / 2;
    for (size_t i = 0; i < order; i++) {
        double row = x->matrix->row[i], scale = row > 0 ? exp(a->log_amplitude / 2) / row : 0;
        double *deviations = QL_NEW(arena, double, n), size = cabs(state->coupling[i]);
        for (size_t c = 0; c < n; c++)
            deviations[c] = scale * (state->coupling_deviations[i * n + c] +
                                     size * (amplitude_deviations[c] - state->norm_deviations[c]) / 2);
        level->overlaps[i] = scale * state->coupling[i];
        level->overlap_sizes[i] = (ql_resampled){scale * size, NAN, deviations};
        level->shares[i] = x->norms[i] > 0 ? size * size / x->norms[i] : 0;
    }
}

static void copy_state(ql_arena *arena, const ql_level_context *x, const ql_principal *state, ql_level *level)
{
    const ql_matrix_samples *m = x->matrix->samples;
    const double *deviations = QL_COPY(arena, state->deviations, m->count * m->configurations);
    ql_complex *vectors = QL_COPY(arena, state->vectors, m->count * m->order);
    level->principal = QL_NEW(arena, ql_resampled, m->count);
    level->effective = QL_NEW(arena, ql_estimate, m->count);
    for (size_t at = 0; at < m->count; at++)
        level->principal[at] = (ql_resampled){state->values[at], NAN, deviations + at * m->configurations};
    for (size_t i = 0; i < m->count * m->order; i++)
        vectors[i] *= x->matrix->row[i % m->order];
    level->vectors = vectors;
    for (size_t at = 0; at + 1 < m->count; at++)
        if (state->values[at] <= state->rounding[at] || state->values[at + 1] <= state->rounding[at + 1])
            level->effective[at].value = NAN;
}

ql_level ql_level_of(ql_arena *arena, const ql_level_context *context, const ql_principal *state)
{
    bool takes_all = context->options->has_window;
    size_t end = ql_signal_end(context, state), n = context->matrix->samples->configurations;
    ql_level level = {.model = {context->choices.decays[0]}, .first = NAN, .last = NAN, .chi2 = NAN, .p_value = NAN};
    copy_state(arena, context, state, &level);
    ql_arena *scratch = ql_arena_child(arena);
    series s = {.configurations = n};
    ql_fit_average a = {0};
    if (end < context->first + (takes_all ? 2 : FEWEST_POINTS)) {
        level.doubt = "it has a signal at too few separations";
    } else {
        s = series_of(scratch, context, state, end);
        a = s.has_noise ? from_fits(scratch, &s, takes_all, &level) : from_plateau(&s, takes_all, &level);
    }
    if (!level.doubt && a.energy * context->matrix->samples->extent < LEAST_FALL)
        level.doubt = "it does not fall with time, as a vacuum part does not";
    if (a.best.end) {
        level.model = a.best.model;
        level.first = s.points.t[a.best.first];
        level.last = s.points.t[a.best.end - 1];
        level.chi2 = a.best.chi2;
        level.dof = a.best.dof;
        level.p_value = ql_p_value(a.best.chi2, a.best.dof);
        level.fits = a.fits;
        level.is_correlated = a.is_correlated;
    }
    level.energy = (ql_resampled){level.doubt ? NAN : a.energy, NAN, respond(arena, &s, a.energy_response)};
    level.spread = a.energy_spread;
    set_overlaps(arena, context, state, &a, respond(scratch, &s, a.amplitude_response), &level);
    ql_arena_destroy(scratch);
    return level;
}
