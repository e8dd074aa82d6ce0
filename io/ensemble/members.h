/* The runs that a file stands for: itself, or those in /run/members of a merged one. Call these under ql_arena_run.
 * Only one thread at a time should be in HDF5. */
#ifndef QL_IO_ENSEMBLE_MEMBERS_H
#define QL_IO_ENSEMBLE_MEMBERS_H

#include "io/common/hdf5_write.h"
#include "io/ensemble/configurations.h"
#include "io/results/read.h"

typedef struct ql_members_table {
    size_t count;
    ql_merged_run *runs;   /* Their `values` are in the order of: */
    ql_settings variables; /* All of the job's, with the first run's values. */
} ql_members_table;

/* `arena` owns the table. A run that is no member has no `data` yet. */
ql_status ql_members_read(ql_arena *arena, const ql_reader *reader, ql_members_table *out, ql_error *err);

void ql_members_write(ql_arena *arena, ql_writer *writer, const ql_members_table *table,
                      const ql_configurations *configurations);

#endif
