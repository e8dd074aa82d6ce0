/* Graphs and kernel launches. Arguments are frozen when a node is made. */
#include "tests/gpu/stand_in/machine.h"

#include <stdlib.h>

struct CUgraphExec_st {
    cudaGraph_t graph;
    int card;
};

cudaGraph_t new_graph(void)
{
    machine.counts.live_objects++;
    return checked(calloc(1, sizeof(struct CUgraph_st)));
}

void free_graph(cudaGraph_t graph)
{
    for (size_t i = 0; i < graph->count; i++)
        free_node(&graph->nodes[i]);
    free(graph->nodes);
    free(graph);
    machine.counts.live_objects--;
}

static work_node copy_of(const work_node *node)
{
    work copy = node->work;
    copy.arguments = work_of(copy.run, copy.arguments, copy.size).arguments;
    return node_of(copy, node->before, node->before_count);
}

cudaError_t cudaGraphCreate(cudaGraph_t *pGraph, unsigned flags)
{
    CALL(flags ? cudaErrorInvalidValue : (machine.counts.built_graphs++, *pGraph = new_graph(), cudaSuccess));
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph)
{
    FREEING_CALL((free_graph(graph), cudaSuccess));
}

/* A node's handle is its number plus 1. */
static cudaError_t add_node(cudaGraphNode_t *out, cudaGraph_t graph, const cudaGraphNode_t *handles, size_t count,
                            work what)
{
    int64_t *before = checked(calloc(count + 1, sizeof *before));
    bool valid = true;
    for (size_t i = 0; i < count; i++) {
        before[i] = (intptr_t)handles[i] - 1;
        valid &= before[i] >= 0 && before[i] < (int64_t)graph->count;
        for (size_t k = 0; k < i; k++)
            valid &= before[k] != before[i];
    }
    if (valid)
        *out = (cudaGraphNode_t)(intptr_t)(add_to_graph(graph, node_of(what, before, count)) + 1);
    else
        free(what.arguments);
    free(before);
    return valid ? cudaSuccess : refuse(cudaErrorInvalidValue, "a node's dependencies must be distinct nodes");
}

cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t *pGraphNode, cudaGraph_t graph, const cudaGraphNode_t *pDependencies,
                                   size_t numDependencies, const struct cudaKernelNodeParams *pNodeParams)
{
    work what;
    CALL(kernel_work(pNodeParams, &what) == cudaSuccess
             ? add_node(pGraphNode, graph, pDependencies, numDependencies, what)
             : cudaErrorInvalidValue);
}

cudaError_t cudaGraphAddMemcpyNode1D(cudaGraphNode_t *pGraphNode, cudaGraph_t graph,
                                     const cudaGraphNode_t *pDependencies, size_t numDependencies, void *dst,
                                     const void *src, size_t count, enum cudaMemcpyKind kind)
{
    work what;
    CALL(copy_work(dst, src, count, kind, &what) == cudaSuccess
             ? add_node(pGraphNode, graph, pDependencies, numDependencies, what)
             : cudaErrorInvalidValue);
}

cudaError_t cudaLaunchKernel(const void *func, dim3 gridDim, dim3 blockDim, void **args, size_t sharedMem,
                             cudaStream_t stream)
{
    struct cudaKernelNodeParams launch = {(void *)func, gridDim, blockDim, (unsigned)sharedMem, args, NULL};
    work what;
    CALL(kernel_work(&launch, &what) == cudaSuccess ? submit(stream, what) : cudaErrorInvalidConfiguration);
}

static cudaError_t instantiate(cudaGraphExec_t *out, const struct CUgraph_st *graph)
{
    *out = checked(malloc(sizeof **out));
    **out = (struct CUgraphExec_st){new_graph(), current_card()};
    for (size_t i = 0; i < graph->count; i++)
        add_to_graph((*out)->graph, copy_of(&graph->nodes[i]));
    return cudaSuccess;
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t *pGraphExec, cudaGraph_t graph, unsigned long long flags)
{
    CALL(flags || !graph ? cudaErrorInvalidValue : instantiate(pGraphExec, graph));
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t graphExec)
{
    FREEING_CALL((free_graph(graphExec->graph), free(graphExec), cudaSuccess));
}

/* Only the graph's own edges order its nodes. */
static cudaError_t launch(const struct CUgraphExec_st *instance, cudaStream_t stream)
{
    cudaError_t code = check_stream(stream);
    if (code != cudaSuccess)
        return code;
    if (stream->capture || instance->card != stream->card)
        return refuse(cudaErrorStreamCaptureUnsupported, "a graph cannot be launched on this stream");
    const struct CUgraph_st *graph = instance->graph;
    int64_t *ids = checked(calloc(graph->count + 1, sizeof *ids));
    for (size_t i = 0; i < graph->count; i++) {
        work_node node = copy_of(&graph->nodes[i]);
        for (size_t k = 0; k < node.before_count; k++)
            node.before[k] = ids[node.before[k]];
        ids[i] = enqueue_node(node.before_count ? node : node_of(node.work, &stream->last, 1));
    }
    ids[graph->count] = stream->last;
    stream->last = enqueue_node(node_of((work){0}, ids, graph->count + 1));
    free(ids);
    machine.counts.graph_launches++;
    return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t graphExec, cudaStream_t stream)
{
    CALL(launch(graphExec, stream));
}
