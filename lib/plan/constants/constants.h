/* The planner's first step: a network with its constants worked out.
 *
 * Constants that touch are multiplied now. An identity vanishes. A gamma matrix stays, and will cost one pass over its
 * partner. A sparse constant, such as a projector or a spinor, becomes a choice among its entries, each of which
 * slices its neighbours. `scratch` owns the results. Threading is the catalog's. */
#ifndef QL_PLAN_CONSTANTS_CONSTANTS_H
#define QL_PLAN_CONSTANTS_CONSTANTS_H

#include "plan/constants/small_tensors.h"

typedef struct ql_vertex {
    uint32_t atom; /* In a slot: an example. */
    uint32_t slot; /* Or QL_NONE. */
    bool conjugated;
    ql_joint joints[QL_MAX_RANK];
} ql_vertex;

/* The non-zero entries of a constant: each gives a weight and a component for each of its indices. */
typedef struct ql_choice {
    int rank;
    const uint32_t *index;
    size_t count;
    const ql_complex *weights;
    const int64_t *components;
} ql_choice;

/* The sum, over one entry of every choice, of a product of vertices. An index that is neither open nor chosen is on
 * two vertices or more. */
typedef struct ql_reduced_network {
    ql_complex coefficient; /* If it is 0, the rest is void. */
    QL_VEC(ql_vertex) vertices;
    QL_VEC(ql_choice) choices;
    size_t index_count, open_count;
    const bool *is_chosen; /* For each index. */
} ql_reduced_network;

/* For a network without choices that has gained constants since it was reduced. False like ql_reduce_network. */
bool ql_reduce_again(ql_catalog *catalog, ql_arena *scratch, ql_small_tensor_cache *cache, ql_reduced_network *network);

enum { QL_LONGEST_LOOSE_INDEX = 1 << 22 };

/* `slots` has an example of each slot's tensors, and `shape` is the target's. False if an index that is summed within
 * one tensor is longer than that limit: the plan would hold as many ones. */
bool ql_reduce_network(ql_catalog *catalog, ql_arena *scratch, ql_small_tensor_cache *cache, const ql_network *network,
                       const uint32_t *slots, const ql_shape *shape, ql_reduced_network *reduced);

/* The values of a network without slots, row-major in its target's shape; NULL unless it has only small constants. */
const ql_complex *ql_evaluate_network(ql_catalog *catalog, ql_arena *scratch, const ql_network *network,
                                      const ql_shape *shape);

#endif
