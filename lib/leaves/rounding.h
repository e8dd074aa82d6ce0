/* How large the rounding errors of a plan's values may be, so that a value that is only the rest of cancelling terms
 * can be told from one that is small.
 *
 * A sum of K products of numbers of sizes a and b has terms of the size sqrt(K) a b in all, and its rounding error is
 * a few units in the last place of that, whatever the sum comes to. The sizes are carried so from the leaves to the
 * values. That takes a step for each term of the plan, and no tensor's numbers. */
#ifndef QL_LEAVES_ROUNDING_H
#define QL_LEAVES_ROUNDING_H

#include "ir/plan.h"
#include "tensor/digest_table.h"

/* For [separation][value], the power of two below which a value may be only rounding error: the largest over the first
 * sources. INT16_MIN where nothing is summed. `digests` has the sizes of the stored leaves. Call it under ql_arena_run.
 */
const int16_t *ql_plan_rounding(ql_arena *arena, const ql_plan *plan, ql_digest_table *digests, ql_precision precision);

#endif
