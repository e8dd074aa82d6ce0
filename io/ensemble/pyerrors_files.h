/* The files of an export for pyerrors, which loads whatever it finds under a stem: STEM.NUMBER.h5, or with replica
 * streams STEM.STREAM.NUMBER.h5. Call these under ql_arena_run. Only one thread at a time should be in HDF5. */
#ifndef QL_IO_ENSEMBLE_PYERRORS_FILES_H
#define QL_IO_ENSEMBLE_PYERRORS_FILES_H

#include "io/ensemble/ensemble.h"
#include "io/overwrite/data_files.h"

typedef struct ql_pyerrors_files {
    ql_paths written; /* One for each configuration. */
    ql_paths older;   /* All of an earlier export under this stem, and what a killed one left. */
} ql_pyerrors_files;

/* Changes nothing. Fails if a file may not be written, or if one that pyerrors would load with them may not go. */
ql_status ql_pyerrors_files_find(ql_arena *arena, const char *stem, const ql_ensemble *ensemble, bool force,
                                 ql_pyerrors_files *out, ql_error *err);

ql_status ql_pyerrors_files_remove_older(const ql_pyerrors_files *files, ql_error *err);

#endif
