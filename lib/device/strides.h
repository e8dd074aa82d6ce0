/* Where the elements of a strided view lie. Plain values, in elements. */
#ifndef QL_DEVICE_STRIDES_H
#define QL_DEVICE_STRIDES_H

#include "ir/plan.h"

typedef struct ql_dimension {
    int64_t length, stride;
} ql_dimension;

/* An index that runs over `count` axes, the fastest first. Axes that continue each other are merged. */
typedef struct ql_dimensions {
    const ql_dimension *axis;
    int count;
} ql_dimensions;

int64_t ql_offset_of(ql_dimensions axes, int64_t index);
int64_t ql_least_stride(ql_dimensions axes); /* INT64_MAX without axes. */
/* The offsets of `count` indices from `first` on. */
void ql_offsets_of(ql_dimensions axes, int64_t first, int64_t count, int64_t *offsets);

/* The set of elements that a view covers, whatever the order of its indices. A zeroed one is a single element. */
typedef struct ql_footprint {
    ql_dimension axis[QL_MAX_LOOPS]; /* The slowest first, and merged. */
    int count;
} ql_footprint;

void ql_footprint_add(ql_footprint *footprint, ql_dimension axis);
bool ql_footprint_equal(const ql_footprint *x, const ql_footprint *y);
/* Whether it shares an element with a copy of itself `distance` away. True if in doubt. */
bool ql_footprint_may_meet(const ql_footprint *footprint, int64_t distance);

#endif
