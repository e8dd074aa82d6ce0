/* A square correlator on an ensemble, and its Hermitian part at one separation. Call these under ql_arena_run. */
#ifndef QL_ANALYSIS_SPECTRUM_HERMITIAN_H
#define QL_ANALYSIS_SPECTRUM_HERMITIAN_H

#include "base/arena.h"
#include "base/number.h"

typedef struct ql_matrix_samples {
    const ql_complex *values;  /* [configuration][separation][row][column]; finite, and in the chain's order. */
    const double *separations; /* Rising. */
    size_t configurations, count, order;
    double extent;
    int quarks;               /* The quark fields of an operator, or 0 if that is not known. */
    const double *precisions; /* [separation]: the relative rounding error of the values. */
} ql_matrix_samples;

/* H = (M + M^H) / 2 with M_ij = row_i C_ij column_j. The factors give M a diagonal of 1 at one separation, so a
 * column may be any multiple of its row's adjoint. They are 0 for an operator that vanishes there. */
typedef struct ql_hermitian {
    const ql_matrix_samples *samples;
    const double *row;
    const ql_complex *column;
    bool is_folded; /* C(t) stands for its mean with C(T - t), where there is one. */
} ql_hermitian;

/* A Hermitian matrix is packed as the real one Re H + Im H, so that Tr[G H] is a real dot product. */
typedef struct ql_hermitian_slice {
    size_t order, configurations;
    double precision;
    ql_complex *mean;   /* Column-major. */
    double *deviations; /* [configuration][packed] */
} ql_hermitian_slice;

/* Scaled at the separation of that position, and not folded. */
ql_hermitian ql_hermitian_of(ql_arena *arena, const ql_matrix_samples *samples, size_t at);

/* The largest |M_ij - conj(M_ji)| / 2 that is beyond five errors, at the separation that scaled M. */
double ql_hermitian_asymmetry(const ql_hermitian *matrix, size_t at);

/* Whether C(T - t) is there, and equals C(t) within the errors, at a few separations from `at` on. */
bool ql_hermitian_can_fold(ql_arena *arena, const ql_hermitian *matrix, size_t at);

ql_hermitian_slice ql_slice_create(ql_arena *arena, const ql_matrix_samples *samples);
void ql_slice_fill(ql_hermitian_slice *slice, const ql_hermitian *matrix, size_t at);

/* [vector][configuration]: the deviations of v^H H v for `count` vectors. */
double *ql_slice_project(ql_arena *arena, const ql_hermitian_slice *slice, const ql_complex *vectors, size_t count);

/* The rounding error of v^H H v. */
double ql_slice_rounding(const ql_hermitian_slice *slice, const ql_complex *vector);

/* One configuration's deviations, as a column-major matrix. */
void ql_slice_unpack(const ql_hermitian_slice *slice, size_t configuration, ql_complex *out);

#endif
