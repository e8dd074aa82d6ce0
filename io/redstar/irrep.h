/* The irreps of the cubic group and its little groups, in Redstar's names and with its rows. Plain values. */
#ifndef QL_IO_REDSTAR_IRREP_H
#define QL_IO_REDSTAR_IRREP_H

#include "operators/group/irreps.h"

enum { QL_REDSTAR_MAX_COMPONENTS = 9 }; /* J = 4: a vector with three derivatives. */

/* An irrep on a star of momenta, as combinations of the components of one continuum spin. */
typedef struct ql_redstar_irrep {
    const char *name;  /* "T1", "D4E2" */
    ql_momentum frame; /* The star's reference frame. */
    int j2, parity, dimension;
    bool has_known_rows; /* If not, they are some basis, which does for an operator that is coupled further. */
    /* [row][k] for the component J - k along z at rest, and along the momentum in flight. */
    ql_complex rows[QL_MAX_IRREP_ROWS][QL_REDSTAR_MAX_COMPONENTS];
} ql_redstar_irrep;

typedef struct ql_redstar_matrix {
    ql_complex at[QL_MAX_IRREP_ROWS][QL_MAX_IRREP_ROWS];
} ql_redstar_matrix;

/* The next two return NULL, or why there is no such irrep on the star of `p`. The arena owns that text. */

/* From a name without parity. The parity counts only at rest. */
const char *ql_redstar_irrep_named(ql_arena *arena, const char *name, int parity, ql_momentum p, ql_redstar_irrep *out);

/* The part of a spin with the helicities +h and -h that belongs to the named irrep. `h2` is 2h, or -1 at rest. */
const char *ql_redstar_subduce(ql_arena *arena, const ql_cubic_group *group, const char *name, int j2, int parity,
                               int h2, ql_momentum p, ql_redstar_irrep *out);

/* A row at the momentum `p` of the star, as coefficients of the components J - k along z. */
void ql_redstar_row(const ql_cubic_group *group, const ql_redstar_irrep *irrep, ql_momentum p, int row,
                    ql_complex components[QL_REDSTAR_MAX_COMPONENTS]);

/* The element g takes row c at p to the sum over r of at[r][c] times row r at g p. */
ql_redstar_matrix ql_redstar_action(const ql_cubic_group *group, const ql_redstar_irrep *irrep,
                                    const ql_cubic_element *g, ql_momentum p);

#endif
