/* cuBLAS: column-major, by plain loops. The products of a batch all read before any writes, as if they ran at once. */
#include "tests/gpu/stand_in/machine.h"

#include "base/number.h"

#include <cublas_v2.h>
#include <stdlib.h>
#include <string.h>

struct cublasContext {
    int card;
    cudaStream_t stream;
    void *workspace;
};

typedef struct matrices {
    const void *at; /* The first, or a list of them on the device. */
    cublasOperation_t operation;
    int64_t leading, stride;
} matrices;

typedef struct gemm {
    bool single, listed;
    int64_t m, n, k, count;
    ql_complex alpha, beta;
    matrices a, b, c;
} gemm;

static size_t element_bytes(const gemm *g)
{
    return g->single ? sizeof(cuComplex) : sizeof(cuDoubleComplex);
}

/* One matrix of the batch, which is rows x columns after its operation. NULL after a fault. */
static void *locate(const gemm *g, const matrices *x, int64_t which, int64_t rows, int64_t columns)
{
    const char *const *list = g->listed ? device_bytes(x->at, (size_t)g->count * sizeof *list) : NULL;
    if (g->listed && !list)
        return NULL;
    const char *pointer = list ? list[which] : (const char *)x->at + which * x->stride * (int64_t)element_bytes(g);
    if ((uintptr_t)pointer % (list ? 16 : element_bytes(g)) != 0) {
        machine.fault =
            refuse(cudaErrorMisalignedAddress, "a matrix is not aligned to its elements, or if listed to 16 bytes");
        return NULL;
    }
    int64_t height = x->operation == CUBLAS_OP_N ? rows : columns, width = rows + columns - height;
    return device_bytes(pointer, (size_t)((width - 1) * x->leading + height) * element_bytes(g));
}

static ql_complex load(const gemm *g, const void *matrix, int64_t at)
{
    return g->single ? ((const float complex *)matrix)[at] : ((const ql_complex *)matrix)[at];
}

/* Copies op(x) so that its rows, or else its columns, are contiguous. */
static bool fetch(const gemm *g, const matrices *x, int64_t which, bool by_rows, ql_complex *to)
{
    int64_t rows = by_rows ? g->m : g->k, columns = by_rows ? g->k : g->n;
    const void *matrix = locate(g, x, which, rows, columns);
    for (int64_t j = 0; matrix && j < columns; j++)
        for (int64_t i = 0; i < rows; i++) {
            ql_complex value = load(g, matrix, x->operation == CUBLAS_OP_N ? i + j * x->leading : j + i * x->leading);
            to[by_rows ? i * columns + j : j * rows + i] = x->operation == CUBLAS_OP_C ? conj(value) : value;
        }
    return matrix != NULL;
}

static bool multiply(const gemm *g, int64_t which, ql_complex *a, ql_complex *b, ql_complex *result)
{
    const void *c = locate(g, &g->c, which, g->m, g->n);
    if (!c || !fetch(g, &g->a, which, true, a) || !fetch(g, &g->b, which, false, b))
        return false;
    for (int64_t j = 0; j < g->n; j++)
        for (int64_t i = 0; i < g->m; i++) {
            ql_complex sum = 0;
            for (int64_t l = 0; l < g->k; l++)
                sum += a[i * g->k + l] * b[j * g->k + l];
            *result++ = g->alpha * sum + (g->beta == 0 ? 0 : g->beta * load(g, c, i + j * g->c.leading));
        }
    return true;
}

static void store(const gemm *g, int64_t which, const ql_complex *result)
{
    void *c = locate(g, &g->c, which, g->m, g->n);
    for (int64_t j = 0; j < g->n; j++)
        for (int64_t i = 0; i < g->m; i++) {
            if (g->single)
                ((float complex *)c)[i + j * g->c.leading] = (float complex) * result++;
            else
                ((ql_complex *)c)[i + j * g->c.leading] = *result++;
        }
}

