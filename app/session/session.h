/* A run from its job to its files, as one collective call: the path that `quarkloom run` and the library share.
 * It prints nothing. The hooks are called on rank 0, by the calling thread, and each may be NULL. */
#ifndef QL_APP_SESSION_SESSION_H
#define QL_APP_SESSION_SESSION_H

#include "app/session/choices.h"
#include "io/load/loaded_job.h"
#include "passes/values.h"

/* Valid only during the hook that gets it. */
typedef struct ql_whole_run {
    const ql_loaded_job *job;
    const ql_outcome *outcome;
    const char *report;          /* As JSON. */
    const ql_job_values *values; /* NULL if the output was finished already. */
} ql_whole_run;

struct ql_each_outcome;

typedef struct ql_session_hooks {
    void (*note)(void *context, const char *message); /* Less than a warning. */
    void (*progress)(void *context, const ql_progress *progress);
    void (*computed)(void *context, const ql_outcome *outcome); /* All ranks have finished or stopped. */
    /* The run is whole, and its files are written. */
    ql_status (*deliver)(void *context, const ql_whole_run *whole, ql_error *err);
    void *context;
    void (*list_problems)(const ql_store *store, ql_error *err); /* After a failure. The store may be NULL. */

    /* In an ensemble: a configuration has failed for a cause not heard before, and all groups have ended. */
    void (*failed)(void *context, const ql_error *error);
    void (*ended)(void *context, const struct ql_each_outcome *outcome);
} ql_session_hooks;

/* It borrows all that it points to. */
typedef struct ql_session {
    const ql_run_choices *choices;
    const char *job_path;        /* Which rank 0 reads, unless there is */
    const ql_job *job;           /* this job, read already. */
    const ql_supplies *supplies; /* Or NULL. */

    /* Or NULL. Why this rank cannot run: it still takes part, so that the others hear of it and do not wait. */
    const ql_error *refusal;
    uint64_t purpose;        /* As in ql_run_options, */
    const atomic_bool *stop; /* and so are these two. */
    ql_warnings warnings;
    ql_session_hooks hooks;
} ql_session;

/* Opens the ranks, takes the job through the pipeline on rank 0, and closes them. Every rank returns the same status
 * and error, that of the first failure, unless the cluster is then broken. After QL_STOPPED the checkpoint holds all
 * finished work. */
ql_status ql_session_run(const ql_session *session, ql_cluster *cluster, ql_error *err);

#endif
