#include "analysis/spectrum/spectrum.h"

#include "analysis/spectrum/level.h"
#include "base/vec.h"

typedef struct analysis {
    ql_arena *arena, *scratch;
    const ql_matrix_samples *samples;
    const ql_spectrum_options *options;
    ql_hermitian matrix;
    ql_hermitian_slice slice;
    ql_operator_basis basis;
    size_t first, end, t0; /* Positions. Levels are sought from the first to before the second. */
} analysis;

static size_t first_from(const ql_matrix_samples *m, double separation)
{
    size_t at = 0;
    while (at < m->count && m->separations[at] < separation)
        at++;
    return at;
}

/* The separation 0 has contact terms. Beyond T / 2 a meson comes back, and a baryon's partner. */
static ql_status find_range(analysis *a, ql_error *err)
{
    const ql_matrix_samples *m = a->samples;
    const ql_spectrum_options *o = a->options;
    a->first = first_from(m, o->has_window ? o->first : 1);
    a->end = first_from(m, o->has_window ? o->last + 1 : m->quarks ? floor(m->extent / 2) + 1 : m->extent);
    a->t0 = first_from(m, o->has_t0 ? o->t0 : o->has_window ? fmin(o->first, 1) : 1);
    if (o->has_t0 && (a->t0 == m->count || m->separations[a->t0] != o->t0))
        return ql_fail(err, QL_ERR_INPUT, "t0 = %g is not among its separations", o->t0);
    if (o->has_window && a->end < a->first + 2)
        return ql_fail(err, QL_ERR_INPUT, "the window %g..%g holds fewer than two of its separations", o->first,
                       o->last);
    if (o->has_t0 && a->t0 + 1 >= a->end && m->order > 1)
        return ql_fail(err, QL_ERR_INPUT, "t0 = %g leaves no later separation to fit", o->t0);
    return QL_OK;
}

static ql_status basis_at(analysis *a, size_t at, ql_operator_basis *basis, ql_error *err)
{
    ql_slice_fill(&a->slice, &a->matrix, at);
    return ql_choose_basis(a->scratch, &a->slice, a->options->pruning, basis, err);
}

/* A later t0 lets fewer states from outside the basis in, but C(t0) must stay well measured in all directions. */
static ql_status choose_t0(analysis *a, ql_error *err)
{
    enum { WELL_MEASURED = 20 };
    const ql_matrix_samples *m = a->samples;
    QL_TRY(basis_at(a, a->t0, &a->basis, err));
    if (a->options->has_t0 || a->basis.count < 2)
        return QL_OK;
    double latest =
        a->options->has_window ? a->options->first - 1 : fmin(m->separations[a->end - 1], m->extent / 2) / 4;
    while (a->t0 + 2 < a->end && m->separations[a->t0 + 1] <= latest) {
        ql_operator_basis later;
        QL_TRY(basis_at(a, a->t0 + 1, &later, err));
        if (later.count < a->basis.count || later.weakest < WELL_MEASURED)
            break;
        a->basis = later;
        a->t0++;
    }
    return QL_OK;
}

/* With an odd number of quarks the backward wave is another state. With an even one it is expected, but an open
 * boundary has none, and a pair of operators that differ under time reversal has a sinh. */
static ql_decay_choices decay_choices(const ql_matrix_samples *m, ql_backward_wave chosen)
{
    static const double UNEXPECTED = 10;
    const ql_decay none = {m->extent, 0}, cosh = {m->extent, 1}, sinh = {m->extent, -1};
    bool is_even = m->quarks && m->quarks % 2 == 0, has_several_hadrons = is_even && m->quarks >= 4;
    if (chosen != QL_BACKWARD_AUTO)
        return (ql_decay_choices){{chosen == QL_BACKWARD_NONE   ? none
                                   : chosen == QL_BACKWARD_COSH ? cosh
                                                                : sinh},
                                  .count = 1,
                                  .may_have_constant = has_several_hadrons && chosen == QL_BACKWARD_COSH};
    if (m->quarks % 2)
        return (ql_decay_choices){{none}, .count = 1};
    return (ql_decay_choices){
        {cosh, none, sinh}, {0, is_even ? UNEXPECTED : 0, UNEXPECTED}, m->order > 1 ? 2 : 3, has_several_hadrons};
}

