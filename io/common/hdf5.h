/* What all users of HDF5 share. Only one thread at a time should be in HDF5, which may not be built for more. */
#ifndef QL_IO_COMMON_HDF5_H
#define QL_IO_COMMON_HDF5_H

#include "base/error.h"

#include <hdf5.h>
#include <stdbool.h>

/* Comes before a thread's other calls of HDF5, its type macros included. Keeps HDF5 from printing its error stack, and
 * from crashing at exit over a file whose close failed. Cheap. */
void ql_hdf5_enter(void);

/* Why the thread's last call of HDF5 failed. Any further call forgets it. Returned by value. */
typedef struct ql_hdf5_cause {
    int error_number; /* An errno, or 0. */
    char text[256];
} ql_hdf5_cause;

ql_hdf5_cause ql_hdf5_why(void);

/* Opens a file for reading. On failure *out is negative. */
ql_status ql_hdf5_open(const char *path, hid_t *out, ql_error *err);

/* Closes an identifier of any kind, and accepts a negative one. For where a failure to close loses nothing. */
void ql_hdf5_release(hid_t id);

/* New types, or a negative number: complex double as h5py writes it, and UTF-8 text of any length. */
hid_t ql_hdf5_complex_type(void);
hid_t ql_hdf5_text_type(void);

#endif
