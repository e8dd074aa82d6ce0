#include "analysis/spectrum/plateau.h"

#include "base/number.h"

/* From point i to the next. A constant drops out of the differences of neighbours, which then fall as a sinh. */
static double energy_at(const ql_points_to_fit *p, ql_fit_model model, size_t i)
{
    const double *t = p->t + i, *y = p->y + i;
    if (!model.has_constant)
        return ql_effective_energy(model.decay, y[0] / y[1], t[0], t[1], &(double){0});
    if (t[2] - t[1] != t[1] - t[0])
        return NAN;
    return ql_effective_energy((ql_decay){model.decay.extent, -model.decay.backward}, (y[0] - y[1]) / (y[1] - y[2]),
                               (t[0] + t[1]) / 2, (t[1] + t[2]) / 2, &(double){0});
}

static ql_plateau plateau_on(const ql_points_to_fit *p, ql_fit_model model, size_t first, size_t end)
{
    size_t last = end - 1 - model.has_constant;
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
    enum { LENGTH = 4 };
    const ql_decay_choices *choices = &points->choices;
    size_t count = points->covariance.count, length = takes_all ? count : QL_MIN(count, LENGTH);
    ql_plateau best = {{.decay = choices->decays[0]}, .energy = NAN};
    double least = INFINITY;
    for (size_t d = 0; d < choices->count + (choices->may_have_constant && !takes_all && count > LENGTH); d++) {
        ql_fit_model model = {choices->decays[d % choices->count], .has_constant = d == choices->count};
        for (size_t first = 0; first + length + model.has_constant <= count; first++) {
            ql_plateau plateau = plateau_on(points, model, first, first + length + model.has_constant);
            /* An unexpected time dependence must be flatter by a wide margin. */
            double score = plateau.variation / plateau.energy * (1 + choices->penalties[d % choices->count]);
            if (plateau.energy > 0 && score < least) {
                least = score;
                best = plateau;
            }
        }
    }
    return best;
}
