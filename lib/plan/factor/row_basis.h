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

/* The rows are tidy, and may be empty. Without `may_mix`, the basis is just their distinct directions. */
ql_factorisation ql_factorise(ql_arena *arena, const ql_matrix *matrix, bool may_mix);

#endif
