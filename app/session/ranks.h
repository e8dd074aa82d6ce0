/* The ranks of a session, each with its cores and its device. All calls are collective, for the main thread. */
#ifndef QL_APP_SESSION_RANKS_H
#define QL_APP_SESSION_RANKS_H

#include "app/session/session.h"

typedef struct ql_session_ranks {
    ql_cores cores;
    ql_run_options options;
    ql_runner runner;
    ql_run run;
} ql_session_ranks;

/* On rank 0 it fails if any rank cannot take part. The others learn that when they close, which all must do. */
ql_status ql_session_ranks_open(ql_session_ranks *ranks, const ql_session *session, ql_cluster *cluster, ql_error *err);

/* For a rank that does not lead: computes whatever it is given, until it is dismissed. */
void ql_session_ranks_serve(ql_session_ranks *ranks, const ql_session *session);

ql_status ql_session_ranks_close(ql_session_ranks *ranks, ql_status status, ql_error *err); /* As ql_run_close. */

#endif
