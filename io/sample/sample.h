/* A folder of free-field tensors, with a job for them and that job's exact answers. See docs/guide/data.md for the
 * files. Only one thread at a time should be in HDF5. */
#ifndef QL_IO_SAMPLE_SAMPLE_H
#define QL_IO_SAMPLE_SAMPLE_H

#include "sample/free_field.h"

/* Makes the folder if need be, and replaces the unchanged files of an earlier sample; any other needs `force`. With
 * `minimal`, writes little more than the sample's own job needs. */
ql_status ql_sample_write(const char *folder, const ql_lattice *lattice, bool minimal, bool force, ql_error *err);

#endif
