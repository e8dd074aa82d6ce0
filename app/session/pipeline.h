/* From a job to its files: read, contract, plan, split, compute, write. `check`, `plan`, `run` and the library all take
 * this path, as far as they need. It prints nothing. For the main thread of the rank that leads. */
#ifndef QL_APP_SESSION_PIPELINE_H
#define QL_APP_SESSION_PIPELINE_H

#include "app/session/session.h"
#include "io/checkpoint/destination.h"
#include "io/overwrite/overwrite.h"

#include <jansson.h>

typedef enum ql_goal {
    QL_GOAL_CHECK,    /* Stop once all data have been found. */
    QL_GOAL_FORECAST, /* Plan and split, from the shapes alone. */
    QL_GOAL_PLAN,     /* As a run, but stop once there is a plan. */
    QL_GOAL_RUN
} ql_goal;

/* The plans of a job's passes, whose sources have no shift. A zeroed one is empty. */
typedef struct ql_job_plan {
    ql_arena *arena; /* NULL if it is borrowed. */
    uint64_t key;    /* Of what it was made from. */
    const ql_plan *plans;
    const ql_plan_summary *summaries;
    size_t count;
} ql_job_plan;

/* Over all passes. The flops and the values are for all pairs, and the rest for one. */
typedef struct ql_plan_total {
    int64_t diagrams, families, nodes;
    double unshared_flops, values;
} ql_plan_total;

ql_plan_total ql_job_plan_total(const ql_job_plan *plan);

/* A split with the plans that it points to, which in single precision are scaled for some data. */
typedef struct ql_split_plan {
    ql_arena *arena;
    uint64_t key; /* Of those plans; 0 if it is only for what one run had left to do. */
    ql_split split;
    const ql_shape *shapes; /* Of each entry. */
} ql_split_plan;

/* What outlives a run. The caller sets the first fields and zeroes the rest. */
typedef struct ql_pipeline {
    const ql_session *session;
    ql_compile_options compile;
    int ranks, threads;
    ql_run *run;     /* For the last two goals. */
    int64_t vectors; /* For a forecast of data that do not exist, or 0. */
    /* Or NULL. Called a few dozen times a second while the ranks compute, and once when they have ended. */
    void (*tick)(void *context, bool is_computing);
    void *tick_context;

    ql_contracted whole, narrowed;
    ql_job_plan plan;
    ql_split_plan split;
    int64_t plans_made;
    double last_progress;
} ql_pipeline;

ql_pipeline ql_pipeline_for(const ql_session *session, ql_run *run); /* For a rank that leads these ranks. */
void ql_pipeline_close(ql_pipeline *pipeline);

/* One job on its way. The caller sets the first fields and zeroes the rest. */
typedef struct ql_job_run {
    ql_pipeline *pipeline;
    ql_job_options options;
    const char *output, *report, *trace; /* Each may be NULL. */
    const ql_file_to_write *other_files; /* That the caller will write. */
    size_t other_file_count;

    double started;
    ql_loaded_job loaded;
    ql_destination destination;
    bool was_finished, is_planned;
    ql_arena *scaling;    /* Owns what scaling has added to `plans`, unless the split has taken it over. */
    const ql_plan *plans; /* At this job's times, and scaled for its data. */
    ql_gatherer *gatherer;
    ql_outcome outcome;
    json_t *report_json;
} ql_job_run;

ql_job_run ql_job_run_of(ql_pipeline *pipeline); /* With the session's variables and files. */

/* The first stages of the next job, on another thread while the ranks compute the `present` one. It finds the data, has
 * the system read the first `bytes` of them, and returns early on `stop`. After a failure the job is to be closed. */
ql_status ql_pipeline_read_ahead(ql_job_run *next, const ql_job_run *present, int64_t bytes, const atomic_bool *stop,
                                 ql_error *err);

/* The report and the trace are written after a stop too. It may be called again after a failure of a forecast. */
ql_status ql_pipeline_run(ql_job_run *job, ql_goal goal, ql_error *err);

/* Adds to the error what the job can tell of it, and releases the job. Returns `status`. */
ql_status ql_job_run_close(ql_job_run *job, ql_status status, ql_error *err);

#endif
