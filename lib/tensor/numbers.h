/* Checking and making up the numbers of a row-major tensor in host memory. No state. */
#ifndef QL_TENSOR_NUMBERS_H
#define QL_TENSOR_NUMBERS_H

#include "ir/shape.h"

/* Steps an index through `rank` axes in row-major order. After the last it returns false, and is zero again. */
static inline bool ql_next_index(int64_t *index, const int64_t *length, int rank)
{
    for (int axis = rank; axis > 0; axis--) {
        if (++index[axis - 1] < length[axis - 1])
            return true;
        index[axis - 1] = 0;
    }
    return false;
}

/* The index of the element at a row-major position. */
static inline void ql_index_of(const ql_shape *shape, size_t at, int64_t *index)
{
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        index[axis] = (int64_t)at % shape->length[axis];
        at /= (size_t)shape->length[axis];
    }
}

static inline ql_complex ql_tensor_get(const void *tensor, ql_precision precision, size_t at)
{
    if (precision == QL_SINGLE)
        return ql_complex_of(((const float *)tensor)[2 * at], ((const float *)tensor)[2 * at + 1]);
    return ql_complex_of(((const double *)tensor)[2 * at], ((const double *)tensor)[2 * at + 1]);
}

static inline void ql_tensor_put(void *tensor, ql_precision precision, size_t at, ql_complex value)
{
    if (precision == QL_SINGLE) {
        ((float *)tensor)[2 * at] = (float)creal(value);
        ((float *)tensor)[2 * at + 1] = (float)cimag(value);
    } else {
        ((double *)tensor)[2 * at] = creal(value);
        ((double *)tensor)[2 * at + 1] = cimag(value);
    }
}

/* The first element with a NaN or an infinity in it, or `count`. */
size_t ql_first_not_finite(const void *tensor, ql_precision precision, size_t count);

/* Stops at the first element that is not zero. */
bool ql_tensor_is_zero(const void *tensor, ql_precision precision, size_t count);

/* sqrt(sum |x|^2) of finite numbers. The squares neither underflow nor overflow. */
double ql_tensor_norm(const ql_complex *tensor, size_t count);

/* out = tensor / 2^exponent, in single precision. `out` may be `tensor` if that is in single precision too.
 * An element that the division takes below the range becomes a NaN. */
void ql_tensor_scale(const void *tensor, ql_precision precision, size_t count, int exponent, float *out);

/* The largest difference from `other` in a real or imaginary part, over the largest such part of either. It is at the
 * element *at. */
double ql_tensor_deviation(const void *tensor, ql_precision precision, const ql_complex *other, size_t count,
                           size_t *at);

/* What a declared symmetry may be off by, relative to the largest element; and if the data or the run are single. */
#define QL_SYMMETRY_TOLERANCE 1e-11
#define QL_SINGLE_SYMMETRY_TOLERANCE 2e-5

/* How far a tensor is from a symmetry, at its worst. */
typedef struct ql_asymmetry {
    double relative; /* To the tensor's largest real or imaginary part. */
    int axes[2];     /* Whose exchange shows it. */
    size_t at;       /* At this element. */
} ql_asymmetry;

ql_asymmetry ql_tensor_asymmetry(const void *tensor, ql_precision precision, const ql_shape *shape,
                                 const ql_symmetry *symmetry);

/* A quick test for a tensor of finite numbers. True only if that asymmetry is within the tolerance; if it is close to
 * it, or the tensor is mostly zeros, the answer may be false too. */
bool ql_tensor_is_clearly_symmetric(const void *tensor, ql_precision precision, const ql_shape *shape,
                                    const ql_symmetry *symmetry, double tolerance);

/* Fills `out` with the leading part `taken` of a pseudo-random tensor of shape `whole`, which has the symmetry exactly
 * and depends on nothing but the seed. Its rows have a norm near 1, so long products neither overflow nor vanish. */
void ql_tensor_random(uint64_t seed, const ql_shape *whole, const ql_shape *taken, const ql_symmetry *symmetry,
                      ql_precision precision, void *out);

#endif
