/* Arrays that store their numbers in another form than a tensor's. Threading is as for arrays. */
#ifndef QL_IO_FORMATS_VIEWS_H
#define QL_IO_FORMATS_VIEWS_H

#include "io/formats/array.h"

/* Replaces *array by what the entry's `complex` and `packed` make of it, which then owns it. The caller closes *array,
 * also after a failure. */
ql_status ql_array_view(const ql_entry *entry, ql_array **array, ql_error *err);

#endif
