/* Lays out an output file: /run, and correlators with their dimension scales and labels.
 * Call these under ql_arena_run. The arena owns the layout; failures go to the writer, which sets the threading. */
#ifndef QL_IO_RESULTS_WRITE_H
#define QL_IO_RESULTS_WRITE_H

#include "io/common/hdf5_write.h"
#include "io/results/contents.h"

typedef struct ql_output_writer ql_output_writer;

/* Writes all but the correlators. `contents` must outlive the layout. */
ql_output_writer *ql_layout_begin(ql_arena *arena, ql_writer *writer, const ql_contents *contents);

/* Writes a correlator for `count` configurations, starting with the first of them; one run has just that one. */
void ql_layout_put(ql_output_writer *layout, const ql_correlator *correlator, size_t first, size_t count,
                   const ql_complex *values);

void ql_layout_end(ql_output_writer *layout);

#endif
