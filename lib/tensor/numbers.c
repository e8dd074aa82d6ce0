#include "tensor/numbers.h"

#include "base/hash.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { BLOCK_BYTES = 4096 };

typedef uint64_t word_pair __attribute__((vector_size(16)));
typedef double part_pair __attribute__((vector_size(16)));
typedef float single_parts __attribute__((vector_size(16)));

static inline part_pair add_parts(part_pair sum, const char *bytes, ql_precision precision)
{
    part_pair more;
    memcpy(&more, bytes, sizeof more);
    return precision == QL_SINGLE ? (part_pair)((single_parts)sum + (single_parts)more) : sum + more;
}

/* A sum is finite only if all its terms are, and adding is the cheapest way to look at a number. The additions go into
 * several sums so that none waits for another. An overflow gives a false alarm. */
__attribute__((always_inline)) static inline bool has_finite_sum(const char *block, ql_precision precision)
{
    enum { SUMS = 8 };
    part_pair sums[SUMS] = {0};
    for (size_t at = 0; at < BLOCK_BYTES; at += sizeof sums) {
#pragma GCC unroll 8
        for (size_t i = 0; i < SUMS; i++)
            sums[i] = add_parts(sums[i], block + at + i * sizeof *sums, precision);
    }
    for (size_t i = 1; i < SUMS; i++)
        sums[0] = add_parts(sums[0], (const char *)&sums[i], precision);
    single_parts narrow = (single_parts)sums[0];
    return precision == QL_SINGLE ? isfinite(narrow[0] + narrow[1] + narrow[2] + narrow[3])
                                  : isfinite(sums[0][0] + sums[0][1]);
}

size_t ql_first_not_finite(const void *tensor, ql_precision precision, size_t count)
{
    size_t bytes = ql_element_bytes(precision), block = BLOCK_BYTES / bytes;
    for (size_t first = 0; first < count; first += block) {
        const char *start = (const char *)tensor + first * bytes;
        if (first + block <= count &&
            (precision == QL_SINGLE ? has_finite_sum(start, QL_SINGLE) : has_finite_sum(start, QL_DOUBLE)))
            continue;
        for (size_t at = first; at < QL_MIN(first + block, count); at++) {
            ql_complex value = ql_tensor_get(tensor, precision, at);
            if (!isfinite(creal(value)) || !isfinite(cimag(value)))
                return at;
        }
    }
    return count;
}

static inline double larger_part(ql_complex value)
{
    double real = fabs(creal(value)), imaginary = fabs(cimag(value));
    return QL_MAX(real, imaginary);
}

bool ql_tensor_is_zero(const void *tensor, ql_precision precision, size_t count)
{
    size_t at = 0;
    while (at < count && ql_tensor_get(tensor, precision, at) == 0)
        at++;
    return at == count;
}

double ql_tensor_norm(const ql_complex *tensor, size_t count)
{
    double largest = 0, squares = 0;
    for (size_t at = 0; at < count; at++)
        largest = QL_MAX(largest, larger_part(tensor[at]));
    for (size_t at = 0; at < count && largest > 0; at++) {
        double real = creal(tensor[at]) / largest, imaginary = cimag(tensor[at]) / largest;
        squares += real * real + imaginary * imaginary;
    }
    return largest * sqrt(squares);
}

void ql_tensor_scale(const void *tensor, ql_precision precision, size_t count, int exponent, float *out)
{
    double first = ldexp(1, -exponent / 2), second = ldexp(1, -exponent - -exponent / 2); /* One might overflow. */
    for (size_t at = 0; at < count; at++) {
        ql_complex value = ql_tensor_get(tensor, precision, at), scaled = value * first * second;
        bool is_lost = exponent > 0 && larger_part(scaled) < FLT_MIN && larger_part(value) >= FLT_MIN;
        ql_tensor_put(out, QL_SINGLE, at, is_lost ? NAN : scaled);
    }
}

double ql_tensor_deviation(const void *tensor, ql_precision precision, const ql_complex *other, size_t count,
                           size_t *at)
{
    double worst = 0, largest = 0;
    for (size_t i = 0; i < count; i++) {
        ql_complex value = ql_tensor_get(tensor, precision, i);
        double own = larger_part(value), twin = larger_part(other[i]), deviation = larger_part(value - other[i]);
        largest = QL_MAX(largest, QL_MAX(own, twin));
        if (deviation > worst)
            worst = deviation, *at = i;
    }
    return worst > 0 ? worst / largest : 0;
}

static size_t product(const ql_shape *shape, int first, int end)
{
    size_t elements = 1;
    for (int axis = first; axis < end; axis++)
        elements *= (size_t)shape->length[axis];
    return elements;
}

/* A tensor as [outer][i][middle][j][inner], for the exchange of i and j. A slab has one value of outer and middle. */
typedef struct exchange {
    size_t n, inner, middle, slabs, i_stride;
    double sign;
} exchange;

