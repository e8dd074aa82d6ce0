/* The inside of the GPU device.
 *
 * Each queue is a stream for copies. Kernels run on the streams, which all queues share, one stretch after another:
 * stream 0 waits for the queue, and the queue then waits for stream 0. */
#ifndef QL_GPU_RUNTIME_STATE_H
#define QL_GPU_RUNTIME_STATE_H

#include "base/hash.h"
#include "gpu/runtime/flow.h"
#include "gpu/runtime/gpu.h"
#include "gpu/runtime/staging.h"
#include "gpu/runtime/stopwatch.h"
#include "gpu/runtime/tables.h"

#include <pthread.h>

/* A ticket whose event has been recorded again stands for that later point, which is safe to wait for. */
enum { QL_GPU_QUEUE_EVENTS = 1024 };

typedef struct ql_gpu_queue {
    cudaStream_t stream;
    cudaEvent_t events[QL_GPU_QUEUE_EVENTS]; /* Each is made when it is first recorded. */
    uint64_t tickets;
} ql_gpu_queue;

/* The stretches that have run before, by their kernels and addresses. */
typedef struct ql_gpu_graph_cache {
    ql_arena *arena;
    ql_index index;
    QL_VEC(struct ql_gpu_stretch *) stretches;
    size_t node_count, byte_count;
} ql_gpu_graph_cache;

typedef struct ql_gpu {
    ql_device device;
    ql_gpu_card card;
    bool plain_streams;
    ql_gpu_recipe_options recipes; /* With the work space that a step asks for at most. */
    void *pool;
    int64_t pool_bytes;
    ql_gpu_queue *queues;

    pthread_mutex_t lock; /* Guards the rest. */
    ql_gpu_streams streams;
    cudaEvent_t handover;
    ql_gpu_staging staging; /* For tables, on stream 0. */
    ql_gpu_tables tables;
    ql_gpu_stopwatch watch;
    ql_gpu_graph_cache graph_cache;
    double flops;
} ql_gpu;

typedef struct ql_gpu_prepared {
    ql_kernel kernel;
    ql_arena *arena; /* Owns this. */
    ql_gpu_recipe recipe;
    ql_gpu_table table;
} ql_gpu_prepared;

extern const ql_device_ops ql_gpu_ops;

/* The current device is a property of each thread, so every entry point begins with this. */
static inline ql_status ql_gpu_enter(const ql_gpu *gpu, ql_error *err)
{
    return QL_CUDA(cudaSetDevice(gpu->card.ordinal), err);
}

/* open.c */
void ql_gpu_destroy(ql_device *device);

/* device.c: enqueues a flow as part of a queue's work. The caller holds the lock. */
ql_status ql_gpu_submit(ql_gpu *gpu, int queue, ql_gpu_flow *flow, ql_error *err);

/* bind.c */
typedef struct ql_gpu_stretch {
    ql_arena *arena; /* Owns this. */
    const uint64_t *key;
    size_t key_length;
    ql_gpu_flow flow;
    ql_gpu_table table; /* The calls' addresses, and the lists of matrices for cuBLAS. */
    size_t table_bytes;
} ql_gpu_stretch;

/* Makes the flow of these calls, and uploads its table. The caller holds the lock. On failure *out is NULL. */
ql_status ql_gpu_bind(ql_gpu *gpu, const ql_call *calls, size_t count, ql_gpu_stretch **out, ql_error *err);
void ql_gpu_stretch_destroy(ql_gpu_stretch *stretch); /* Accepts NULL. */

/* The addresses that a call has: without work space, the last one may be missing. */
static inline size_t ql_gpu_address_count(const ql_call *call)
{
    return ql_step_address_count(call->kernel->step) - (call->kernel->step->work_bytes == 0);
}

/* graph_cache.c. The caller holds the lock. */
ql_status ql_gpu_launch_calls(ql_gpu *gpu, int queue, const ql_call *calls, size_t count, ql_error *err);
void ql_gpu_forget(ql_gpu_graph_cache *graph_cache);

#endif
