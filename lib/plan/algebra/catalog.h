/* What every step of the planner shares: the tensors that diagrams are made of, and the ways in which they are used.
 * The arena owns it all and sets its threading. */
#ifndef QL_PLAN_ALGEBRA_CATALOG_H
#define QL_PLAN_ALGEBRA_CATALOG_H

#include "ir/diagrams.h"
#include "plan/algebra/axes.h"

/* A tensor of the diagrams, under the same id, or a constant that the planner has made. Axes of length 1 are gone. */
typedef struct ql_atom {
    const ql_tensor *tensor;  /* NULL if the planner made it. */
    const ql_complex *values; /* If they are known now. */
    uint32_t form;
    uint32_t label_rank; /* Distinct for each atom; see label_order.h. */
    ql_dependence dependence;
    bool is_fixed; /* Some network names it outside a slot. */
    bool is_real;
    bool is_gamma;   /* A small constant matrix with one entry in each row and each column. */
    bool is_packing; /* See ql_catalog_packing. */
} ql_atom;

/* Beyond the n components of an axis lie its folded ones: component k of its first half plus, or minus, the same of its
 * second half. A parity projector in a chiral basis picks those, as it picks plain ones in the Dirac basis. */
static inline int64_t ql_folded_component(int64_t n, int64_t k, int sign)
{
    return n + (sign < 0 ? n / 2 : 0) + k;
}

/* Stands for the tensor at a position in a sorted set; see arrangements.h. It is no index of the catalog's atoms. */
static inline uint32_t ql_placeholder(size_t position)
{
    return UINT32_C(1) << 31 | (uint32_t)position;
}

static inline bool ql_is_placeholder(uint32_t atom)
{
    return atom >> 31;
}

static inline size_t ql_placeholder_position(uint32_t placeholder)
{
    return placeholder & INT32_MAX;
}

/* An atom in a diagram. Its pattern has a ql_joint for each axis: a component, or one of the vertex's ports. */
typedef struct ql_label {
    uint32_t atom, pattern;
    bool conjugated;
} ql_label;

typedef struct ql_signed_pattern {
    uint32_t pattern;
    int sign; /* 0 if the tensor's antisymmetry makes it vanish. */
} ql_signed_pattern;

typedef struct ql_catalog {
    ql_arena *arena;
    const ql_diagrams *diagrams;
    ql_axes axes;
    QL_VEC(ql_atom) atoms;
    ql_interner numbers, patterns;
    ql_numbering wirings, rewirings; /* Pairs of an order and a form; pairs of one of those and a pattern. */
    QL_VEC(ql_signed_pattern) rewired;
    ql_numbering constants, labels;
    double runs[QL_ON_PAIR + 1]; /* How often the job computes a node of each dependence. */
} ql_catalog;

void ql_catalog_init(ql_catalog *catalog, ql_arena *arena, const ql_diagrams *diagrams);

bool ql_is_gamma(const ql_form *form, const ql_complex *values);

/* The atom of which these values, not all zero, are *scale times. Overwrites `values`. */
uint32_t ql_catalog_constant(ql_catalog *catalog, const ql_form *form, ql_complex *values, ql_complex *scale);

/* The constant E[p,j,k] of pack/pack.h, for j and k of this length. It has no values: products with it are copies. */
uint32_t ql_catalog_packing(ql_catalog *catalog, int64_t length);

uint32_t ql_pattern_id(ql_catalog *catalog, const ql_joint *joints, int rank);

/* The pattern after port p has become port order[p], in the least form that the tensor's symmetry allows. */
ql_signed_pattern ql_pattern_rewire(ql_catalog *catalog, uint32_t pattern, uint32_t order, uint32_t form);

static inline const ql_joint *ql_pattern_of(const ql_catalog *catalog, uint32_t id)
{
    return catalog->patterns.strings.items[id].bytes;
}

static inline const ql_form *ql_atom_form(const ql_catalog *catalog, uint32_t atom)
{
    return ql_form_of(&catalog->axes, catalog->atoms.items[atom].form);
}

static inline uint32_t ql_label_id(ql_catalog *catalog, ql_label label)
{
    uint64_t key = (uint64_t)label.atom << 32 | (uint64_t)label.pattern << 1 | label.conjugated;
    return ql_number(catalog->arena, &catalog->labels, key);
}

static inline ql_label ql_label_of(const ql_catalog *catalog, uint32_t id)
{
    uint64_t key = catalog->labels.keys.items[id];
    return (ql_label){(uint32_t)(key >> 32), (uint32_t)key >> 1, key & 1};
}

#endif
