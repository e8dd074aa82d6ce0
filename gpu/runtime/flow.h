/* A flow: a graph of work for the GPU, which is launched with one call. It is both of Taskflow's GPU tasks.
 *
 * A flow of copies and kernels becomes a CUDA graph node by node (a cudaFlow). One with library calls, whose kernels we
 * cannot name, is captured from streams instead (a cudaFlow capturer).
 *
 * Its arena owns a flow, and all that the nodes point to must last as long. One thread at a time uses it. */
#ifndef QL_GPU_RUNTIME_FLOW_H
#define QL_GPU_RUNTIME_FLOW_H

#include "gpu/runtime/streams.h"

typedef enum ql_gpu_node_kind { QL_GPU_COPY, QL_GPU_KERNEL, QL_GPU_CALL } ql_gpu_node_kind;

typedef struct ql_gpu_node {
    ql_gpu_node_kind kind;
    union {
        struct {
            void *to;
            const void *from; /* Host memory must be pinned. */
            size_t bytes;
            enum cudaMemcpyKind direction;
        } copy;
        struct cudaKernelNodeParams kernel;
        struct {
            /* Enqueues on the stream's stream, and does nothing else: under capture it is not called for each launch.
             */
            ql_status (*enqueue)(const ql_gpu_blas *blas, const ql_gpu_stream *stream, const void *data, ql_error *err);
            const void *data;
        } call;
    };
    ql_ids before;
} ql_gpu_node;

/* One thing to do on a stream. */
typedef struct ql_gpu_order {
    enum { QL_GPU_RUN_NODE, QL_GPU_RECORD_EVENT, QL_GPU_WAIT_FOR_EVENT } verb;
    uint32_t stream, object;
} ql_gpu_order;

/* A zeroed flow is empty. */
typedef struct ql_gpu_flow {
    QL_VEC(ql_gpu_node) nodes;
    QL_VEC(ql_gpu_order) orders; /* The flow on streams. */
    uint32_t event_count;
    bool has_run;
    cudaGraphExec_t graph;
} ql_gpu_flow;

/* Building, under ql_arena_run. Nodes are numbered from 0, and an edge leads to a later node. */
uint32_t ql_gpu_flow_add(ql_arena *arena, ql_gpu_flow *flow, ql_gpu_node node);
void ql_gpu_flow_precede(ql_arena *arena, ql_gpu_flow *flow, uint32_t before, uint32_t after);
void ql_gpu_flow_finish(ql_arena *arena, ql_gpu_flow *flow); /* Lays it out on the streams, afresh. */

/* Makes the CUDA graph of a finished flow that has none. The graph may be launched on any stream of the card. */
ql_status ql_gpu_flow_instantiate(ql_gpu_flow *flow, ql_gpu_streams *streams, ql_error *err);

/* Comes before each launch of a finished flow. A graph pays only if it is replayed, so it is made for the second
 * launch. The first goes through the streams, as all do with `plain_streams`. */
ql_status ql_gpu_flow_prepare(ql_gpu_flow *flow, ql_gpu_streams *streams, bool plain_streams, ql_error *err);
ql_status ql_gpu_flow_launch(ql_gpu_flow *flow, const ql_gpu_streams *streams, ql_error *err); /* On stream 0. */

void ql_gpu_flow_release(ql_gpu_flow *flow); /* Its CUDA graph, which may still be running. */

#endif
