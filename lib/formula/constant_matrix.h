/* The numbers of a spin matrix, for what must know them before the job is expanded. The draft owns them. */
#ifndef QL_FORMULA_CONSTANT_MATRIX_H
#define QL_FORMULA_CONSTANT_MATRIX_H

#include "formula/draft.h"

/* Row-major, *size x *size. NULL unless the symbol is one of g1 to g5, a small square entry of `values` without keys,
 * or a definition that adds up products of those and of numbers. */
const ql_complex *ql_constant_matrix(const ql_draft *draft, uint32_t symbol, int *size);

#endif