static void run_gemm(const void *arguments)
{
    const gemm *g = arguments;
    ql_complex *a = checked(calloc((size_t)(g->m * g->k), sizeof *a));
    ql_complex *b = checked(calloc((size_t)(g->k * g->n), sizeof *b));
    ql_complex *results = checked(calloc((size_t)(g->count * g->m * g->n), sizeof *results));
    bool sound = true;
    for (int64_t i = 0; sound && i < g->count; i++)
        sound = multiply(g, i, a, b, results + i * g->m * g->n);
    for (int64_t i = 0; sound && i < g->count; i++)
        store(g, i, results + i * g->m * g->n);
    free(a);
    free(b);
    free(results);
}

static const char *broken_rule(const struct cublasContext *handle, const gemm *g)
{
    const matrices *all[] = {&g->a, &g->b, &g->c};
    const int64_t rows[] = {g->m, g->k, g->m}, columns[] = {g->k, g->n, g->n};
    if (handle->card != current_card())
        return "the handle belongs to another device";
    if (g->m < 1 || g->n < 1 || g->k < 1 || g->count < 1)
        return "a size is not positive";
    if (g->count > 65535)
        return "a batch is longer than a grid's last axis";
    if (handle->stream && handle->stream->capture && !handle->workspace)
        return "cuBLAS was captured without a work space, and would allocate in the graph";
    for (size_t i = 0; i < QL_COUNT(all); i++) {
        cublasOperation_t operation = all[i]->operation;
        if (operation != CUBLAS_OP_N && operation != CUBLAS_OP_T && operation != CUBLAS_OP_C)
            return "cuBLAS cannot conjugate without transposing";
        if (all[i]->leading < (operation == CUBLAS_OP_N ? rows[i] : columns[i]))
            return "a leading dimension is shorter than its column";
        if (!is_device_pointer(all[i]->at))
            return "a matrix, or a list of them, is not on the device";
    }
    return NULL;
}

static cublasStatus_t leave_blas(cudaError_t code)
{
    leave(code);
    if (code == cudaErrorInvalidValue)
        return CUBLAS_STATUS_INVALID_VALUE;
    return code == cudaSuccess ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_EXECUTION_FAILED;
}

static int by_address(const void *first, const void *second)
{
    return QL_COMPARE(*(const uintptr_t *)first, *(const uintptr_t *)second);
}

static double distinct_matrices(const gemm *g, const matrices *x)
{
    if (!g->listed)
        return x->stride ? (double)g->count : 1;
    size_t bytes = (size_t)g->count * sizeof(uintptr_t), distinct = 0;
    uintptr_t *sorted = memcpy(checked(malloc(bytes)), checked(device_bytes(x->at, bytes)), bytes);
    qsort(sorted, (size_t)g->count, sizeof *sorted, by_address);
    for (int64_t i = 0; i < g->count; i++)
        distinct += i == 0 || sorted[i] != sorted[i - 1];
    free(sorted);
    return (double)distinct;
}

/* The arithmetic, or reading each distinct matrix once and writing the results, whichever takes longer. */
static work priced(const gemm *g)
{
    work what = work_of(run_gemm, g, sizeof *g);
    if (!machine.settings.slowdown)
        return what;
    double m = (double)g->m, n = (double)g->n, k = (double)g->k, results = (double)g->count * m * n;
    double elements =
        (distinct_matrices(g, &g->a) * m + distinct_matrices(g, &g->b) * n) * k + (g->beta == 0 ? 1 : 2) * results;
    what.seconds = QL_MAX(8 * results * k / H100.flops, elements * (double)element_bytes(g) / H100.memory);
    return what;
}

static cublasStatus_t enqueue_gemm(cublasHandle_t handle, gemm g)
{
    cudaError_t code = enter();
    const char *rule = code == cudaSuccess ? broken_rule(handle, &g) : NULL;
    if (rule)
        code = refuse(cudaErrorInvalidValue, rule);
    if (code == cudaSuccess)
        code = submit(handle->stream, priced(&g));
    machine.counts.gemms += code == cudaSuccess;
    return leave_blas(code);
}

