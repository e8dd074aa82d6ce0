/* How long a Markov chain remembers, and the bins that this asks for. No state. */
#ifndef QL_ANALYSIS_AUTOCORRELATION_H
#define QL_ANALYSIS_AUTOCORRELATION_H

#include "analysis/jackknife.h"
#include "base/arena.h"

typedef struct ql_autocorrelation {
    double time, error; /* 1/2 + sum_k rho(k): exactly 1/2 unless neighbours are significantly correlated. */
    const double *rho;  /* At the lags 1 to `window`. */
    size_t window;
} ql_autocorrelation;

#define QL_NO_AUTOCORRELATION ((ql_autocorrelation){.time = 0.5})

/* Of `count` series [series][configuration] of deviations, which have equal weight and should be roughly independent
 * of each other. Under ql_arena_run. */
ql_autocorrelation ql_autocorrelation_of(ql_arena *arena, const double *series, size_t count, size_t configurations);

/* About four autocorrelation times, but 1 without autocorrelation, and small enough to leave 20 bins. */
size_t ql_bin_size_for(const ql_autocorrelation *a, size_t configurations);

/* Bins of K configurations show only the variance 1 + 2 sum_k (1 - k / K) rho(k), in place of twice the time. These
 * are widened to make up for it. */
ql_bins ql_widened_bins(const ql_autocorrelation *a, size_t configurations, size_t size);

#endif
