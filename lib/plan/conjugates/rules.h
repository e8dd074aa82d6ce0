/* What `adjoint` and `hermitian` say about the conjugate of each tensor, at every pair of the job.
 * The arena owns the rules. Threading is the catalog's. */
#ifndef QL_PLAN_CONJUGATES_RULES_H
#define QL_PLAN_CONJUGATES_RULES_H

#include "plan/algebra/catalog.h"

/* A matrix:  conj(A[i,j])     = factor B[j,i], where B may be transposed or conjugated.
 * A line:    conj(P[a,b,i,j]) = conj(g5[a,c]) P[d,c,j,i] conj(g5[d,b]). */
typedef struct ql_conjugate_rule {
    ql_complex factor; /* 0 where nothing is known. */
    uint32_t partner;  /* The atom B, or P itself. */
    uint32_t g5;       /* For a line, an atom; its scale is in `factor`. Otherwise QL_NONE. */
    bool transposed, conjugated;
} ql_conjugate_rule;

/* One for each tensor of the diagrams. A matrix whose partner they do not name has none. */
const ql_conjugate_rule *ql_conjugate_rules(ql_arena *arena, ql_catalog *catalog);

#endif
