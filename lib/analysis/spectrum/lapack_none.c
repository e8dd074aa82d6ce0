/* For a build without LAPACK. */
#include "analysis/spectrum/lapack.h"

bool ql_has_lapack(void)
{
    return false;
}

ql_status ql_diagonalise(ql_arena *scratch, size_t order, ql_complex *matrix, double *eigenvalues, ql_error *err)
{
    (void)scratch, (void)order, (void)matrix, (void)eigenvalues;
    return ql_fail(err, QL_ERR_INPUT, "this build has no LAPACK");
}

void ql_matrix_product(ql_product_shape shape, const ql_complex *a, const ql_complex *b, ql_complex *out)
{
    (void)shape, (void)a, (void)b, (void)out;
}

void ql_adjoint_product(ql_product_shape shape, const ql_complex *a, const ql_complex *b, ql_complex *out)
{
    (void)shape, (void)a, (void)b, (void)out;
}

void ql_transposed_product(ql_product_shape shape, const double *a, const double *b, double *out)
{
    (void)shape, (void)a, (void)b, (void)out;
}
