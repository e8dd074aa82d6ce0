/* What the searches have in common: what their work counts as, random choices, and ranking. No state. */
#ifndef QL_SCHEDULE_ORDER_EFFORT_H
#define QL_SCHEDULE_ORDER_EFFORT_H

#include "base/hash.h"
#include "schedule/order/options.h"

/* Steps for each unit of a tree index's work. */
enum { QL_TREE_INDEX_STEPS = 5, QL_RS_GS_STEPS = 12, QL_TREE_STEPS = 14, QL_GREEDY_STEPS = 30 };

/* What one walk or simulation counts as. */
static inline int64_t ql_pass_steps(const ql_dag *dag)
{
    enum { PER_VISIT = 4, OVERHEAD = 256 };
    return PER_VISIT * ((int64_t)dag->node_count + dag->first_child[dag->node_count]) + OVERHEAD;
}

/* The steps that an effort buys on a DAG of this size, as far as they still pay. An effort of 0 is the most. */
static inline int64_t ql_useful_steps(const ql_dag *dag, int64_t effort)
{
    const double HALF_SPEED_NODES = 4e5; /* A large DAG's steps miss the caches. */
    double steps = (double)(effort ? effort : QL_MAX_EFFORT) / (1 + dag->node_count / HALF_SPEED_NODES);
    /* A DAG of a few hundred nodes has few good orders, and is soon searched. */
    int64_t passes = QL_MIN(12000, 100 + 4 * (int64_t)dag->node_count);
    return (int64_t)QL_MIN(steps + 1, (double)(passes * ql_pass_steps(dag)));
}

static inline uint32_t ql_random_below(uint64_t *state, size_t count)
{
    return (uint32_t)((ql_random(state) >> 32) * count >> 32);
}

/* Sorts a few small structures by the double that each starts with, lowest first. Equals keep their order. */
void ql_rank(void *items, size_t count, size_t size);

#endif
