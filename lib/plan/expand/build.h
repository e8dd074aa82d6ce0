/* Puts the diagrams of one level into the graph. Threading is the catalog's. */
#ifndef QL_PLAN_EXPAND_BUILD_H
#define QL_PLAN_EXPAND_BUILD_H

#include "plan/algebra/expressions.h"
#include "plan/families/families.h"
#include "plan/trees/tree.h"

/* Sets the value of each target that has diagrams; its axes are the target's, without those of length 1.
 * `defined` has the value of every defined tensor of a lower level, by atom. */
void ql_build_targets(ql_graph *graph, const ql_families *families, const ql_tree *trees, const ql_use *defined,
                      ql_use *values);

/* The multiply-adds for one pair if every diagram were contracted by itself. */
double ql_unshared_products(const ql_families *families, const ql_tree *trees);

#endif
