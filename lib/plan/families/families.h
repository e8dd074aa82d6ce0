/* The planner's second step: the diagrams of one level, merged and sorted into families.
 *
 * A family is a canonical topology with the tuples of labels that occur on it. A diagram is a product of such parts. It
 * is filed under its most expensive part; its target and its other parts are that part's context. The arena owns it
 * all. Threading is the catalog's. */
#ifndef QL_PLAN_FAMILIES_FAMILIES_H
#define QL_PLAN_FAMILIES_FAMILIES_H

#include "plan/families/topology.h"

typedef struct ql_component_use {
    uint32_t family, tuple;
    uint32_t conjugated; /* Not a bool, so that there is no padding. */
} ql_component_use;

typedef struct ql_context {
    uint32_t target, conjugated; /* Whether the filed part is. */
    ql_component_use others[];
} ql_context;

/* One merged diagram. Where its context conjugates the part, it conjugates the coefficient too. */
typedef struct ql_row {
    ql_complex coefficient;
    double terms; /* The magnitudes that were added to make it. */
    uint32_t tuple, context;
} ql_row;

typedef QL_VEC(ql_row) ql_rows;

typedef struct ql_family {
    const ql_topology *topology;
    const uint32_t *precedence; /* See variants.h. */
    ql_ids labels;              /* Tuple after tuple, with a label for each vertex. */
    size_t tuple_count;
    ql_rows rows;
    ql_rows cofactors; /* Its parts in diagrams that are filed elsewhere. Their contexts are only hashes. */
    uint32_t target;   /* One that needs it, for errors. */
    /* While diagrams are added: the tuples, the first row of each or QL_NONE, and the other rows. */
    ql_index tuple_index;
    ql_ids first_rows;
    ql_index row_index;
} ql_family;

typedef struct ql_families {
    ql_arena *arena;
    ql_catalog *catalog;
    ql_topologies topologies;
    QL_VEC(ql_family) all; /* Numbered as their topologies are. */
    ql_family numbers;     /* Diagrams with no tensor left. */
    ql_interner contexts;
    int64_t diagram_count;
} ql_families;

void ql_families_init(ql_families *families, ql_arena *arena, ql_catalog *catalog);

/* Adds a batch's diagrams, but not those of a defined tensor whose values are known. */
ql_status ql_families_add(ql_families *families, const ql_batch *batch, ql_error *err);

/* Drops the diagrams that have cancelled, and lists the cofactors. Nothing may be added afterwards. */
void ql_families_close(ql_families *families);

static inline const ql_context *ql_context_of(const ql_families *families, uint32_t id, size_t *other_count)
{
    const struct ql_interned *context = &families->contexts.strings.items[id];
    *other_count = (context->size - sizeof(ql_context)) / sizeof(ql_component_use);
    return context->bytes;
}

static inline const uint32_t *ql_family_tuple(const ql_family *family, uint32_t tuple)
{
    return family->labels.items + tuple * family->topology->vertex_count;
}

#endif
