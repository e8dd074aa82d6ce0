#include "analysis/jackknife.h"

#include "base/number.h"

ql_bins ql_bins_of(size_t configurations, size_t size)
{
    return (ql_bins){configurations, QL_MAX(configurations / size, 1), 1};
}

static double shift_of(ql_bins bins, const double *deviations, size_t bin)
{
    size_t first = bin * bins.configurations / bins.count, end = (bin + 1) * bins.configurations / bins.count;
    double sum = 0;
    for (size_t c = first; c < end; c++)
        sum += deviations[c];
    return bins.count > 1 ? -bins.widening * sum / (double)(bins.configurations - (end - first)) : 0;
}

void ql_jackknife_shifts(ql_bins bins, const double *deviations, double *shifts)
{
    for (size_t bin = 0; bin < bins.count; bin++)
        shifts[bin] = shift_of(bins, deviations, bin);
}

double ql_jackknife_error(ql_bins bins, const double *deviations)
{
    double squares = 0;
    for (size_t bin = 0; bin < bins.count; bin++) {
        double shift = shift_of(bins, deviations, bin);
        squares += shift * shift;
    }
    return bins.count > 1 ? sqrt(squares * (double)(bins.count - 1) / (double)bins.count) : NAN;
}
