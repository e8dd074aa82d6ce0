/* Chooses a tree for every family. Threading is the catalog's. */
#ifndef QL_PLAN_TREES_CHOOSE_H
#define QL_PLAN_TREES_CHOOSE_H

#include "plan/families/families.h"
#include "plan/trees/tree.h"

/* *trees gets one for each family, in the families' arena; that of a family without diagrams has no branches.
 * `footprint` is how many elements a product may take with its operands. */
ql_status ql_choose_trees(const ql_families *families, double footprint, ql_tree **trees, ql_error *err);

#endif
