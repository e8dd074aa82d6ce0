/* The operator of an <Op>: a single hadron, or two such operators coupled. Call these under ql_arena_run. */
#ifndef QL_IO_REDSTAR_MULTIPLET_H
#define QL_IO_REDSTAR_MULTIPLET_H

#include "base/hash.h"
#include "io/redstar/coupling.h"
#include "io/redstar/document.h"
#include "io/redstar/hadron.h"

enum { QL_REDSTAR_MAX_FIELDS = 64 }; /* A job's limit for one term. */

/* It has a state for each flavour, momentum of the star, and row. */
typedef struct ql_redstar_multiplet {
    uint32_t number;
    const char *label; /* As in the names of Redstar's text files: "pion_pionxD0_J0__J0_H0D4A2__001". */
    const char *stem;  /* Of the names of its states in the job. */
    ql_redstar_flavours flavours;
    ql_redstar_irrep irrep;
    int fields, hadrons;
    const ql_redstar_hadron *hadron;
    const struct ql_redstar_multiplet *factors[2]; /* Unless it is a single hadron. */
    ql_redstar_coupling coupling;
    bool is_confirmed, has_only_pions, has_derivatives;
} ql_redstar_multiplet;

/* Those of one input. Each is made once. */
typedef struct ql_redstar_multiplets {
    ql_redstar_document *document;
    const ql_cubic_group *group;
    bool has_confirmed_tables; /* The input chooses the Clebsch-Gordan tables that Redstar's numbers were made with. */
    ql_interner keys;
    QL_VEC(const ql_redstar_multiplet *) all;
    int coupled_count;
} ql_redstar_multiplets;

/* NULL if `op` is, or if it is refused. */
const ql_redstar_multiplet *ql_redstar_read_operator(ql_redstar_multiplets *known, const ql_redstar_node *op);

bool ql_redstar_read_momentum(ql_redstar_document *d, const ql_redstar_node *node, ql_momentum *out);

#endif
