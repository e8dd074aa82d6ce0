/* The first rank of a group takes configurations through its pipeline, one after another. Rank 0 leads group 0, and
 * keeps the ledger as well. For the main thread. */
#ifndef QL_APP_EACH_GROUP_H
#define QL_APP_EACH_GROUP_H

#include "app/each/ledger.h"
#include "app/each/totals.h"

typedef struct ql_group {
    const ql_each *each;
    ql_pipeline *pipeline; /* Its ranks are the group's. */
    ql_cluster *world;
    int group_count;
    ql_ledger *ledger; /* Open on rank 0, and NULL elsewhere. */
    ql_totals *totals; /* For the group's ranks; on rank 0 for all. */
} ql_group;

/* Returns when the ensemble is over. It fails only if the ranks have lost touch; the ledger has all else. */
ql_status ql_group_lead(const ql_group *group, ql_error *err);

#endif
