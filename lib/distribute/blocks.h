/* A list of pairs cut into consecutive blocks, one for each rank. Call what takes an arena under ql_arena_run. */
#ifndef QL_DISTRIBUTE_BLOCKS_H
#define QL_DISTRIBUTE_BLOCKS_H

#include "distribute/cost.h"

/* Where a block begins; `block` may be `blocks`, for the end. Later blocks are the longer, as rank 0 has
 * other duties. */
static inline size_t ql_block_start(size_t pairs, int block, int blocks)
{
    return pairs * (size_t)block / (size_t)blocks;
}

ql_by_dependence ql_runs_in_costliest_block(ql_arena *arena, const ql_times *times, ql_pairs pairs, int blocks,
                                            const ql_by_dependence *work);

/* A block of n pairs of one source hoists work for 1 + n times, and a square of sources and sinks for only 2 sqrt(n).
 * This returns the pairs in bands of at most `widest` sources, each sorted by sink, so that blocks become such squares.
 * If no width makes the most expensive block cheaper, it returns `pairs`. The arena owns the result. */
ql_pairs ql_arrange_in_bands(ql_arena *arena, const ql_times *times, ql_pairs pairs, int blocks,
                             const ql_by_dependence *work, size_t widest);

#endif
