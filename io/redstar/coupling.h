/* Lattice Clebsch-Gordan coefficients of unit norm. Redstar's tables are not public, but where an irrep occurs once in
 * a product, projection gives them up to one phase. Plain values. */
#ifndef QL_IO_REDSTAR_COUPLING_H
#define QL_IO_REDSTAR_COUPLING_H

#include "io/redstar/irrep.h"

/* One product of a left and a right state. */
typedef struct ql_redstar_product {
    ql_momentum momenta[2];
    int rows[2];
    ql_complex coefficient;
} ql_redstar_product;

typedef struct ql_redstar_coupling {
    const ql_redstar_irrep *factors[2], *target;
    ql_momentum total;       /* The first of the target's star. */
    ql_redstar_product seed; /* Its projections are the target's states. */
} ql_redstar_coupling;

enum { QL_REDSTAR_MAX_PRODUCTS = QL_MAX_STAR * QL_MAX_IRREP_ROWS * QL_MAX_IRREP_ROWS };

/* Returns how often the target occurs. `out` is of use if that is once, and points to the three irreps. */
int ql_redstar_couple(const ql_cubic_group *group, const ql_redstar_irrep *left, const ql_redstar_irrep *right,
                      const ql_redstar_irrep *target, ql_redstar_coupling *out);

/* Lists the terms of one row of the target at the momentum `p`, and returns how many there are. */
int ql_redstar_products(const ql_cubic_group *group, const ql_redstar_coupling *coupling, ql_momentum p, int row,
                        ql_redstar_product out[QL_REDSTAR_MAX_PRODUCTS]);

#endif
