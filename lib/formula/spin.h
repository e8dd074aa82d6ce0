/* The predefined spin matrices. The draft owns what these make. */
#ifndef QL_FORMULA_SPIN_H
#define QL_FORMULA_SPIN_H

#include "base/text.h"
#include "formula/draft.h"

typedef enum ql_spin_basis { QL_DEGRAND_ROSSI, QL_DIRAC_PAULI, QL_SPIN_BASES } ql_spin_basis;

extern const char *const ql_spin_basis_names[QL_SPIN_BASES]; /* As `spin` takes them. */

void ql_spin_gamma(ql_spin_basis basis, int mu, ql_complex matrix[16]); /* g1 to g5, row-major. */

/* Declares those of g1 to g5 that no tensor or definition has replaced. */
ql_status ql_spin_declare_gammas(ql_draft *draft, ql_spin_basis basis);

/* The others are declared only when a formula names them, and parsed at the end, so that they cannot trouble a job
 * that has no use for them. This one does nothing if `name` is not one of them. */
void ql_spin_predefine(ql_draft *draft, uint32_t name);
ql_status ql_spin_parse_predefined(ql_draft *draft);

void ql_spin_offer_names(ql_nearest *nearest);

#endif
