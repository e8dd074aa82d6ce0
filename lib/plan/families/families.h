/* The planner's second step: the diagrams of one level, merged and sorted into families.
 *
 * A family is a canonical topology with the tuples of labels that occur on it. A diagram is a product of such parts. It
 * is filed under its most expensive part; its target and its other parts are that part's context. The arena owns it
 * all. Threading is the catalog's. */
#ifndef QL_PLAN_FAMILIES_FAMILIES_H
#define QL_PLAN_FAMILIES_FAMILIES_H

#include "plan/families/topology.h"

/* After merging. Beyond that a host is out of memory or its user of patience. */
enum { QL_MOST_DIAGRAMS = 60000000 };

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
    const uint32_t *precedence; /* See automorphisms.h. */
    ql_ids labels;              /* Tuple after tuple, with a label for each vertex. */
    size_t tuple_count;
    ql_rows rows;
    ql_rows cofactors; /* Its parts in diagrams that are filed elsewhere. Their contexts are only hashes. */
    uint32_t target;   /* One that needs it, for errors. */
    /* While diagrams are added. Only rows of one target can merge, so all but the tuples are of the latest. */
    ql_index tuple_index;
    uint32_t latest_target, latest_start; /* Where its rows begin. */
    ql_ids first_rows;                    /* Of each tuple, plus one. Earlier ones are stale. */
    ql_index row_index;                   /* The other rows. */
} ql_family;

typedef struct ql_families {
    ql_arena *arena;
    ql_catalog *catalog;
    ql_topologies topologies;
    QL_VEC(ql_family) all; /* Numbered as their topologies are. */
    ql_family numbers;     /* Diagrams with no tensor left. */
    ql_interner contexts;
    int64_t diagram_count;
    ql_ids context_words; /* Work space. */
} ql_families;

void ql_families_init(ql_families *families, ql_arena *arena, ql_catalog *catalog);

/* The family of a canonical topology, which is made for `target` if it is new. It moves when another is made. */
const ql_family *ql_family_of(ql_families *families, uint32_t topology_id, uint32_t target);

static inline uint32_t ql_tuple_hash(const ql_family *family, const uint32_t *labels)
{
    return (uint32_t)ql_hash_bytes(labels, family->topology->vertex_count * sizeof *labels);
}

uint32_t ql_family_tuple_id(ql_families *families, uint32_t family_id, const uint32_t *labels, uint32_t hash);

/* Adds one diagram, and sorts its parts. Those of one target must come together. */
void ql_families_add(ql_families *families, uint32_t target, ql_component_use *parts, size_t count,
                     ql_complex coefficient, double terms);

ql_status ql_too_many_diagrams(const ql_target *target, ql_error *err);

/* Drops the diagrams that have cancelled, and lists the cofactors. Nothing may be added afterwards. */
void ql_families_close(ql_families *families);

/* Puts an equal part in the place of one, with its factor in *coefficient; or returns false. */
typedef bool ql_part_replacer(const void *rules, ql_component_use *part, ql_complex *coefficient);

/* Replaces parts in all diagrams of closed families, and files them again. Those that become equal stay apart. */
void ql_families_replace(ql_families *families, ql_part_replacer *replace, const void *rules);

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
