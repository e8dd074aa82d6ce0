/* Copies strided rectangles out of stored arrays, in a file or in memory. Errors name the file. Safe on any thread. */
#ifndef QL_IO_FORMATS_STRIDED_H
#define QL_IO_FORMATS_STRIDED_H

#include "io/common/file.h"
#include "io/formats/array.h"

/* A copy of a rectangle of elements from one layout to another. Strides are in bytes. */
typedef struct ql_transfer {
    size_t run; /* The bytes of an element. */
    int rank;
    struct ql_transfer_axis {
        int64_t count, from, to;
    } axes[QL_MAX_ARRAY_AXES];
} ql_transfer;

/* Of `count` elements along each axis, from an array of lengths `from` to a row-major one of lengths `to`. */
ql_transfer ql_transfer_of(const ql_array *array, const int64_t *count, const int64_t *from, const int64_t *to);

/* `offset` and `out` are those of the rectangle's first element. Reads the file in rising order, and across gaps
 * where that is cheaper than a call for each piece. */
ql_status ql_input_transfer(const ql_input *input, int64_t offset, ql_transfer transfer, void *out, ql_error *err);
void ql_memory_transfer(const void *from, ql_transfer transfer, void *out);

/* What happens to complex numbers of either precision on their way. */
typedef struct ql_retouch {
    bool swaps_bytes;
    bool negates[2]; /* The real part, and the imaginary one. */
} ql_retouch;

void ql_complex_transfer(const void *from, ql_transfer transfer, ql_retouch retouch, void *out);

#endif