#define HEAD(number)                                                                                                   \
    cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, int64_t m, int64_t n, int64_t k,        \
        const number *alpha

#define GEMM(number, is_listed, a, b, c, stride_a, stride_b, stride_c, batch)                                          \
    (gemm)                                                                                                             \
    {                                                                                                                  \
        sizeof(number) == sizeof(cuComplex), is_listed, m, n, k, batch, ql_complex_of(alpha->x, alpha->y),             \
            ql_complex_of(beta->x, beta->y), {a, transa, lda, stride_a}, {b, transb, ldb, stride_b},                   \
            {c, CUBLAS_OP_N, ldc, stride_c},                                                                           \
    }

#define DEFINE_GEMMS(number, plain, strided, listed)                                                                   \
    cublasStatus_t plain(HEAD(number), const number *A, int64_t lda, const number *B, int64_t ldb, const number *beta, \
                         number *C, int64_t ldc)                                                                       \
    {                                                                                                                  \
        return enqueue_gemm(handle, GEMM(number, false, A, B, C, 0, 0, 0, 1));                                         \
    }                                                                                                                  \
    cublasStatus_t strided(HEAD(number), const number *A, int64_t lda, long long strideA, const number *B,             \
                           int64_t ldb, long long strideB, const number *beta, number *C, int64_t ldc,                 \
                           long long strideC, int64_t batchCount)                                                      \
    {                                                                                                                  \
        return enqueue_gemm(handle, GEMM(number, false, A, B, C, strideA, strideB, strideC, batchCount));              \
    }                                                                                                                  \
    cublasStatus_t listed(HEAD(number), const number *const Aarray[], int64_t lda, const number *const Barray[],       \
                          int64_t ldb, const number *beta, number *const Carray[], int64_t ldc, int64_t batchCount)    \
    {                                                                                                                  \
        return enqueue_gemm(handle, GEMM(number, true, Aarray, Barray, Carray, 0, 0, 0, batchCount));                  \
    }

DEFINE_GEMMS(cuDoubleComplex, cublasZgemm_v2_64, cublasZgemmStridedBatched_64, cublasZgemmBatched_64)
DEFINE_GEMMS(cuComplex, cublasCgemm_v2_64, cublasCgemmStridedBatched_64, cublasCgemmBatched_64)

cublasStatus_t cublasCreate_v2(cublasHandle_t *handle)
{
    cudaError_t code = enter();
    if (code == cudaSuccess && (code = check_unsafe_call(false)) == cudaSuccess) {
        *handle = checked(calloc(1, sizeof **handle));
        (*handle)->card = current_card();
        machine.counts.live_objects++;
    }
    return leave_blas(code);
}

cublasStatus_t cublasDestroy_v2(cublasHandle_t handle)
{
    cudaError_t code = enter();
    free(handle);
    machine.counts.live_objects--;
    return leave_blas(code);
}

cublasStatus_t cublasSetStream_v2(cublasHandle_t handle, cudaStream_t streamId)
{
    cudaError_t code = enter();
    handle->stream = streamId;
    handle->workspace = NULL;
    return leave_blas(code);
}

cublasStatus_t cublasSetWorkspace_v2(cublasHandle_t handle, void *workspace, size_t workspaceSizeInBytes)
{
    cudaError_t code = enter();
    if (code == cudaSuccess && ((uintptr_t)workspace % 256 != 0 || !device_bytes(workspace, workspaceSizeInBytes)))
        code = refuse(cudaErrorInvalidValue, "a work space must be on the device, and aligned to 256 bytes");
    handle->workspace = workspace;
    return leave_blas(code);
}

const char *cublasGetStatusString(cublasStatus_t status)
{
    return status == CUBLAS_STATUS_INVALID_VALUE ? "an invalid value" : "an error of the stand-in";
}
