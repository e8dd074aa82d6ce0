/* The combinations of operators that a correlator matrix resolves at one separation. Call it under ql_arena_run. */
#ifndef QL_ANALYSIS_SPECTRUM_BASIS_H
#define QL_ANALYSIS_SPECTRUM_BASIS_H

#include "analysis/spectrum/hermitian.h"

/* Which eigenvectors of H(t0), scaled to a unit diagonal, are kept. Those that vanish to rounding never are. */
typedef struct ql_pruning {
    enum {
        QL_PRUNE_NOISE,    /* Those whose eigenvalues stand clear of their errors. */
        QL_PRUNE_TO_COUNT, /* So many, with the largest eigenvalues. */
        QL_PRUNE_BELOW     /* Those with at least this fraction of the largest eigenvalue. */
    } rule;
    double value;
} ql_pruning;

typedef struct ql_operator_basis {
    const ql_complex *vectors; /* [count][operator], with u_m^H H u_n = 1 if m = n, else 0. */
    size_t count, null_count;  /* The second vanish to rounding. The rest of those dropped were pruned. */
    double weakest;            /* The least eigenvalue over its error, of those kept. */
} ql_operator_basis;

ql_status ql_choose_basis(ql_arena *arena, const ql_hermitian_slice *slice, ql_pruning pruning, ql_operator_basis *out,
                          ql_error *err);

#endif
