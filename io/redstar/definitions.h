/* The `define` section of an imported job: one creation operator for each state that is used, and what they are made
 * of. Call this under ql_arena_run. */
#ifndef QL_IO_REDSTAR_DEFINITIONS_H
#define QL_IO_REDSTAR_DEFINITIONS_H

#include "io/redstar/multiplet.h"
#include "io/redstar/scalars.h"

typedef struct ql_redstar_state {
    const ql_redstar_multiplet *multiplet;
    ql_redstar_flavour flavour;
    ql_momentum momentum;
    int row; /* From 0. */
} ql_redstar_state;

/* The elementals of mesons, or of baryons, that the definitions read. */
typedef struct ql_redstar_elementals {
    bool has_plain;     /* meson(x, y, z, t) */
    ql_numbering paths; /* meson_derivative(x, y, z, d, t). A key's decimal digits are its directions, in order. */
} ql_redstar_elementals;

typedef struct ql_redstar_definitions {
    ql_arena *arena;
    const ql_cubic_group *group;
    ql_interner names;
    ql_redstar_lines text;
    ql_interner spins; /* Baryons' tables of values: number n is the tensor spin{n + 1}. */
    ql_redstar_elementals mesons, baryons;
    bool uses_field[QL_REDSTAR_FIELD_COUNT];
} ql_redstar_definitions;

/* Defines the state's creation operator if it is new, and returns its name, which takes the key t. */
const char *ql_redstar_define(ql_redstar_definitions *definitions, ql_redstar_state state);

#endif
