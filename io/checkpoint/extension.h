/* An output that a run extends: which of its values the job keeps, and those values. One thread at a time may use it.
 */
#ifndef QL_IO_CHECKPOINT_EXTENSION_H
#define QL_IO_CHECKPOINT_EXTENSION_H

#include "io/load/loaded_job.h"
#include "io/results/output.h"
#include "passes/values.h"

/* A zeroed one keeps nothing. */
typedef struct ql_extension {
    ql_earlier_output earlier;
    ql_run_record record;
    const ql_kept *kept;          /* For each correlator of the job, or NULL. */
    const ql_value_block *values; /* For each earlier one. */
    bool drops_values;            /* The new output will not have all that the earlier one has. */
} ql_extension;

/* Reads again the tensors that both the output and the job have, and so enters them in the store's digests.
 * `correlators` and `entries` are as for ql_find_kept. Call it under ql_arena_run; the arena owns the result. */
ql_status ql_extension_open(ql_arena *arena, const char *path, const ql_loaded_job *job,
                            const ql_correlator *correlators, const ql_entry_mask *entries, ql_precision precision,
                            int threads, ql_extension *out, ql_error *err);

/* Gives the file a second name, the first free one of PATH.~1~, PATH.~2~, ..., under which it outlives its replacement.
 */
ql_status ql_keep_backup(ql_arena *arena, const char *path, const char **backup, ql_error *err);

#endif
