#include "analysis/spectrum/plateau.h"

#include "base/number.h"

static const double FLAT = 1e-11; /* A relative variation below this is rounding error. */

/* From point i to the next. A constant drops out of the differences of neighbours, which then fall as a sinh. */
static double effective_energy(const ql_points_to_fit *p, ql_fit_model model, size_t i)
{
    const double *t = p->t + i, *y = p->y + i;
    if (!model.has_constant)
        return ql_effective_energy(model.decay, y[0] / y[1], t[0], t[1], &(double){0});
    if (t[2] - t[1] != t[1] - t[0])
        return NAN;
    return ql_effective_energy((ql_decay){model.decay.extent, -model.decay.backward}, (y[0] - y[1]) / (y[1] - y[2]),
                               (t[0] + t[1]) / 2, (t[1] + t[2]) / 2, &(double){0});
}

/* A second state makes the effective energies a geometric series about the level, whose limit is Aitken's. */
static double energy_at(const ql_points_to_fit *p, ql_fit_model model, size_t i)
{
    static const double LEAST_GAP = 0.2;
    double first = effective_energy(p, model, i);
    if (!model.has_excited_state)
        return first;
    double second = effective_energy(p, model, i + 1), third = effective_energy(p, model, i + 2);
    double ratio = (third - second) / (second - first);
    bool is_even =
        p->t[i + 3] - p->t[i + 2] == p->t[i + 1] - p->t[i] && p->t[i + 2] - p->t[i + 1] == p->t[i + 1] - p->t[i];
    return is_even && fabs(log(ratio)) > LEAST_GAP ? second + (third - second) / (1 - ratio) : NAN;
}

/* Beyond the two of a plain effective energy. */
static size_t further_points(ql_fit_model model)
{
    return model.has_constant + 2 * (size_t)model.has_excited_state;
}

static ql_plateau plateau_on(const ql_points_to_fit *p, ql_fit_model model, size_t first, size_t end)
{
    size_t last = end - 1 - further_points(model);
    double sum = 0, low = INFINITY, high = 0, slope;
    for (size_t i = first; i < last; i++) {
        double energy = energy_at(p, model, i);
        sum += energy;
        low = fmin(low, energy);
        high = fmax(high, energy);
    }
    double energy = sum / (double)(last - first), t = p->t[last];
    double fall = ql_decay_at(model.decay, energy, t, t, &slope), value = p->y[last];
    if (model.has_constant) {
        fall -= ql_decay_at(model.decay, energy, p->t[last + 1], t, &slope);
        value -= p->y[last + 1];
    }
    return (ql_plateau){model, first, end, energy, log(value / fall) + energy * t, high - low};
}

ql_plateau ql_find_plateau(const ql_points_to_fit *points, bool takes_all)
{
    enum { LENGTH = 4, EXCITED = 1, CONSTANT = 2, MODELS = 4 };
    const ql_decay_choices *choices = &points->choices;
    size_t count = points->covariance.count, models = takes_all || count < LENGTH ? 1 : MODELS;
    ql_plateau best = {{.decay = choices->decays[0]}, .energy = NAN};
    double least = INFINITY;
    for (size_t i = 0; i < choices->count * models; i++) {
        size_t d = i / models, terms = i % models;
        const ql_fit_model model = {choices->decays[d], terms & EXCITED, terms & CONSTANT};
        if (model.has_constant && (d || !choices->may_have_constant))
            continue;
        size_t length = (takes_all ? count : QL_MIN(count, LENGTH)) + further_points(model);
        for (size_t first = 0; first + length <= count; first++) {
            ql_plateau plateau = plateau_on(points, model, first, first + length);
            /* A further term or an unexpected time dependence must make it flatter by a wide margin. */
            double score = (plateau.variation / plateau.energy + FLAT) * (1 + choices->penalties[d]) *
                           (1 + (double)further_points(model));
            if (plateau.energy > 0 && score < least) {
                least = score;
                best = plateau;
            }
        }
    }
    return best;
}
