/* Reading an output file back, be it one run's or a merged one. Call these under ql_arena_run. The caller owns the
 * reader, and the arena owns its contents, which outlive it. Only one thread at a time should be in HDF5. */
#ifndef QL_IO_RESULTS_READ_H
#define QL_IO_RESULTS_READ_H

#include "io/common/hdf5.h"
#include "io/results/contents.h"

typedef struct ql_reader {
    const char *path;
    ql_contents contents;   /* Without correlators until they are listed. `times.sources` is NULL if averaged. */
    bool leaves_one_points; /* Out of the list. The caller may set it. */

    ql_arena *arena;
    hid_t file, group, complex_type;
    uint64_t format;
    const ql_correlator *all; /* Listed or not. */
    size_t all_count;
} ql_reader;

/* Reads the times and /run. `path` must outlive the reader, which is to be closed after a failure too. */
ql_status ql_reader_open(ql_arena *arena, const char *path, ql_reader *out, ql_error *err);
void ql_reader_close(ql_reader *reader); /* Accepts a closed or zeroed one. */

/* Fills in the correlators, in the job's order: all of them, or those whose names match a shell pattern. Each
 * brings its one-point functions. */
ql_status ql_reader_list(ql_reader *reader, const char *const *patterns, size_t pattern_count, ql_error *err);

ql_status ql_reader_digests(ql_reader *reader, ql_error *err); /* Fills in the record's, if the file has them. */

/* Reads a correlator for every configuration. It may come from another file's list, but must have that shape here. */
ql_status ql_reader_values(const ql_reader *reader, const ql_correlator *correlator, ql_complex *out, ql_error *err);

/* The same for some of a merged file's configurations. */
ql_status ql_reader_configurations(const ql_reader *reader, const ql_correlator *correlator, size_t first, size_t count,
                                   ql_complex *out, ql_error *err);

/* Fails, saying that the file is damaged where it should have `what`. */
ql_status ql_reader_lacks(const ql_reader *reader, const char *what, ql_error *err);

/* Replaces [source][values] by its mean over the sources, at its start. */
void ql_average_sources(ql_complex *values, size_t sources, size_t count);

#endif
