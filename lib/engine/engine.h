/* The engine runs a compiled part, pair after pair, on the workers of a task executor. The caller runs no task, so it
 * is free to talk to other ranks. Hoisted tensors stay from one unit of work to the next.
 *
 * One thread at a time calls an engine. The results do not depend on timing: a run repeats them to the bit. */
#ifndef QL_ENGINE_ENGINE_H
#define QL_ENGINE_ENGINE_H

#include "compile/compile.h"
#include "device/device.h"
#include "ir/source.h"
#include "task/task.h"

typedef struct ql_engine ql_engine;

/* All borrowed, and must outlive the engine. They may serve one engine after another. */
typedef struct ql_engine_resources {
    ql_device *device;
    ql_task_executor *executor; /* With ql_engine_workers. Its observer sees tasks named as in ql_activity_names. */
    const ql_source *source;    /* Only I/O workers call it, and only while pairs are pending. */
    const char *scratch;        /* The folder of the scratch file, or NULL for $TMPDIR. */
    unsigned threads;           /* As given to ql_engine_workers. */
} ql_engine_resources;

/* A device with memory of its own needs so many queues. It reads for the pairs that are pending, so its engine should
 * have this many besides the one that the device is working on. */
enum { QL_DEVICE_QUEUES = 3, QL_DEVICE_PAIRS_AHEAD = 6 };

/* The workers that an engine needs on this device, with no observer. If the pool is host memory the threads compute,
 * and the device needs `threads` + 1 queues. Otherwise they read. */
ql_task_options ql_engine_workers(const ql_device *device, unsigned threads);

typedef enum ql_activity {
    QL_ACTIVITY_READ,  /* Input files. */
    QL_ACTIVITY_SPILL, /* Evicted intermediates, out and back. */
    QL_ACTIVITY_MULTIPLY,
    QL_ACTIVITY_PERMUTE,
    QL_ACTIVITY_SUM,
    QL_ACTIVITY_COUNT
} ql_activity;

extern const char *const ql_activity_names[QL_ACTIVITY_COUNT];

/* Counted as the work is done, or on a device with memory of its own, as it is enqueued. */
typedef struct ql_counters {
    ql_figures figures;
    double seconds[QL_ACTIVITY_COUNT]; /* Summed over the workers. */
} ql_counters;

/* Reserves the pool and the scratch file. The compiled part must outlive the engine. On failure *out is NULL. */
ql_status ql_engine_create(const ql_compiled *compiled, const ql_engine_resources *resources, ql_engine **out,
                           ql_error *err);

/* Stops, and waits for the tasks that are running. Accepts NULL. */
void ql_engine_destroy(ql_engine *engine);

/* Makes an engine with no pending pair, which has not failed or been stopped, as good as new: it forgets what it has
 * hoisted, read and counted. From now on it takes its times and falloffs from `plan`, which must be the compiled one in
 * all but those tables and a shift of its sources. */
void ql_engine_rewind(ql_engine *engine, const ql_plan *plan);

/* Queues a unit of work and returns at once. The list is copied. Keep a unit ahead, and the engine reads into it. */
ql_status ql_engine_submit(ql_engine *engine, ql_pairs pairs, ql_error *err);

/* How many submitted pairs have not been handed back. */
size_t ql_engine_pending(const ql_engine *engine);

typedef struct ql_finished_pair {
    size_t pair;
    /* All of the plan's slots, with zeros in those of other parts; valid until the next poll. NULL for no pair. */
    const ql_complex *slots;
} ql_finished_pair;

/* Hands back the next pair, in the order of submission. Sleeps up to `seconds` for it, unless none is pending.
 * After a failure or a stop, the pairs that had finished still come back; every later call gives the error or
 * QL_STOPPED. */
ql_status ql_engine_poll(ql_engine *engine, double seconds, ql_finished_pair *finished, ql_error *err);

/* Abandons the running pair and those behind it, for good. Returns when the tasks that are running have ended. */
void ql_engine_stop(ql_engine *engine);

/* So far; it may be asked at any time, and follows progress within a pair. */
ql_counters ql_engine_counters(const ql_engine *engine);

#endif
