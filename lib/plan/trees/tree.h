/* Contraction trees over a topology. The arena that makes a tree owns it and sets its threading. */
#ifndef QL_PLAN_TREES_TREE_H
#define QL_PLAN_TREES_TREE_H

#include "plan/families/topology.h"

enum { QL_BLOCK_AXES = 3 };

typedef struct ql_branch {
    uint32_t child[2]; /* QL_NONE for a vertex. */
    int rank;
    uint32_t index[QL_MAX_PLAN_AXES]; /* Those that lead out of it: a vertex's by port, the others' rising. */
    /* A dressed branch is ((centre, matrix), matrix), matrix), but for each tuple it applies the matrices in this order
     * of the centre's stored axes, wherever in the topology they are. So all permutations of the centre share one
     * block. */
    bool is_block;
    uint8_t line_order[QL_BLOCK_AXES];
} ql_branch;

/* The vertices come first, children come before parents, and the last branch is the root. */
typedef struct ql_tree {
    const ql_topology *topology;
    QL_VEC(ql_branch) branches;
    ql_ids sliced; /* Summed indices that are taken one value at a time, so that the intermediates fit in memory. */
} ql_tree;

/* Starts a tree with the topology's vertices. */
void ql_tree_init(ql_tree *tree, ql_arena *arena, const ql_topology *topology);

/* Adds the product of two branches, whose indices ql_tree_finish works out. Returns its number. */
uint32_t ql_tree_join(ql_tree *tree, ql_arena *arena, uint32_t left, uint32_t right);

/* False if an intermediate has too many axes, or more bytes than can be counted. */
bool ql_tree_finish(ql_tree *tree, ql_arena *scratch);

/* Completes a fresh tree by always taking the product that shrinks the tensors most. For topologies too large to
 * search. */
void ql_tree_grow_greedily(ql_tree *tree, ql_arena *arena, ql_arena *scratch);

/* Slices indices until every product fits in `limit` elements with its operands, or as nearly as is affordable. */
void ql_tree_slice(ql_tree *tree, ql_arena *arena, double limit);

bool ql_tree_is_sliced(const ql_tree *tree, uint32_t index);
double ql_branch_elements(const ql_tree *tree, uint32_t branch);
double ql_branch_products(const ql_tree *tree, uint32_t branch); /* Multiply-adds, for one slice. */
double ql_tree_products(const ql_tree *tree);                    /* Multiply-adds, for one diagram. */

#endif
