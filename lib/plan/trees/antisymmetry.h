/* What packing (plan/pack/pack.h) will save, so that the search prefers trees that keep antisymmetric pairs together.
 * In two baryons' (B F F)[i,j,k] conj(B)[l,j,k] the pair j, k can be packed; in (B F)[i,j,k] (conj(B) F)[l,j,k] it
 * cannot. Threading is the catalog's. */
#ifndef QL_PLAN_TREES_ANTISYMMETRY_H
#define QL_PLAN_TREES_ANTISYMMETRY_H

#include "plan/trees/sample.h"
#include "plan/trees/subsets.h"

/* Lowers the multiply-adds of each split that leaves such a pair alone, or sums both its indices. */
void ql_discount_packed_splits(const ql_catalog *catalog, const ql_topology *topology, const ql_family_sample *table,
                               ql_subsets *subsets);

#endif
