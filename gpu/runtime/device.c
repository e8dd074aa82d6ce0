/* The device interface on the CUDA runtime. */
#include "base/text.h"
#include "gpu/runtime/state.h"

static ql_gpu *gpu_of(ql_device *device)
{
    return (ql_gpu *)device;
}

/* ---- Memory ---- */

static ql_status reserve(ql_device *device, int64_t bytes, ql_error *err)
{
    ql_gpu *gpu = gpu_of(device);
    QL_TRY(ql_gpu_enter(gpu, err));
    QL_TRY_CUDA(cudaDeviceSynchronize(), err);
    ql_gpu_forget(&gpu->graph_cache);
    void *pool = gpu->pool;
    gpu->pool = NULL;
    gpu->pool_bytes = 0;
    QL_TRY_CUDA(cudaFree(pool), err);
    if (bytes == 0)
        return QL_OK;

    cudaError_t code = cudaMalloc(&pool, (size_t)bytes);
    if (code == cudaErrorMemoryAllocation) {
        size_t free_bytes, total;
        (void)cudaGetLastError();
        QL_TRY_CUDA(cudaMemGetInfo(&free_bytes, &total), err);
        return ql_fail(err, QL_ERR_INPUT, "the tensors need %s, but %s has only %s free; give a smaller --memory",
                       ql_bytes_text((double)bytes).text, gpu->card.name, ql_bytes_text((double)free_bytes).text);
    }
    QL_TRY(ql_gpu_status(code, "cudaMalloc", err));
    gpu->pool = pool;
    gpu->pool_bytes = bytes;
    return QL_OK;
}

static ql_status check_in_pool(const ql_gpu *gpu, ql_address address, int64_t bytes, ql_error *err)
{
    if (address < 0 || bytes < 0 || address > gpu->pool_bytes - bytes)
        return ql_fail(err, QL_ERR_INTERNAL, "a copy of %lld bytes at %lld leaves the pool", (long long)bytes,
                       (long long)address);
    return QL_OK;
}

static ql_status allocate_pinned(ql_device *device, int64_t bytes, void **out, ql_error *err)
{
    *out = NULL;
    QL_TRY(ql_gpu_enter(gpu_of(device), err));
    if (QL_CUDA(cudaHostAlloc(out, (size_t)bytes, cudaHostAllocDefault), err) == QL_OK)
        return QL_OK;
    return ql_wrap(err, "cannot pin %s of host memory (a smaller --host-memory needs less)",
                   ql_bytes_text((double)bytes).text);
}

static void free_pinned(ql_device *device, void *block)
{
    (void)cudaSetDevice(gpu_of(device)->card.ordinal);
    (void)cudaFreeHost(block);
}

static ql_status copy(const ql_gpu *gpu, int queue, void *to, const void *from, int64_t bytes,
                      enum cudaMemcpyKind direction, ql_error *err)
{
    QL_TRY(ql_gpu_enter(gpu, err));
    return QL_CUDA(cudaMemcpyAsync(to, from, (size_t)bytes, direction, gpu->queues[queue].stream), err);
}

static ql_status copy_in(ql_device *device, int queue, ql_address to, const void *from, int64_t bytes, ql_error *err)
{
    ql_gpu *gpu = gpu_of(device);
    QL_TRY(check_in_pool(gpu, to, bytes, err));
    return copy(gpu, queue, (char *)gpu->pool + to, from, bytes, cudaMemcpyHostToDevice, err);
}

static ql_status copy_out(ql_device *device, int queue, void *to, ql_address from, int64_t bytes, ql_error *err)
{
    ql_gpu *gpu = gpu_of(device);
    QL_TRY(check_in_pool(gpu, from, bytes, err));
    return copy(gpu, queue, to, (char *)gpu->pool + from, bytes, cudaMemcpyDeviceToHost, err);
}

static ql_status copy_within(ql_device *device, int queue, ql_address to, ql_address from, int64_t bytes, ql_error *err)
{
    ql_gpu *gpu = gpu_of(device);
    QL_TRY(check_in_pool(gpu, to, bytes, err));
    QL_TRY(check_in_pool(gpu, from, bytes, err));
    return copy(gpu, queue, (char *)gpu->pool + to, (char *)gpu->pool + from, bytes, cudaMemcpyDeviceToDevice, err);
}

/* ---- Kernels ---- */

typedef struct preparation {
    const ql_step *step;
    ql_gpu_recipe_options options;
    int64_t work_given;
    ql_gpu_prepared *prepared;
} preparation;

/* The recipe that the step asked for, or one for the smaller work space that it was given. */
static ql_status write_recipe(ql_arena *arena, void *context, ql_error *err)
{
    (void)err;
    static const uint32_t one_tile = 1;
    preparation *p = context;
    ql_gpu_recipe recipe = ql_gpu_recipe_of(arena, p->step, &p->options);
    if (recipe.work_bytes > p->work_given) {
        ql_arena_reset(arena);
        p->options.work_bytes = p->work_given;
        recipe = ql_gpu_recipe_of(arena, p->step, &p->options);
    }
    p->prepared = QL_NEW(arena, ql_gpu_prepared, 1);
    *p->prepared = (ql_gpu_prepared){.kernel = {p->step, 1, &one_tile}, .arena = arena, .recipe = recipe};
    return QL_OK;
}

static void release(ql_device *device, ql_kernel *kernel)
{
    if (!kernel)
        return;
    ql_gpu_prepared *prepared = (ql_gpu_prepared *)kernel;
    ql_gpu_forget(&gpu_of(device)->graph_cache);
    ql_gpu_table_free(&prepared->table);
    ql_arena_destroy(prepared->arena);
}

