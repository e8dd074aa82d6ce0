#include "gpu/runtime/staging.h"

#include "base/number.h"

#include <string.h>

static const size_t stage_bytes = 4 << 20;

ql_status ql_gpu_event_create(cudaEvent_t *event, ql_error *err)
{
    return QL_CUDA(cudaEventCreateWithFlags(event, cudaEventDisableTiming | cudaEventBlockingSync), err);
}

ql_status ql_gpu_staging_open(ql_gpu_staging *staging, ql_error *err)
{
    for (size_t i = 0; i < QL_COUNT(staging->stages); i++) {
        QL_TRY_CUDA(cudaHostAlloc(&staging->stages[i].bytes, stage_bytes, cudaHostAllocDefault), err);
        QL_TRY(ql_gpu_event_create(&staging->stages[i].free, err));
    }
    return QL_OK;
}

void ql_gpu_staging_close(ql_gpu_staging *staging)
{
    for (size_t i = 0; i < QL_COUNT(staging->stages); i++) {
        if (staging->stages[i].bytes)
            (void)cudaFreeHost(staging->stages[i].bytes);
        if (staging->stages[i].free)
            (void)cudaEventDestroy(staging->stages[i].free);
    }
}

/* Leaves a full stage to the GPU, and waits until it has emptied the other. */
static ql_status change_stage(ql_gpu_staging *staging, cudaStream_t stream, ql_error *err)
{
    QL_TRY_CUDA(cudaEventRecord(staging->stages[staging->turn].free, stream), err);
    staging->turn = !staging->turn;
    staging->filled = 0;
    return QL_CUDA(cudaEventSynchronize(staging->stages[staging->turn].free), err);
}

ql_status ql_gpu_upload(ql_gpu_staging *staging, cudaStream_t stream, char *to, const char *from, size_t bytes,
                        ql_error *err)
{
    for (size_t done = 0, sub_batch; done < bytes; done += sub_batch) {
        if (staging->filled == stage_bytes)
            QL_TRY(change_stage(staging, stream, err));
        sub_batch = QL_MIN(bytes - done, stage_bytes - staging->filled);
        void *staged = memcpy((char *)staging->stages[staging->turn].bytes + staging->filled, from + done, sub_batch);
        staging->filled += sub_batch;
        QL_TRY_CUDA(cudaMemcpyAsync(to + done, staged, sub_batch, cudaMemcpyHostToDevice, stream), err);
    }
    return QL_OK;
}
