/* Which operand of each product should be its left one. Private to this folder. Call it under ql_arena_run. */
#ifndef QL_DEVICE_SIDES_H
#define QL_DEVICE_SIDES_H

#include "base/arena.h"
#include "ir/step.h"

/* For each term, whether `b` goes on the left. Where the operands fall into two sets, and every term takes one of
 * each, the sets become the sides, so that no operand is fetched for both. Elsewhere `a` stays on the left. */
bool *ql_choose_sides(ql_arena *arena, const ql_op *op);

#endif
