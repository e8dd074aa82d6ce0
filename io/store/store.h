/* The stored tensors of a job: files of any format, inline values and random numbers.
 *
 * Files are opened when a tensor of theirs is first asked for, and only a few stay open. Threads may share a
 * store's source, and read side by side. For all else, one thread at a time may use a store. */
#ifndef QL_IO_STORE_STORE_H
#define QL_IO_STORE_STORE_H

#include "io/store/supplies.h"
#include "ir/diagrams.h"
#include "tensor/digest_table.h"

typedef struct ql_store ql_store;

/* Touches no file. `entries` must outlive the store; `extent` is the job's T. On failure *out is NULL. */
ql_status ql_store_create(const ql_entry *entries, size_t count, int64_t extent, ql_store **out, ql_error *err);
void ql_store_destroy(ql_store *store); /* Accepts NULL. */

/* Gives the supplied entries their arrays, before any is asked for. They must outlive the store. Accepts NULL. */
void ql_store_supply(ql_store *store, const ql_supplies *supplies);

/* Lets one thread survey this store and prefetch from it while others read the other store, which must last until this
 * is called again with NULL. The two then take turns in HDF5. */
void ql_store_work_beside(ql_store *store, const ql_store *other);

ql_source ql_store_source(ql_store *store); /* Valid while the store lives. */

/* From now on each tensor that the source reads in this precision gets its digest entered in a table, and a second
 * reading with other numbers fails. Call it once, before any thread reads. */
ql_status ql_store_keep_digests(ql_store *store, ql_precision precision, ql_error *err);
ql_digest_table *ql_store_digests(const ql_store *store); /* That table, which the store owns. */

/* Reads the row's tensor for its digest alone, which it does not enter. Any thread may call this and the next. */
ql_status ql_store_digest(ql_store *store, ql_digest_row *row, ql_error *err);

/* Has the system start to read a tensor into its cache, if its format allows. Returns the bytes that it asked for. */
int64_t ql_store_prefetch(ql_store *store, uint32_t entry, const ql_key_value *keys);

/* Whether some file has been touched since it was first opened. All are then opened afresh when next needed. */
bool ql_store_close_if_changed(ql_store *store);

/* Something wrong with the data. Tensors of one entry that fail for one cause, such as a missing file, share one. */
typedef struct ql_problem {
    ql_place place;      /* Of the entry. */
    const char *message; /* Names the tensors and the file. */
} ql_problem;

/* Asks for the shape of every stored tensor that `diagrams` need at any pair, without reading numbers, and goes on
 * past failures. Then fails if there were any, with one message that lists as many as fit. Of `diagrams` it uses only
 * the times, the keys, and the tensors without their shapes. */
ql_status ql_store_survey(ql_store *store, const ql_diagrams *diagrams, size_t count, ql_error *err);

/* The first tensor of an entry that was found in a file or an array. All its others have that shape. Plain data. */
typedef struct ql_found_tensor {
    bool is_known;
    ql_key_value keys[QL_MAX_KEYS];
    ql_shape shape;
} ql_found_tensor;

ql_found_tensor ql_store_first_found(const ql_store *store, size_t entry);

/* All that the last survey found. The store owns them. */
const ql_problem *ql_store_problems(const ql_store *store, size_t *count);

typedef struct ql_store_totals {
    int64_t tensors, bytes; /* Of the last survey: distinct tensors in files, and their size as stored. */
    int64_t files;          /* Opened so far. */
    /* Of the name, size and modification time of each of those files, in any order. Folders do not count, so a job
     * has the same fingerprint from any working directory. After a survey, it covers all of the job's input, with
     * the numbers of supplied arrays. */
    uint64_t fingerprint;
} ql_store_totals;

ql_store_totals ql_store_total(const ql_store *store);

#endif
