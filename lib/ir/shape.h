/* Shapes, symmetries and element types of tensors. Plain values. */
#ifndef QL_IR_SHAPE_H
#define QL_IR_SHAPE_H

#include "base/number.h"

#include <stddef.h>

enum { QL_MAX_RANK = 16 }; /* Of a tensor that a job names. */

/* Row-major. Whoever makes one checks that its bytes in double precision fit in an int64_t. */
typedef struct ql_shape {
    int rank;
    int64_t length[QL_MAX_RANK];
} ql_shape;

static inline int64_t ql_shape_elements(const ql_shape *shape)
{
    int64_t elements = 1;
    for (int axis = 0; axis < shape->rank; axis++)
        elements *= shape->length[axis];
    return elements;
}

/* Axes of one non-zero group have one length. Exchanging two of them multiplies the tensor by the group's sign. */
typedef struct ql_symmetry {
    int8_t group[QL_MAX_RANK]; /* 0 for none; above 0 for a symmetric group, below 0 for an antisymmetric one. */
} ql_symmetry;

/* Elements are complex, with the real part first. */
typedef enum ql_precision { QL_DOUBLE, QL_SINGLE } ql_precision;

static inline size_t ql_element_bytes(ql_precision precision)
{
    return precision == QL_SINGLE ? 2 * sizeof(float) : 2 * sizeof(double);
}

#endif
