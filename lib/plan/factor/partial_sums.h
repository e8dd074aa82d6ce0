/* Adds up once what several sums of tensors have in common. Additions are bound by memory, so each costs far more
 * time than its flops suggest. Threading is the catalog's. */
#ifndef QL_PLAN_FACTOR_PARTIAL_SUMS_H
#define QL_PLAN_FACTOR_PARTIAL_SUMS_H

#include "plan/algebra/rebuild.h"

/* Replaces the graph and the outputs, as ql_rebuild does, which must have been the last to touch them. */
void ql_share_partial_sums(ql_graph *graph, ql_outputs outputs);

#endif
