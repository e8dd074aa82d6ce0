/* Sparse vectors of coefficients, and the planner's two rules for rounding. An arena owns each table and sets its
 * threading. */
#ifndef QL_PLAN_ALGEBRA_SPARSE_H
#define QL_PLAN_ALGEBRA_SPARSE_H

#include "base/hash.h"

#include <math.h>

typedef struct ql_weight {
    uint64_t key;
    ql_complex value;
} ql_weight;

typedef QL_VEC(ql_weight) ql_weights;

typedef struct ql_vector {
    const ql_weight *items;
    size_t count;
} ql_vector;

/* A norm that is cheap and cannot overflow. */
static inline double ql_magnitude(ql_complex z)
{
    return fabs(creal(z)) + fabs(cimag(z));
}

static inline ql_complex ql_conjugate_if(bool wanted, ql_complex z)
{
    return wanted ? conj(z) : z;
}

/* Most scales are real or imaginary, and need no complex division. */
static inline ql_complex ql_divided(ql_complex value, ql_complex scale)
{
    if (value == scale)
        return 1;
    if (cimag(scale) == 0)
        return value / creal(scale);
    return creal(scale) == 0 ? ql_complex_of(cimag(value), -creal(value)) / cimag(scale) : value / scale;
}

/* A sum is zero only within the rounding of its terms, whose magnitudes add up to `terms`: 1e-20 is a fine weight. */
static inline bool ql_cancels(ql_complex sum, double terms)
{
    return ql_magnitude(sum) <= 0x1p-49 * terms && isfinite(terms);
}

/* Two coefficients are the same only if they differ by the rounding of a few operations. */
static inline bool ql_same_weight(ql_complex a, ql_complex b)
{
    return ql_magnitude(a - b) <= 0x1p-47 * ql_magnitude(a);
}

/* Among the weights from `first` on: sorts by key, adds up equal keys and drops zeros. `arena` is the vector's. */
void ql_weights_tidy(ql_arena *arena, ql_weights *all, size_t first);

/* Vectors, one after another. A zeroed one has no rows. */
typedef struct ql_matrix {
    ql_weights weights;
    QL_VEC(size_t) ends;
} ql_matrix;

/* Ends a row: the weights pushed since the last one. */
void ql_matrix_end_row(ql_arena *arena, ql_matrix *matrix);

static inline ql_vector ql_matrix_row(const ql_matrix *matrix, size_t row)
{
    size_t start = row ? matrix->ends.items[row - 1] : 0;
    return (ql_vector){matrix->weights.items + start, matrix->ends.items[row] - start};
}

/* Vectors up to a factor, each scaled so that its first large weight is 1. */
typedef struct ql_directions {
    ql_matrix rows;
    ql_index index;
} ql_directions;

/* A hash that proportional vectors nearly always share. The vector is not empty. */
uint64_t ql_direction_hash(ql_vector vector);

/* The row of which a tidy, non-empty vector is *scale times. The vector must not lie in the table. */
uint32_t ql_direction(ql_arena *arena, ql_directions *directions, ql_vector vector, ql_complex *scale);

#endif
