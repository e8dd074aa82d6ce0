/* Outputs and merged files of format 1, which have no manifest and no checksums on their numbers and texts.
 * Call these under ql_arena_run. Only one thread at a time should be in HDF5. */
#ifndef QL_IO_RESULTS_FORMAT_1_H
#define QL_IO_RESULTS_FORMAT_1_H

#include "io/results/read.h"

/* Fails if HDF5 would hang or crash on one of the file's heaps of texts. It comes before anything is read from them. */
ql_status ql_format_1_check_heaps(const ql_reader *reader, ql_error *err);

/* What a manifest would give, from the attributes and dimension scales. The reader has the times. */
ql_status ql_format_1_read_record(ql_reader *reader, ql_error *err);
ql_status ql_format_1_read_correlators(ql_reader *reader, ql_error *err);

#endif
