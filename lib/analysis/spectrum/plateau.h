/* The energy of a principal correlator that has no errors to fit with. No state. */
#ifndef QL_ANALYSIS_SPECTRUM_PLATEAU_H
#define QL_ANALYSIS_SPECTRUM_PLATEAU_H

#include "analysis/spectrum/average.h"

typedef struct ql_plateau {
    ql_fit_model model;
    size_t first, end;
    double energy, log_amplitude; /* The energy is NaN if there is none. */
    double variation;             /* Of the effective energy along it. */
} ql_plateau;

/* The three neighbouring effective energies that differ least, once a second state or a constant is taken out where
 * that helps; or with `takes_all` the mean of all, as they are. The covariance gives only the number of points. */
ql_plateau ql_find_plateau(const ql_points_to_fit *points, bool takes_all);

#endif