/* Of what each point of each state adds to the one before it, since those series are nearly independent. */
static ql_autocorrelation measure_points(const analysis *a, const ql_level_context *x, const ql_principal *states)
{
    enum { MOST_SERIES = 64 };
    size_t n = a->samples->configurations, count = 0;
    double *series = QL_NEW(a->scratch, double, MOST_SERIES *n);
    for (const ql_principal *state = states; state < states + a->basis.count; state++) {
        const double *before = state->norm_deviations;
        for (size_t at = x->first, end = ql_signal_end(x, state); at < end && count < MOST_SERIES; at++) {
            const double *now = state->deviations + at * n;
            double along = 0, norm = 0, *added = series + count++ * n;
            for (size_t c = 0; c < n; c++) {
                along += now[c] * before[c];
                norm += before[c] * before[c];
            }
            for (size_t c = 0; c < n; c++)
                added[c] = now[c] - (norm > 0 ? along / norm * before[c] : 0);
            before = now;
        }
    }
    return ql_autocorrelation_of(a->arena, series, count, n);
}

/* An energy may feel slow modes that most points do not. */
static void measure_energies(const analysis *a, ql_spectrum *s)
{
    enum { SIGNIFICANCE = 2 };
    for (const ql_level *level = s->levels; level < s->levels + s->level_count; level++) {
        ql_autocorrelation own = ql_autocorrelation_of(a->arena, level->energy.deviations, 1, s->configurations);
        if (!level->doubt && own.time - SIGNIFICANCE * own.error > s->autocorrelation.time)
            s->autocorrelation = own;
    }
}

/* For a level in doubt, the highest energy that its fall after t0 allows: noise must not pass for a ground state. */
static double rank_of(const ql_spectrum *s, const ql_level *level)
{
    if (!level->doubt)
        return level->energy.value;
    size_t t0 = 0;
    while (s->separations[t0] < s->t0)
        t0++;
    const ql_resampled *next = &level->principal[t0 + 1];
    double least = next->value - fmax(3 * ql_jackknife_error(ql_bins_of(s->configurations, 1), next->deviations), 0);
    return least > 0 ? -log(least) / (s->separations[t0 + 1] - s->t0) : INFINITY;
}

static void sort_levels(ql_spectrum *s)
{
    for (size_t i = 1; i < s->level_count; i++) {
        for (size_t j = i; j > 0 && rank_of(s, &s->levels[j]) < rank_of(s, &s->levels[j - 1]); j--) {
            ql_level lower = s->levels[j];
            s->levels[j] = s->levels[j - 1];
            s->levels[j - 1] = lower;
        }
    }
}

static ql_status find_levels(analysis *a, ql_spectrum *s, ql_error *err)
{
    const ql_matrix_samples *m = a->samples;
    size_t reference = QL_MIN(a->t0 + 1 + (a->t0 - QL_MIN(first_from(m, 0), a->t0)) / 2, a->end - 1);
    ql_principal *states;
    QL_TRY(ql_solve_gevp(a->scratch, &a->matrix, &a->basis, a->t0, reference, &states, err));
    double *norms = QL_NEW(a->scratch, double, m->order);
    ql_slice_fill(&a->slice, &a->matrix, a->t0);
    for (size_t i = 0; i < m->order; i++)
        norms[i] = creal(a->slice.mean[i * m->order + i]);
    size_t first = a->options->has_window || a->basis.count == 1 ? a->first : a->t0;
    ql_level_context x = {&a->matrix, a->options, a->t0, first, a->end, norms, decay_choices(m, a->options->backward),
                          0.5,        0};
    s->autocorrelation = measure_points(a, &x, states);
    /* The choice of windows needs the true chi^2, so given bins replace the measured time only in a given window. */
    x.bin_size = a->options->has_window ? a->options->bin_size : 0;
    x.time = x.bin_size ? 0.5 : s->autocorrelation.time;
    s->t0 = m->separations[a->t0];
    s->reference_time = m->separations[reference];
    s->levels = QL_NEW(a->arena, ql_level, a->basis.count);
    for (; s->level_count < a->basis.count; s->level_count++)
        s->levels[s->level_count] = ql_level_of(a->arena, &x, &states[s->level_count]);
    measure_energies(a, s);
    sort_levels(s);
    return QL_OK;
}

