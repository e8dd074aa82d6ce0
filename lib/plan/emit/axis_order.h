/* Chooses the order of each computed tensor's axes in memory, so that most permutations vanish. Any choice is correct.
 * The arena owns the result. Threading is the catalog's. */
#ifndef QL_PLAN_EMIT_AXIS_ORDER_H
#define QL_PLAN_EMIT_AXIS_ORDER_H

#include "plan/emit/usage.h"

/* For each node, an order that gives each axis its place, the slowest first. It is used for the sums and products that
 * are on the device and not inlined; leaves and tensor outputs are row-major. */
uint32_t *ql_choose_layouts(ql_arena *arena, const ql_graph *graph, const ql_expression_usage *usage,
                            ql_outputs outputs);

#endif
