/* Baryons, as polynomials in three quarks. The signs of colour and of Fermi statistics cancel, so the quarks commute,
 * and sorting them is all of the Pauli principle. Call these under ql_arena_run. */
#ifndef QL_OPERATORS_HADRONS_BARYONS_H
#define QL_OPERATORS_HADRONS_BARYONS_H

#include "operators/hadrons/hadron.h"

typedef struct ql_valence_quark {
    ql_derivative_axes directions;
    ql_quark_flavour flavour;
    bool is_lower, is_down; /* g4 = -1; spin down. */
} ql_valence_quark;

/* Variables sort by these fields, in this order. */
ql_valence_quark ql_valence_quark_of(ql_variable variable);

/* Appends a basis of the multiplets that pass the entry's filters. The ring's arena owns them. Entries with the same
 * quarks give the same first multiplets of each spin and number of derivatives, and those of `upper` come first. */
void ql_list_baryons(ql_ring *quarks, const ql_hadron *hadron, ql_multiplets *multiplets);

/* Component k of the spin, `steps` below I3 = I. */
ql_polynomial ql_baryon_member(ql_ring *quarks, ql_arena *arena, const ql_multiplet *baryon, int k, int steps);

#endif
