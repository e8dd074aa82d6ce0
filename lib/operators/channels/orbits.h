/* The ways in which a channel's hadrons can share a frame's momentum. Call it under ql_arena_run. */
#ifndef QL_OPERATORS_CHANNELS_ORBITS_H
#define QL_OPERATORS_CHANNELS_ORBITS_H

#include "operators/channels/channel.h"
#include "operators/channels/states.h"

/* Multiplets with momenta. They stand for all their images under the little group, under exchanges of identical
 * hadrons, and under G if the channel has a G-parity. So the states of different orbits are orthogonal. */
typedef struct ql_orbit {
    const ql_hadron_product *product;
    const ql_one_hadron *hadrons; /* In the product's order, with the top components. */
} ql_orbit;

typedef QL_VEC(ql_orbit) ql_orbits;

/* Lists each orbit of the reference frame once: by product, and then by the rising sum of p^2. Products that cannot
 * reach the isospin have none. Fails past a limit on the search. */
ql_status ql_list_orbits(ql_arena *arena, ql_state_space *space, const ql_channel *channel,
                         const ql_little_group *little, ql_orbits *orbits, ql_error *err);

#endif
