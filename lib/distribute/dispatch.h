/* Hands out units of work on demand. Each rank works through its own stretches and holds one unit ahead. One that has
 * run out takes over the far end of the rank that is furthest from finishing, if that ends the job sooner. So ranks of
 * equal speed do what the split predicted, and a slow one keeps only the units that it holds.
 *
 * It sends nothing and reads no clock. The arena, under whose ql_arena_run it must be made, owns it. */
#ifndef QL_DISTRIBUTE_DISPATCH_H
#define QL_DISTRIBUTE_DISPATCH_H

#include "distribute/split.h"

typedef struct ql_dispatcher ql_dispatcher;

/* `flop_rate` is roughly a rank's, and sets the size of units. A rank that holds no more than one unit, or no more
 * than `pairs_ahead` short pairs, gets another. The split must outlive the dispatcher. */
ql_dispatcher *ql_dispatcher_create(ql_arena *arena, const ql_split *split, int ranks, double flop_rate,
                                    size_t pairs_ahead);

/* Gives the rank a unit if it should have one more now. A rank changes part only when it holds nothing. */
bool ql_dispatcher_next(ql_dispatcher *dispatcher, int rank, double now, ql_unit *unit);

/* Moves work to idle ranks where that pays, and says whether it moved any. */
bool ql_dispatcher_rebalance(ql_dispatcher *dispatcher, double now);

/* The rank has finished the first pair that it holds. Returns that pair's part. */
const ql_costed_part *ql_dispatcher_finish(ql_dispatcher *dispatcher, int rank, double now);

/* The rank has spent that many flops on the first pair that it holds. */
void ql_dispatcher_hear(ql_dispatcher *dispatcher, int rank, double flops);

bool ql_dispatcher_done(const ql_dispatcher *dispatcher);
double ql_dispatcher_fraction(const ql_dispatcher *dispatcher); /* Of the work, from 0 to 1. */

#endif
