/* The files on disk that an entry of a job can name, for any values of its keys. Call these under ql_arena_run.
 * Only one thread at a time should be in HDF5. */
#ifndef QL_IO_OVERWRITE_DATA_FILES_H
#define QL_IO_OVERWRITE_DATA_FILES_H

#include "base/vec.h"
#include "ir/source.h"

typedef QL_VEC(const char *) ql_paths;

/* For "tau.{0}.h5" these are tau.0.h5, tau.16.h5 and so on, and the parts of a .sbt file. With `follow_links` it opens
 * each HDF5 file, and adds those that external links on the way to the entry's datasets lead to. */
ql_paths ql_data_files(ql_arena *arena, const ql_entry *entry, bool follow_links);

bool ql_is_hdf5_file(const char *path);

#endif
