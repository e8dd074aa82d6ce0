/* The job of one configuration, with its files and its warnings. It must not move while open. One thread at a time. */
#ifndef QL_APP_EACH_CONFIGURATION_H
#define QL_APP_EACH_CONFIGURATION_H

#include "app/each/values.h"
#include "app/session/pipeline.h"

typedef struct ql_each_job {
    ql_job_run run; /* Its pipeline is NULL while it is closed. */
    size_t position;
    char output[PATH_MAX], report[PATH_MAX], trace[PATH_MAX];
    char *warnings; /* Places and messages in turn, each with its NUL. */
    size_t warnings_size;
} ql_each_job;

/* It gets the session's report only if that is named after the variable. Close it on failure too. */
ql_status ql_each_job_open(ql_each_job *job, const ql_each *each, size_t position, ql_pipeline *pipeline,
                           ql_error *err);

ql_status ql_each_job_make_folders(ql_each_job *job, ql_error *err); /* For its files. */

ql_status ql_each_job_close(ql_each_job *job, ql_status status, ql_error *err); /* As ql_job_run_close. */

/* Warnings that have been passed on, since every configuration repeats those of the job. A zeroed one is empty. */
typedef struct ql_heard {
    ql_arena *arena;
    ql_numbering hashes;
} ql_heard;

bool ql_heard_is_new(ql_heard *heard, const char *place, const char *message);
void ql_heard_pass_on(ql_heard *heard, const char *warnings, size_t size, const ql_warnings *to); /* The new ones. */
void ql_heard_release(ql_heard *heard);

#endif