ql_status ql_find_spectrum(ql_arena *arena, const ql_matrix_samples *samples, const ql_spectrum_options *options,
                           ql_spectrum *out, ql_error *err)
{
    *out = (ql_spectrum){.order = samples->order,
                         .configurations = samples->configurations,
                         .count = samples->count,
                         .separations = QL_COPY(arena, samples->separations, samples->count),
                         .t0 = NAN,
                         .reference_time = NAN,
                         .autocorrelation = QL_NO_AUTOCORRELATION};
    analysis a = {.arena = arena, .scratch = ql_arena_child(arena), .samples = samples, .options = options};
    QL_TRY(find_range(&a, err));
    if (samples->order == 1 && a.t0 + 1 >= a.end)
        a.t0 = a.first;
    if (a.t0 + 1 < a.end) {
        a.matrix = ql_hermitian_of(a.scratch, samples, a.t0);
        out->is_folded = a.matrix.is_folded =
            samples->quarks % 2 == 0 && !options->has_window && ql_hermitian_can_fold(a.scratch, &a.matrix, a.t0);
        a.end = out->is_folded ? first_from(samples, floor(samples->extent / 2) + 1) : a.end;
        a.slice = ql_slice_create(a.scratch, samples);
        out->asymmetry = ql_hermitian_asymmetry(&a.matrix, a.t0);
        QL_TRY(choose_t0(&a, err));
        out->null_count = a.basis.null_count;
    }
    if (a.basis.count && a.t0 + 1 < a.end)
        QL_TRY(find_levels(&a, out, err));
    ql_arena_destroy(a.scratch);
    return QL_OK;
}

static void set_effective(const ql_spectrum *s, ql_level *level, double *deviations)
{
    for (size_t at = 0; at < s->count; at++) {
        ql_estimate *effective = &level->effective[at];
        if (at + 1 == s->count || isnan(effective->value)) {
            *effective = (ql_estimate){NAN, NAN};
            continue;
        }
        const ql_resampled *now = &level->principal[at], *next = now + 1;
        double slope;
        effective->value = ql_effective_energy(level->model.decay, now->value / next->value, s->separations[at],
                                               s->separations[at + 1], &slope);
        for (size_t c = 0; c < s->configurations; c++)
            deviations[c] = slope * (now->deviations[c] / now->value - next->deviations[c] / next->value);
        effective->error = ql_jackknife_error(s->bins, deviations);
    }
}

void ql_spectrum_set_errors(ql_arena *arena, ql_spectrum *spectrum, size_t bin_size, bool is_exact)
{
    enum { LEAST_SIGNAL = 3 };
    ql_bins bins = spectrum->bins =
        is_exact ? ql_bins_of(spectrum->configurations, bin_size)
                 : ql_widened_bins(&spectrum->autocorrelation, spectrum->configurations, bin_size);
    double *room = QL_NEW(arena, double, spectrum->configurations);
    for (ql_level *level = spectrum->levels; level < spectrum->levels + spectrum->level_count; level++) {
        level->energy.error = ql_jackknife_error(bins, level->energy.deviations);
        level->error = hypot(level->energy.error, level->spread);
        if (!level->doubt && level->energy.value < LEAST_SIGNAL * level->error)
            level->doubt = "its error is over a third of its energy";
        if (level->doubt)
            level->energy.value = level->energy.error = level->spread = level->error = NAN;
        for (size_t at = 0; at < spectrum->count; at++)
            level->principal[at].error = ql_jackknife_error(bins, level->principal[at].deviations);
        for (size_t i = 0; i < spectrum->order; i++) {
            ql_resampled *size = &level->overlap_sizes[i];
            size->value = level->doubt ? NAN : size->value;
            size->error = hypot(ql_jackknife_error(bins, size->deviations), size->value * level->overlap_spread);
            level->overlaps[i] = level->doubt ? ql_complex_of(NAN, NAN) : level->overlaps[i];
        }
        set_effective(spectrum, level, room);
    }
}
