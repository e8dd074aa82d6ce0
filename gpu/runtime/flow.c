/* Launching flows: on streams, or as CUDA graphs. */
#include "gpu/runtime/flow.h"

static ql_status enqueue(const ql_gpu_node *node, const ql_gpu_streams *streams, const ql_gpu_stream *stream,
                         ql_error *err)
{
    if (node->kind == QL_GPU_CALL)
        return node->call.enqueue(&streams->blas, stream, node->call.data, err);
    if (node->kind == QL_GPU_COPY)
        return QL_CUDA(
            cudaMemcpyAsync(node->copy.to, node->copy.from, node->copy.bytes, node->copy.direction, stream->stream),
            err);
    const struct cudaKernelNodeParams *k = &node->kernel;
    return QL_CUDA(
        cudaLaunchKernel(k->func, k->gridDim, k->blockDim, k->kernelParams, k->sharedMemBytes, stream->stream), err);
}

static ql_status issue(const ql_gpu_flow *flow, const ql_gpu_streams *streams, ql_error *err)
{
    QL_EACH (const ql_gpu_order, order, &flow->orders) {
        const ql_gpu_stream *stream = &streams->stream[order->stream];
        if (order->verb == QL_GPU_RUN_NODE)
            QL_TRY(enqueue(&flow->nodes.items[order->object], streams, stream, err));
        else if (order->verb == QL_GPU_RECORD_EVENT)
            QL_TRY_CUDA(cudaEventRecord(streams->events[order->object], stream->stream), err);
        else
            QL_TRY_CUDA(cudaStreamWaitEvent(stream->stream, streams->events[order->object], cudaEventWaitDefault), err);
    }
    return QL_OK;
}

static ql_status capture(const ql_gpu_flow *flow, const ql_gpu_streams *streams, cudaGraph_t *graph, ql_error *err)
{
    /* In the default mode the capture would also forbid other threads to wait for their copies. */
    QL_TRY_CUDA(cudaStreamBeginCapture(streams->stream[0].stream, cudaStreamCaptureModeThreadLocal), err);
    ql_status status = issue(flow, streams, err);
    cudaError_t ended =
        cudaStreamEndCapture(streams->stream[0].stream, graph); /* After a failure too, to free the streams. */
    return status != QL_OK ? status : ql_gpu_status(ended, "cudaStreamEndCapture", err);
}

/* `handles` has room for every node, and as many again. */
static ql_status add_nodes(const ql_gpu_flow *flow, cudaGraph_t graph, cudaGraphNode_t *handles, ql_error *err)
{
    cudaGraphNode_t *before = handles + flow->nodes.count;
    for (size_t i = 0; i < flow->nodes.count; i++) {
        const ql_gpu_node *node = &flow->nodes.items[i];
        size_t count = node->before.count;
        for (size_t k = 0; k < count; k++)
            before[k] = handles[node->before.items[k]];
        if (node->kind == QL_GPU_KERNEL)
            QL_TRY_CUDA(cudaGraphAddKernelNode(&handles[i], graph, count ? before : NULL, count, &node->kernel), err);
        else
            QL_TRY_CUDA(cudaGraphAddMemcpyNode1D(&handles[i], graph, count ? before : NULL, count, node->copy.to,
                                                 node->copy.from, node->copy.bytes, node->copy.direction),
                        err);
    }
    return QL_OK;
}

static ql_status build(const ql_gpu_flow *flow, cudaGraph_t *graph, ql_error *err)
{
    QL_TRY_CUDA(cudaGraphCreate(graph, 0), err);
    cudaGraphNode_t *handles = calloc(2 * flow->nodes.count + 1, sizeof *handles);
    if (!handles)
        return ql_fail(err, QL_ERR_MEMORY, "out of host memory");
    ql_status status = add_nodes(flow, *graph, handles, err);
    free(handles);
    return status;
}

ql_status ql_gpu_flow_instantiate(ql_gpu_flow *flow, ql_gpu_streams *streams, ql_error *err)
{
    QL_TRY(ql_gpu_streams_reserve_events(streams, flow->event_count, err));
    bool has_calls = false;
    QL_EACH (const ql_gpu_node, node, &flow->nodes)
        has_calls |= node->kind == QL_GPU_CALL;
    cudaGraph_t graph = NULL;
    cudaGraphExec_t instance = NULL;
    ql_status status = has_calls ? capture(flow, streams, &graph, err) : build(flow, &graph, err);
    if (status == QL_OK)
        status = QL_CUDA(cudaGraphInstantiateWithFlags(&instance, graph, 0), err);
    if (status == QL_OK)
        flow->graph = instance;
    cudaError_t destroyed = graph ? cudaGraphDestroy(graph) : cudaSuccess;
    return status != QL_OK ? status : ql_gpu_status(destroyed, "cudaGraphDestroy", err);
}

ql_status ql_gpu_flow_prepare(ql_gpu_flow *flow, ql_gpu_streams *streams, bool plain_streams, ql_error *err)
{
    if (!flow->has_run || flow->graph || plain_streams)
        return ql_gpu_streams_reserve_events(streams, flow->event_count, err);
    if (ql_gpu_flow_instantiate(flow, streams, err) != QL_OK)
        return ql_wrap(err, "cannot make a CUDA graph (--gpu-launch streams does without)");
    return QL_OK;
}

ql_status ql_gpu_flow_launch(ql_gpu_flow *flow, const ql_gpu_streams *streams, ql_error *err)
{
    flow->has_run = true;
    return flow->graph ? QL_CUDA(cudaGraphLaunch(flow->graph, streams->stream[0].stream), err)
                       : issue(flow, streams, err);
}

void ql_gpu_flow_release(ql_gpu_flow *flow)
{
    if (flow->graph)
        (void)cudaGraphExecDestroy(flow->graph);
    flow->graph = NULL;
}
