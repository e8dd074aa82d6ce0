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

typedef struct ql_search ql_search;

/* Keeps `web`, `table` and `subsets`, which must outlive it. `ledger` may be NULL: then nothing is shared. */
ql_search *ql_search_create(ql_arena *arena, const ql_catalog *catalog, const ql_web *web, const ql_table *table,
                            const ql_subsets *subsets, ql_ledger *ledger);

/* Chooses a tree in view of the ledger, and enters it there in place of its last choice. True if it has changed. */
bool ql_search_run(ql_search *search);

/* Takes its tree out of the ledger. */
void ql_search_withdraw(ql_search *search);

/* The cost of the chosen tree, with that of each tensor divided among all who make it. */
double ql_search_cost(const ql_search *search);

/* Adds the chosen branches to a fresh tree. */
void ql_search_tree(const ql_search *search, ql_arena *arena, ql_tree *tree);

#endif
