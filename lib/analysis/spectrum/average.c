#include "analysis/spectrum/average.h"

#include "base/number.h"
#include "base/vec.h"

/* A fit that is this far above the least AIC has no weight. */
static const double NEGLIGIBLE_AIC = 14;

/* Prior odds, as terms of the AIC. A correlator always has excited states, and most often nothing spoils its end. These
 * and the gap's prior were set by the coverage of synthetic ensembles: tests/analysis/coverage.c. */
static const double WITH_EXCITED_STATE = -3, WITH_EARLIER_END = 4;
/* The likely gap lies between 5 / t and 1, which the points up to t resolve. */
static const double GAP_TIMES_ROOT_OF_LENGTH = 1.9;
static const double SHARE_OF_PRIOR = 0.5; /* Of the variance that it gives the energy. */

typedef struct candidate {
    ql_fit fit;
    double aic, weight;
    double excess; /* The mean of its rows'. */
} candidate;

typedef struct search {
    ql_arena *arena;
    const ql_points_to_fit *points;
    ql_fit_points window;
    bool is_raw; /* Takes the covariance for exact. */
    QL_VEC(candidate) candidates;
    double least_aic;
} search;

static double guess_energy(const ql_points_to_fit *p, size_t first, size_t end)
{
    size_t later = first + QL_MAX((end - first) / 2, 1);
    return fmax(log(p->y[first] / p->y[later]) / (p->t[later] - p->t[first]), 1 / p->choices.decays->extent / 4);
}

/* Whether a term of the relative size exp(-E distance(t)) could be seen at the window's end. */
static bool is_visible(const search *s, double energy, double distance)
{
    static const double FAINTEST = 0.01; /* In errors. */
    const ql_whitening *w = s->window.whitening;
    size_t last = w->count - 1;
    return exp(-energy * distance) * s->points->y[last] * w->rows[last * (w->band + 1)] > FAINTEST;
}

static void try_model(search *s, ql_fit_model model, size_t first, double guess, double penalty)
{
    const ql_whitening *w = s->window.whitening;
    int dof = ql_fit_dof(model, w->count - first);
    penalty += WITH_EXCITED_STATE * model.has_excited_state - 2 * dof;
    penalty += w->count < s->points->covariance.count ? WITH_EARLIER_END : 0;
    candidate c = {0};
    if (dof < (s->is_raw ? 0 : 1) || penalty > s->least_aic + NEGLIGIBLE_AIC ||
        !ql_fit_window(s->arena, &s->window, model, first, guess, &c.fit))
        return;
    for (size_t i = first; i < w->count; i++)
        c.excess += (s->is_raw ? 1 : w->excess[i]) / (double)(w->count - first);
    c.fit.chi2 /= c.excess;
    c.aic = c.fit.chi2 + penalty;
    s->least_aic = fmin(s->least_aic, c.aic);
    QL_PUSH(s->arena, &s->candidates, c);
}

static void try_window(search *s, size_t first, bool with_more_terms)
{
    const ql_points_to_fit *p = s->points;
    size_t end = s->window.whitening->count;
    double guess = guess_energy(p, first + (end - first) / 4, end),
           to_mirror = p->choices.decays->extent - 2 * p->t[end - 1];
    size_t decays = is_visible(s, guess, to_mirror) ? p->choices.count : 1;
    int constants = with_more_terms && p->choices.may_have_constant && is_visible(s, guess, to_mirror / 2);
    for (size_t d = 0; d < decays; d++)
        for (int constant = 0; constant <= constants; constant++)
            for (int excited = with_more_terms; excited >= 0; excited--)
                try_model(s, (ql_fit_model){p->choices.decays[d], excited, constant}, first, guess,
                          p->choices.penalties[d]);
}

static double variance_of(const ql_covariance *covariance, const double *response, size_t first, size_t end)
{
    double sum = 0;
    for (size_t i = first; i < end; i++)
        for (size_t j = first; j < end; j++)
            sum += response[i] * covariance->values[i * covariance->count + j] * response[j];
    return sum;
}

/* A fit with another backward wave than the best must face all the points that decide between the two. */
static bool is_rival(const ql_fit *fit, const ql_fit *best)
{
    return fit->model.decay.backward == best->model.decay.backward || fit->end >= best->end;
}

/* Leaves only the candidates that have a weight. */
static void weigh(search *s)
{
    size_t kept = 0;
    double total = 0;
    ql_fit best = {0};
    QL_EACH (const candidate, c, &s->candidates)
        best = c->aic == s->least_aic ? c->fit : best;
    QL_EACH (candidate, c, &s->candidates) {
        c->weight = exp((s->least_aic - c->aic) / 2);
        if (c->aic < s->least_aic + NEGLIGIBLE_AIC && is_rival(&c->fit, &best)) {
            total += c->weight;
            s->candidates.items[kept++] = *c;
        }
    }
    s->candidates.count = kept;
    QL_EACH (candidate, c, &s->candidates)
        c->weight /= total;
}

