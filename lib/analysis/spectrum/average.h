/* One energy from all fits of a principal correlator, each with the weight exp(-AIC / 2), where
 *
 *     AIC = chi^2 + 2 parameters - 2 points
 *
 * after Jay and Neil, arXiv:2008.01069. Call these under ql_arena_run. */
#ifndef QL_ANALYSIS_SPECTRUM_AVERAGE_H
#define QL_ANALYSIS_SPECTRUM_AVERAGE_H

#include "analysis/spectrum/fit.h"

enum { QL_MAX_DECAYS = 3 };

/* The time dependences that a correlator may have. The data decide, but must overcome each one's penalty. */
typedef struct ql_decay_choices {
    ql_decay decays[QL_MAX_DECAYS];
    double penalties[QL_MAX_DECAYS]; /* Added to the AIC. The first is the least. */
    size_t count;
    bool may_have_constant;
} ql_decay_choices;

typedef struct ql_points_to_fit {
    const double *t, *y; /* [covariance.count], with y > 0. */
    ql_covariance covariance;
    ql_decay_choices choices;
} ql_points_to_fit;

typedef struct ql_fit_average {
    size_t fits; /* 0 if none converged, and then the rest is unset. */
    ql_fit best; /* That of the largest weight. */
    bool is_correlated;
    double energy, log_amplitude;
    double *energy_response, *amplitude_response; /* [point]: as a fit's. */
    double energy_spread, amplitude_spread;       /* The errors that no jackknife of the average shows. */
} ql_fit_average;

/* Over all windows, with and without an excited state. */
ql_fit_average ql_average_fits(ql_arena *arena, const ql_points_to_fit *points);

/* One state on all of the points. Of the time dependences it takes the best. */
ql_fit_average ql_fit_all_points(ql_arena *arena, const ql_points_to_fit *points);

#endif
