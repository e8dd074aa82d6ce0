/* Mesons: a gamma matrix and derivatives, coupled to a spin. No state. */
#ifndef QL_OPERATORS_HADRONS_MESONS_H
#define QL_OPERATORS_HADRONS_MESONS_H

#include "operators/hadrons/hadron.h"

/* A scalar or a Cartesian vector of gamma matrices: g4^a (i g5)^b, times g1, g2 and g3 if it is a vector. */
typedef struct ql_gamma_family {
    const char *name; /* As `gamma` takes it. */
    bool has_g4, has_g5, is_vector;
    int parity, c;
} ql_gamma_family;

enum { QL_GAMMA_FAMILIES = 8 };
extern const ql_gamma_family ql_gamma_families[QL_GAMMA_FAMILIES];

/* Appends those that pass the entry's filters. Call it under ql_arena_run. */
void ql_list_mesons(ql_arena *arena, const ql_hadron *hadron, ql_multiplets *multiplets);

/* The weight, in component k of the state, of one product of derivatives and one axis of the gamma (0 of a scalar). */
ql_complex ql_meson_weight(const ql_multiplet *meson, int k, int axis, ql_derivative_axes directions);

typedef struct ql_bilinear {
    double weight;
    ql_quark_flavour antiquark, quark;
} ql_bilinear;

/* The flavours of the member `steps` below I3 = I. Returns how many terms they are. */
int ql_meson_flavours(const ql_multiplet *meson, int steps, ql_bilinear terms[2]);

/* G takes a meson to this sign times the one with these flavours, and keeps I3. */
int ql_meson_g_image(const ql_multiplet *meson, ql_quark_flavour image[2]);

#endif
