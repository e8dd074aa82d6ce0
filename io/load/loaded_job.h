/* A job file taken as far as its diagrams, with the store of its tensors. One thread at a time may use it. */
#ifndef QL_IO_LOAD_LOADED_JOB_H
#define QL_IO_LOAD_LOADED_JOB_H

#include "io/job/job.h"
#include "io/store/store.h"
#include "passes/passes.h"
#include "passes/selection.h"
#include "wick/wick.h"

/* The Wick contraction of some passes. It serves every job that differs from its own only in where the data are and in
 * the shift of the sources, if the data have the same shapes. A zeroed one is empty. */
typedef struct ql_contracted {
    ql_arena *arena;
    ql_arena *job_arena;            /* It points into its job, so it takes this over. May be NULL. */
    uint64_t key;                   /* Of the job and the passes. 0 unless it is whole. */
    uint64_t shapes_key;            /* Of `found`. */
    const ql_expansion *expansions; /* For each pass. */
    size_t count;
    const ql_found_tensor *found; /* For each entry. */
    size_t entry_count;
} ql_contracted;

void ql_contracted_clear(ql_contracted *contracted);

/* Passes with their diagrams, at the times of the job in hand. */
typedef struct ql_job_work {
    ql_passes passes;
    const ql_contracted *contracted;
    const ql_diagrams *diagrams;
} ql_job_work;

size_t ql_work_pairs(const ql_job_work *work);

/* A zeroed one may be closed. */
typedef struct ql_loaded_job {
    ql_arena *arena, *job_arena; /* The second owns `job`, or is NULL. */
    ql_job job;
    ql_store *store;
    const ql_correlator *correlators; /* For each of its requests. */
    ql_job_work whole;
    ql_job_work work; /* What a run computes: the whole, unless it has been narrowed. */
} ql_loaded_job;

/* Reads the job at `path`, or borrows `job` if that is not NULL, and touches no data. `loaded` must not move, and must
 * be closed even if this fails. */
ql_status ql_loaded_job_read(ql_loaded_job *loaded, const char *path, const ql_job *job, const ql_job_options *options,
                             ql_error *err);

/* Then, if wanted: keeps only the correlators that match, and those that the file `output`, if not NULL, has already.
 */
ql_status ql_loaded_job_select(ql_loaded_job *loaded, ql_names patterns, const char *output, ql_error *err);

ql_status ql_loaded_job_resize(ql_loaded_job *loaded, int64_t vectors, ql_error *err); /* As ql_resize_entries. */

/* Checks the shape of every tensor that some pair needs, and reads no numbers from files. If data are missing, the
 * store lists them all. The result replaces `kept`, which must outlive `loaded`. */
ql_status ql_loaded_job_contract(ql_loaded_job *loaded, ql_contracted *kept, const ql_warnings *warnings,
                                 ql_error *err);

/* The same, but it checks only one tensor of each entry. */
ql_status ql_loaded_job_contract_unchecked(ql_loaded_job *loaded, ql_contracted *kept, const ql_warnings *warnings,
                                           ql_error *err);

/* The same without contracting, if `kept` serves this job too. Otherwise `loaded->whole.contracted` is NULL. */
ql_status ql_loaded_job_reuse(ql_loaded_job *loaded, const ql_contracted *kept, ql_error *err);

/* After one of those: makes these passes the work. `kept`, another one, is used if it serves and replaced if not. */
ql_status ql_loaded_job_narrow(ql_loaded_job *loaded, ql_passes passes, ql_contracted *kept, ql_error *err);

/* If a later stage ran out of host memory, adds the entry with the most diagrams to its error. */
void ql_loaded_job_explain_memory(const ql_loaded_job *loaded, ql_error *err);

void ql_loaded_job_close(ql_loaded_job *loaded);

#endif
