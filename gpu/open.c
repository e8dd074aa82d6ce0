/* Finding, opening and closing a card. */
#include "gpu/state.h"

#include <stdio.h>

/* What NVIDIA recommends for each stream of cuBLAS. */
enum { WORKSPACE_BYTES = 4 << 20, HOPPER_WORKSPACE_BYTES = 32 << 20, HOPPER = 9 };

const char *ql_gpu_toolkit(void)
{
    return QL_TOOLKIT_VERSION;
}

static ql_status count_cards(int *count, ql_error *err)
{
    int driver = 0;
    QL_TRY_CUDA(cudaDriverGetVersion(&driver), err);
    if (driver == 0)
        return ql_fail(err, QL_ERR_INPUT, "no NVIDIA driver is installed");
    cudaError_t code = cudaGetDeviceCount(count);
    if (code == cudaErrorInsufficientDriver)
        return ql_fail(err, QL_ERR_INPUT, "the NVIDIA driver supports CUDA %d.%d, but this build needs %d",
                       driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000);
    if (code == cudaErrorNoDevice || (code == cudaSuccess && *count == 0))
        return ql_fail(err, QL_ERR_INPUT, "this process sees no NVIDIA GPU");
    return ql_gpu_status(code, "cudaGetDeviceCount", err);
}

/* An idle card always gives the same figure, so that a command always gets the same plan. On a busy one, the default
 * budget's share of the figure must still be free. */
static ql_status measure_memory(ql_gpu_card *card, ql_error *err)
{
    size_t free_bytes, total;
    QL_TRY_CUDA(cudaSetDevice(card->ordinal), err);
    QL_TRY_CUDA(cudaMemGetInfo(&free_bytes, &total), err);
    card->memory = (int64_t)QL_MAX(QL_MIN(total, free_bytes + free_bytes / 4), 1);
    return QL_OK;
}

ql_status ql_gpu_find(int node_rank, ql_gpu_card *card, ql_error *err)
{
    int count = 0;
    QL_TRY(count_cards(&count, err));
    struct cudaDeviceProp properties;
    QL_TRY_CUDA(cudaGetDeviceProperties(&properties, node_rank % count), err);
    *card = (ql_gpu_card){.ordinal = node_rank % count,
                          .identity = ql_hash_bytes(&properties.uuid, sizeof properties.uuid) | 1,
                          .generation = properties.major};
    snprintf(card->name, sizeof card->name, "%s", properties.name);
    return measure_memory(card, err);
}

/* Also loads them, which CUDA would otherwise do at their first launch. */
static ql_status check_kernels(const ql_gpu *gpu, ql_error *err)
{
    for (ql_gpu_kernel kernel = 0; kernel < QL_GPU_KERNEL_COUNT; kernel++) {
        struct cudaFuncAttributes attributes;
        cudaError_t code =
            cudaFuncGetAttributes(&attributes, ql_gpu_kernel_function(kernel, gpu->device.precision == QL_SINGLE));
        if (code == cudaErrorNoKernelImageForDevice || code == cudaErrorInvalidDeviceFunction)
            return ql_fail(err, QL_ERR_INPUT, "this build has no kernels for %s; add it to CMAKE_CUDA_ARCHITECTURES",
                           gpu->card.name);
        QL_TRY(ql_gpu_status(code, "cudaFuncGetAttributes", err));
    }
    return QL_OK;
}

static void close_queue(ql_gpu_queue *queue)
{
    for (int i = 0; i < QL_GPU_QUEUE_EVENTS; i++)
        if (queue->events[i])
            (void)cudaEventDestroy(queue->events[i]);
    if (queue->stream)
        (void)cudaStreamDestroy(queue->stream);
}

static ql_status fill(ql_gpu *gpu, int queue_count, ql_error *err)
{
    gpu->queues = calloc((size_t)queue_count, sizeof *gpu->queues);
    if (!gpu->queues)
        return ql_fail(err, QL_ERR_MEMORY, "out of host memory");
    gpu->device.queue_count = queue_count;
    QL_TRY(ql_gpu_enter(gpu, err));
    QL_TRY(check_kernels(gpu, err));
    QL_TRY(
        ql_gpu_lanes_open(&gpu->lanes, gpu->card.generation >= HOPPER ? HOPPER_WORKSPACE_BYTES : WORKSPACE_BYTES, err));
    QL_TRY(ql_gpu_event_create(&gpu->handover, err));
    QL_TRY(ql_gpu_staging_open(&gpu->staging, err));
    QL_TRY(ql_gpu_stopwatch_open(&gpu->watch, gpu->lanes.lane[0].stream, &gpu->device.spans, err));
    for (int i = 0; i < queue_count; i++)
        QL_TRY_CUDA(cudaStreamCreateWithFlags(&gpu->queues[i].stream, cudaStreamNonBlocking), err);
    return QL_OK;
}

ql_status ql_gpu_open(const ql_gpu_card *card, const ql_gpu_options *options, ql_device **out, ql_error *err)
{
    *out = NULL;
    ql_gpu *gpu = malloc(sizeof *gpu);
    if (!gpu)
        return ql_fail(err, QL_ERR_MEMORY, "out of host memory");
    *gpu = (ql_gpu){.device = {.ops = &ql_gpu_ops, .precision = options->precision, .identity = card->identity},
                    .card = *card,
                    .plain_streams = options->plain_streams,
                    .recipes = {options->precision, QL_GPU_MOST_WORK_BYTES, QL_GPU_FASTEST},
                    .lock = PTHREAD_MUTEX_INITIALIZER};
    ql_status status = fill(gpu, options->queue_count, err);
    if (status == QL_OK)
        *out = &gpu->device;
    else
        ql_gpu_destroy(&gpu->device);
    return status;
}

/* Statuses are dropped here and in the other closing functions: every result has been waited for and checked by now,
 * and after a fault each further call would only repeat it. */
void ql_gpu_destroy(ql_device *device)
{
    ql_gpu *gpu = (ql_gpu *)device;
    (void)cudaSetDevice(gpu->card.ordinal);
    (void)cudaDeviceSynchronize();
    ql_gpu_forget(&gpu->memo);
    for (int i = 0; i < device->queue_count; i++)
        close_queue(&gpu->queues[i]);
    ql_gpu_stopwatch_close(&gpu->watch);
    ql_gpu_tables_close(&gpu->tables);
    ql_gpu_staging_close(&gpu->staging);
    if (gpu->handover)
        (void)cudaEventDestroy(gpu->handover);
    ql_gpu_lanes_close(&gpu->lanes);
    (void)cudaFree(gpu->pool);
    pthread_mutex_destroy(&gpu->lock);
    free(gpu->queues);
    free(gpu);
}
