/* Writes a sparse matrix M as `mix` times `basis`, with few rows in the basis and at no cost in accuracy:
 *
 *     sum_k |mix[i,k]| |basis[k,j]|  <=  QL_MOST_GROWTH |M[i,j]|     for every entry, the zeros too.
 *
 * Each column stands for a tensor of unknown size, so no row may pass through a column that it does not have. The rows
 * X+Z, Y+Z and X-Y have rank 2 but keep a basis of 3: (X+Z) - (Y+Z) is noise if Z is large.
 * The arena owns both matrices and sets their threading. */
#ifndef QL_PLAN_FACTOR_ROW_BASIS_H
#define QL_PLAN_FACTOR_ROW_BASIS_H

#include "plan/algebra/sparse.h"

enum { QL_MOST_GROWTH = 8 };

typedef struct ql_factorisation {
    ql_matrix mix; /* Row for row of the matrix; its keys are rows of the basis. */
    ql_matrix basis;
} ql_factorisation;

/* Eliminations that were done already. Groups for different momenta mostly have the same matrix, and a group comes up
 * again in every sweep. One that has just its arena is empty. */
typedef struct ql_core_cache {
    ql_arena *arena, *kept;    /* The second is for the solved ones, and is emptied when they are many. */
    ql_numbering seen, hashes; /* Of all cores, and of the solved ones. */
    ql_ids lengths;            /* For each that was seen, the fewest rows that its basis can have. */
    QL_VEC(struct ql_solved_core {
        ql_matrix core;
        ql_factorisation factors;
    })
    solved;
    size_t kept_weights;
} ql_core_cache;

/* The rows are tidy, and may be empty. Without `may_mix`, the basis is just their distinct directions. */
ql_factorisation ql_factorise(ql_arena *arena, ql_core_cache *cache, const ql_matrix *matrix, bool may_mix);

/* The rows of that basis, or fewer. It is much quicker, since it looks for no pivots. */
size_t ql_least_basis(ql_arena *arena, ql_core_cache *cache, const ql_matrix *matrix, bool may_mix);

#endif
