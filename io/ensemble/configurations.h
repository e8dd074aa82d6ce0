/* Which runs of a job are one gauge configuration, and what the configurations are called. docs/reference/output.md
 * gives the rules. Call it under ql_arena_run; the arena owns the result. */
#ifndef QL_IO_ENSEMBLE_CONFIGURATIONS_H
#define QL_IO_ENSEMBLE_CONFIGURATIONS_H

#include "io/ensemble/run_data.h"

/* Where the values of a run lie. In a merged file they are those of its whole configuration. */
typedef struct ql_stored_run {
    const char *path;
    bool is_merged, is_averaged;
    size_t position; /* Along the axis of configurations. */
    const int64_t *sources;
    size_t source_count;
} ql_stored_run;

typedef struct ql_merged_run {
    const char *path, *file; /* For messages, and the output that the run wrote. */
    ql_stored_run stored;
    const int64_t *sources;
    size_t source_count;
    const char *const *values; /* Of the variables, in the order of the first run's. */
    uint64_t input_fingerprint;
    ql_run_data data;
} ql_merged_run;

typedef struct ql_configuration {
    ql_ids runs;
    QL_VEC(int64_t) sources; /* Each once. They rise if there are several runs. */
} ql_configuration;

/* Or the number of its sources. */
static inline size_t ql_source_position(const ql_configuration *configuration, int64_t source)
{
    size_t at = 0;
    while (at < configuration->sources.count && configuration->sources.items[at] != source)
        at++;
    return at;
}

typedef struct ql_configurations {
    ql_configuration *items; /* In the order of their first runs. */
    size_t count;
    const int64_t *numbers;
    const char *const *streams; /* The name of each one's replica stream, or NULL if there is only one. */
    bool may_shift;             /* A variable that differs is in the job's `shift`. */
    const bool *varies;         /* For each variable: it differs between the runs, or was said to. */
} ql_configurations;

typedef struct ql_runs_to_merge {
    const ql_merged_run *runs;
    size_t count;
    const ql_run_record *record;                 /* Of the first. */
    ql_settings entries;                         /* Of any that has digests. */
    const char *const *varying, *const *staging; /* As in ql_ensemble_options. */
    size_t varying_count, staging_count;
    const ql_warnings *warnings;
} ql_runs_to_merge;

/* Fails if a run would count twice, or if runs that differ in something else would pass for configurations. */
ql_status ql_find_configurations(ql_arena *arena, const ql_runs_to_merge *runs, ql_configurations *out, ql_error *err);

#endif
