/* The search for one family's cheapest tree, by dynamic programming over its connected subsets.
 *
 * A split costs its multiply-adds, times how often the job runs it, times the number of such products that are left
 * once sums are taken before they are multiplied. What another tree makes already is free.
 * The arena owns a search. Threading is the catalog's. */
#ifndef QL_PLAN_TREES_SEARCH_H
#define QL_PLAN_TREES_SEARCH_H

#include "plan/trees/shared_products.h"
#include "plan/trees/subsets.h"
#include "plan/trees/tree.h"

typedef struct ql_tree_search ql_tree_search;

/* A number for each dependence: how often such work runs, or how much of it there is. */
typedef struct ql_runs {
    double of[QL_ON_PAIR + 1];
} ql_runs;

/* Keeps `topology`, `table` and `subsets`, which must outlive it. `shared_products` may be NULL: then nothing is
 * shared. */
ql_tree_search *ql_search_create(ql_arena *arena, const ql_catalog *catalog, const ql_topology *topology,
                                 const ql_family_sample *table, const ql_subsets *subsets,
                                 ql_shared_products *shared_products);

/* Chooses a tree in view of the table of shared products, and enters it there in place of its last choice. True if it
 * has changed. A seed other than 0 gives random kinds of products a discount, as if others would share them. */
bool ql_search_run(ql_tree_search *search, const ql_runs *runs, uint64_t seed);

/* Takes its tree out of the table of shared products. */
void ql_search_withdraw(ql_tree_search *search);

/* Adds the cost of one run of the chosen tree, with that of each tensor divided among all who make it. */
void ql_search_add_work(const ql_tree_search *search, ql_runs *work);

/* Adds the chosen branches to a fresh tree. */
void ql_search_tree(const ql_tree_search *search, ql_arena *arena, ql_tree *tree);

#endif
