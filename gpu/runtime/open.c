/* Finding, opening and closing a card. */
#include "gpu/runtime/state.h"

#include <stdio.h>

/* What NVIDIA recommends for each stream of cuBLAS. */
enum { WORKSPACE_BYTES = 4 << 20, HOPPER_WORKSPACE_BYTES = 32 << 20 };
enum { AMPERE = 8, HOPPER = 9 };

const char *ql_gpu_toolkit(void)
{
    return QL_TOOLKIT_VERSION;
}

ql_status ql_gpu_count(int *count, ql_error *err)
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

/* A processor has 64 or 128 single-precision lanes, each with one multiply-add in a cycle. */
static ql_status estimate_rates(ql_gpu_card *card, ql_error *err)
{
    int kilohertz, single_to_double;
    QL_TRY_CUDA(cudaDeviceGetAttribute(&kilohertz, cudaDevAttrClockRate, card->ordinal), err);
    QL_TRY_CUDA(cudaDeviceGetAttribute(&single_to_double, cudaDevAttrSingleToDoublePrecisionPerfRatio, card->ordinal),
                err);
    int capability = 10 * card->generation + card->revision;
    int streams = capability == 60 || (capability >= 70 && capability <= 80) ? 64 : 128;
    card->single_flops = 2e3 * kilohertz * streams * card->processors;
    card->double_flops = card->single_flops / QL_MAX(single_to_double, 1);
    return QL_OK;
}

ql_status ql_gpu_describe(int ordinal, ql_gpu_card *card, ql_error *err)
{
    struct cudaDeviceProp properties;
    QL_TRY_CUDA(cudaGetDeviceProperties(&properties, ordinal), err);
    *card = (ql_gpu_card){.ordinal = ordinal,
                          .identity = ql_hash_bytes(&properties.uuid, sizeof properties.uuid) | 1,
                          .generation = properties.major,
                          .revision = properties.minor,
                          .processors = properties.multiProcessorCount,
                          .pci_domain = (unsigned)properties.pciDomainID,
                          .pci_bus = (unsigned)properties.pciBusID,
                          .pci_device = (unsigned)properties.pciDeviceID};
    snprintf(card->name, sizeof card->name, "%s", properties.name);
    return estimate_rates(card, err);
}

ql_status ql_gpu_find(int number, ql_gpu_card *card, ql_error *err)
{
    int count = 0;
    QL_TRY(ql_gpu_count(&count, err));
    QL_TRY(ql_gpu_describe(number % count, card, err));
    return measure_memory(card, err);
}

/* Why CUDA has no kernels for a card, or NULL if `code` means something else. */
static const char *cause_of_no_kernels(cudaError_t code)
{
    switch (code) {
    case cudaErrorNoKernelImageForDevice:
    case cudaErrorInvalidDeviceFunction:
        return "";
    case cudaErrorJitCompilerNotFound:
        return ", and the driver's PTX compiler (libnvidia-ptxjitcompiler) is not installed";
    case cudaErrorUnsupportedPtxVersion:
        return ", and the driver is too old to compile the PTX of CUDA " QL_TOOLKIT_VERSION;
    case cudaErrorJitCompilationDisabled:
        return ", and CUDA_DISABLE_PTX_JIT forbids compiling them";
    default:
        return NULL;
    }
}

/* Also loads them, which CUDA would otherwise do at their first launch. */
static ql_status check_kernels(const ql_gpu *gpu, ql_error *err)
{
    for (ql_gpu_kernel kernel = 0; kernel < QL_GPU_KERNEL_COUNT; kernel++) {
        struct cudaFuncAttributes attributes;
        ql_gpu_entry entry = ql_gpu_entry_of(kernel, gpu->device.precision == QL_SINGLE);
        cudaError_t code = cudaFuncGetAttributes(&attributes, entry.function);
        const char *cause = cause_of_no_kernels(code);
        if (cause)
            return ql_fail(err, QL_ERR_INPUT,
                           "this build has no kernels for %s%s; add %d%d to CMAKE_CUDA_ARCHITECTURES", gpu->card.name,
                           cause, gpu->card.generation, gpu->card.revision);
        QL_TRY(ql_gpu_status(code, "cudaFuncGetAttributes", err));
        QL_TRY_CUDA(
            cudaFuncSetAttribute(entry.function, cudaFuncAttributeMaxDynamicSharedMemorySize, (int)entry.shared_bytes),
            err);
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
    QL_TRY(ql_gpu_streams_open_with_blas(
        &gpu->streams, gpu->card.generation >= HOPPER ? HOPPER_WORKSPACE_BYTES : WORKSPACE_BYTES, err));
    QL_TRY(ql_gpu_event_create(&gpu->handover, err));
    QL_TRY(ql_gpu_staging_open(&gpu->staging, err));
    QL_TRY(ql_gpu_stopwatch_open(&gpu->watch, gpu->streams.stream[0].stream, &gpu->device.spans, err));
    for (int i = 0; i < queue_count; i++)
        QL_TRY_CUDA(cudaStreamCreateWithFlags(&gpu->queues[i].stream, cudaStreamNonBlocking), err);
    return QL_OK;
}

/* For double precision. Since Ampere every card has the instructions, but only the data centres' cards are fast. */
static bool has_tensor_cores(const ql_gpu_card *card)
{
    return card->generation >= AMPERE && 2 * card->double_flops >= card->single_flops;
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
                    .recipes = {options->precision,
                                QL_GPU_MOST_WORK_BYTES,
                                QL_GPU_FASTEST,
                                {card->processors, !has_tensor_cores(card)}},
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
    ql_gpu_forget(&gpu->graph_cache);
    for (int i = 0; i < device->queue_count; i++)
        close_queue(&gpu->queues[i]);
    ql_gpu_stopwatch_close(&gpu->watch);
    ql_gpu_tables_close(&gpu->tables);
    ql_gpu_staging_close(&gpu->staging);
    if (gpu->handover)
        (void)cudaEventDestroy(gpu->handover);
    ql_gpu_streams_close(&gpu->streams);
    (void)cudaFree(gpu->pool);
    pthread_mutex_destroy(&gpu->lock);
    free(gpu->queues);
    free(gpu);
}
