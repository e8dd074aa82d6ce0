/* What the ranks of a run say to each other. Private to this folder.
 *
 *   1. Each other rank greets rank 0.
 *   2. For each workload:
 *      a. Rank 0 broadcasts its data, and then its program unless the ranks have that.
 *      b. Rank 0 sends units, and the others send digests, results and progress.
 *      c. Rank 0 sends each its end, and each sends its final report. One that fails or is stopped sends that unasked.
 *   3. Rank 0 broadcasts a bool in the place of data: whether the ranks now form groups, and each goes back to 2.
 *   4. Rank 0 broadcasts its error, a ql_error.
 */
#ifndef QL_RUN_PROTOCOL_H
#define QL_RUN_PROTOCOL_H

#include "run/run.h"

typedef enum ql_message_kind {
    QL_HELLO,       /* ql_hello */
    QL_UNIT,        /* ql_unit */
    QL_RESULT,      /* The pair's number as a size_t, then its slots. */
    QL_DIGESTS,     /* Rows for the tensors that were first read since the last, before a result that uses them. */
    QL_PROGRESS,    /* The flops spent on the pair under way, as a double. */
    QL_END,         /* Whether all work is done, as a bool. */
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

/* Keeps `err` as the first error if it is the first failure; a failure replaces a stop. True for QL_OK. */
bool ql_run_note(ql_run *run, ql_status status, const ql_error *err);

ql_status ql_run_check_stop(const ql_run *run, ql_error *err);
double ql_run_pause(const ql_run *run); /* As ql_cluster_pause. */

/* Step 1 on rank 0: notes the first failure among the ranks, and sets `capacity`. */
ql_status ql_run_hear_hellos(ql_run *run, ql_error *err);

void ql_leader_destroy(struct ql_leader *leader); /* Accepts NULL. */

#endif
