/* Writing an HDF5 file that appears whole or not at all, and whose datasets have checksums that any reader verifies.
 *
 * The first failure is remembered and ql_writer_finish reports it, so callers need not test each step: a step that
 * fails gives a negative identifier, which later steps accept. The caller owns the writer, and closes what it opened
 * before finishing. Only one thread at a time should be in HDF5. */
#ifndef QL_IO_COMMON_HDF5_WRITE_H
#define QL_IO_COMMON_HDF5_WRITE_H

#include "base/arena.h"
#include "io/common/atomic_file.h"
#include "io/common/hdf5.h"

#include <stdint.h>

typedef struct ql_writer {
    hid_t file;
    hid_t complex_type, text_type; /* For the caller's use. */
    bool failed;
    /* The caller may set these two. */
    bool without_checksums; /* Datasets are then contiguous, which is the fastest to read in parts. */
    int64_t slab_rows;      /* The most that ql_writer_slab will be given at once, or 0. */

    ql_hdf5_cause cause;
    ql_atomic_file staged;
    hid_t link_options, group_options, dataset_options, compact_options, chunked_options;
} ql_writer;

/* `path` must outlive the writer. After a failure there is nothing to finish. */
ql_status ql_writer_begin(ql_writer *writer, const char *path, bool replace, ql_error *err);

/* Closes the file. Publishes it if `status`, the caller's own, is QL_OK and no step failed; otherwise removes it. */
ql_status ql_writer_finish(ql_writer *writer, ql_status status, ql_error *err);

/* Begins, calls `fill` under an arena of its own, and finishes. */
ql_status ql_writer_run(ql_writer *writer, const char *path, bool replace,
                        ql_status (*fill)(ql_arena *, void *, ql_error *), void *context, ql_error *err);

/* Passes on the result of a call of HDF5, and notes a failure. */
hid_t ql_writer_note(ql_writer *writer, hid_t result);

/* A full disk may show only here. */
void ql_writer_close(ql_writer *writer, hid_t object);

/* Both make the groups along the name, and return the open object. `data` may be NULL, to be written later. */
hid_t ql_writer_group(ql_writer *writer, hid_t parent, const char *name);
hid_t ql_writer_dataset(ql_writer *writer, hid_t parent, const char *name, hid_t type, int rank, const int64_t *length,
                        const void *data);

/* A dataset, written and closed. */
void ql_writer_array(ql_writer *writer, hid_t parent, const char *name, hid_t type, int rank, const int64_t *length,
                     const void *data);

/* Writes `count` positions along a dataset's first axis. */
void ql_writer_slab(ql_writer *writer, hid_t dataset, hid_t type, int64_t first, int64_t count, const void *data);

/* A list of `count` values, or with QL_SCALAR one alone. */
enum { QL_SCALAR = -1 };
void ql_writer_attribute(ql_writer *writer, hid_t object, const char *name, hid_t type, int64_t count,
                         const void *data);

/* A dataset of texts of one fixed size, left open. NULL is an empty one. Call it under ql_arena_run. */
hid_t ql_writer_texts(ql_writer *writer, ql_arena *arena, hid_t parent, const char *name, int64_t count,
                      const char *const *texts);

/* An attribute of one text as a string of its own fixed size, which some readers insist on. */
void ql_writer_fixed_text(ql_writer *writer, hid_t object, const char *name, int64_t count, const char *text);

#endif
