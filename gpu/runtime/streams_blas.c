/* cuBLAS on the lanes. It stands apart so that flows can be linked without it. */
#include "gpu/runtime/streams.h"

static ql_status add_handle(const ql_gpu_blas *blas, ql_gpu_lane *lane, size_t workspace_bytes, ql_error *err)
{
    QL_TRY_CUDA(cudaMalloc(&lane->workspace, workspace_bytes), err);
    cublasHandle_t handle;
    QL_TRY(ql_gpu_blas_status(blas, blas->create(&handle), "cublasCreate", err));
    lane->handle = handle;
    QL_TRY(ql_gpu_blas_status(blas, blas->set_stream(handle, lane->stream), "cublasSetStream", err));
    /* Last, because setting the stream drops it. Without one, cuBLAS would allocate inside our graphs. */
    return ql_gpu_blas_status(blas, blas->set_workspace(handle, lane->workspace, workspace_bytes), "cublasSetWorkspace",
                              err);
}

ql_status ql_gpu_lanes_open_with_blas(ql_gpu_lanes *lanes, size_t workspace_bytes, ql_error *err)
{
    QL_TRY(ql_gpu_blas_load(&lanes->blas, err));
    QL_TRY(ql_gpu_lanes_open(lanes, err));
    for (int i = 0; i < QL_GPU_LANES; i++)
        QL_TRY(add_handle(&lanes->blas, &lanes->lane[i], workspace_bytes, err));
    return QL_OK;
}
