/* Pulls common factors out of the graph's sums: a x + a y becomes a (x + y) wherever that takes fewer products, all
 * sums and all families considered. Threading is the catalog's. */
#ifndef QL_PLAN_FACTOR_FACTOR_H
#define QL_PLAN_FACTOR_FACTOR_H

#include "plan/algebra/rebuild.h"

/* Replaces the graph and the outputs, as ql_rebuild does. */
void ql_factor_sums(ql_graph *graph, ql_outputs outputs);

#endif
