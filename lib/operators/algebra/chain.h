/* The ways ((1 2) 3)... of coupling several spins or isospins to one. Plain values; no state. */
#ifndef QL_OPERATORS_ALGEBRA_CHAIN_H
#define QL_OPERATORS_ALGEBRA_CHAIN_H

#include "operators/algebra/polynomial.h"

/* All are doubled. */
typedef struct ql_spin_chain {
    int count;
    int spins[QL_MAX_DEGREE];
    int partial[QL_MAX_DEGREE]; /* The total of the spins up to each. */
} ql_spin_chain;

/* Both set `partial`, and return false if there is no way, or no further one. */
bool ql_spin_chain_first(ql_spin_chain *chain, int total);
bool ql_spin_chain_next(ql_spin_chain *chain);

/* A product of one component of each spin, counted from the top. */
typedef struct ql_chain_term {
    int8_t components[QL_MAX_DEGREE];
    double weight;
} ql_chain_term;

typedef QL_VEC(ql_chain_term) ql_chain_terms;

/* The coupled state with this doubled m. Call it under ql_arena_run. */
ql_chain_terms ql_spin_chain_state(ql_arena *arena, const ql_spin_chain *chain, int m2);

#endif
