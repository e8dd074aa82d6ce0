/* The Tree scheduler gives a tree credit only for a tensor's very last use. This one gives it a share for every use, so
 * it sees from afar which tensors are nearly done with. Call it under ql_arena_run; the arena keeps its
 * scratch data. */
#ifndef QL_SCHEDULE_SEARCH_GREEDY_H
#define QL_SCHEDULE_SEARCH_GREEDY_H

#include "schedule/order/tree_index.h"

/* With n uses left, a use scores size / n^urgency if its tensor is in memory, -reluctance size (1 - 1/n) if it has
 * never been, and -reluctance size if it has been forgotten. */
typedef struct ql_greed {
    double urgency, reluctance; /* From 0 to 2. */
    double memory;              /* The least recently used tensors beyond this many bytes are forgotten; 0 for none. */
} ql_greed;

static inline ql_greed ql_greed_for_traffic(int64_t capacity)
{
    return (ql_greed){.urgency = 1, .reluctance = 0.1, .memory = (double)capacity};
}

/* A sequence of roots: always that of the tree whose unfinished uses score the most. Takes its work from *steps_left.
 * Forgetting has no bound of its own, so it stops once the work is many times the tree index's. */
ql_nodes ql_greedy_roots(ql_arena *arena, const ql_tree_index *tree_index, ql_greed greed, int64_t *steps_left);

#endif
