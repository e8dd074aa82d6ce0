/* What an order costs in memory and traffic. These keep nothing in the arena, under whose ql_arena_run they must be
 * called, and only read the DAG and the order. */
#ifndef QL_SCHEDULE_ORDER_MEASURE_H
#define QL_SCHEDULE_ORDER_MEASURE_H

#include "schedule/order/options.h"

/* The most memory in use after a contraction and its releases, without a budget. A leaf counts from its first use.
 * `profile` is NULL, or receives that figure for each step of the order. */
int64_t ql_order_peak(ql_arena *arena, const ql_dag *dag, ql_nodes order, int64_t *profile);

/* The operands and the result of the largest contraction: no order runs in less. */
int64_t ql_min_capacity(const ql_dag *dag);

/* Fails, with QL_ERR_INPUT, and names that least capacity if `capacity` is below it. 0 is no limit. */
ql_status ql_check_capacity(const ql_dag *dag, int64_t capacity, ql_error *err);

/* Transfers are loads of leaves, writes of evicted intermediates that have no copy outside yet, and reloads. */
typedef struct ql_order_traffic {
    int64_t evictions, transfers, bytes_moved; /* Bytes saturate at INT64_MAX. */
    int64_t peak_bytes;                        /* The most in use during a contraction. */
} ql_order_traffic;

/* Simulates a memory of `capacity` bytes, at least ql_min_capacity, that never evicts what the running contraction
 * uses and does not fragment. */
ql_order_traffic ql_order_simulate(ql_arena *arena, const ql_dag *dag, ql_nodes order, int64_t capacity,
                                   ql_eviction eviction);

/* The steps for which a tensor is in memory without a break. */
typedef struct ql_stay {
    uint32_t node, first, last;
} ql_stay;

typedef QL_VEC(ql_stay) ql_stays;

/* The same simulation, which also lists in the arena the stays, in the order in which they begin. */
ql_order_traffic ql_order_stays(ql_arena *arena, const ql_dag *dag, ql_nodes order, int64_t capacity,
                                ql_eviction eviction, ql_stays *stays);

#endif
