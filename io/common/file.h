/* Reading bytes from a regular file. Errors name the file. The caller owns each ql_input; threads may share an open
 * one. */
#ifndef QL_IO_COMMON_FILE_H
#define QL_IO_COMMON_FILE_H

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

typedef struct ql_input {
    const char *path; /* NULL while closed. */
    int descriptor;
    int64_t size;
    uint64_t stamp; /* Of its name without the folder, its size and its modification time. */
} ql_input;

/* `path` must outlive the input. On failure the input is closed. */
ql_status ql_input_open(const char *path, ql_input *out, ql_error *err);
void ql_input_close(ql_input *input); /* Accepts a closed or zeroed one. */

/* Opens a file that was opened before, in place of what `input` has, unless that is the same. Fails if its stamp has
 * changed. Either way the caller closes the input. */
ql_status ql_input_reopen(const char *path, uint64_t stamp, ql_input *input, ql_error *err);

ql_status ql_input_read(const ql_input *input, int64_t offset, size_t bytes, void *out, ql_error *err);

/* Has the system start to read into its cache, and returns `bytes`. */
int64_t ql_input_prefetch(const ql_input *input, int64_t offset, int64_t bytes);

#endif
