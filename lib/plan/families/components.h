/* Splits a sketch into its connected parts, and lays each over its canonical web.
 * `scratch` owns the result. Threading is the catalog's. */
#ifndef QL_PLAN_FAMILIES_COMPONENTS_H
#define QL_PLAN_FAMILIES_COMPONENTS_H

#include "plan/constants/constants.h"
#include "plan/families/topology.h"

enum { QL_MOST_VERTICES = 2000 }; /* Of one connected part. */

typedef struct ql_sketch_part {
    size_t vertex_count;
    const ql_vertex *vertices; /* Their joints are ports, components, or QL_CHOSEN(index). */
    bool conjugated;           /* The vertices are those of the part's conjugate, so that both share one web. */
    ql_embeddings embeddings;
} ql_sketch_part;

#define QL_CHOSEN(index) ((ql_joint)(index) + QL_MAX_RANK)

typedef QL_VEC(ql_sketch_part) ql_sketch_parts;

/* False if a part has too many vertices. */
bool ql_split_sketch(ql_catalog *catalog, ql_webs *webs, ql_arena *scratch, const ql_sketch *sketch,
                     ql_sketch_parts *parts);

/* Summed over vertices, this has opposite signs for a product and its conjugate. The negative one is the conjugate. */
int64_t ql_conjugation_vote(const ql_vertex_type *type);

#endif
