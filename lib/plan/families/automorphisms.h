/* The ways to lay one part of a diagram over its canonical web, and the choice among them that makes equal parts get
 * equal labels. The arena owns them. Threading is the catalog's. */
#ifndef QL_PLAN_FAMILIES_AUTOMORPHISMS_H
#define QL_PLAN_FAMILIES_AUTOMORPHISMS_H

#include "plan/families/components.h"

typedef struct ql_variants {
    ql_catalog *catalog;
    const ql_sketch_part *part;
    const uint32_t *precedence;
    uint32_t *patterns, *atoms; /* Of the part's own vertices. */
    bool *has_changed;          /* Work space, likewise. */
    ql_signed_pattern *rewired; /* For each embedding and each vertex of the web. */
    int *signs;                 /* For each embedding. */
} ql_variants;

/* The web's vertices, in the order in which their labels decide between automorphisms. */
const uint32_t *ql_web_precedence(ql_arena *arena, const ql_web *web);

ql_variants ql_variants_create(ql_arena *arena, ql_catalog *catalog, const ql_sketch_part *part,
                               const uint32_t *precedence);

/* Gives each chosen index of the sketch its component. */
void ql_variants_choose(ql_variants *of, const int64_t *components);

/* Fills in the least labels of an instance, one for each vertex of the web, and returns the sign that they cost.
 * That is 0, and the labels are void, if a symmetry makes the part vanish. */
int ql_variants_label(ql_variants *of, const ql_instance *instance, uint32_t *labels);

#endif
