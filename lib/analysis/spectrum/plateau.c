#include "analysis/spectrum/plateau.h"

#include "base/number.h"

static ql_plateau plateau_on(const ql_points_to_fit *p, ql_decay decay, size_t first, size_t end)
{
    double sum = 0, low = INFINITY, high = 0, slope;
    for (size_t i = first; i + 1 < end; i++) {
        double energy = ql_effective_energy(decay, p->y[i] / p->y[i + 1], p->t[i], p->t[i + 1], &slope);
        sum += energy;
        low = fmin(low, energy);
        high = fmax(high, energy);
    }
    double energy = sum / (double)(end - first - 1), t = p->t[end - 1];
    double log_amplitude = log(p->y[end - 1] / ql_decay_at(decay, energy, t, t, &slope)) + energy * t;
    return (ql_plateau){decay, first, end, energy, log_amplitude, high - low};
}

ql_plateau ql_find_plateau(const ql_points_to_fit *points, bool takes_all)
{
    enum { LENGTH = 4 };
    size_t count = points->covariance.count, length = takes_all ? count : QL_MIN(count, LENGTH);
    ql_plateau best = {points->choices.decays[0], .energy = NAN};
    double least = INFINITY;
    for (size_t d = 0; d < points->choices.count; d++) {
        for (size_t first = 0; first + length <= count; first++) {
            ql_plateau plateau = plateau_on(points, points->choices.decays[d], first, first + length);
            /* An unexpected time dependence must be flatter by a wide margin. */
            double score = plateau.variation / plateau.energy * (1 + points->choices.penalties[d]);
            if (plateau.energy > 0 && score < least) {
                least = score;
                best = plateau;
            }
        }
    }
    return best;
}
