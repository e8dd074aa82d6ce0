/* CBLAS has no way to control threads or memory, so each maker's own calls are used where they exist. Every symbol is
 * weak, and NULL if no library of the program has it. */
#include "cpu/blas.h"

#include "base/text.h"

#include <stdlib.h>
#include <sys/mman.h>

#define WEAK __attribute__((weak))

WEAK ql_gemm cblas_zgemm, cblas_cgemm;

WEAK int openblas_get_parallel(void);
WEAK int openblas_get_num_threads(void);
WEAK void openblas_set_num_threads(int count);
WEAK void *blas_memory_alloc(int position);
WEAK void blas_memory_free(void *buffer);

WEAK int64_t bli_thread_get_num_threads(void);
WEAK void bli_thread_set_num_threads(int64_t count);

WEAK int MKL_Set_Num_Threads_Local(int count);
WEAK void omp_set_num_threads(int count);

enum { OPENBLAS_BUFFER_BYTES = 130 << 20 }; /* 128 MiB on x86-64 and at most that on AArch64, and a margin. */

bool ql_blas_buffer_fits(void)
{
    void *trial = mmap(NULL, OPENBLAS_BUFFER_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return trial != MAP_FAILED && munmap(trial, OPENBLAS_BUFFER_BYTES) == 0;
}

bool ql_blas_maps_as_it_loads(void)
{
    enum { WITH_OPENMP = 2 };
    return openblas_get_parallel && openblas_get_parallel() == WITH_OPENMP;
}

/* OpenBLAS maps a buffer for each call that overlaps others, and keeps it for later ones. If the mapping fails, it
 * tries again for ever. So all are mapped now, each once it is known to fit. */
static ql_status map_openblas_buffers(int count, ql_error *err)
{
    void **buffers = calloc((size_t)count, sizeof *buffers);
    int mapped = 0;
    while (buffers && mapped < count && ql_blas_buffer_fits() && (buffers[mapped] = blas_memory_alloc(0)))
        mapped++;
    for (int i = 0; i < mapped; i++)
        blas_memory_free(buffers[i]);
    free(buffers);
    if (mapped == count)
        return QL_OK;
    return ql_fail(err, QL_ERR_INPUT,
                   "OpenBLAS needs %s of address space for each thread, and there is room for %d of %d; raise ulimit, "
                   "or set QUARKLOOM_KERNELS=portable",
                   ql_bytes_text(OPENBLAS_BUFFER_BYTES).text, mapped, count);
}

static int64_t get_threads(void)
{
    if (openblas_get_num_threads)
        return openblas_get_num_threads();
    return bli_thread_get_num_threads ? bli_thread_get_num_threads() : 1;
}

static void set_threads(int64_t count)
{
    if (openblas_set_num_threads)
        openblas_set_num_threads((int)count);
    else if (bli_thread_set_num_threads)
        bli_thread_set_num_threads(count);
}

ql_status ql_blas_open(ql_precision precision, int workers, ql_blas *out, ql_error *err)
{
    *out = (ql_blas){0};
    ql_gemm *gemm = precision == QL_SINGLE ? cblas_cgemm : cblas_zgemm;
    if (!gemm)
        return ql_fail(err, QL_ERR_INPUT, "this program is linked with no CBLAS");
    if (workers > 1 && openblas_get_parallel && !openblas_get_parallel())
        return ql_fail(err, QL_ERR_INPUT, "this OpenBLAS is a serial build, which threads cannot share");
    if (blas_memory_alloc && blas_memory_free)
        QL_TRY(map_openblas_buffers(QL_MAX(workers, 1), err));
    *out = (ql_blas){gemm, get_threads()};
    if (out->former_threads > 1)
        set_threads(1);
    return QL_OK;
}

void ql_blas_close(const ql_blas *blas)
{
    if (blas->former_threads > 1)
        set_threads(blas->former_threads);
}

void ql_blas_enter(void)
{
    if (MKL_Set_Num_Threads_Local)
        MKL_Set_Num_Threads_Local(1);
    if (omp_set_num_threads)
        omp_set_num_threads(1);
}
