/* The header of NumPy's .npy format, versions 1 to 3. No state. */
#ifndef QL_IO_FORMATS_NPY_H
#define QL_IO_FORMATS_NPY_H

#include "io/formats/array.h"

enum { QL_NPY_HEADER_LIMIT = 16384 }; /* NumPy itself refuses more than 10,000 bytes. */

bool ql_npy_has_signature(const char head[6]);

/* `head` has the start of a file of `file_size` bytes, up to the limit. Sets the array's shape, element, order and
 * chunks, and *offset to where the numbers start, and checks that they fit the file. Errors use the array's name. */
ql_status ql_npy_parse(const char *head, int64_t file_size, ql_array *array, int64_t *offset, ql_error *err);

#endif
