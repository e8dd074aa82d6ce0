/* The window and the error are those of Madras and Sokal, J. Stat. Phys. 50, 109; the correction for the subtracted
 * mean is Wolff's, hep-lat/0306017. */
#include "analysis/autocorrelation.h"

#include "base/number.h"

enum { FEWEST_BINS = 20, TIMES_IN_A_WINDOW = 5, SIGNIFICANCE = 3 };

static double lagged_product(const double *x, size_t length, size_t lag)
{
    double sum = 0;
    for (size_t c = lag; c < length; c++)
        sum += x[c] * x[c - lag];
    return sum / (double)(length - lag);
}

ql_autocorrelation ql_autocorrelation_of(ql_arena *arena, const double *series, size_t count, size_t configurations)
{
    size_t longest = configurations / 4, window = 0;
    double *variances = QL_NEW(arena, double, count), *rho = QL_NEW(arena, double, longest);
    double n = (double)configurations, used = 0, time = 0.5, measured = 0.5;
    for (size_t s = 0; s < count; s++) {
        variances[s] = lagged_product(series + s * configurations, configurations, 0);
        used += variances[s] > 0;
    }
    while (used > 0 && window < longest && (double)window < TIMES_IN_A_WINDOW * time) {
        double mean = 0;
        for (size_t s = 0; s < count; s++)
            if (variances[s] > 0)
                mean += lagged_product(series + s * configurations, configurations, window + 1) / variances[s] / used;
        if (mean + 2 * time / n <= (window ? 0 : SIGNIFICANCE / sqrt(n * used)))
            break;
        measured += rho[window++] = mean;
        /* With the share l = 2 time / n lost to the mean, one measures (rho - l) / (1 - l). This solves for the time.
         */
        time = measured / (1 - 2 * ((double)window + 0.5 - measured) / n);
    }
    if (!window)
        return QL_NO_AUTOCORRELATION;
    double lost = 2 * time / n;
    for (size_t k = 0; k < window; k++)
        rho[k] += lost * (1 - rho[k]);
    return (ql_autocorrelation){time, time * sqrt((4 * (double)window + 2) / (n * used)), rho, window};
}

size_t ql_bin_size_for(const ql_autocorrelation *a, size_t configurations)
{
    size_t wanted = (size_t)lround(4 * a->time - 1), most = configurations / FEWEST_BINS;
    return QL_MAX(QL_MIN(wanted, most), 1);
}

ql_bins ql_widened_bins(const ql_autocorrelation *a, size_t configurations, size_t size)
{
    ql_bins bins = ql_bins_of(configurations, size);
    double shown = 1, length = (double)configurations / (double)bins.count;
    for (size_t k = 1; k <= a->window && (double)k < length; k++)
        shown += 2 * (1 - (double)k / length) * a->rho[k - 1];
    /* The subtracted mean takes the share 2 time / N of the true variance, where the jackknife expects 1 / B. */
    double lost = fmin(2 * a->time / (double)configurations * length, shown / 2);
    bins.widening = sqrt(fmax(2 * a->time * (1 - 1 / (double)bins.count) / (shown - lost), 1));
    return bins;
}
