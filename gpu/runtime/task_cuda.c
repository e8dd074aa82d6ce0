/* The installed interface to flows. A flow becomes a CUDA graph at its first run. */
#include "gpu/runtime/task_cuda.h"

#include "gpu/runtime/flow.h"

#include <pthread.h>

struct ql_task_flow {
    int device;
    ql_arena *arena;
    ql_gpu_flow flow;
    ql_error fault; /* The first in building. */

    pthread_mutex_t lock; /* Held while it runs. */
    cudaStream_t stream;
    cudaEvent_t done;
};

ql_task_flow *ql_task_flow_create(int device)
{
    ql_task_flow *flow = malloc(sizeof *flow);
    ql_arena *arena = ql_arena_create();
    if (!flow || !arena) {
        free(flow);
        ql_arena_destroy(arena);
        return NULL;
    }
    *flow = (ql_task_flow){device, arena, .lock = PTHREAD_MUTEX_INITIALIZER};
    return flow;
}

void ql_task_flow_destroy(ql_task_flow *flow)
{
    if (!flow)
        return;
    ql_gpu_flow_release(&flow->flow);
    if (flow->done)
        (void)cudaEventDestroy(flow->done);
    if (flow->stream)
        (void)cudaStreamDestroy(flow->stream);
    pthread_mutex_destroy(&flow->lock);
    ql_arena_destroy(flow->arena);
    free(flow);
}

/* ---- Building ---- */

typedef struct user_call {
    ql_task_enqueue enqueue;
    void *data;
    ql_task_flow_node node;
} user_call;

/* A node or an edge to add. */
typedef struct addition {
    ql_gpu_flow *flow;
    ql_gpu_node node;
    const ql_task_argument *arguments;
    size_t argument_count;
    user_call call;
    ql_task_flow_node before, after;
} addition;

static ql_status add_node(ql_arena *arena, void *context, ql_error *err)
{
    addition *a = context;
    a->call.node = (ql_task_flow_node)a->flow->nodes.count;
    if (a->node.kind == QL_GPU_KERNEL) {
        a->node.kernel.kernelParams = QL_NEW(arena, void *, a->argument_count);
        for (size_t i = 0; i < a->argument_count; i++)
            a->node.kernel.kernelParams[i] = ql_arena_copy(arena, a->arguments[i].value, 1, a->arguments[i].size);
    } else if (a->node.kind == QL_GPU_CALL) {
        if (!a->call.enqueue)
            return ql_fail(err, QL_ERR_INPUT, "node %u of a flow is a call without a function", a->call.node);
        a->node.call.data = QL_COPY(arena, &a->call, 1);
    }
    ql_gpu_flow_add(arena, a->flow, a->node);
    return QL_OK;
}

static ql_status add_edge(ql_arena *arena, void *context, ql_error *err)
{
    const addition *a = context;
    if (a->before >= a->after || a->after >= a->flow->nodes.count)
        return ql_fail(err, QL_ERR_INPUT, "the edge from node %u to %u does not lead to a later one of the flow's %zu",
                       a->before, a->after, a->flow->nodes.count);
    ql_gpu_flow_precede(arena, a->flow, a->before, a->after);
    return QL_OK;
}

/* Returns the number that a new node gets. */
static ql_task_flow_node extend(ql_task_flow *flow, ql_status (*add)(ql_arena *, void *, ql_error *), addition a)
{
    if (!flow || flow->fault.status != QL_OK)
        return QL_NONE;
    ql_gpu_flow_release(&flow->flow); /* Its graph is out of date. */
    a.flow = &flow->flow;
    return ql_arena_run(flow->arena, add, &a, &flow->fault) == QL_OK ? a.call.node : QL_NONE;
}

ql_task_flow_node ql_task_flow_copy(ql_task_flow *flow, void *to, const void *from, size_t bytes,
                                    enum cudaMemcpyKind direction)
{
    return extend(flow, add_node, (addition){.node = {.kind = QL_GPU_COPY, .copy = {to, from, bytes, direction}}});
}

