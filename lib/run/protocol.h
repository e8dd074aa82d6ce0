/* What the ranks of a run say to each other. Every rank goes through every step, whatever fails, so none is left
 * waiting:
 *
 *   1. Each other rank greets rank 0.
 *   2. Rank 0 broadcasts the brief, or nothing if there is no work.
 *   3. Rank 0 sends units, and the others send digests, pieces and news.
 *   4. Rank 0 sends each its end, and each sends its farewell. One that fails or is stopped sends that unasked.
 *   5. Rank 0 broadcasts the verdict, a ql_error.
 */
#ifndef QL_RUN_PROTOCOL_H
#define QL_RUN_PROTOCOL_H

#include "run/worker.h"

typedef enum ql_message_kind {
    QL_GREETING, /* ql_greeting */
    QL_UNIT,     /* ql_unit */
    QL_PIECE,    /* The pair's number as a size_t, then its slots. */
    QL_DIGESTS, /* Rows for the tensors that were first read since the last. They come before a piece that uses them. */
    QL_NEWS,    /* The flops spent on the pair under way, as a double. */
    QL_END,     /* Whether all work is done, as a bool. */
    QL_FAREWELL /* ql_farewell, then the events, then the spans. */
} ql_message_kind;

typedef struct ql_greeting {
    ql_capacity capacity;
    uint64_t purpose;
    ql_precision precision;
    ql_error error; /* QL_OK if it is ready. */
} ql_greeting;

typedef struct ql_farewell {
    ql_rank_figures figures;
    size_t event_count, span_count;
    ql_error error;
} ql_farewell;

/* One rank's side of a run. */
typedef struct ql_party {
    ql_cluster *cluster;
    const ql_run_options *options;
    const ql_run_hooks *hooks;
    ql_station station;
    ql_error verdict; /* The first failure that this rank knows of. */
} ql_party;

/* Keeps `err` as the verdict if it is the first failure; a failure replaces a stop. Says whether `status` is QL_OK. */
bool ql_party_note(ql_party *party, ql_status status, const ql_error *err);

ql_status ql_party_check_stop(const ql_party *party, ql_error *err);
double ql_party_pause(const ql_party *party); /* As ql_cluster_pause. */

/* Steps 1 to 4, with the station opened, or the reason why not in the verdict. */
void ql_lead(ql_party *party);
void ql_follow(ql_party *party);

#endif
