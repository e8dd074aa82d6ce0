#include "run/protocol.h"

#include <string.h>

bool ql_state_note(ql_rank_state *state, ql_status status, const ql_error *err)
{
    ql_status known = state->first_error.status;
    if (status != QL_OK && (known == QL_OK || (known == QL_STOPPED && status != QL_STOPPED))) {
        state->first_error = *err;
        state->first_error.status = status;
    }
    return status == QL_OK;
}

ql_status ql_state_check_stop(const ql_rank_state *state, ql_error *err)
{
    const atomic_bool *stop = state->options->stop;
    return stop && atomic_load(stop) ? ql_fail(err, QL_STOPPED, "stopped on request") : QL_OK;
}

double ql_state_pause(const ql_rank_state *state)
{
    return ql_cluster_pause(state->cluster, ql_runner_is_busy(&state->runner));
}

static void share_first_error(ql_rank_state *state)
{
    ql_error err;
    ql_message message;
    ql_bytes first_error = {&state->first_error, sizeof state->first_error};
    if (ql_state_note(state, ql_cluster_broadcast(state->cluster, first_error, &message, &err), &err) &&
        message.bytes) {
        memcpy(&state->first_error, message.bytes, sizeof state->first_error);
        free(message.bytes);
    }
}

ql_status ql_run(ql_cluster *cluster, const ql_run_options *options, const ql_run_hooks *hooks, ql_error *err)
{
    ql_rank_state state = {.cluster = cluster, .options = options, .hooks = hooks};
    ql_state_note(&state, ql_runner_open(&state.runner, cluster, options, hooks, err), err);
    if (cluster->rank == 0)
        ql_lead(&state);
    else
        ql_follow(&state);
    ql_runner_close(&state.runner);
    if (!cluster->broken)
        share_first_error(&state);
    *err = state.first_error;
    return err->status;
}
