/* The CUDA runtime's statuses as ours. No state. */
#ifndef QL_GPU_RUNTIME_STATUS_H
#define QL_GPU_RUNTIME_STATUS_H

#include "base/error.h"

#include <cuda_runtime_api.h>

/* Names the function at the start of `call`. */
void ql_gpu_record_failure(cudaError_t code, const char *call, ql_error *err);

static inline ql_status ql_gpu_status(cudaError_t code, const char *call, ql_error *err)
{
    if (code == cudaSuccess)
        return QL_OK;
    ql_gpu_record_failure(code, call, err);
    return QL_ERR_DEVICE;
}

#define QL_CUDA(call, err) ql_gpu_status(call, #call, err)
#define QL_TRY_CUDA(call, err) QL_TRY(ql_gpu_status(call, #call, err))

#endif
