/* Schedulers tried on one DAG, and shown as a table, as JSON or as a plot of memory over time. For the main thread.
 * Functions that take an arena must be called under ql_arena_run, and that arena owns the orders. */
#ifndef QL_APP_PRINT_SCHEDULER_TABLE_H
#define QL_APP_PRINT_SCHEDULER_TABLE_H

#include "schedule/order/measure.h"

#include <jansson.h>
#include <stdio.h>

typedef struct ql_trial {
    const char *name;
    ql_nodes order;
    int64_t peak;
    ql_order_traffic traffic; /* Without a budget, each leaf's one load. */
    double seconds;
} ql_trial;

typedef struct ql_comparison {
    const ql_dag *dag;
    ql_schedule_options options;
    ql_trial trials[QL_SCHEDULER_COUNT + 1]; /* With room for an order from elsewhere. */
    size_t count;
} ql_comparison;

/* Runs the scheduler that `options` names and, with `all`, the other three. The named one's trial comes last.
 * Fails if the capacity is too small for some contraction. */
ql_status ql_compare_schedulers(ql_arena *arena, const ql_dag *dag, const ql_schedule_options *options, bool all,
                                ql_comparison *comparison, ql_error *err);

/* Measures an order under the capacity and the eviction of `options`. */
ql_trial ql_measure_order(ql_arena *arena, const ql_dag *dag, const ql_schedule_options *options, ql_nodes order);

void ql_print_comparison(FILE *stream, const ql_comparison *comparison);
ql_status ql_plot_comparison(ql_arena *arena, const char *path, const ql_comparison *comparison, ql_error *err);

/* The caller owns these, which are NULL without memory. */
json_t *ql_trial_json(const ql_trial *trial);
json_t *ql_comparison_json(const ql_comparison *comparison); /* From names to trials. */

#endif
