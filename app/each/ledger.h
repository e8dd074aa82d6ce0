/* Rank 0's account of an ensemble: it hands configurations to the groups on demand, and hears how each ended. It sends
 * nothing itself. For the main thread. */
#ifndef QL_APP_EACH_LEDGER_H
#define QL_APP_EACH_LEDGER_H

#include "app/each/configuration.h"

/* How a configuration ended. Plain data. */
typedef struct ql_each_result {
    size_t position;
    bool was_finished; /* Before this run. */
    ql_error error;
} ql_each_result;

/* The caller sets the first two fields and zeroes the rest. */
typedef struct ql_ledger {
    const ql_session *session;
    const ql_each *each;
    ql_heard heard;

    int group_count;
    struct ql_group_state {
        size_t held;     /* Configurations that it has been given and not ended. */
        double fraction; /* Of the first of those. */
    } * groups;
    bool *has_failed; /* By configuration. */
    size_t handed_out, finished, found_finished, failed;
    ql_status failures; /* QL_ERR_INPUT if all are the user's to mend. */
    ql_error fatal;     /* A stop, or a failure after which the ranks cannot go on. */
    double started, last_progress;
} ql_ledger;

ql_status ql_ledger_open(ql_ledger *ledger, int group_count, ql_error *err);
void ql_ledger_close(ql_ledger *ledger);

/* Gives the group a configuration if it should have one more now. It holds one ahead, to read while it computes, until
 * so few are left that another group might go idle. */
bool ql_ledger_next(ql_ledger *ledger, int group, size_t *position);

void ql_ledger_enter(ql_ledger *ledger, int group, const ql_each_result *result, const char *warnings, size_t size);
void ql_ledger_abandon(ql_ledger *ledger, const ql_error *cause); /* A failure replaces a stop. */

bool ql_ledger_is_over(const ql_ledger *ledger);
void ql_ledger_show_progress(ql_ledger *ledger);

ql_status ql_ledger_verdict(const ql_ledger *ledger,
                            ql_error *err); /* Its error lists the configurations that failed. */

#endif
