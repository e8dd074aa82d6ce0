#include "analysis/spectrum/hermitian.h"

#include "analysis/spectrum/lapack.h"

#include <string.h>

static const ql_complex *matrix_at(const ql_matrix_samples *s, size_t configuration, size_t at)
{
    return s->values + (configuration * s->count + at) * s->order * s->order;
}

/* A phase that is near a power of i is taken for that power and noise. */
static ql_complex phase_of(ql_complex value)
{
    static const double NEAR = 0.3;
    if (fabs(cimag(value)) < NEAR * fabs(creal(value)))
        return copysign(1, creal(value));
    if (fabs(creal(value)) < NEAR * fabs(cimag(value)))
        return ql_complex_of(0, copysign(1, cimag(value)));
    return value / cabs(value);
}

ql_hermitian ql_hermitian_of(ql_arena *arena, const ql_matrix_samples *samples, size_t at)
{
    double *row = QL_NEW(arena, double, samples->order);
    ql_complex *column = QL_NEW(arena, ql_complex, samples->order);
    for (size_t i = 0; i < samples->order; i++) {
        ql_complex diagonal = 0;
        for (size_t c = 0; c < samples->configurations; c++)
            diagonal += matrix_at(samples, c, at)[i * samples->order + i] / (double)samples->configurations;
        if (diagonal != 0) {
            row[i] = 1 / sqrt(cabs(diagonal));
            column[i] = row[i] * conj(phase_of(diagonal));
        }
    }
    return (ql_hermitian){samples, row, column, false};
}

static ql_complex scaled(const ql_hermitian *m, const ql_complex *values, size_t i, size_t j)
{
    return m->row[i] * values[i * m->samples->order + j] * m->column[j];
}

double ql_hermitian_asymmetry(const ql_hermitian *matrix, size_t at)
{
    enum { SIGNIFICANCE = 5 };
    const ql_matrix_samples *s = matrix->samples;
    double n = (double)s->configurations, largest = 0;
    for (size_t i = 0; i < s->order; i++) {
        for (size_t j = 0; j < i; j++) {
            ql_complex mean = 0;
            double squares = 0;
            for (size_t c = 0; c < s->configurations; c++) {
                const ql_complex *values = matrix_at(s, c, at);
                ql_complex odd = (scaled(matrix, values, i, j) - conj(scaled(matrix, values, j, i))) / 2;
                mean += odd / n;
                squares += creal(odd * conj(odd)) / n;
            }
            double size = cabs(mean), error = sqrt(fabs(squares - size * size) / fmax(n - 1, 1));
            largest = size > SIGNIFICANCE * error ? fmax(largest, size) : largest;
        }
    }
    return largest;
}

ql_hermitian_slice ql_slice_create(ql_arena *arena, const ql_matrix_samples *samples)
{
    size_t size = samples->order * samples->order;
    return (ql_hermitian_slice){samples->order, samples->configurations, 0, QL_NEW(arena, ql_complex, size),
                                ql_arena_alloc(arena, samples->configurations + 1, size * sizeof(double))};
}

static void unpack(size_t n, const double *packed, ql_complex *out)
{
    for (size_t j = 0; j < n; j++)
        for (size_t i = 0; i < n; i++)
            out[j * n + i] =
                ql_complex_of(packed[j * n + i] + packed[i * n + j], packed[j * n + i] - packed[i * n + j]) / 2;
}

static void add_packed(const ql_hermitian *matrix, size_t configuration, size_t at, double weight, double *packed)
{
    const ql_complex *values = matrix_at(matrix->samples, configuration, at);
    for (size_t j = 0, n = matrix->samples->order; j < n; j++) {
        packed[j * n + j] += weight * creal(scaled(matrix, values, j, j));
        for (size_t i = j + 1; i < n; i++) {
            ql_complex h = weight / 2 * (scaled(matrix, values, i, j) + conj(scaled(matrix, values, j, i)));
            packed[j * n + i] += creal(h) + cimag(h);
            packed[i * n + j] += creal(h) - cimag(h);
        }
    }
}

/* The position of T - t or of -t; for want of both, that of t. */
static size_t mirror_of(const ql_matrix_samples *s, size_t at)
{
    for (size_t other = 0; other < s->count; other++)
        if (fmod(s->separations[other] + s->separations[at], s->extent) == 0)
            return other;
    return at;
}

