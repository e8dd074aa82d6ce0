/* A checkpoint's work together with the data that it came from. It writes the digests of the tensors that have been
 * read before each result, and replays only the results whose tensors still have those numbers. One thread at a time
 * may use it. */
#ifndef QL_IO_CHECKPOINT_SAVED_WORK_H
#define QL_IO_CHECKPOINT_SAVED_WORK_H

#include "base/hash.h"
#include "io/checkpoint/checkpoint.h"
#include "io/load/loaded_job.h"

/* The caller sets the first fields and zeroes the rest. The job's store keeps digests. */
typedef struct ql_saved_work {
    const ql_loaded_job *job;
    ql_checkpoint *checkpoint;
    int threads;
    bool force; /* Start afresh if none of the work is of these data. Otherwise that is an error. */
    ql_warnings warnings;

    size_t rows_saved;
    ql_numbering tensors; /* Those that the replay has met, */
    QL_VEC(bool) differs; /* and whether their last digest there is not the present one. */
    size_t differing, kept;
    bool *is_dropped;                                    /* By pair. */
    uint64_t example[QL_DIGEST_ROW_WORDS + QL_MAX_KEYS]; /* The row of a tensor that differs. */
} ql_saved_work;

ql_journal ql_saved_work_journal(ql_saved_work *work); /* Valid while the work and the checkpoint are. */

#endif
