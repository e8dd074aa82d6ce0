#include "analysis/spectrum/covariance.h"

#include "base/number.h"

static double dot(const double *a, const double *b, size_t n)
{
    double sum = 0;
    for (size_t i = 0; i < n; i++)
        sum += a[i] * b[i];
    return sum;
}

bool ql_solve_positive(size_t n, double *a, double *b, size_t count)
{
    for (size_t i = 0; i < n; i++) {
        for (size_t j = 0; j < i; j++)
            a[i * n + j] = (a[i * n + j] - dot(a + i * n, a + j * n, j)) / a[j * n + j];
        double pivot = a[i * n + i] - dot(a + i * n, a + i * n, i);
        if (!(pivot > 1e-14 * a[i * n + i]))
            return false;
        a[i * n + i] = sqrt(pivot);
    }
    for (double *x = b; x < b + count * n; x += n) {
        for (size_t i = 0; i < n; i++)
            x[i] = (x[i] - dot(a + i * n, x, i)) / a[i * n + i];
        for (size_t i = n; i-- > 0;) {
            x[i] /= a[i * n + i];
            for (size_t j = 0; j < i; j++)
                x[j] -= a[i * n + j] * x[i];
        }
    }
    return true;
}

/* For the covariance C of `length` points, the first row of the factor is x / sqrt(x_0) with C x = (1, 0, ...). */
static bool find_row(const ql_covariance *covariance, size_t first, size_t length, double ridge, double *room,
                     double *row)
{
    for (size_t i = 0; i < length; i++) {
        for (size_t j = 0; j <= i; j++)
            room[i * length + j] = covariance->values[(first + i) * covariance->count + first + j];
        room[i * length + i] *= 1 + ridge;
        row[i] = i == 0;
    }
    if (!ql_solve_positive(length, room, row, 1))
        return false;
    double scale = 1 / sqrt(row[0]);
    for (size_t i = 0; i < length; i++)
        row[i] *= scale;
    return true;
}

ql_whitening ql_whitening_of(ql_arena *arena, const ql_covariance *covariance, size_t count, size_t band, double ridge)
{
    band = QL_MIN(band, count - 1);
    double *rows = QL_NEW(arena, double, count *(band + 1)), *excess = QL_NEW(arena, double, count);
    double *room = QL_NEW(arena, double, (band + 1) * (band + 1)), n = covariance->samples;
    for (size_t i = 0; i < count; i++) {
        size_t length = QL_MIN(band + 1, count - i);
        while (!find_row(covariance, i, length, ridge, room, rows + i * (band + 1)) && length > 1)
            length--;
        /* The mean of an inverse chi^2, times what p fitted coefficients add to the residual of new data. Over a whole
         * matrix it is the factor of Hartlap, Simon and Schneider, astro-ph/0608064. */
        double p = (double)length - 1;
        excess[i] = fmax(n - 1, 1) / fmax(n - p - 3, 1) * (1 + p / fmax(n - p - 2, 1));
    }
    return (ql_whitening){count, band, rows, excess};
}

void ql_whiten(const ql_whitening *w, size_t first, double *x)
{
    for (size_t i = first; i < w->count; i++)
        x[i] = dot(w->rows + i * (w->band + 1), x + i, QL_MIN(w->band + 1, w->count - i));
}

void ql_whiten_transposed(const ql_whitening *w, size_t first, double *x)
{
    for (size_t i = w->count; i-- > first;) {
        const double *row = w->rows + i * (w->band + 1);
        for (size_t k = 1; k <= w->band && i + k < w->count; k++)
            x[i + k] += row[k] * x[i];
        x[i] *= row[0];
    }
}