static ql_status upload_table(ql_gpu *gpu, ql_gpu_prepared *prepared, ql_error *err)
{
    size_t bytes = prepared->recipe.table.count;
    QL_TRY(ql_gpu_enter(gpu, err));
    QL_TRY(ql_gpu_table_create(&gpu->tables, bytes, &prepared->table, err));
    return ql_gpu_upload(&gpu->staging, gpu->streams.stream[0].stream, prepared->table.bytes,
                         prepared->recipe.table.items, bytes, err);
}

static ql_status prepare(ql_device *device, const ql_step *step, ql_kernel **out, ql_error *err)
{
    *out = NULL;
    ql_gpu *gpu = gpu_of(device);
    preparation p = {step, gpu->recipes, step->work_bytes, NULL};
    ql_arena *arena = ql_arena_create();
    ql_status status =
        arena ? ql_arena_run(arena, write_recipe, &p, err) : ql_fail(err, QL_ERR_MEMORY, "out of host memory");
    if (status != QL_OK) {
        ql_arena_destroy(arena);
        return status;
    }
    status = upload_table(gpu, p.prepared, err);
    if (status == QL_OK)
        *out = &p.prepared->kernel;
    else
        release(device, &p.prepared->kernel);
    return status;
}

static ql_status hand_over(const ql_gpu *gpu, cudaStream_t from, cudaStream_t to, ql_error *err)
{
    QL_TRY_CUDA(cudaEventRecord(gpu->handover, from), err);
    return QL_CUDA(cudaStreamWaitEvent(to, gpu->handover, cudaEventWaitDefault), err);
}

ql_status ql_gpu_submit(ql_gpu *gpu, int queue, ql_gpu_flow *flow, ql_error *err)
{
    cudaStream_t own = gpu->queues[queue].stream, origin = gpu->streams.stream[0].stream;
    QL_TRY(ql_gpu_flow_prepare(flow, &gpu->streams, gpu->plain_streams, err));
    QL_TRY(hand_over(gpu, own, origin, err));
    QL_TRY(ql_gpu_stopwatch_start(&gpu->watch, origin, err));
    QL_TRY(ql_gpu_flow_launch(flow, &gpu->streams, err));
    QL_TRY(ql_gpu_stopwatch_stop(&gpu->watch, origin, err));
    return hand_over(gpu, origin, own, err);
}

static ql_status launch_stretch(ql_device *device, int queue, const ql_call *calls, size_t count, ql_error *err)
{
    ql_gpu *gpu = gpu_of(device);
    QL_TRY(ql_gpu_enter(gpu, err));
    pthread_mutex_lock(&gpu->lock);
    ql_status status = count ? ql_gpu_launch_calls(gpu, queue, calls, count, err) : QL_OK;
    pthread_mutex_unlock(&gpu->lock);
    return status;
}

static ql_status launch(ql_device *device, int queue, const ql_launch *tile, ql_error *err)
{
    return launch_stretch(device, queue, &(ql_call){tile->kernel, tile->addresses}, 1, err);
}

static double flops(const ql_device *device)
{
    return ((const ql_gpu *)device)->flops;
}

static ql_status kernel_seconds(ql_device *device, double *seconds, ql_error *err)
{
    ql_gpu *gpu = gpu_of(device);
    QL_TRY(ql_gpu_enter(gpu, err));
    return ql_gpu_stopwatch_read(&gpu->watch, seconds, err);
}

/* ---- Events ---- */

static cudaEvent_t *event_of(const ql_gpu *gpu, ql_event event)
{
    return &gpu->queues[event.queue].events[event.ticket % QL_GPU_QUEUE_EVENTS];
}

static ql_status record(ql_device *device, int queue, ql_event *out, ql_error *err)
{
    ql_gpu *gpu = gpu_of(device);
    QL_TRY(ql_gpu_enter(gpu, err));
    *out = (ql_event){queue, gpu->queues[queue].tickets++};
    if (!*event_of(gpu, *out))
        QL_TRY(ql_gpu_event_create(event_of(gpu, *out), err));
    return QL_CUDA(cudaEventRecord(*event_of(gpu, *out), gpu->queues[queue].stream), err);
}

static ql_status await(ql_device *device, int queue, ql_event event, ql_error *err)
{
    ql_gpu *gpu = gpu_of(device);
    QL_TRY(ql_gpu_enter(gpu, err));
    return QL_CUDA(cudaStreamWaitEvent(gpu->queues[queue].stream, *event_of(gpu, event), cudaEventWaitDefault), err);
}

static ql_status wait_for(ql_device *device, ql_event event, ql_error *err)
{
    ql_gpu *gpu = gpu_of(device);
    QL_TRY(ql_gpu_enter(gpu, err));
    return QL_CUDA(cudaEventSynchronize(*event_of(gpu, event)), err);
}

const ql_device_ops ql_gpu_ops = {
    .name = "cuda",
    .is_gpu = true,
    .destroy = ql_gpu_destroy,
    .reserve = reserve,
    .allocate_pinned = allocate_pinned,
    .free_pinned = free_pinned,
    .copy_within = copy_within,
    .copy_in = copy_in,
    .copy_out = copy_out,
    .work_bytes = ql_gpu_work_bytes,
    .prepare = prepare,
    .release = release,
    .launch = launch,
    .launch_stretch = launch_stretch,
    .flops = flops,
    .kernel_seconds = kernel_seconds,
    .record = record,
    .await = await,
    .wait = wait_for,
};
