/* One rank's means of computing: its device, its workers, and an engine for the part in hand. Rank 0 and the others
 * use it alike, on their main threads. */
#ifndef QL_RUN_RUNNER_H
#define QL_RUN_RUNNER_H

#include "run/broadcast.h"
#include "run/run.h"

/* What a rank can do. Plain data. */
typedef struct ql_capacity {
    char device[16];
    bool is_gpu;
    uint64_t card;               /* The device's identity. */
    int64_t memory, host_memory; /* The default budgets. */
    int threads, cores;
} ql_capacity;

/* A zeroed runner may be finished and closed. */
typedef struct ql_runner {
    const ql_run_options *options;
    ql_capacity capacity;
    ql_affinity affinity;
    ql_device *device;
    ql_profile *profile;
    ql_task_executor *executor;

    const ql_run_broadcast *broadcast;
    ql_source source, checked_source;
    _Atomic bool *shape_checked; /* By entry. The source itself holds an entry's tensors to one shape. */
    ql_complex *gathered;

    size_t part;
    ql_compiled *compiled;
    ql_engine *engine;
    double flops_at_last_pair, busy_since;
    ql_rank_figures figures; /* Of the engines before this one. */
} ql_runner;

/* A pair that is finished for the trees of one part. */
typedef struct ql_pair_result {
    size_t pair;
    const ql_complex *slots; /* Root after root; valid until the next poll. NULL for no pair. */
    size_t slot_count;
} ql_pair_result;

/* The runner must not move, and must be closed even if this fails. */
ql_status ql_runner_open(ql_runner *runner, const ql_cluster *cluster, const ql_run_options *options,
                         const ql_run_hooks *hooks, ql_error *err);
void ql_runner_close(ql_runner *runner);

/* The broadcast and the source must last until the runner is finished. */
ql_status ql_runner_take_job(ql_runner *runner, const ql_run_broadcast *broadcast, ql_source source, ql_error *err);

/* Queues a unit. One of another part may come only when the runner is idle, and takes a while to set up. */
ql_status ql_runner_submit(ql_runner *runner, ql_unit unit, ql_error *err);

/* Sleeps up to `seconds`, even if idle, for the next pair. After ql_runner_stop or a failure, the pairs that had
 * finished still come, and then the error. */
ql_status ql_runner_poll(ql_runner *runner, double seconds, ql_pair_result *result, ql_error *err);

bool ql_runner_is_busy(const ql_runner *runner);
void ql_runner_stop(ql_runner *runner);
double ql_runner_flops_under_way(const ql_runner *runner); /* Since the last finished pair. */

/* Ends the workers and says what they did. The runner owns the profile's arrays. */
ql_status ql_runner_finish(ql_runner *runner, ql_rank_outcome *outcome, ql_error *err);

#endif
