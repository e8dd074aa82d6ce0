/* The dense linear algebra of the spectrum. Matrices are column-major and dense, as LAPACK has them. No state. */
#ifndef QL_ANALYSIS_SPECTRUM_LAPACK_H
#define QL_ANALYSIS_SPECTRUM_LAPACK_H

#include "base/arena.h"
#include "base/number.h"

enum { QL_MAX_OPERATORS = 4096 }; /* Its square fits LAPACK's integers. */

bool ql_has_lapack(void); /* If not, the others do nothing. */

/* Replaces a Hermitian matrix by its eigenvectors, in the order of the falling eigenvalues. Under ql_arena_run. */
ql_status ql_diagonalise(ql_arena *scratch, size_t order, ql_complex *matrix, double *eigenvalues, ql_error *err);

typedef struct ql_product_shape {
    size_t rows, columns, depth;
} ql_product_shape;

/* out = a b; out = a^H b; and for real numbers out = a^T b. */
void ql_matrix_product(ql_product_shape shape, const ql_complex *a, const ql_complex *b, ql_complex *out);
void ql_adjoint_product(ql_product_shape shape, const ql_complex *a, const ql_complex *b, ql_complex *out);
void ql_transposed_product(ql_product_shape shape, const double *a, const double *b, double *out);

#endif
