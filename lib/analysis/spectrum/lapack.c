/* The Fortran interface, which every LAPACK has. The last arguments are the lengths of the texts. */
#include "analysis/spectrum/lapack.h"

void zheev_(const char *job, const char *triangle, const int *order, ql_complex *a, const int *lead, double *values,
            ql_complex *work, const int *work_size, double *real_work, int *info, size_t, size_t);
void zgemm_(const char *op_a, const char *op_b, const int *rows, const int *columns, const int *depth,
            const ql_complex *alpha, const ql_complex *a, const int *lead_a, const ql_complex *b, const int *lead_b,
            const ql_complex *beta, ql_complex *out, const int *lead_out, size_t, size_t);
void dgemm_(const char *op_a, const char *op_b, const int *rows, const int *columns, const int *depth,
            const double *alpha, const double *a, const int *lead_a, const double *b, const int *lead_b,
            const double *beta, double *out, const int *lead_out, size_t, size_t);

bool ql_has_lapack(void)
{
    return true;
}

/* LAPACK's eigenvalues rise, so it is given minus the matrix. */
ql_status ql_diagonalise(ql_arena *scratch, size_t order, ql_complex *matrix, double *eigenvalues, ql_error *err)
{
    enum { BLOCK = 64 };
    int n = (int)order, work_size = (BLOCK + 1) * n, info = 0;
    for (size_t i = 0; i < order * order; i++)
        matrix[i] = -matrix[i];
    zheev_("V", "L", &n, matrix, &n, eigenvalues, QL_NEW(scratch, ql_complex, (size_t)work_size), &work_size,
           QL_NEW(scratch, double, 3 * order), &info, 1, 1);
    for (size_t i = 0; i < order; i++)
        eigenvalues[i] = -eigenvalues[i];
    return info ? ql_fail(err, QL_ERR_SYSTEM, "LAPACK's zheev failed with the code %d", info) : QL_OK;
}

static void multiply(const char *op_a, ql_product_shape shape, const ql_complex *a, const ql_complex *b,
                     ql_complex *out)
{
    int m = (int)shape.rows, n = (int)shape.columns, k = (int)shape.depth;
    const ql_complex one = 1, zero = 0;
    zgemm_(op_a, "N", &m, &n, &k, &one, a, *op_a == 'N' ? &m : &k, b, &k, &zero, out, &m, 1, 1);
}

void ql_matrix_product(ql_product_shape shape, const ql_complex *a, const ql_complex *b, ql_complex *out)
{
    multiply("N", shape, a, b, out);
}

void ql_adjoint_product(ql_product_shape shape, const ql_complex *a, const ql_complex *b, ql_complex *out)
{
    multiply("C", shape, a, b, out);
}

void ql_transposed_product(ql_product_shape shape, const double *a, const double *b, double *out)
{
    int m = (int)shape.rows, n = (int)shape.columns, k = (int)shape.depth;
    dgemm_("T", "N", &m, &n, &k, &(double){1}, a, &k, b, &k, &(double){0}, out, &m, 1, 1);
}
