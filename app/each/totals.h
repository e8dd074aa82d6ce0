/* The figures of many runs, added up for each rank. One thread at a time may use them. */
#ifndef QL_APP_EACH_TOTALS_H
#define QL_APP_EACH_TOTALS_H

#include "distribute/outcome.h"

/* A zeroed one is empty. */
typedef struct ql_totals {
    ql_arena *arena;
    ql_outcome outcome; /* Its ranks are these: */
    ql_rank_outcome *ranks;
    int64_t plans;
} ql_totals;

ql_status ql_totals_open(ql_totals *totals, int rank_count, ql_error *err);
void ql_totals_close(ql_totals *totals);

/* Adds the outcome of the ranks from `first_rank` on. */
ql_status ql_totals_add(ql_totals *totals, const ql_outcome *outcome, int first_rank, ql_error *err);

/* Between ranks: the first sends the totals to rank 0, and the second adds such a message. */
struct ql_cluster;
ql_status ql_totals_send(ql_totals *totals, struct ql_cluster *cluster, int kind, ql_error *err);
ql_status ql_totals_receive(ql_totals *totals, void *bytes, int first_rank, ql_error *err);

#endif
