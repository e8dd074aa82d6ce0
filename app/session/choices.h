/* How a job is to be planned and run, and the options that say so: those of `run`, `plan`, `check` and the library.
 * Plain values, which borrow their texts. */
#ifndef QL_APP_SESSION_CHOICES_H
#define QL_APP_SESSION_CHOICES_H

#include "app/session/device.h"
#include "app/session/option.h"
#include "distribute/split.h"
#include "io/job/job.h"

/* In the order of ql_scheduler, ql_eviction, ql_precision and ql_split_kind. */
#define QL_SCHEDULER_CHOICES "auto|rs-gs|sibling|tree"
#define QL_EVICTION_CHOICES "planned|lru"
#define QL_PRECISION_CHOICES "double|single"
#define QL_SPLIT_CHOICES "auto|pairs|trees"

/* All zero are the defaults.  */
typedef struct ql_job_choices {
    ql_words settings, only, each; /* The library has none of the three. */
    int64_t memory, host_memory;
    int scheduler, eviction, precision, split, tree_parts;
    const char *report;
} ql_job_choices;

typedef struct ql_run_choices {
    ql_job_choices job;
    ql_device_choices device;
    const char *output, *scratch, *events, *trace; /* Without an output there is no checkpoint. */
    int threads;
    bool resume, extend, force;
} ql_run_choices;

void ql_job_choices_release(ql_job_choices *choices);

/* Fills in --set, --only and --each, which say what is computed. */
enum { QL_JOB_OPTION_COUNT = 3 };
void ql_job_options_of(ql_job_choices *choices, ql_option options[QL_JOB_OPTION_COUNT]);

/* Fills in the first options of a command that plans a job, those three among them. */
enum { QL_PLANNING_OPTION_COUNT = QL_JOB_OPTION_COUNT + 8 };
void ql_planning_options(ql_job_choices *choices, ql_option options[QL_PLANNING_OPTION_COUNT]);

/* Likewise for a run, the planning options among them. */
enum { QL_RUNNING_OPTION_COUNT = QL_PLANNING_OPTION_COUNT + 10 };
void ql_running_options(ql_run_choices *choices, ql_option options[QL_RUNNING_OPTION_COUNT]);

ql_status ql_check_run_choices(const ql_run_choices *choices, ql_error *err); /* For what no one option shows. */

ql_job_options ql_chosen_job_options(const ql_job_choices *choices, ql_warnings warnings);
ql_split_wish ql_chosen_split(const ql_job_choices *choices);
ql_compile_options ql_chosen_compile_options(const ql_job_choices *choices);

#endif
