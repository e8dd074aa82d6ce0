/* The streams that kernels run on. Stream 0 is the origin: work on the others forks from it and joins it again.
 * One thread at a time uses them, with their card as its current device. */
#ifndef QL_GPU_RUNTIME_STREAMS_H
#define QL_GPU_RUNTIME_STREAMS_H

#include "gpu/runtime/blas.h"

enum { QL_GPU_STREAMS = 4 };

/* cuBLAS gives the same bits on concurrent streams only if each has a handle and a work space of its own. */
typedef struct ql_gpu_stream {
    cudaStream_t stream;
    cublasHandle_t handle;
    void *workspace;
} ql_gpu_stream;

typedef struct ql_gpu_streams {
    ql_gpu_blas blas;
    ql_gpu_stream stream[QL_GPU_STREAMS];
    cudaEvent_t *events; /* A wait takes an event as it stands, so the same ones serve every flow. */
    size_t event_count;
} ql_gpu_streams;

/* For zeroed streams. Close them after a failure too. */
ql_status ql_gpu_streams_open(ql_gpu_streams *streams, ql_error *err); /* The streams alone. */
ql_status ql_gpu_streams_open_with_blas(ql_gpu_streams *streams, size_t workspace_bytes, ql_error *err);
void ql_gpu_streams_close(ql_gpu_streams *streams);

ql_status ql_gpu_streams_reserve_events(ql_gpu_streams *streams, size_t count, ql_error *err);

#endif
