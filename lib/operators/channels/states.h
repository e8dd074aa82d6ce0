/* States of several hadrons, as polynomials, and the symmetries that act on them. A spin's components are along z at
 * every momentum, so a rotation mixes them by Wigner's D alone. Call these under ql_arena_run. */
#ifndef QL_OPERATORS_CHANNELS_STATES_H
#define QL_OPERATORS_CHANNELS_STATES_H

#include "operators/hadrons/catalog.h"

typedef struct ql_one_hadron {
    uint32_t multiplet;
    ql_momentum momentum;
    int spin, charge; /* Components, from the top. */
} ql_one_hadron;

/* One thread at a time may use it. */
typedef struct ql_state_space {
    ql_hadron_catalog *catalog;
    ql_ring ring;
} ql_state_space;

ql_variable ql_hadron_variable(const ql_state_space *space, ql_one_hadron hadron);
ql_one_hadron ql_variable_hadron(ql_variable variable);

/* These add to the ring's sum. */
void ql_add_rotated(ql_state_space *space, ql_complex weight, ql_polynomial state, const ql_cubic_element *g);
/* The same for a state whose spin components are helicities. */
void ql_add_rotated_helicities(ql_state_space *space, ql_polynomial state, const ql_cubic_element *g);
void ql_add_g_image(ql_state_space *space, ql_complex weight, ql_polynomial state);

/* Parity times time reversal, which is antilinear. It keeps momenta, and takes m to -m with the sign (-1)^(J - m). */
ql_polynomial ql_state_reversed(ql_state_space *space, ql_arena *arena, ql_polynomial state);

/* The member `steps` below the one with I3 = I. */
ql_polynomial ql_state_lowered(ql_state_space *space, ql_arena *arena, ql_polynomial top, int i2, int steps);

#endif
