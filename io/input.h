/* Reading bytes, and strided arrays of them, from a regular file. Errors name the file. The caller owns each
 * ql_input; threads may share an open one. */
#ifndef QL_IO_INPUT_H
#define QL_IO_INPUT_H

#include "io/array.h"

typedef struct ql_input {
    const char *path; /* NULL while closed. */
    int descriptor;
    int64_t size;
    uint64_t stamp; /* Of its name without the folder, its size and its modification time. */
} ql_input;

/* `path` must outlive the input. On failure the input is closed. */
ql_status ql_input_open(const char *path, ql_input *out, ql_error *err);
void ql_input_close(ql_input *input); /* Accepts a closed or zeroed one. */

ql_status ql_input_read(const ql_input *input, int64_t offset, size_t bytes, void *out, ql_error *err);

/* A copy of a rectangle of elements from one layout to another. Strides are in bytes. */
typedef struct ql_transfer {
    size_t run; /* The bytes of an element. */
    int rank;
    struct ql_transfer_axis {
        int64_t count, from, to;
    } axes[QL_MAX_AXES];
} ql_transfer;

/* Of `count` elements along each axis, from an array of lengths `from` to a row-major one of lengths `to`. */
ql_transfer ql_transfer_of(const ql_array *array, const int64_t *count, const int64_t *from, const int64_t *to);

/* `offset` and `out` are those of the rectangle's first element. Reads the file in rising order, and across gaps
 * where that is cheaper than a call for each piece. */
ql_status ql_input_transfer(const ql_input *input, int64_t offset, ql_transfer transfer, void *out, ql_error *err);
void ql_memory_transfer(const void *from, ql_transfer transfer, void *out);

#endif
