/* The CBLAS that the program is linked with, for the CPUs that our kernels are not written for. */
#ifndef QL_CPU_BLAS_H
#define QL_CPU_BLAS_H

#include "base/error.h"
#include "ir/shape.h"

/* cblas_zgemm or cblas_cgemm. */
typedef void ql_gemm(int order, int op_a, int op_b, int rows, int columns, int depth, const void *alpha, const void *a,
                     int lead_a, const void *b, int lead_b, const void *beta, void *out, int lead_out);

typedef struct ql_blas {
    ql_gemm *gemm;
    int64_t former_threads;
} ql_blas;

/* Readies the BLAS for `workers` threads that call it at once, and stops its own threads, for the whole process, until
 * it is closed. Fails with QL_ERR_INPUT if there is none, or it cannot serve them, and then leaves *out zeroed. */
ql_status ql_blas_open(ql_precision precision, int workers, ql_blas *out, ql_error *err);
void ql_blas_close(const ql_blas *blas); /* Accepts a zeroed one. */

/* As it loads, an OpenBLAS built with OpenMP maps a buffer for each core of the machine, or for each of
 * OMP_NUM_THREADS, and waits for ever if there is no room. Both may be called before the constructors of libraries. */
bool ql_blas_maps_as_it_loads(void);
bool ql_blas_buffer_fits(void);

/* Each thread calls this before `gemm`: MKL, and any BLAS built with OpenMP, keep a setting for each. */
void ql_blas_enter(void);

#endif
