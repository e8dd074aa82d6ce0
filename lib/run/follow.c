/* A workload as the ranks other than 0 see it. */
#include "base/clock.h"
#include "run/protocol.h"

static const double seconds_between_news = 0.5;

static ql_status send_digests(ql_run *run, ql_error *err)
{
    ql_digest_rows rows;
    QL_TRY(ql_digest_table_copy(run->digests, run->digests_sent, &rows, err));
    run->digests_sent += rows.count;
    ql_bytes bytes = {rows.words, rows.count * rows.width * sizeof *rows.words};
    ql_status status = rows.count ? ql_cluster_send(run->cluster, 0, QL_DIGESTS, &bytes, 1, err) : QL_OK;
    free((void *)rows.words);
    return status;
}

static ql_status send_result(ql_run *run, const ql_pair_result *result, ql_error *err)
{
    QL_TRY(send_digests(run, err));
    ql_bytes parts[] = {{&result->pair, sizeof result->pair},
                        {result->slots, result->slot_count * sizeof *result->slots}};
    run->last_word = ql_seconds();
    return ql_cluster_send(run->cluster, 0, QL_RESULT, parts, QL_COUNT(parts), err);
}

static ql_status send_news(ql_run *run, ql_error *err)
{
    if (ql_seconds() - run->last_word < seconds_between_news)
        return QL_OK;
    run->last_word = ql_seconds();
    double flops = ql_runner_flops_under_way(run->runner);
    return flops > 0 ? ql_cluster_send(run->cluster, 0, QL_PROGRESS, &(ql_bytes){&flops, sizeof flops}, 1, err) : QL_OK;
}

/* Takes in all that has come. Without `working`, units are dropped. */
static ql_status listen_to_rank_0(ql_run *run, bool working, ql_error *err)
{
    while (!run->is_ended) {
        ql_message message;
        QL_TRY(ql_cluster_receive(run->cluster, &message, err));
        if (!message.bytes)
            break;
        run->is_ended = message.kind == QL_END;
        run->is_all_done = run->is_ended && *(const bool *)message.bytes;
        ql_status status = QL_OK;
        if (working && message.kind == QL_UNIT)
            status = ql_runner_submit(run->runner, *(const ql_unit *)message.bytes, err);
        free(message.bytes);
        QL_TRY(status);
    }
    return QL_OK;
}

static ql_status receive_program(ql_run *run, ql_error *err)
{
    ql_run_forget(run);
    QL_TRY(ql_cluster_broadcast(run->cluster, (ql_bytes){0}, &run->program, err));
    run->has_program = true;
    return ql_runner_take_program(run->runner, ql_run_program_unpack(run->program.bytes), err);
}

bool ql_run_await(ql_run *run, const ql_run_input **data)
{
    ql_error err;
    free(run->order.bytes);
    run->order = (ql_message){0};
    if (run->cluster->broken ||
        !ql_run_note(run, ql_cluster_broadcast(run->cluster, (ql_bytes){0}, &run->order, &err), &err))
        return false;
    if (run->order.size == sizeof run->is_regrouping) {
        run->is_regrouping = *(const bool *)run->order.bytes;
        return false;
    }
    run->first_error.status = QL_OK;
    run->digests_sent = 0;
    run->is_ended = run->is_all_done = false;
    *data = ql_run_input_unpack(run->order.bytes);
    if ((*data)->has_new_program)
        ql_run_note(run, receive_program(run, &err), &err);
    ql_run_note(run, ql_runner_begin(run->runner, &err), &err);
    if ((*data)->plan_count == 0 || run->first_error.status != QL_OK)
        *data = NULL;
    return !run->cluster->broken;
}

ql_status ql_run_follow(ql_run *run, ql_source source, ql_digest_table *digests, bool *is_all_done, ql_error *err)
{
    *is_all_done = false;
    run->digests = digests;
    QL_TRY(ql_runner_take_data(run->runner, run->order.bytes, source, err));
    for (;;) {
        QL_TRY(listen_to_rank_0(run, true, err));
        *is_all_done = run->is_all_done;
        if (run->is_ended)
            return QL_OK;
        QL_TRY(ql_run_check_stop(run, err));
        ql_pair_result result;
        QL_TRY(ql_runner_poll(run->runner, ql_run_pause(run), &result, err));
        QL_TRY(result.slots ? send_result(run, &result, err) : send_news(run, err));
    }
}

static ql_status say_final_report(ql_run *run, ql_error *err)
{
    if (!run->is_all_done)
        ql_runner_stop(run->runner);
    for (ql_pair_result result; ql_runner_poll(run->runner, 0, &result, err) == QL_OK && result.slots;)
        QL_TRY(send_result(run, &result, err));

    ql_rank_outcome outcome;
    ql_run_note(run, ql_runner_finish(run->runner, &outcome, err), err);
    const ql_profile_result *profile = &outcome.profile;
    ql_final_report final_report = {outcome.figures, profile->event_count, profile->timeline.count, run->first_error};
    ql_bytes parts[] = {{&final_report, sizeof final_report},
                        {profile->events, profile->event_count * sizeof *profile->events},
                        {profile->timeline.spans, profile->timeline.count * sizeof *profile->timeline.spans}};
    QL_TRY(ql_cluster_send(run->cluster, 0, QL_FINAL_REPORT, parts, QL_COUNT(parts), err));
    for (;;) {
        QL_TRY(listen_to_rank_0(run, false, err));
        if (run->is_ended)
            return QL_OK;
        ql_sleep(ql_cluster_pause(run->cluster, false));
    }
}

void ql_run_report(ql_run *run, ql_status status, const ql_error *err)
{
    ql_error own;
    ql_run_note(run, status, err);
    if (!run->cluster->broken && !ql_run_note(run, say_final_report(run, &own), &own))
        run->cluster->broken = true; /* Rank 0 still waits for it. */
    if (run->cluster->broken)
        ql_runner_stop(run->runner);
}
