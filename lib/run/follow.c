/* A run as the ranks other than 0 see it. */
#include "base/clock.h"
#include "run/protocol.h"

static const double seconds_between_news = 0.5;

typedef struct follower {
    ql_rank_state *state;
    ql_message broadcast;
    ql_digest_table *digests;
    size_t digests_sent;
    bool ended, is_all_done;
    double last_word;
} follower;

static ql_status send_digests(follower *f, ql_error *err)
{
    ql_digest_rows rows;
    QL_TRY(ql_digest_table_copy(f->digests, f->digests_sent, &rows, err));
    f->digests_sent += rows.count;
    ql_bytes bytes = {rows.words, rows.count * rows.width * sizeof *rows.words};
    ql_status status = rows.count ? ql_cluster_send(f->state->cluster, 0, QL_DIGESTS, &bytes, 1, err) : QL_OK;
    free((void *)rows.words);
    return status;
}

static ql_status send_result(follower *f, const ql_pair_result *result, ql_error *err)
{
    QL_TRY(send_digests(f, err));
    ql_bytes parts[] = {{&result->pair, sizeof result->pair},
                        {result->slots, result->slot_count * sizeof *result->slots}};
    f->last_word = ql_seconds();
    return ql_cluster_send(f->state->cluster, 0, QL_RESULT, parts, QL_COUNT(parts), err);
}

static ql_status send_news(follower *f, ql_error *err)
{
    if (ql_seconds() - f->last_word < seconds_between_news)
        return QL_OK;
    f->last_word = ql_seconds();
    double flops = ql_runner_flops_under_way(&f->state->runner);
    return flops > 0 ? ql_cluster_send(f->state->cluster, 0, QL_PROGRESS, &(ql_bytes){&flops, sizeof flops}, 1, err)
                     : QL_OK;
}

/* Takes in all that has come. Without `working`, units are dropped. */
static ql_status listen_to_rank_0(follower *f, bool working, ql_error *err)
{
    while (!f->ended) {
        ql_message message;
        QL_TRY(ql_cluster_receive(f->state->cluster, &message, err));
        if (!message.bytes)
            break;
        f->ended = message.kind == QL_END;
        f->is_all_done = f->ended && *(const bool *)message.bytes;
        ql_status status = QL_OK;
        if (working && message.kind == QL_UNIT)
            status = ql_runner_submit(&f->state->runner, *(const ql_unit *)message.bytes, err);
        free(message.bytes);
        QL_TRY(status);
    }
    return QL_OK;
}

static ql_status work(follower *f, ql_error *err)
{
    ql_rank_state *state = f->state;
    const ql_run_broadcast *broadcast = ql_broadcast_unpack(f->broadcast.bytes);
    ql_source source;
    QL_TRY(state->hooks->open_source(state->hooks->context, broadcast->entries, broadcast->entry_count,
                                     broadcast->plan.times.extent, &source, &f->digests, err));
    QL_TRY(ql_runner_take_job(&state->runner, broadcast, source, err));
    for (;;) {
        QL_TRY(listen_to_rank_0(f, true, err));
        if (f->ended)
            return f->is_all_done ? state->hooks->confirm_inputs(state->hooks->context, err) : QL_OK;
        QL_TRY(ql_state_check_stop(state, err));
        ql_pair_result result;
        QL_TRY(ql_runner_poll(&state->runner, ql_state_pause(state), &result, err));
        QL_TRY(result.slots ? send_result(f, &result, err) : send_news(f, err));
    }
}

static ql_status say_final_report(follower *f, ql_error *err)
{
    ql_rank_state *state = f->state;
    ql_runner_stop(&state->runner);
    for (ql_pair_result result; ql_runner_poll(&state->runner, 0, &result, err) == QL_OK && result.slots;)
        QL_TRY(send_result(f, &result, err));

    ql_rank_outcome outcome;
    ql_state_note(state, ql_runner_finish(&state->runner, &outcome, err), err);
    const ql_profile_result *profile = &outcome.profile;
    ql_final_report final_report = {outcome.figures, profile->event_count, profile->timeline.count, state->first_error};
    ql_bytes parts[] = {{&final_report, sizeof final_report},
                        {profile->events, profile->event_count * sizeof *profile->events},
                        {profile->timeline.spans, profile->timeline.count * sizeof *profile->timeline.spans}};
    QL_TRY(ql_cluster_send(state->cluster, 0, QL_FINAL_REPORT, parts, QL_COUNT(parts), err));
    for (;;) {
        QL_TRY(listen_to_rank_0(f, false, err));
        if (f->ended)
            return QL_OK;
        ql_sleep(ql_cluster_pause(state->cluster, false));
    }
}

static ql_status take_part(follower *f, ql_error *err)
{
    ql_rank_state *state = f->state;
    ql_hello hello = {state->runner.capacity, state->options->purpose, state->options->compile.precision,
                      state->first_error};
    QL_TRY(ql_cluster_send(state->cluster, 0, QL_HELLO, &(ql_bytes){&hello, sizeof hello}, 1, err));
    QL_TRY(ql_cluster_broadcast(state->cluster, (ql_bytes){0}, &f->broadcast, err));
    if (f->broadcast.size > 0)
        ql_state_note(state, work(f, err), err);
    return state->cluster->broken ? QL_OK : say_final_report(f, err);
}

void ql_follow(ql_rank_state *state)
{
    follower f = {.state = state};
    ql_error err;
    ql_state_note(state, take_part(&f, &err), &err);
    ql_runner_close(&state->runner); /* It reads the broadcast. */
    free(f.broadcast.bytes);
}
