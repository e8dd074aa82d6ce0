/* Halves the products over an antisymmetric pair of axes.
 *
 * The packed form of a tensor has one axis p for the pairs j < k:  (E x)[p] = x[j,k] - x[k,j].  If A is antisymmetric,
 *
 *     A[j,k] x[j,k] = (E A)[p] (E x)[p] / 2    for any x,    and    A = E^T (E A) / 2.
 *
 * E commutes with sums, and with products that leave j and k alone, so those are halved too. In the graph E is a
 * constant, and p an ordinary axis. Threading is the catalog's. */
#ifndef QL_PLAN_PACK_PACK_H
#define QL_PLAN_PACK_PACK_H

#include "plan/algebra/rebuild.h"

/* Replaces *graph, destroying its arena, and the outputs; unless nothing is worth packing. */
void ql_pack_pairs(ql_graph *graph, ql_outputs outputs);

#endif