static exchange exchange_of(const ql_shape *shape, const ql_symmetry *symmetry, const int axes[2])
{
    size_t n = (size_t)shape->length[axes[0]], inner = product(shape, axes[1] + 1, shape->rank);
    size_t middle = product(shape, axes[0] + 1, axes[1]);
    return (exchange){n,
                      inner,
                      middle,
                      product(shape, 0, axes[0]) * middle,
                      middle * n * inner,
                      symmetry->group[axes[0]] > 0 ? 1 : -1};
}

static size_t position_in(const exchange *e, size_t slab, size_t i, size_t j)
{
    return (slab / e->middle * e->n + i) * e->i_stride + (slab % e->middle * e->n + j) * e->inner;
}

/* Leaves an absolute deviation in `worst`. */
static void compare_exchanged(const void *tensor, ql_precision precision, const exchange *e, const int axes[2],
                              ql_asymmetry *worst)
{
    for (size_t slab = 0; slab < e->slabs; slab++) {
        for (size_t i = 0; i < e->n; i++) {
            for (size_t j = i; j < e->n; j++) {
                size_t at = position_in(e, slab, i, j), twin = position_in(e, slab, j, i);
                for (size_t k = 0; k < e->inner; k++) {
                    double deviation = larger_part(ql_tensor_get(tensor, precision, at + k) -
                                                   e->sign * ql_tensor_get(tensor, precision, twin + k));
                    if (deviation > worst->relative)
                        *worst = (ql_asymmetry){deviation, {axes[0], axes[1]}, at + k};
                }
            }
        }
    }
}

/* The next axis of the same group, or -1. Exchanges of such neighbours generate the whole group. */
static int next_in_group(const ql_symmetry *symmetry, int rank, int axis)
{
    for (int other = axis + 1; symmetry->group[axis] && other < rank; other++)
        if (symmetry->group[other] == symmetry->group[axis])
            return other;
    return -1;
}

ql_asymmetry ql_tensor_asymmetry(const void *tensor, ql_precision precision, const ql_shape *shape,
                                 const ql_symmetry *symmetry)
{
    ql_asymmetry worst = {0};
    for (int axis = 0; axis < shape->rank; axis++) {
        const int axes[2] = {axis, next_in_group(symmetry, shape->rank, axis)};
        if (axes[1] < 0)
            continue;
        exchange e = exchange_of(shape, symmetry, axes);
        compare_exchanged(tensor, precision, &e, axes, &worst);
    }
    if (worst.relative > 0) {
        double largest = 0;
        for (size_t at = 0, count = product(shape, 0, shape->rank); at < count; at++) {
            double part = larger_part(ql_tensor_get(tensor, precision, at));
            largest = QL_MAX(largest, part);
        }
        worst.relative /= largest;
    }
    return worst;
}

static inline part_pair parts_at(const void *tensor, ql_precision precision, size_t at)
{
    ql_complex value = ql_tensor_get(tensor, precision, at);
    return (part_pair){creal(value), cimag(value)};
}

/* Whether |x[at + k] - sign x[twin + k stride]| <= limit for all k < count, in both parts. The loop has no branch:
 * limit - |d| has its sign bit set where the limit is passed. */
static inline bool run_agrees(const void *x, ql_precision precision, size_t at, size_t twin, size_t stride,
                              size_t count, double sign, double limit)
{
    word_pair passed = {0, 0};
#pragma GCC unroll 4
    for (size_t k = 0; k < count; k++) {
        part_pair d = parts_at(x, precision, at + k) - sign * parts_at(x, precision, twin + k * stride);
        passed |= (word_pair)(limit - (part_pair)((word_pair)d & (UINT64_MAX >> 1)));
    }
    return !((passed[0] | passed[1]) >> 63);
}

__attribute__((always_inline)) static inline bool exchange_agrees(const void *x, ql_precision precision,
                                                                  const exchange *e, double limit)
{
    bool agrees = true;
    for (size_t slab = 0; slab < e->slabs; slab++) {
        size_t diagonal = position_in(e, slab, 0, 0);
        for (size_t i = 0; i < e->n; i++, diagonal += e->i_stride + e->inner) {
            if (e->inner == 1)
                agrees &= run_agrees(x, precision, diagonal, diagonal, e->i_stride, e->n - i, e->sign, limit);
            for (size_t d = 0; e->inner > 1 && d < e->n - i; d++)
                agrees &= run_agrees(x, precision, diagonal + d * e->inner, diagonal + d * e->i_stride, 1, e->inner,
                                     e->sign, limit);
        }
    }
    return agrees;
}