ql_task_flow_node ql_task_flow_kernel(ql_task_flow *flow, const void *kernel, dim3 grid, dim3 block,
                                      unsigned shared_bytes, const ql_task_argument *arguments, size_t argument_count)
{
    ql_gpu_node node = {
        .kind = QL_GPU_KERNEL,
        .kernel = {.func = (void *)kernel, .gridDim = grid, .blockDim = block, .sharedMemBytes = shared_bytes}};
    return extend(flow, add_node, (addition){.node = node, .arguments = arguments, .argument_count = argument_count});
}

static ql_status enqueue_user_call(const ql_gpu_blas *blas, const ql_gpu_stream *stream, const void *data,
                                   ql_error *err)
{
    (void)blas;
    const user_call *call = data;
    int code = call->enqueue(stream->stream, call->data);
    return code ? ql_fail(err, QL_ERR_DEVICE, "the call at node %u of a flow returned %d", call->node, code) : QL_OK;
}

ql_task_flow_node ql_task_flow_call(ql_task_flow *flow, ql_task_enqueue enqueue, void *data)
{
    ql_gpu_node node = {.kind = QL_GPU_CALL, .call = {enqueue_user_call}};
    return extend(flow, add_node, (addition){.node = node, .call = {enqueue, data}});
}

void ql_task_flow_precede(ql_task_flow *flow, ql_task_flow_node before, ql_task_flow_node after)
{
    extend(flow, add_edge, (addition){.before = before, .after = after});
}

/* ---- Running ---- */

static ql_status lay_out(ql_arena *arena, void *flow, ql_error *err)
{
    (void)err;
    ql_gpu_flow_finish(arena, flow);
    return QL_OK;
}

/* The streams serve only for the capture. */
static ql_status instantiate(ql_task_flow *flow, ql_error *err)
{
    QL_TRY(ql_arena_run(flow->arena, lay_out, &flow->flow, err));
    ql_gpu_streams streams = {0};
    ql_status status = ql_gpu_streams_open(&streams, err);
    if (status == QL_OK)
        status = ql_gpu_flow_instantiate(&flow->flow, &streams, err);
    ql_gpu_streams_close(&streams);
    return status;
}

static ql_status run_flow(ql_task_flow *flow, ql_error *err)
{
    if (flow->fault.status != QL_OK) {
        *err = flow->fault;
        return err->status;
    }
    QL_TRY_CUDA(cudaSetDevice(flow->device), err);
    if (!flow->stream) /* A blocking stream, since the caller's cudaMemset or cudaMemcpy may still be under way. */
        QL_TRY_CUDA(cudaStreamCreate(&flow->stream), err);
    if (!flow->done)
        QL_TRY_CUDA(cudaEventCreateWithFlags(&flow->done, cudaEventBlockingSync | cudaEventDisableTiming), err);
    if (!flow->flow.graph)
        QL_TRY(instantiate(flow, err));
    QL_TRY_CUDA(cudaGraphLaunch(flow->flow.graph, flow->stream), err);
    QL_TRY_CUDA(cudaEventRecord(flow->done, flow->stream), err);
    return QL_CUDA(cudaEventSynchronize(flow->done), err);
}

static void run_task(ql_task_context *context, void *data)
{
    ql_task_flow *flow = data;
    if (!flow) {
        ql_task_fail(context, QL_ERR_MEMORY, "there was no memory for a flow");
        return;
    }
    ql_error err;
    pthread_mutex_lock(&flow->lock);
    ql_status status = run_flow(flow, &err);
    pthread_mutex_unlock(&flow->lock);
    if (status != QL_OK)
        ql_task_fail(context, (int)status, "%s", err.message);
}

ql_task ql_task_add_flow(ql_task_graph *graph, ql_task_flow *flow)
{
    ql_task added = ql_task_add(graph, run_task, flow);
    ql_task_set_domain(graph, added, QL_TASK_GPU);
    return added;
}
