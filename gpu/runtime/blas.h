/* cuBLAS, loaded at run time, so that the program also starts where it is not installed.
 * A table is read-only once loaded. One thread at a time may use a handle. */
#ifndef QL_GPU_RUNTIME_BLAS_H
#define QL_GPU_RUNTIME_BLAS_H

#include "gpu/recipe/recipe.h"
#include "gpu/runtime/status.h"

#include <cublas_v2.h>

typedef struct ql_gpu_blas {
    __typeof__(cublasCreate_v2) *create;
    __typeof__(cublasDestroy_v2) *destroy;
    __typeof__(cublasSetStream_v2) *set_stream;
    __typeof__(cublasSetWorkspace_v2) *set_workspace;
    __typeof__(cublasGetStatusString) *status_text;
    __typeof__(cublasZgemm_v2_64) *zgemm;
    __typeof__(cublasCgemm_v2_64) *cgemm;
    __typeof__(cublasZgemmStridedBatched_64) *zgemm_strided;
    __typeof__(cublasCgemmStridedBatched_64) *cgemm_strided;
    __typeof__(cublasZgemmBatched_64) *zgemm_listed;
    __typeof__(cublasCgemmBatched_64) *cgemm_listed;
} ql_gpu_blas;

/* The library stays loaded until the process ends. */
ql_status ql_gpu_blas_load(ql_gpu_blas *blas, ql_error *err);

ql_status ql_gpu_blas_status(const ql_gpu_blas *blas, cublasStatus_t code, const char *function, ql_error *err);

enum {
    QL_GPU_LONGEST_BATCH = 65535, /* A batch lies along an axis of a grid that can be no longer. */
    QL_GPU_LISTED_ALIGNMENT = 16  /* cuBLAS cannot see the pointers in a list, and takes them for multiples of this. */
};

/* One call: `count` of a batch's products, on particular tensors. */
typedef struct ql_gpu_bound_gemm {
    const ql_gpu_gemm *gemm;
    ql_precision precision;
    int64_t count;
    bool listed;
    void *at[QL_GPU_OPERANDS];       /* On the device: a list of the matrices, or else the first of them. */
    int64_t stride[QL_GPU_OPERANDS]; /* From one to the next, in elements. */
} ql_gpu_bound_gemm;

ql_status ql_gpu_multiply(const ql_gpu_blas *blas, cublasHandle_t handle, const ql_gpu_bound_gemm *bound,
                          ql_error *err);

#endif