void ql_slice_fill(ql_hermitian_slice *slice, const ql_hermitian *matrix, size_t at)
{
    size_t n = slice->order, size = n * n, mirror = matrix->is_folded ? mirror_of(matrix->samples, at) : at;
    double *mean = slice->deviations + slice->configurations * size;
    memset(mean, 0, size * sizeof *mean);
    slice->precision = matrix->samples->precisions[at];
    for (size_t c = 0; c < slice->configurations; c++) {
        double *packed = slice->deviations + c * size;
        memset(packed, 0, size * sizeof *packed);
        add_packed(matrix, c, at, mirror == at ? 1 : 0.5, packed);
        if (mirror != at)
            add_packed(matrix, c, mirror, 0.5, packed);
        for (size_t i = 0; i < size; i++)
            mean[i] += packed[i];
    }
    for (size_t i = 0; i < size; i++)
        mean[i] /= (double)slice->configurations;
    for (double *packed = slice->deviations; packed < mean; packed += size)
        for (size_t i = 0; i < size; i++)
            packed[i] -= mean[i];
    unpack(n, mean, slice->mean);
}

double *ql_slice_project(ql_arena *arena, const ql_hermitian_slice *slice, const ql_complex *vectors, size_t count)
{
    size_t n = slice->order;
    double *out = ql_arena_alloc(arena, count, slice->configurations * sizeof *out);
    ql_arena *scratch = ql_arena_child(arena);
    double *projectors = ql_arena_alloc(scratch, count, n * n * sizeof *projectors), *packed = projectors;
    for (const ql_complex *v = vectors; v < vectors + count * n; v += n) {
        for (size_t j = 0; j < n; j++) {
            for (size_t i = 0; i < n; i++) {
                ql_complex element = v[i] * conj(v[j]);
                *packed++ = creal(element) + cimag(element);
            }
        }
    }
    ql_transposed_product((ql_product_shape){slice->configurations, count, n * n}, slice->deviations, projectors, out);
    ql_arena_destroy(scratch);
    return out;
}

double ql_slice_rounding(const ql_hermitian_slice *slice, const ql_complex *vector)
{
    double sum = 0;
    for (size_t i = 0; i < slice->order; i++)
        sum += cabs(vector[i]) * sqrt(fabs(creal(slice->mean[i * slice->order + i])));
    return slice->precision * sum * sum;
}

void ql_slice_unpack(const ql_hermitian_slice *slice, size_t configuration, ql_complex *out)
{
    unpack(slice->order, slice->deviations + configuration * slice->order * slice->order, out);
}

bool ql_hermitian_can_fold(ql_arena *arena, const ql_hermitian *matrix, size_t at)
{
    enum { SEPARATIONS = 3, SIGNIFICANCE = 8, ABOVE_ROUNDING = 1000 }; /* The errors here ignore autocorrelation. */
    const ql_matrix_samples *s = matrix->samples;
    size_t size = s->order * s->order, n = s->configurations;
    if (mirror_of(s, at) == at)
        return false;
    ql_arena *scratch = ql_arena_child(arena);
    double *sums = QL_NEW(scratch, double, size), *squares = QL_NEW(scratch, double, size);
    double *difference = QL_NEW(scratch, double, size);
    bool can = true;
    for (size_t end = QL_MIN(at + SEPARATIONS, s->count); at < end; at++) {
        for (size_t c = 0, mirror = mirror_of(s, at); c < n; c++) {
            memset(difference, 0, size * sizeof *difference);
            add_packed(matrix, c, at, 1, difference);
            add_packed(matrix, c, mirror, -1, difference);
            for (size_t i = 0; i < size; i++) {
                sums[i] = (c ? sums[i] : 0) + difference[i] / (double)n;
                squares[i] = (c ? squares[i] : 0) + difference[i] * difference[i] / (double)n;
            }
        }
        for (size_t i = 0; i < size; i++) {
            double error = sqrt(fabs(squares[i] - sums[i] * sums[i]) / fmax((double)n - 1, 1));
            can = can && fabs(sums[i]) <= SIGNIFICANCE * error + ABOVE_ROUNDING * s->precisions[at];
        }
    }
    ql_arena_destroy(scratch);
    return can;
}
