/* Topologies: connected diagrams without their labels, and their canonical form.
 * The arena owns the tables and sets their threading. What they hand out never moves. */
#ifndef QL_PLAN_FAMILIES_TOPOLOGY_H
#define QL_PLAN_FAMILIES_TOPOLOGY_H

#include "plan/algebra/catalog.h"

/* What vertices must have in common to take the same place in a topology. A port is a distinct index of a vertex.
 * Ports of one class are interchangeable in the topology: which axis is on which of them is left to the label. */
typedef struct ql_vertex_type {
    int64_t length[QL_MAX_RANK];
    uint8_t port_class[QL_MAX_RANK]; /* The first port of its class. */
    uint16_t sliced;                 /* A bit for each axis of the atom that has a fixed component. */
    uint8_t port_count, atom_rank, dependence;
    bool conjugated, is_real, is_gamma;
} ql_vertex_type;

typedef struct ql_topology_vertex {
    uint32_t type_id;
    const ql_vertex_type *type;
    uint32_t index[QL_MAX_RANK]; /* On each port. */
} ql_topology_vertex;

typedef struct ql_topology {
    size_t vertex_count, index_count;
    const ql_topology_vertex *vertices;
    const int64_t *length;
    const int8_t *open; /* For each index, the target's axis that it is, or -1 if it is summed. */
} ql_topology;

/* Where a vertex of a canonical topology comes from. Port p of that vertex has become port order[p]. */
typedef struct ql_origin {
    uint32_t vertex, order;
} ql_origin;

/* Ways to lay a topology over its canonical form: `count` times an origin for each vertex. There is one for each
 * automorphism, unless those are too many; then equal diagrams may fail to merge, which costs only time. */
typedef struct ql_embeddings {
    uint32_t topology;
    size_t count;
    const ql_origin *origins;
} ql_embeddings;

typedef struct ql_topologies {
    ql_arena *arena;
    ql_axes *axes;
    ql_interner types, spellings, codes;
    QL_VEC(ql_ids) shuffles; /* For each type, the orders that keep its ports in their classes. */
    QL_VEC(ql_embeddings) known;
    QL_VEC(const ql_topology *) canonical;
} ql_topologies;

/* Fills in a vertex's type. Unused bytes of `type` must be zero. */
void ql_topologies_set_type(ql_topologies *topologies, const ql_vertex_type *type, ql_topology_vertex *vertex);

/* `topology` is connected, and may be discarded afterwards. */
ql_embeddings ql_topologies_embed(ql_topologies *topologies, ql_arena *scratch, const ql_topology *topology);

#endif
