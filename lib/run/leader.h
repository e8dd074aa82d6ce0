/* Rank 0's state during a run. Private to lead.c, which runs the job, and prepare.c, which plans it. */
#ifndef QL_RUN_LEADER_H
#define QL_RUN_LEADER_H

#include "distribute/dispatch.h"
#include "run/gather.h"
#include "run/protocol.h"

typedef struct ql_leader {
    ql_rank_state *state;
    ql_arena *arena;
    ql_capacity capacity; /* What every rank can do. */
    ql_workload workload;
    ql_run_broadcast broadcast;
    ql_split split;
    ql_gatherer *gatherer;
    ql_dispatcher *dispatcher; /* NULL if there is no work. */

    bool disagrees;     /* Ranks have read other numbers for one tensor, so no more of their results are kept. */
    bool announced;     /* The broadcast has gone out. */
    ql_message message; /* The one in hand, so that it is freed even if the arena runs out. */
    ql_rank_outcome *ranks;
    int final_reports;
    ql_outcome outcome;
    double started, work_started, last_report, last_save, last_sync;
} ql_leader;

/* Frees the message in hand, and takes the next if one has come. */
ql_status ql_leader_receive(ql_leader *leader, ql_error *err);

/* Hears every rank's hello, notes the first failure among them, and sets `capacity`. */
ql_status ql_leader_handshake(ql_leader *leader, ql_error *err);

/* Loads and plans the job, and fills in the rest up to the dispatcher. Call it under ql_arena_run. */
ql_status ql_leader_plan(ql_leader *leader, ql_error *err);

#endif
