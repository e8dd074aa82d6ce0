/* Puts sums over a family's tuples into the graph, along the family's tree. Threading is the catalog's. */
#ifndef QL_PLAN_EXPAND_EVALUATE_H
#define QL_PLAN_EXPAND_EVALUATE_H

#include "plan/algebra/expressions.h"
#include "plan/families/families.h"
#include "plan/trees/tree.h"

/* A tensor in the graph with an index of a topology, or an axis of a target, on each of its axes. */
typedef struct ql_indexed {
    ql_use use;
    int rank;
    uint32_t index[QL_MAX_PLAN_AXES];
} ql_indexed;

/* The pairing that sums the indices of `a` and `b` that `result` lacks. Their uses are ignored. */
uint32_t ql_pairing_for(ql_axes *axes, const ql_indexed *a, const ql_indexed *b, const ql_indexed *result);

/* Each row of `sums` has tuples as its keys, in any order, and none twice. Gives a use for each, whose axes are the
 * open indices in the order of the root's. `defined` has the value of every defined tensor of a lower level, by atom.
 */
void ql_evaluate_family(ql_graph *graph, const ql_use *defined, const ql_family *family, const ql_tree *tree,
                        const ql_matrix *sums, ql_use *out);

#endif
