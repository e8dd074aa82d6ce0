/* What the stages of `auto` share: the coarse DAG, the steps that are left, and the best order so far.
 * All of it lives in `arena`, under whose ql_arena_run these must be called. */
#ifndef QL_SCHEDULE_SEARCH_SEARCH_H
#define QL_SCHEDULE_SEARCH_SEARCH_H

#include "schedule/order/effort.h"
#include "schedule/order/measure.h"
#include "schedule/order/tree_index.h"
#include "schedule/search/coarse.h"

/* An order of the coarse DAG. */
typedef struct ql_order_candidate {
    double peak;
    ql_nodes order;
} ql_order_candidate;

typedef struct ql_order_search {
    ql_arena *arena;
    ql_arena *scratch; /* Reset after each trial. */
    const ql_dag *dag;
    ql_schedule_options options;
    QL_VEC(ql_nodes) first_orders; /* Of the fine DAG, as the quick methods made them. */
    ql_coarse coarse;
    ql_tree_index tree_index; /* Of the coarse DAG. */
    QL_VEC(ql_order_candidate) candidates;
    int64_t steps_left;
    uint64_t random;

    uint32_t *best; /* Of the fine DAG. */
    int64_t best_bytes_moved, best_peak;
} ql_order_search;

static inline ql_nodes ql_search_best(const ql_order_search *search)
{
    return (ql_nodes){search->best, search->dag->contraction_count};
}

/* Keeps a copy of an order of the fine DAG if it moves fewer bytes than the best, or as many with a lower peak. */
void ql_search_offer(ql_order_search *search, ql_nodes order);

/* Both add candidates or offer orders until they have used about that many steps. */
void ql_search_low_peak(ql_order_search *search, int64_t steps);
void ql_search_low_traffic(ql_order_search *search, int64_t steps);

#endif
