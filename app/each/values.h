/* The values of --each NAME=VALUES, and the names of the files that go with each. Read-only once open. */
#ifndef QL_APP_EACH_VALUES_H
#define QL_APP_EACH_VALUES_H

#include "app/session/choices.h"

#include <limits.h>

typedef struct ql_each {
    ql_arena *arena;
    const ql_job_choices *choices;
    const char *name;
    const char *const *settings; /* "cfg=1000" */
    size_t count;
} ql_each;

/* For choices that have --each, and that outlive it. Close it on failure too. */
ql_status ql_each_open(ql_each *each, const ql_job_choices *choices, ql_error *err);
void ql_each_close(ql_each *each);

const char *ql_each_value(const ql_each *each, size_t position);

bool ql_each_is_in(const ql_each *each, const char *pattern); /* It has `{NAME}`. Accepts NULL. */

/* Fills in `{name}` and `{name:04d}`, for the variables of --each and --set. */
ql_status ql_each_path(const ql_each *each, size_t position, const char *pattern, char path[PATH_MAX], ql_error *err);

#endif
