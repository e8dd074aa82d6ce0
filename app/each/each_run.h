/* `run --each`: a job on every configuration of an ensemble, as one collective call. It prints nothing.
 *
 * Rank 0 plans one configuration, chooses how many groups the ranks form, and sends all of them the plan. Each group
 * then computes configurations as a lone run would, and its first rank writes their outputs. */
#ifndef QL_APP_EACH_EACH_RUN_H
#define QL_APP_EACH_EACH_RUN_H

#include "app/each/values.h"
#include "app/session/session.h"

typedef struct ql_each_outcome {
    const ql_outcome *total; /* Of all configurations. */
    size_t count, finished, found_finished, failed;
    const bool *has_failed; /* By configuration; NULL in a forecast. */
    int64_t plans;
    int groups;
} ql_each_outcome;

struct json_t *ql_each_report_json(const ql_each *each, const ql_each_outcome *outcome); /* As ql_report_json. */

/* As ql_session_run, but for the hooks: of those it calls `note`, `progress`, `failed` and, when all groups have ended,
 * `ended`. A configuration that fails lets the others go on, and is listed in the error. */
ql_status ql_each_run(const ql_session *session, const ql_each *each, ql_cluster *cluster, ql_error *err);

#endif
