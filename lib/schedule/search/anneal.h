/* Lowers an order's peak by simulated annealing. Call it under ql_arena_run; the arena keeps its scratch data. */
#ifndef QL_SCHEDULE_SEARCH_ANNEAL_H
#define QL_SCHEDULE_SEARCH_ANNEAL_H

#include "dag/dag.h"

/* Time is cut into slots, and the sum over slots of (memory in use)^p stands in for the peak. */
typedef struct ql_annealing {
    int slot_count; /* At most 32767. */
    int squarings;  /* p = 2^squarings. */
    /* The temperature falls between these. At 1, keeping a tensor for one more slot at the peak has odds of 1/e. */
    double hot, cold;
    int64_t steps;
    uint64_t seed;
} ql_annealing;

/* The result may be worse than `order`, and gains from ql_eager_order. */
ql_nodes ql_anneal_order(ql_arena *arena, const ql_dag *dag, ql_nodes order, const ql_annealing *annealing);

#endif
