/* The header of NumPy's .npy format, versions 1 to 3. No state. */
#ifndef QL_IO_FORMATS_NPY_H
#define QL_IO_FORMATS_NPY_H

#include "io/formats/array.h"

enum { QL_NPY_HEADER_LIMIT = 16384 }; /* NumPy itself refuses more than 10,000 bytes. */

/* Sets the array's shape, element and order from the file's first `size` bytes, and *offset to where the numbers
 * start. Errors use the array's name. */
ql_status ql_npy_parse(const char *head, size_t size, ql_array *array, int64_t *offset, ql_error *err);

#endif
