/* Flows: graphs of CUDA work that run as one task of <quarkloom/task.h>. They are Taskflow's cudaFlow and its capturer.
 *
 * This header is installed as <quarkloom/task_cuda.h>. The library, libquarkloom-task-cuda, is static and holds no CUDA
 * runtime: it calls the program's own, which is the only one that knows the program's kernels. */
#ifndef QL_TASK_CUDA_H
#define QL_TASK_CUDA_H

#include "task.h"

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ql_task_flow ql_task_flow; /* Built by one thread at a time, and never while it runs. */
typedef uint32_t ql_task_flow_node;       /* Nodes are numbered from 0 in their flow, in the order of their creation. */

/* An empty flow for a device, as cudaSetDevice numbers it. NULL without memory, which the other calls accept.
 *
 * The building calls make no call of CUDA and return no status. A flow remembers its first fault, and fails the run
 * with it. It may be extended between runs. */
ql_task_flow *ql_task_flow_create(int device);
void ql_task_flow_destroy(ql_task_flow *flow);

/* A copy. Host memory must be pinned. */
ql_task_flow_node ql_task_flow_copy(ql_task_flow *flow, void *to, const void *from, size_t bytes,
                                    enum cudaMemcpyKind direction);

/* One argument of a kernel. The variable must have the very type of the kernel's parameter. */
typedef struct ql_task_argument {
    const void *value;
    size_t size;
} ql_task_argument;

#define QL_TASK_ARGUMENT(variable)                                                                                     \
    {                                                                                                                  \
        &(variable), sizeof(variable)                                                                                  \
    }

/* A launch of a __global__ function. The arguments' values are copied now. */
ql_task_flow_node ql_task_flow_kernel(ql_task_flow *flow, const void *kernel, dim3 grid, dim3 block,
                                      unsigned shared_bytes, const ql_task_argument *arguments, size_t argument_count);

/* Enqueues work on `stream` and on no other, waits for nothing, and returns 0 or a code of its own for a failure. */
typedef int (*ql_task_enqueue)(cudaStream_t stream, void *data);

/* A library call, whose kernels have no name to us. The flow's first run calls `enqueue` once, under stream capture,
 * and every run replays what it enqueued; so does the first run after the flow is extended. The flow borrows `data`.
 * Calls that share a library's handle or work space need an edge between them. */
ql_task_flow_node ql_task_flow_call(ql_task_flow *flow, ql_task_enqueue enqueue, void *data);

/* An edge, which must lead to a node that was made later. Nodes with no path between them may overlap. */
void ql_task_flow_precede(ql_task_flow *flow, ql_task_flow_node before, ql_task_flow_node after);

/* A task in the domain QL_TASK_GPU. It launches the flow behind whatever is on the legacy default stream, and its
 * worker sleeps until the GPU has finished. A failure fails the run. The graph borrows the flow; tasks that share one
 * take turns. */
ql_task ql_task_add_flow(ql_task_graph *graph, ql_task_flow *flow);

#ifdef __cplusplus
}
#endif

#endif
