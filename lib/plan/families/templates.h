/* Templates: diagrams with placeholders for their tensors.
 *
 * Pairings and spin components are merged here, once for all momenta. A placeholder compares as the tensor that it
 * stands for does, so a template is in canonical form whatever is filled in.
 * The arena owns it all. Threading is the catalog's. */
#ifndef QL_PLAN_FAMILIES_TEMPLATES_H
#define QL_PLAN_FAMILIES_TEMPLATES_H

#include "plan/families/arrangements.h"
#include "plan/families/families.h"

typedef struct ql_template_part {
    uint32_t family;
    uint32_t labels[];
} ql_template_part;

/* A template is a sorted list of its connected parts, each as 2 * its id + whether it is conjugated. */
typedef struct ql_template_names {
    ql_arena *arena;
    ql_interner parts, wholes;
} ql_template_names;

typedef struct ql_template_term {
    ql_complex coefficient;
    double terms; /* The magnitudes that were added to make it. */
    uint32_t template_id;
} ql_template_term;

/* A left arrangement times a right one, as a sum of templates. */
typedef struct ql_template_sum {
    uint32_t arrangements[2], interleaving;
    uint32_t target; /* One that needs it. */
    const ql_template_term *terms;
    size_t count;
} ql_template_sum;

typedef struct ql_templates {
    ql_template_names names;
    ql_arrangements arrangements;
    ql_numbering pairs, keys; /* Of arrangements; of one of those and an interleaving. */
    QL_VEC(ql_template_sum) sums;
} ql_templates;

/* The number of a sum. A new one is empty until ql_make_templates. */
uint32_t ql_template_sum_id(ql_templates *templates, uint32_t left, uint32_t right, uint32_t interleaving,
                            uint32_t target);

/* Works out every sum, and gives `families` their topologies. */
ql_status ql_make_templates(ql_templates *templates, ql_families *families, ql_error *err);

#endif
