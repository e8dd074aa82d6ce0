/* The ways to lay one part of a diagram over its canonical topology, and the choice among them that makes equal parts
 * get equal labels. The arena owns them. Threading is the catalog's. */
#ifndef QL_PLAN_FAMILIES_AUTOMORPHISMS_H
#define QL_PLAN_FAMILIES_AUTOMORPHISMS_H

#include "plan/families/components.h"

typedef struct ql_automorphisms {
    ql_catalog *catalog;
    const ql_component *part;
    const uint32_t *precedence;
    uint32_t *patterns, *atoms; /* Of the part's own vertices. */
    bool *has_changed;          /* Work space, likewise. */
    ql_numbering origins;       /* The different ones: embeddings may be many, but share most. */
    uint32_t *origin_ids;       /* For each embedding and each vertex of the topology. */
    ql_signed_pattern *rewired; /* For each different origin. */
} ql_automorphisms;

/* The topology's vertices, in the order in which their labels decide between automorphisms. */
const uint32_t *ql_topology_precedence(ql_arena *arena, const ql_topology *topology);

ql_automorphisms ql_automorphisms_create(ql_arena *arena, ql_catalog *catalog, const ql_component *part,
                                         const uint32_t *precedence);

/* Gives each chosen index of the reduced network its component. */
void ql_automorphisms_choose(ql_automorphisms *of, const int64_t *components);

/* Fills in the least labels with these atoms in the slots, one for each vertex of the topology, and returns the sign
 * that they cost. That is 0, and the labels are void, if a symmetry makes the part vanish. */
int ql_automorphisms_label(ql_automorphisms *of, const uint32_t *slots, uint32_t *labels);

#endif