/* Fits of the same data scatter about their average even if all are right, and the jackknife of the average has that
 * noise already. So the spread counts as far as it exceeds the scatter that the covariance predicts.
 *
 * A fit with a noisy covariance follows that noise, and so underrates its error by the same factor by which its chi^2
 * is too large: Dodelson and Schneider, arXiv:1304.2593. */
static void add_spread(const search *s, ql_fit_average *a)
{
    const ql_covariance *covariance = &s->points->covariance;
    double spread = 0, prior = 0, excess = 0;
    double scatter = -variance_of(covariance, a->energy_response, 0, covariance->count);
    QL_EACH (const candidate, c, &s->candidates) {
        const ql_fit *fit = &c->fit;
        spread += c->weight * pow(fit->energy - a->energy, 2);
        scatter += c->weight * variance_of(covariance, fit->energy_response, fit->first, fit->end);
        prior += c->weight * pow(fit->prior_error, 2);
        excess += c->weight * (1 + (c->excess - 1) * fit->dof / (double)(fit->end - fit->first));
        a->amplitude_spread += c->weight * pow(fit->log_amplitude - a->log_amplitude, 2);
    }
    a->energy_spread = sqrt(fmax(spread - excess * excess * scatter, 0) + SHARE_OF_PRIOR * prior);
    a->amplitude_spread = sqrt(a->amplitude_spread);
    for (size_t i = 0; i < covariance->count; i++) {
        a->energy_response[i] *= excess;
        a->amplitude_response[i] *= excess;
    }
}

static ql_fit_average average_of(search *s, bool is_correlated)
{
    size_t count = s->points->covariance.count;
    weigh(s);
    ql_fit_average a = {.fits = s->candidates.count,
                        .is_correlated = is_correlated,
                        .energy_response = QL_NEW(s->arena, double, count),
                        .amplitude_response = QL_NEW(s->arena, double, count)};
    QL_EACH (const candidate, c, &s->candidates) {
        a.best = c->aic == s->least_aic ? c->fit : a.best;
        a.energy += c->weight * c->fit.energy;
        a.log_amplitude += c->weight * c->fit.log_amplitude;
        for (size_t i = c->fit.first; i < c->fit.end; i++) {
            a.energy_response[i] += c->weight * c->fit.energy_response[i];
            a.amplitude_response[i] += c->weight * c->fit.amplitude_response[i];
        }
    }
    add_spread(s, &a);
    return a;
}

ql_fit_average ql_average_fits(ql_arena *arena, const ql_points_to_fit *points)
{
    enum { FEWEST_POINTS = 3, SAMPLES_FOR_A_NEIGHBOUR = 8, WIDEST_BAND = 32, ENDS = 8, DENSE_STARTS = 24 };
    static const double RIDGE = 1e-6;
    size_t count = points->covariance.count;
    size_t band = QL_MIN((size_t)points->covariance.samples / SAMPLES_FOR_A_NEIGHBOUR, WIDEST_BAND);
    search s = {.arena = arena, .points = points, .least_aic = INFINITY};
    s.window = (ql_fit_points){points->t, points->y, NULL, GAP_TIMES_ROOT_OF_LENGTH / sqrt(points->t[count - 1])};
    /* An earlier end leaves out late times that no model describes, as where a baryon's partner comes backwards. */
    for (size_t end = count; end >= FEWEST_POINTS; end -= QL_MAX(end / ENDS, 1)) {
        if (-2 * (double)end > s.least_aic + NEGLIGIBLE_AIC)
            break;
        ql_whitening *whitening = QL_NEW(arena, ql_whitening, 1);
        *whitening = ql_whitening_of(arena, &points->covariance, end, band, RIDGE);
        s.window.whitening = whitening;
        for (size_t first = 0; first + FEWEST_POINTS <= end; first += 1 + first / DENSE_STARTS)
            try_window(&s, first, true);
    }
    return average_of(&s, band > 0);
}

ql_fit_average ql_fit_all_points(ql_arena *arena, const ql_points_to_fit *points)
{
    size_t count = points->covariance.count;
    bool is_correlated = 2 * (double)count <= points->covariance.samples;
    ql_whitening whitening = ql_whitening_of(arena, &points->covariance, count, is_correlated ? count : 0, 0);
    search s = {arena, points, {points->t, points->y, &whitening, 1}, true, .least_aic = INFINITY};
    try_window(&s, 0, false);
    ql_fit_average a = {0};
    QL_EACH (const candidate, c, &s.candidates)
        if (c->aic == s.least_aic && !a.fits)
            a = (ql_fit_average){1,
                                 c->fit,
                                 is_correlated,
                                 c->fit.energy,
                                 c->fit.log_amplitude,
                                 c->fit.energy_response,
                                 c->fit.amplitude_response,
                                 0,
                                 0};
    return a;
}
