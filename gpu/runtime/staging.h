/* Sends the kernels' tables from ordinary host memory to the device, through two small pinned buffers: while the GPU
 * empties one, the host fills the other. One thread at a time uses them, always with the same stream. */
#ifndef QL_GPU_RUNTIME_STAGING_H
#define QL_GPU_RUNTIME_STAGING_H

#include "gpu/runtime/status.h"

typedef struct ql_gpu_staging {
    struct ql_gpu_stage {
        void *bytes;
        cudaEvent_t free; /* Fires when the GPU is done with the bytes. */
    } stages[2];
    int turn;
    size_t filled; /* Of that stage. */
} ql_gpu_staging;

/* For a zeroed one. Close it after a failure too, and only when its stream is idle. */
ql_status ql_gpu_staging_open(ql_gpu_staging *staging, ql_error *err);
void ql_gpu_staging_close(ql_gpu_staging *staging);

/* Returns when `from` has been read, which may be before the copy is done. */
ql_status ql_gpu_upload(ql_gpu_staging *staging, cudaStream_t stream, char *to, const char *from, size_t bytes,
                        ql_error *err);

/* An event whose waiter sleeps. A spinning one would take the core from the reader of files. */
ql_status ql_gpu_event_create(cudaEvent_t *event, ql_error *err);

#endif
