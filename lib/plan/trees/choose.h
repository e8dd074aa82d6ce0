/* Chooses a tree for every family. Threading is the catalog's. */
#ifndef QL_PLAN_TREES_CHOOSE_H
#define QL_PLAN_TREES_CHOOSE_H

#include "plan/families/families.h"
#include "plan/trees/tree.h"

enum { QL_MOST_FORESTS = 3 };

/* A forest has a tree for each family; that of a family without diagrams has no branches.
 *
 * The first is for a job with one source. Each later one supposes that more pairs share a sink, and they go on until
 * that is as many as in the job. None depends on the job's sources, so a job with more sources has every forest that
 * one with fewer has. A forest that promises nothing over the one before is that one, at the same address. */
typedef struct ql_forests {
    const ql_tree *trees[QL_MOST_FORESTS];
    size_t count;
} ql_forests;

/* The families' arena owns them. `footprint` is how many elements a product may take with its operands. */
ql_status ql_choose_trees(const ql_families *families, double footprint, ql_forests *forests, ql_error *err);

#endif
