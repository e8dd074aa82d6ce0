/* Projects the states of one orbit onto isospin, G-parity and irreps. Call these under ql_arena_run. */
#ifndef QL_OPERATORS_CHANNELS_PROJECT_H
#define QL_OPERATORS_CHANNELS_PROJECT_H

#include "operators/channels/orbits.h"

typedef struct ql_projection {
    ql_state_space *space;
    const ql_channel *channel;
    const ql_cubic_group *group;
    const ql_little_group *little;
    const ql_irrep *irreps[QL_MAX_IRREPS]; /* Those that are wanted. */
    int irrep_count;
} ql_projection;

/* Gives each wanted irrep an orthonormal basis of its first row, with I3 = I, in the reference frame. */
void ql_project_orbit(const ql_projection *p, ql_arena *arena, const ql_orbit *orbit, ql_polynomials *bases);

/* About how many products of hadrons that forms. */
double ql_projection_work(const ql_projection *p, const ql_orbit *orbit);

/* The partners of such a state, with the channel's I3. All come from this one state, since projecting again in an
 * equivalent frame would give other bases and phases. */
const ql_polynomial *ql_make_partners(const ql_projection *p, ql_arena *arena, const ql_irrep_operators *irrep,
                                      ql_polynomial state);

#endif
