/* The jackknife over bins of consecutive configurations. No state.
 *
 * A quantity f of the ensemble's means is carried as its value and its deviations: d_c is N - 1 times the amount by
 * which f falls when configuration c is left out. For a plain mean that is x_c - mean. Deviations add up to zero, and
 * follow the chain rule. */
#ifndef QL_ANALYSIS_JACKKNIFE_H
#define QL_ANALYSIS_JACKKNIFE_H

#include <stddef.h>

/* No configuration is dropped: where `count` does not divide them, the sizes differ by one. */
typedef struct ql_bins {
    size_t configurations, count;
    double widening; /* Of every shift, for the correlation that remains between bins. At least 1. */
} ql_bins;

ql_bins ql_bins_of(size_t configurations, size_t size);

/* [bins.count]: each jackknife sample less the value. */
void ql_jackknife_shifts(ql_bins bins, const double *deviations, double *shifts);

/* sqrt((B - 1) / B sum shift^2) for B bins. NaN if there is only one. */
double ql_jackknife_error(ql_bins bins, const double *deviations);

#endif
