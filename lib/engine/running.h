/* The inside of an engine. The task graph's edges order every access that no lock or atomic does. */
#ifndef QL_ENGINE_RUNNING_H
#define QL_ENGINE_RUNNING_H

#include "compile/budget_search.h"
#include "engine/engine.h"
#include "engine/feed.h"
#include "host/scratch.h"

#include <pthread.h>
#include <stdatomic.h>

/* A submitted pair, until it is handed back. */
typedef struct ql_pair_request {
    struct ql_pair_request *next;
    size_t pair;
    bool is_due[QL_PHASES]; /* The phases that must run for it, and the buffer of each. */
    uint32_t buffer[QL_PHASES];
    ql_complex *slots; /* Set when it has finished. */
} ql_pair_request;

/* What the caller shares with the workers. */
typedef struct ql_pair_queue {
    pthread_mutex_t lock;
    pthread_cond_t news;
    ql_pair_request *oldest, *newest;
    ql_pair_request *waiting; /* The first that has not begun. */
    bool is_busy;             /* The run will look for another request. */
    ql_error failure;         /* The first; its status is QL_OK until then. */
} ql_pair_queue;

typedef struct ql_tally {
    atomic_uint_least64_t multiply_adds, contractions, evictions, transfers, bytes_moved;
    atomic_uint_least64_t nanoseconds[QL_ACTIVITY_COUNT];
} ql_tally;

typedef struct ql_running_phase {
    ql_engine *engine;
    const ql_phase *phase;
    ql_dependence which;
    ql_kernel **kernels;    /* For each step. */
    ql_address **addresses; /* For each action that is a step, on the present buffers. */
    ql_call *calls;         /* Likewise: its kernel with those addresses. */
    ql_task_graph *graph;
    ql_buffer_cache buffer_cache; /* The caller's own. */
    bool is_due;                  /* It has yet to run for the present pair. */
    unsigned char *results;       /* Its roots as the device holds them, for each buffer. */
} ql_running_phase;

/* For a pool that is host memory: the first leaves of the next pair. The I/O worker's own. */
typedef struct ql_read_ahead {
    unsigned char *bytes;
    size_t pair;
    uint32_t *leaves; /* In the order in which the pair will ask for them. */
    uint32_t count, taken;
    int64_t taken_bytes;
} ql_read_ahead;

/* For a device with memory of its own. */
typedef struct ql_queues {
    ql_feed *feed; /* NULL for any other. */
    ql_ids reads[QL_PHASES];
    void *pinned; /* Holds the four kinds of buffer that follow. */
    unsigned char *ring, *host_tier, *bounce, *results[2];
    int turn;                  /* Which of the results the present pair fills. */
    ql_pair_request *enqueued; /* The pair before it, until that is collected. */
    ql_event enqueued_done;
} ql_queues;

struct ql_engine {
    ql_arena *arena;
    const ql_compile_input *input;
    const ql_candidate *candidate;
    ql_figures sizes;
    ql_engine_resources resources;
    ql_running_phase phases[QL_PHASES];
    ql_task_graph *graph;
    ql_pair_request *present;
    ql_plan leaf_plan; /* The compiled one, whose nodes fusing may have renumbered, with the present run's times. */
    ql_leaves leaves;
    ql_scratch *scratch;
    ql_read_ahead ahead;
    ql_queues queues;
    ql_tally tally;
    ql_pair_queue pair_queue;

    /* The caller's own. */
    ql_task_run *run;
    bool is_halted;
    size_t pending;
    ql_complex *handed_back;
    double read_seconds_before; /* The feed's, when the engine was rewound. */
};

/* Where an address or offset of a program lies for the present pair. */
int64_t ql_engine_resolve(const ql_running_phase *running, uint32_t tensor, ql_tier tier, int64_t address);

static inline void ql_tally_add(atomic_uint_least64_t *counter, uint64_t amount)
{
    atomic_fetch_add_explicit(counter, amount, memory_order_relaxed);
}

void ql_count_time(ql_engine *engine, ql_activity activity, double since);
void ql_count_transfer(const ql_running_phase *running, const ql_action *action);

/* A transfer of the present pair: `address` is in the pool, and `offset` in `tier`. */
typedef struct ql_move {
    ql_address address;
    ql_tier tier;
    int64_t offset, bytes;
} ql_move;

ql_move ql_move_of(const ql_running_phase *running, const ql_action *action);

const ql_pair_request *ql_next_request(ql_engine *engine); /* The first that has not begun, or NULL. */

/* Where the pool is host memory, each worker has a queue of its own. */
static inline int ql_queue_of(const ql_task_context *context)
{
    return (int)ql_task_worker(context);
}

/* Records a task's error, if it has one, and fails the run. */
void ql_report(ql_engine *engine, ql_task_context *context, ql_status status, const ql_error *err);

/* A task's share of a program. */
typedef struct ql_stretch {
    ql_running_phase *running;
    uint32_t first, end;  /* Actions. */
    ql_activity activity; /* That of most of them. */

    /* On a device with memory of its own. */
    const struct ql_stretch *awaits; /* The last one on the other queue that it must follow, or NULL. */
    bool is_awaited;
    ql_event done;
} ql_stretch;

/* steps.c */
void ql_run_steps(ql_task_context *context, void *data); /* A stretch. */
ql_status ql_enqueue_steps(ql_stretch *stretch, int queue, ql_error *err);

/* transfers.c, where the pool is host memory. */
ql_status ql_read_ahead_open(ql_engine *engine, ql_error *err);   /* Under ql_arena_run on the engine's arena. */
void ql_run_transfers(ql_task_context *context, void *data);      /* A stretch. */
void ql_read_for_next_pair(ql_task_context *context, void *data); /* The engine. */

/* queues.c, for a device with memory of its own. */
ql_status ql_queues_open(ql_engine *engine, ql_error *err); /* Under ql_arena_run on the engine's arena. */
ql_status ql_queues_request(ql_engine *engine, const ql_pair_request *request, ql_error *err); /* Its leaves. */
void ql_enqueue_stretch(ql_task_context *context, void *data);                                 /* A stretch. */
ql_status ql_queues_end_phase(const ql_running_phase *running, ql_error *err);
void ql_queues_drain(ql_engine *engine); /* When no task runs. A pair that was enqueued in full still comes back. */
void ql_queues_close(ql_engine *engine); /* After that. Accepts an engine for which they were not opened. */

/* loop.c */
int ql_choose_phase(ql_task_context *context, void *data); /* The engine. */
int ql_end_phase(ql_task_context *context, void *data);    /* A running phase. */
unsigned char *ql_results_for(const ql_running_phase *running, const ql_pair_request *request);
ql_status ql_finish_pair(ql_engine *engine, ql_pair_request *request, ql_error *err); /* Hands those results back. */

/* graph.c */
ql_status ql_build_graphs(ql_engine *engine, ql_error *err); /* Under ql_arena_run on the engine's arena. */

#endif