/* No more than the tensor's largest part. */
static double largest_of_sample(const void *tensor, ql_precision precision, size_t count)
{
    enum { SAMPLE = 256 };
    double largest = 0;
    for (uint64_t i = 0, state = 0; i < QL_MIN(count, SAMPLE); i++) {
        double part = larger_part(ql_tensor_get(tensor, precision, count <= SAMPLE ? i : ql_random(&state) % count));
        largest = QL_MAX(largest, part);
    }
    return largest;
}

bool ql_tensor_is_clearly_symmetric(const void *tensor, ql_precision precision, const ql_shape *shape,
                                    const ql_symmetry *symmetry, double tolerance)
{
    for (int axis = 0; axis < shape->rank; axis++) {
        const int axes[2] = {axis, next_in_group(symmetry, shape->rank, axis)};
        if (axes[1] < 0)
            continue;
        exchange e = exchange_of(shape, symmetry, axes);
        double limit = tolerance * largest_of_sample(tensor, precision, product(shape, 0, shape->rank));
        if (!(precision == QL_SINGLE ? exchange_agrees(tensor, QL_SINGLE, &e, limit)
                                     : exchange_agrees(tensor, QL_DOUBLE, &e, limit)))
            return false;
    }
    return true;
}

static inline ql_complex random_at(uint64_t seed, uint64_t position, double scale)
{
    uint64_t state = seed + position * 0x9e3779b97f4a7c15U, bits = ql_random(&state);
    return ql_complex_of((int32_t)(bits >> 32) * scale, (int32_t)(uint32_t)bits * scale);
}

/* Sorts each group's indices, and returns the factor that this costs: 0 if an antisymmetric group repeats one. */
static int sort_groups(int64_t *index, const int *next, const ql_symmetry *symmetry, int rank)
{
    int sign = 1;
    for (int a = 0; a < rank; a++) {
        for (int b = next[a]; b >= 0; b = next[b]) {
            bool odd = symmetry->group[a] < 0;
            if (odd && index[a] == index[b])
                return 0;
            if (index[a] > index[b]) {
                int64_t held = index[a];
                index[a] = index[b];
                index[b] = held;
                sign = odd ? -sign : sign;
            }
        }
    }
    return sign;
}

static uint64_t position_of(const ql_shape *shape, const int64_t *index)
{
    uint64_t position = 0;
    for (int axis = 0; axis < shape->rank; axis++)
        position = position * (uint64_t)shape->length[axis] + (uint64_t)index[axis];
    return position;
}

/* A row along the last axis is cut at the other indices of that axis's group. Between two of them the group's order
 * stays the same, and with it the sign and the stride. Returns where the run that begins at `index` ends. */
static int64_t end_of_run(const int64_t *index, const ql_symmetry *symmetry, int last, int64_t end)
{
    for (int axis = 0; axis < last && symmetry->group[last]; axis++)
        if (symmetry->group[axis] == symmetry->group[last] && index[axis] >= index[last])
            end = QL_MIN(end, QL_MAX(index[axis], index[last] + 1));
    return end;
}

typedef struct random_tensor {
    const ql_shape *whole;
    const ql_symmetry *symmetry;
    int next[QL_MAX_RANK];
} random_tensor;

/* Of the element whose groups are sorted, which this one equals but for `sign`. */
static uint64_t sorted_position(const random_tensor *t, const int64_t *index, int *sign)
{
    int64_t sorted[QL_MAX_RANK];
    memcpy(sorted, index, sizeof sorted);
    *sign = sort_groups(sorted, t->next, t->symmetry, t->whole->rank);
    return position_of(t->whole, sorted);
}

void ql_tensor_random(uint64_t seed, const ql_shape *whole, const ql_shape *taken, const ql_symmetry *symmetry,
                      ql_precision precision, void *out)
{
    random_tensor t = {whole, symmetry, {0}};
    int rank = whole->rank, last = QL_MAX(rank - 1, 0);
    for (int axis = 0; axis < rank; axis++)
        t.next[axis] = next_in_group(symmetry, rank, axis);
    /* Each part is uniform in [-1, 1), so an element's mean square is 2/3. */
    double scale = 0x1p-31 * sqrt(1.5 / (rank ? (double)whole->length[last] : 1));
    int64_t index[QL_MAX_RANK] = {0}, length = rank ? taken->length[last] : 1;
    size_t at = 0;
    do {
        for (int64_t first = 0, end; first < length; first = end) {
            int sign, same_sign;
            index[last] = first;
            end = end_of_run(index, symmetry, last, length);
            uint64_t position = sorted_position(&t, index, &sign);
            index[last]++;
            uint64_t stride = end > first + 1 ? sorted_position(&t, index, &same_sign) - position : 0;
            for (int64_t i = first; i < end; i++, position += stride)
                ql_tensor_put(out, precision, at++, random_at(seed, position, sign * scale));
        }
    } while (ql_next_index(index, taken->length, last));
}
