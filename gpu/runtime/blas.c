#include "gpu/runtime/blas.h"

#include <dlfcn.h>
#include <string.h>

#define TEXT_OF(token) #token
#define LIBRARY_OF(major) "libcublas.so." TEXT_OF(major)

ql_status ql_gpu_blas_load(ql_gpu_blas *blas, ql_error *err)
{
    void *library = dlopen(LIBRARY_OF(CUBLAS_VER_MAJOR), RTLD_NOW | RTLD_LOCAL);
    if (!library)
        library = dlopen(QL_TOOLKIT_LIBRARIES "/" LIBRARY_OF(CUBLAS_VER_MAJOR), RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return ql_fail(err, QL_ERR_INPUT, "cannot load cuBLAS (%s); add its folder to LD_LIBRARY_PATH", dlerror());

    /* The names without _v2 are an older interface, with other arguments. */
    const struct {
        const char *name;
        void *slot;
    } functions[] = {
        {"cublasCreate_v2", &blas->create},
        {"cublasDestroy_v2", &blas->destroy},
        {"cublasSetStream_v2", &blas->set_stream},
        {"cublasSetWorkspace_v2", &blas->set_workspace},
        {"cublasGetStatusString", &blas->status_text},
        {"cublasZgemm_v2_64", &blas->zgemm},
        {"cublasCgemm_v2_64", &blas->cgemm},
        {"cublasZgemmStridedBatched_64", &blas->zgemm_strided},
        {"cublasCgemmStridedBatched_64", &blas->cgemm_strided},
        {"cublasZgemmBatched_64", &blas->zgemm_listed},
        {"cublasCgemmBatched_64", &blas->cgemm_listed},
    };
    for (size_t i = 0; i < QL_COUNT(functions); i++) {
        void *function = dlsym(library, functions[i].name);
        if (!function)
            return ql_fail(err, QL_ERR_INPUT, "this cuBLAS lacks %s", functions[i].name);
        memcpy(functions[i].slot, &function, sizeof function);
    }
    return QL_OK;
}

ql_status ql_gpu_blas_status(const ql_gpu_blas *blas, cublasStatus_t code, const char *function, ql_error *err)
{
    if (code == CUBLAS_STATUS_SUCCESS)
        return QL_OK;
    return ql_fail(err, QL_ERR_DEVICE, "%s failed: %s (cuBLAS status %d)", function, blas->status_text(code),
                   (int)code);
}

static cublasOperation_t operation(const ql_gpu_gemm *gemm, int operand)
{
    static const cublasOperation_t operations[] = {
        [QL_GPU_AS_STORED] = CUBLAS_OP_N, [QL_GPU_TRANSPOSED] = CUBLAS_OP_T, [QL_GPU_ADJOINT] = CUBLAS_OP_C};
    return operations[gemm->reading[operand]];
}

/* The three calls of one precision. Their arguments differ only in type, which C cannot abstract. */
#define DEFINE_MULTIPLY(name, number, plain, strided_batch, listed_batch)                                              \
    static cublasStatus_t name(const ql_gpu_blas *blas, cublasHandle_t handle, const ql_gpu_bound_gemm *call)          \
    {                                                                                                                  \
        const ql_gpu_gemm *g = call->gemm;                                                                             \
        const number alpha = {creal(g->alpha), cimag(g->alpha)}, beta = {g->overwrites ? 0 : 1, 0};                    \
        cublasOperation_t op_a = operation(g, QL_GPU_A), op_b = operation(g, QL_GPU_B);                                \
        void *a = call->at[QL_GPU_A], *b = call->at[QL_GPU_B], *c = call->at[QL_GPU_OUT];                              \
        int64_t lda = g->leading[QL_GPU_A], ldb = g->leading[QL_GPU_B], ldc = g->leading[QL_GPU_OUT];                  \
        if (call->listed)                                                                                              \
            return blas->listed_batch(handle, op_a, op_b, g->m, g->n, g->k, &alpha, a, lda, b, ldb, &beta, c, ldc,     \
                                      call->count);                                                                    \
        if (call->count == 1)                                                                                          \
            return blas->plain(handle, op_a, op_b, g->m, g->n, g->k, &alpha, a, lda, b, ldb, &beta, c, ldc);           \
        return blas->strided_batch(handle, op_a, op_b, g->m, g->n, g->k, &alpha, a, lda, call->stride[QL_GPU_A], b,    \
                                   ldb, call->stride[QL_GPU_B], &beta, c, ldc, call->stride[QL_GPU_OUT], call->count); \
    }

DEFINE_MULTIPLY(multiply_double, cuDoubleComplex, zgemm, zgemm_strided, zgemm_listed)
DEFINE_MULTIPLY(multiply_single, cuComplex, cgemm, cgemm_strided, cgemm_listed)

ql_status ql_gpu_multiply(const ql_gpu_blas *blas, cublasHandle_t handle, const ql_gpu_bound_gemm *bound, ql_error *err)
{
    const ql_gpu_gemm *gemm = bound->gemm;
    bool single = bound->precision == QL_SINGLE;
    cublasStatus_t code = (single ? multiply_single : multiply_double)(blas, handle, bound);
    if (ql_gpu_blas_status(blas, code, single ? "cublasCgemm" : "cublasZgemm", err) == QL_OK)
        return QL_OK;
    return ql_wrap(err, "in a batch of %lld products of %lld x %lld x %lld", (long long)bound->count,
                   (long long)gemm->m, (long long)gemm->n, (long long)gemm->k);
}
