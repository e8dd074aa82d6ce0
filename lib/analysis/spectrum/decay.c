#include "analysis/spectrum/decay.h"

#include <math.h>

double ql_decay_at(ql_decay decay, double energy, double t, double origin, double *slope)
{
    double forth = t - origin, back = decay.extent - t - origin;
    double forward = exp(-energy * forth), backward = decay.backward ? decay.backward * exp(-energy * back) : 0;
    *slope = -forth * forward - back * backward;
    return forward + backward;
}

/* By Newton's method, from the energy of a plain exponential. */
double ql_effective_energy(ql_decay decay, double ratio, double t, double later, double *slope)
{
    enum { MOST_STEPS = 50 };
    double fall = log(ratio), energy = fabs(fall) / (later - t);
    *slope = 1 / (later - t);
    if (!decay.backward)
        return isfinite(fall) ? fall * *slope : NAN;
    for (int i = 0; i < MOST_STEPS && energy > 0; i++) {
        double origin = fmin(t, decay.extent - later), first_slope, second_slope;
        double first = ql_decay_at(decay, energy, t, origin, &first_slope);
        double second = ql_decay_at(decay, energy, later, origin, &second_slope);
        *slope = 1 / (first_slope / first - second_slope / second);
        double step = (fall - log(first / second)) * *slope;
        energy += step;
        if (fabs(step) <= 1e-13 * energy)
            return energy;
    }
    return NAN;
}
