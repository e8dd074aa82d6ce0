/* What the ranks of a run say to each other. Every rank goes through every step, whatever fails, so none is left
 * waiting:
 *
 *   1. Each other rank greets rank 0.
 *   2. Rank 0 broadcasts the broadcast, or nothing if there is no work.
 *   3. Rank 0 sends units, and the others send digests, results and news.
 *   4. Rank 0 sends each its end, and each sends its final report. One that fails or is stopped sends that unasked.
 *   5. Rank 0 broadcasts the first error, a ql_error.
 */
#ifndef QL_RUN_PROTOCOL_H
#define QL_RUN_PROTOCOL_H

#include "run/runner.h"

typedef enum ql_message_kind {
    QL_HELLO,    /* ql_hello */
    QL_UNIT,     /* ql_unit */
    QL_RESULT,   /* The pair's number as a size_t, then its slots. */
    QL_DIGESTS,  /* Rows for the tensors that were first read since the last. They come before a result that uses them.
                  */
    QL_PROGRESS, /* The flops spent on the pair under way, as a double. */
    QL_END,      /* Whether all work is done, as a bool. */
    QL_FINAL_REPORT /* ql_final_report, then the events, then the spans. */
} ql_message_kind;

typedef struct ql_hello {
    ql_capacity capacity;
    uint64_t purpose;
    ql_precision precision;
    ql_error error; /* QL_OK if it is ready. */
} ql_hello;

typedef struct ql_final_report {
    ql_rank_figures figures;
    size_t event_count, span_count;
    ql_error error;
} ql_final_report;

/* One rank's side of a run. */
typedef struct ql_rank_state {
    ql_cluster *cluster;
    const ql_run_options *options;
    const ql_run_hooks *hooks;
    ql_runner runner;
    ql_error first_error; /* The first failure that this rank knows of. */
} ql_rank_state;

/* Keeps `err` as the first error if it is the first failure; a failure replaces a stop. Says whether `status` is QL_OK.
 */
bool ql_state_note(ql_rank_state *state, ql_status status, const ql_error *err);

ql_status ql_state_check_stop(const ql_rank_state *state, ql_error *err);
double ql_state_pause(const ql_rank_state *state); /* As ql_cluster_pause. */

/* Steps 1 to 4, with the runner opened, or the reason why not in the first error. */
void ql_lead(ql_rank_state *state);
void ql_follow(ql_rank_state *state);

#endif
