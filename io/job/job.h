/* Job files. No shared state: threads may load jobs side by side. */
#ifndef QL_IO_JOB_JOB_H
#define QL_IO_JOB_JOB_H

#include "formula/job.h"

#include <stdio.h>

typedef struct ql_job_options {
    const char *const *settings; /* "NAME=VALUE", as --set takes them. The last for a name wins. */
    size_t setting_count;
    const char *each; /* One more, from --each; or NULL. */
    ql_warnings warnings;
    const struct ql_supplies *supplies; /* Or NULL. With them, an entry may name no data. */
} ql_job_options;

/* Reads a job and checks all that can be checked without its data. `options` may be NULL. Runs the arena itself, which
 * owns the job; after a failure it holds nothing of use. */
ql_status ql_job_load(ql_arena *arena, const char *path, const ql_job_options *options, ql_job *job, ql_error *err);

/* The same for `size` bytes that stand for the file at `path`, which need not exist. Both are copied. */
ql_status ql_job_parse(ql_arena *arena, const char *path, const char *text, size_t size, const ql_job_options *options,
                       ql_job *job, ql_error *err);

/* Reads a job, and writes it as one file without `include`, `elementals`, `hadrons` and `channels`. Its variables have
 * the values in force, and its paths are absolute. */
ql_status ql_job_print_expanded(const char *path, const ql_job_options *options, FILE *to, ql_error *err);

#endif
