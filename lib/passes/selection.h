/* A job cut down to some of its correlators. */
#ifndef QL_PASSES_SELECTION_H
#define QL_PASSES_SELECTION_H

#include "formula/job.h"
#include "ir/correlator.h"

typedef struct ql_names {
    const char *const *items;
    size_t count;
} ql_names;

/* The names of these correlators, and of the requests that are one of them under a new name. Under ql_arena_run. */
ql_names ql_names_in_output(ql_arena *arena, const ql_job *job, const ql_correlator *correlators, size_t count);

/* Keeps the requests that one of the `patterns` matches, as a name, a group or a shell pattern, and those of the
 * `names`. Fails if a pattern matches none. Call it under ql_arena_run, in an arena that lasts as long as the job. */
ql_status ql_select_requests(ql_arena *arena, ql_job *job, ql_names patterns, ql_names names, ql_error *err);

#endif
