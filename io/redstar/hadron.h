/* Redstar's single hadrons: what a name means, and the coefficients of the operator that creates it. Plain values. */
#ifndef QL_IO_REDSTAR_HADRON_H
#define QL_IO_REDSTAR_HADRON_H

#include "io/redstar/flavour.h"
#include "io/redstar/irrep.h"

enum { QL_REDSTAR_MAX_DERIVATIVES = 3, QL_REDSTAR_MAX_PATHS = 27 };

typedef struct ql_redstar_gamma {
    const char *name;
    int j2, parity, sign;
    const char *before, *after; /* The matrices round g1, g2 or g3 if it is a vector: "45" is g4 g5. */
    bool is_confirmed;
} ql_redstar_gamma;

typedef struct ql_redstar_hadron {
    const char *name;
    ql_redstar_flavours flavours;
    ql_redstar_irrep irrep;
    int derivatives;
    int derivative_j2, outer_j2;   /* The spin of all derivatives, and of the first and last of three. */
    const ql_redstar_gamma *gamma; /* NULL for a baryon. */
    const char *quarks;            /* A meson's two fields; `l` is u and d, and `*` is u, d and s. */
    int quark_j2;                  /* The spin of a baryon's quarks. */
    bool is_confirmed;             /* A number of Redstar's confirms the norm. */
} ql_redstar_hadron;

/* `p` is any momentum of its star. Returns NULL, or why the operator cannot be made. The arena owns that text. */
const char *ql_redstar_hadron_named(ql_arena *arena, const ql_cubic_group *group, const char *name, ql_momentum p,
                                    ql_redstar_hadron *out);

ql_redstar_content ql_redstar_meson_content(const ql_redstar_hadron *meson, ql_redstar_flavour member);

/* The paths of n derivatives are numbered in base 3. The most significant digit is the direction that acts first. */
int ql_redstar_path_count(int derivatives);

/* The coefficient of the gamma matrix along `axis` (0 unless it is a vector) times the elemental of `path`.
 * `components` are from ql_redstar_row. */
ql_complex ql_redstar_meson_coefficient(const ql_redstar_hadron *meson, const ql_complex *components, int axis,
                                        int path);

/* The coefficient of three quarks with the elemental of `path` on the third. Bits 2, 1 and 0 are for the first, second
 * and third quark: of `downs` they say d and not u, and of `spins` down and not up. */
ql_complex ql_redstar_baryon_coefficient(const ql_redstar_hadron *baryon, ql_redstar_flavour member,
                                         const ql_complex *components, int downs, int spins, int path);

#endif
