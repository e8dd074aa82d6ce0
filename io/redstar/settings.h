/* All of Redstar's input but its correlators. Call this under ql_arena_run. */
#ifndef QL_IO_REDSTAR_SETTINGS_H
#define QL_IO_REDSTAR_SETTINGS_H

#include "io/redstar/document.h"
#include "io/redstar/flavour.h"

typedef enum ql_redstar_database {
    QL_REDSTAR_PERAMBULATORS,
    QL_REDSTAR_MESONS,
    QL_REDSTAR_BARYONS,
    QL_REDSTAR_DATABASES
} ql_redstar_database;

typedef struct ql_redstar_files {
    const char *tag;
    const ql_redstar_node *place; /* The list, or what lacks it. */
    QL_VEC(const char *) paths;
} ql_redstar_files;

/* What was refused has some harmless value. An element that is absent is NULL. */
typedef struct ql_redstar_settings {
    int extent, origin, length, vectors; /* The lattice's times, t_origin, Nt_corr and num_vecs. */
    bool is_antiperiodic, has_confirmed_tables;
    const ql_redstar_node *entries;
    const ql_redstar_node *averaging;      /* average_1pt_diagrams, if it is true. */
    const ql_redstar_node *no_derivatives; /* use_derivP, if it is false. */
    const ql_redstar_node *mass_table;
    struct ql_redstar_quark {
        char flavour;     /* In FlavorToMass: u and d may go by l or s. */
        const char *mass; /* Or NULL. */
    } quarks[QL_REDSTAR_FIELD_COUNT];
    ql_redstar_files files[QL_REDSTAR_DATABASES];
} ql_redstar_settings;

ql_redstar_settings ql_redstar_read_settings(ql_redstar_document *d, const ql_redstar_node *root);

#endif
