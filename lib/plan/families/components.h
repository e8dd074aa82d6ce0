/* Splits a reduced network into its connected parts, and lays each over its canonical topology.
 * `scratch` owns the result. Threading is the catalog's. */
#ifndef QL_PLAN_FAMILIES_COMPONENTS_H
#define QL_PLAN_FAMILIES_COMPONENTS_H

#include "plan/constants/constants.h"
#include "plan/families/topology.h"

enum { QL_MOST_VERTICES = 2000 }; /* Of one connected part. */

typedef struct ql_component {
    size_t vertex_count;
    const ql_vertex *vertices; /* Their joints are ports, components, or QL_CHOSEN(index). */
    bool conjugated;           /* The vertices are those of the part's conjugate, so that both share one topology. */
    ql_embeddings embeddings;
} ql_component;

#define QL_CHOSEN(index) ((ql_joint)(index) + QL_MAX_RANK)

typedef QL_VEC(ql_component) ql_components;

/* False if a part has too many vertices. */
bool ql_find_components(ql_catalog *catalog, ql_topologies *topologies, ql_arena *scratch,
                        const ql_reduced_network *reduced, ql_components *parts);

/* Summed over vertices, this has opposite signs for a product and its conjugate. The negative one is the conjugate. */
int64_t ql_conjugation_vote(const ql_vertex_type *type);

#endif
