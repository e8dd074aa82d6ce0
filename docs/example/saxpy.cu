/* y += 2 x on a GPU, again and again until a CPU task finds y large enough. Without a GPU it ends with status 77. */
#include <quarkloom/task_cuda.h>

#include <stdio.h>
#include <stdlib.h>

enum { LENGTH = 1 << 16, THREADS = 256, ROUNDS = 4 };

struct vectors {
    float x[LENGTH], y[LENGTH];
    unsigned too_small; /* How many elements of y are. */
};

__global__ void saxpy(float a, vectors *v)
{
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    v->y[i] += a * v->x[i];
    if (v->y[i] < ROUNDS * a * v->x[i])
        atomicAdd(&v->too_small, 1);
}

/* Any function that takes a stream can be captured so: cuBLAS, cuFFT, CUB. */
static int clear_count(cudaStream_t stream, void *device)
{
    return cudaMemsetAsync(&((vectors *)device)->too_small, 0, sizeof(unsigned), stream);
}

static ql_task_flow *make_flow(vectors *host, vectors *device)
{
    float a = 2;
    ql_task_argument arguments[] = {QL_TASK_ARGUMENT(a), QL_TASK_ARGUMENT(device)};
    ql_task_flow *flow = ql_task_flow_create(0);
    ql_task_flow_node inputs[] = {ql_task_flow_copy(flow, device->x, host->x, sizeof host->x, cudaMemcpyHostToDevice),
                                  ql_task_flow_copy(flow, device->y, host->y, sizeof host->y, cudaMemcpyHostToDevice),
                                  ql_task_flow_call(flow, clear_count, device)};
    ql_task_flow_node kernel =
        ql_task_flow_kernel(flow, (const void *)saxpy, LENGTH / THREADS, THREADS, 0, arguments, 2);
    ql_task_flow_node output = ql_task_flow_copy(flow, host, device, sizeof *host, cudaMemcpyDeviceToHost);
    for (ql_task_flow_node input : inputs)
        ql_task_flow_precede(flow, input, kernel);
    ql_task_flow_precede(flow, kernel, output);
    return flow;
}

static void fill(ql_task_context *, void *data)
{
    vectors *host = (vectors *)data;
    for (int i = 0; i < LENGTH; i++) {
        host->x[i] = (float)i;
        host->y[i] = 0;
    }
}

static int again(ql_task_context *, void *host)
{
    return ((vectors *)host)->too_small ? 0 : -1; /* Successor 0, or none. */
}

static ql_task_status run(ql_task_flow *flow, vectors *host, ql_task_error *error)
{
    ql_task_graph *graph = ql_task_graph_create();
    ql_task start = ql_task_add(graph, fill, host), update = ql_task_add_flow(graph, flow),
            loop = ql_task_add_condition(graph, again, host);
    ql_task_precede(graph, start, update);
    ql_task_precede(graph, update, loop);
    ql_task_precede(graph, loop, update);

    ql_task_options options = {};
    options.workers[QL_TASK_CPU] = options.workers[QL_TASK_GPU] = 1;
    ql_task_executor *executor;
    ql_task_status status = ql_task_executor_create(&options, &executor, error);
    if (status == QL_TASK_OK)
        status = ql_task_execute(executor, graph, error);
    ql_task_executor_destroy(executor);
    ql_task_graph_destroy(graph);
    return status;
}

int main()
{
    int cards;
    cudaError_t code = cudaGetDeviceCount(&cards);
    if (code != cudaSuccess) {
        printf("skipped: saxpy needs a GPU (%s)\n", cudaGetErrorString(code));
        return 77;
    }
    vectors *host, *device;
    if (cudaMallocHost(&host, sizeof *host) != cudaSuccess || cudaMalloc(&device, sizeof *device) != cudaSuccess) {
        fprintf(stderr, "%s\n", cudaGetErrorString(cudaGetLastError()));
        return EXIT_FAILURE;
    }

    ql_task_flow *flow = make_flow(host, device);
    ql_task_error error;
    int right = 0;
    if (run(flow, host, &error) != QL_TASK_OK)
        fprintf(stderr, "%s\n", error.message);
    for (int i = 0; i < LENGTH; i++)
        right += host->y[i] == 2.0f * ROUNDS * (float)i;
    printf("%d of %d elements are right\n", right, LENGTH);
    ql_task_flow_destroy(flow);
    cudaFree(device);
    cudaFreeHost(host);
    return right == LENGTH ? EXIT_SUCCESS : EXIT_FAILURE;
}
