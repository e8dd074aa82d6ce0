/* One rank's means of computing: its device, its workers, and an engine for the part in hand. Rank 0 and the others
 * use it alike, on their main threads. */
#ifndef QL_RUN_RUNNER_H
#define QL_RUN_RUNNER_H

#include "distribute/outcome.h"
#include "host/affinity.h"
#include "mpi/cluster.h"
#include "run/broadcast.h"

#include <stdatomic.h>

typedef struct ql_run_options {
    ql_compile_options compile; /* Budgets of 0 get their defaults. The device sets its own traits. */
    const ql_cores *cores;      /* This rank's. */
    int threads;                /* Of each rank, or 0 for its own cores. */
    const char *scratch;        /* Or NULL. */
    const char *events;         /* For PAPI, or NULL. */
    bool trace;
    bool repeats;            /* Many workloads will share a program, so what is compiled and set up for it stays. */
    uint64_t purpose;        /* A hash of what the rank was asked for. Ranks that differ in it are refused. */
    const atomic_bool *stop; /* Or NULL. Setting it on any rank, from anywhere, stops the run. */
    ql_warnings warnings;    /* Only rank 0 warns. */
} ql_run_options;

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

    ql_run_program program;
    ql_compiled **compiled; /* For each of its parts, or NULL. */
    ql_complex *gathered;

    const ql_entry *entries; /* Of the workload in hand, as are these. */
    ql_plan *plans;
    ql_source source, checked_source;
    _Atomic bool *shape_checked; /* By entry. The source itself holds an entry's tensors to one shape. */

    size_t part;
    ql_engine *engine;
    bool is_engine_used; /* By this workload. Otherwise it still has the last one's tensors and counts. */
    bool is_stopped;
    double flops_at_last_pair, busy_since, kernel_seconds_before;
    ql_rank_figures figures; /* Of this workload's engines before the present one. */
} ql_runner;

/* A pair that is finished for the trees of one part. */
typedef struct ql_pair_result {
    size_t pair;
    const ql_complex *slots; /* Root after root; valid until the next poll. NULL for no pair. */
    size_t slot_count;
} ql_pair_result;

/* Binds the calling thread and starts its counters. The runner must not move, and must be closed even if this fails. */
ql_status ql_runner_open(ql_runner *runner, const ql_cluster *cluster, const ql_run_options *options, ql_error *err);

/* Takes over a device that was made for its affinity and its capacity's threads, and starts the workers. `memory` is
 * all of the device's own, or 0. */
ql_status ql_runner_start(ql_runner *runner, const ql_cluster *cluster, ql_device *device, int64_t memory,
                          ql_error *err);
void ql_runner_close(ql_runner *runner);

/* What the program points to must last until it is dropped. */
ql_status ql_runner_take_program(ql_runner *runner, const ql_run_program *program, ql_error *err);
void ql_runner_drop_program(ql_runner *runner);

/* Begins a workload. If that has work, its data and their source follow, which must last until it is finished. */
ql_status ql_runner_begin(ql_runner *runner, ql_error *err);
ql_status ql_runner_take_data(ql_runner *runner, const ql_run_input *data, ql_source source, ql_error *err);

/* Queues a unit. One of another part may come only when the runner is idle, and takes a while to set up. */
ql_status ql_runner_submit(ql_runner *runner, ql_unit unit, ql_error *err);

/* Sleeps up to `seconds`, even if idle, for the next pair. After ql_runner_stop or a failure, the pairs that had
 * finished still come, and then the error. */
ql_status ql_runner_poll(ql_runner *runner, double seconds, ql_pair_result *result, ql_error *err);

bool ql_runner_is_busy(const ql_runner *runner);
void ql_runner_stop(ql_runner *runner);
double ql_runner_flops_under_way(const ql_runner *runner); /* Since the last finished pair. */

/* Ends the workload and says what the workers did. The profile's arrays last until the next begins. */
ql_status ql_runner_finish(ql_runner *runner, ql_rank_outcome *outcome, ql_error *err);

#endif
