/* A correlated fit of one model to one window of a principal correlator. Call it under ql_arena_run. */
#ifndef QL_ANALYSIS_SPECTRUM_FIT_H
#define QL_ANALYSIS_SPECTRUM_FIT_H

#include "analysis/spectrum/covariance.h"
#include "analysis/spectrum/decay.h"

/* A f(E, t) + B f(E + gap, t) + K, with the decay f. */
typedef struct ql_fit_model {
    ql_decay decay;
    bool has_excited_state; /* B and the gap, whose logarithm has a Gaussian prior. */
    bool has_constant;      /* K: two mesons that go opposite ways round the lattice. */
} ql_fit_model;

typedef struct ql_fit_points {
    const double *t, *y;
    const ql_whitening *whitening; /* The window ends where this does. */
    double likely_gap;
} ql_fit_points;

typedef struct ql_fit {
    ql_fit_model model;
    size_t first, end;
    double energy, log_amplitude, gap;
    double chi2; /* With the prior's term. */
    int dof;     /* The points less the parameters, not counting the gap, which has its prior. */
    /* [point]: the derivatives of the first two by each y. A jackknife sample is fitted by one such step. */
    double *energy_response, *amplitude_response;
    double prior_error; /* What the width of the prior adds to the energy's error. */
} ql_fit;

int ql_fit_dof(ql_fit_model model, size_t points);

/* False if it does not converge on a state with a positive amplitude and energy. `guess` is an energy. */
bool ql_fit_window(ql_arena *arena, const ql_fit_points *points, ql_fit_model model, size_t first, double guess,
                   ql_fit *out);

/* The chance of a chi^2 at least as large. */
double ql_p_value(double chi2, int dof);

#endif
