/* cuBLAS on the streams. It stands apart so that flows can be linked without it. */
#include "gpu/runtime/streams.h"

static ql_status add_handle(const ql_gpu_blas *blas, ql_gpu_stream *stream, size_t workspace_bytes, ql_error *err)
{
    QL_TRY_CUDA(cudaMalloc(&stream->workspace, workspace_bytes), err);
    cublasHandle_t handle;
    QL_TRY(ql_gpu_blas_status(blas, blas->create(&handle), "cublasCreate", err));
    stream->handle = handle;
    QL_TRY(ql_gpu_blas_status(blas, blas->set_stream(handle, stream->stream), "cublasSetStream", err));
    /* Last, because setting the stream drops it. Without one, cuBLAS would allocate inside our graphs. */
    return ql_gpu_blas_status(blas, blas->set_workspace(handle, stream->workspace, workspace_bytes),
                              "cublasSetWorkspace", err);
}

ql_status ql_gpu_streams_open_with_blas(ql_gpu_streams *streams, size_t workspace_bytes, ql_error *err)
{
    QL_TRY(ql_gpu_blas_load(&streams->blas, err));
    QL_TRY(ql_gpu_streams_open(streams, err));
    for (int i = 0; i < QL_GPU_STREAMS; i++)
        QL_TRY(add_handle(&streams->blas, &streams->stream[i], workspace_bytes, err));
    return QL_OK;
}
