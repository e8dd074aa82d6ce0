/* Ranks the tensors that diagrams name, for choosing among a topology's automorphisms.
 *
 * The least labels go to the first vertex, so a trace is turned to begin with its first-ranked tensor. The fewer
 * tensors that all traces begin with, the more they share; so the ranks follow a greedy cover of the diagrams.
 * Threading is the catalog's. */
#ifndef QL_PLAN_FAMILIES_LABEL_ORDER_H
#define QL_PLAN_FAMILIES_LABEL_ORDER_H

#include "plan/algebra/catalog.h"

/* Sets the label rank of the diagrams' own atoms, and marks the fixed ones, which rank last. */
void ql_rank_labels(ql_catalog *catalog);

#endif
