/* A job file taken as far as its diagrams, with the store of its tensors. One thread at a time may use it. */
#ifndef QL_IO_LOAD_LOADED_JOB_H
#define QL_IO_LOAD_LOADED_JOB_H

#include "io/job/job.h"
#include "io/store/store.h"
#include "wick/wick.h"

/* A zeroed one may be closed. */
typedef struct ql_loaded_job {
    ql_arena *arena;
    ql_job job;
    ql_store *store;
    ql_expansion expansion;
} ql_loaded_job;

/* Reads no numbers from files. With `survey` it checks every tensor that some pair needs; without, only one of each
 * entry, for its shape. If data are missing, the store lists them all. `loaded` must not move, and must be closed even
 * if this fails. */
ql_status ql_loaded_job_open(ql_loaded_job *loaded, const char *path, const ql_job_options *options, bool survey,
                             ql_error *err);

/* Its two halves. In place of the first, the caller may set `arena` and `job`, and zero the rest. */
ql_status ql_loaded_job_read(ql_loaded_job *loaded, const char *path, const ql_job_options *options, ql_error *err);
ql_status ql_loaded_job_expand(ql_loaded_job *loaded, const ql_job_options *options, bool survey, ql_error *err);

/* If a later stage ran out of host memory, adds the entry with the most diagrams to its error. */
void ql_loaded_job_explain_memory(const ql_loaded_job *loaded, ql_error *err);

void ql_loaded_job_close(ql_loaded_job *loaded);

#endif
