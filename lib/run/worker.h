/* One rank's means of computing: its device, its workers, and an engine for the share in hand. Rank 0 and the others
 * use it alike, on their main threads. */
#ifndef QL_RUN_WORKER_H
#define QL_RUN_WORKER_H

#include "run/broadcast.h"
#include "run/run.h"

/* What a rank can do. Plain data. */
typedef struct ql_capacity {
    char device[16];
    bool separate_memory;
    uint64_t card;               /* The device's identity. */
    int64_t memory, host_memory; /* The default budgets. */
    int threads, cores;
} ql_capacity;

/* A zeroed station may be finished and closed. */
typedef struct ql_station {
    const ql_run_options *options;
    ql_capacity capacity;
    ql_affinity affinity;
    ql_device *device;
    ql_profile *profile;
    ql_task_executor *executor;

    const ql_brief *brief;
    ql_source source, checked_source;
    _Atomic bool *shape_checked; /* By entry. The source itself holds an entry's tensors to one shape. */
    ql_complex *gathered;

    size_t share;
    ql_blueprint *blueprint;
    ql_engine *engine;
    double flops_at_last_pair, busy_since;
    ql_rank_figures figures; /* Of the engines before this one. */
} ql_station;

/* A pair that is finished for the trees of one share. */
typedef struct ql_piece {
    size_t pair;
    const ql_complex *slots; /* Root after root; valid until the next poll. NULL for no pair. */
    size_t slot_count;
} ql_piece;

/* The station must not move, and must be closed even if this fails. */
ql_status ql_station_open(ql_station *station, const ql_cluster *cluster, const ql_run_options *options,
                          const ql_run_hooks *hooks, ql_error *err);
void ql_station_close(ql_station *station);

/* The brief and the source must last until the station is finished. */
ql_status ql_station_take_job(ql_station *station, const ql_brief *brief, ql_source source, ql_error *err);

/* Queues a unit. One of another share may come only when the station is idle, and takes a while to set up. */
ql_status ql_station_submit(ql_station *station, ql_unit unit, ql_error *err);

/* Sleeps up to `seconds`, even if idle, for the next pair. After ql_station_stop or a failure, the pairs that had
 * finished still come, and then the error. */
ql_status ql_station_poll(ql_station *station, double seconds, ql_piece *piece, ql_error *err);

bool ql_station_is_busy(const ql_station *station);
void ql_station_stop(ql_station *station);
double ql_station_flops_under_way(const ql_station *station); /* Since the last finished pair. */

/* Ends the workers and says what they did. The station owns the profile's arrays. */
ql_status ql_station_finish(ql_station *station, ql_rank_outcome *outcome, ql_error *err);

#endif
