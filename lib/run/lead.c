/* A run as rank 0 sees it. */
#include "base/clock.h"
#include "run/leader.h"

static const double seconds_between_saves = 0.02;
static const double seconds_between_reports = 0.25;
static const double seconds_between_syncs = 5; /* What a crash of the node may lose. */
static const double seconds_for_final_reports = 60;

static ql_status supply(ql_leader *leader, int rank, ql_error *err)
{
    ql_rank_state *state = leader->state;
    for (ql_unit unit;
         state->first_error.status == QL_OK && ql_dispatcher_next(leader->dispatcher, rank, ql_seconds(), &unit);) {
        if (rank == 0)
            QL_TRY(ql_runner_submit(&state->runner, unit, err));
        else
            QL_TRY(ql_cluster_send(state->cluster, rank, QL_UNIT, &(ql_bytes){&unit, sizeof unit}, 1, err));
    }
    return QL_OK;
}

/* Rank 0 comes last, because it answers nobody while it sets a part up. */
static ql_status supply_all(ql_leader *leader, ql_error *err)
{
    for (int rank = leader->state->cluster->size - 1; rank >= 0; rank--)
        QL_TRY(supply(leader, rank, err));
    return QL_OK;
}

static ql_status take_result(ql_leader *leader, int rank, size_t pair, const ql_complex *slots, ql_error *err)
{
    const ql_costed_part *part = ql_dispatcher_finish(leader->dispatcher, rank, ql_seconds());
    QL_TRY(ql_gatherer_enter(leader->gatherer, &part->part, pair, slots, err));
    return supply(leader, rank, err);
}

static ql_status take_final_report(ql_leader *leader, int rank, const ql_final_report *final_report, ql_error *err)
{
    leader->final_reports++;
    if (final_report->error.status != QL_OK) {
        *err = final_report->error;
        /* The user's mistakes read the same from any rank. */
        return err->status == QL_ERR_INPUT || err->status == QL_STOPPED ? err->status : ql_wrap(err, "rank %d", rank);
    }
    return QL_OK;
}

static void keep_figures(ql_leader *leader, int rank, const ql_final_report *final_report)
{
    const ql_event_count *events = (const void *)(final_report + 1);
    const ql_span *spans = (const void *)(events + final_report->event_count);
    leader->ranks[rank] = (ql_rank_outcome){
        final_report->figures,
        {QL_COPY(leader->arena, events, final_report->event_count), final_report->event_count,
         (ql_timeline){QL_COPY(leader->arena, spans, final_report->span_count), final_report->span_count}}};
}

static ql_status take_digests(ql_leader *leader, const ql_message *message, ql_error *err)
{
    ql_digest_table *table = leader->workload.digests;
    size_t width = ql_digest_table_width(table);
    const ql_digest_rows rows = {message->bytes, message->size / sizeof *rows.words / width, width};
    ql_status status = QL_OK;
    for (size_t i = 0; i < rows.count && status == QL_OK; i++)
        status = ql_digest_table_add(table, ql_digest_row_at(rows, i), err);
    leader->disagrees |= status != QL_OK;
    return status;
}

static ql_status take_message(ql_arena *arena, void *context, ql_error *err)
{
    (void)arena;
    ql_leader *leader = context;
    const ql_message *message = &leader->message;
    if (message->kind == QL_DIGESTS)
        return take_digests(leader, message, err);
    if (message->kind == QL_RESULT) {
        const size_t *pair = message->bytes;
        return leader->disagrees ? QL_OK : take_result(leader, message->from, *pair, (const void *)(pair + 1), err);
    }
    if (message->kind == QL_PROGRESS) {
        ql_dispatcher_hear(leader->dispatcher, message->from, *(const double *)message->bytes);
        return QL_OK;
    }
    ql_status status = take_final_report(leader, message->from, message->bytes, err);
    keep_figures(leader, message->from, message->bytes);
    return status;
}

static ql_status save(ql_leader *leader, bool durable, ql_error *err)
{
    double start = ql_seconds();
    QL_TRY(ql_gatherer_save(leader->gatherer, durable, err));
    leader->last_save = start;
    if (durable) {
        leader->last_sync = ql_seconds();
        ql_profile_add_span(leader->state->runner.profile, "main", "checkpoint", start, leader->last_sync);
    }
    return QL_OK;
}

static void report_progress(ql_leader *leader, double now)
{
    const ql_run_hooks *hooks = leader->state->hooks;
    leader->last_report = now;
    ql_dispatcher_hear(leader->dispatcher, 0, ql_runner_flops_under_way(&leader->state->runner));
    if (hooks->progress)
        hooks->progress(hooks->context,
                        &(ql_progress){ql_dispatcher_fraction(leader->dispatcher), now - leader->work_started,
                                       leader->outcome.pairs, ql_gatherer_finished(leader->gatherer)});
}

static ql_status do_chores(ql_leader *leader, double now, ql_error *err)
{
    if (ql_dispatcher_rebalance(leader->dispatcher, now))
        QL_TRY(supply_all(leader, err));
    QL_TRY(save(leader, now - leader->last_sync >= seconds_between_syncs, err));
    if (now - leader->last_report >= seconds_between_reports)
        report_progress(leader, now);
    return QL_OK;
}

static ql_status work(ql_arena *arena, void *context, ql_error *err)
{
    ql_leader *leader = context;
    ql_rank_state *state = leader->state;
    leader->last_report = leader->last_sync = ql_seconds();
    QL_TRY(supply_all(leader, err));
    leader->work_started = ql_seconds();
    while (!ql_dispatcher_done(leader->dispatcher)) {
        QL_TRY(ql_state_check_stop(state, err));
        QL_TRY(ql_leader_receive(leader, err));
        if (leader->message.bytes)
            QL_TRY(take_message(arena, leader, err));
        ql_pair_result result;
        QL_TRY(ql_runner_poll(&state->runner, leader->message.bytes ? 0 : ql_state_pause(state), &result, err));
        if (result.slots)
            QL_TRY(take_result(leader, 0, result.pair, result.slots, err));
        double now = ql_seconds();
        if (now - leader->last_save >= seconds_between_saves)
            QL_TRY(do_chores(leader, now, err));
    }
    return QL_OK;
}

/* After a stop or a failure. The launcher may kill this rank at any moment now. */
static ql_status rescue(ql_arena *arena, void *context, ql_error *err)
{
    (void)arena;
    ql_leader *leader = context;
    ql_runner *runner = &leader->state->runner;
    QL_TRY(save(leader, false, err));
    ql_runner_stop(runner);
    for (ql_pair_result result; ql_runner_poll(runner, 0, &result, err) == QL_OK && result.slots;)
        QL_TRY(take_result(leader, 0, result.pair, result.slots, err));
    return save(leader, true, err);
}

/* Runs one stage under the arena, and notes its failure. */
static bool attempt(ql_leader *leader, ql_status (*stage)(ql_arena *, void *, ql_error *))
{
    ql_error err;
    return ql_state_note(leader->state, ql_arena_run(leader->arena, stage, leader, &err), &err);
}

static void rescue_unless_finished(ql_leader *leader)
{
    if (leader->dispatcher && leader->state->first_error.status != QL_OK)
        attempt(leader, rescue);
}

static ql_status dismiss(ql_leader *leader, ql_error *err)
{
    ql_rank_state *state = leader->state;
    bool is_all_done = leader->dispatcher && ql_dispatcher_done(leader->dispatcher);
    for (int rank = 1; rank < state->cluster->size; rank++)
        QL_TRY(ql_cluster_send(state->cluster, rank, QL_END, &(ql_bytes){&is_all_done, sizeof is_all_done}, 1, err));
    rescue_unless_finished(leader);
    ql_state_note(state, ql_runner_finish(&state->runner, &leader->ranks[0], err), err);

    for (double last_word = ql_seconds(); leader->final_reports < state->cluster->size - 1;) {
        QL_TRY(ql_leader_receive(leader, err));
        if (leader->message.bytes) {
            attempt(leader, take_message);
            last_word = ql_seconds();
        } else if (state->first_error.status != QL_OK && ql_seconds() - last_word > seconds_for_final_reports) {
            state->cluster->broken = true;
            break;
        } else {
            ql_sleep(ql_cluster_pause(state->cluster, false));
        }
    }
    return QL_OK;
}

static ql_status announce(ql_arena *arena, void *context, ql_error *err)
{
    ql_leader *leader = context;
    ql_rank_state *state = leader->state;
    QL_TRY(ql_leader_plan(leader, err));
    ql_profile_add_span(state->runner.profile, "main", "plan", leader->started, ql_seconds());
    if (!leader->dispatcher)
        return QL_OK;
    QL_TRY(ql_state_check_stop(state, err));
    ql_arena *scratch = ql_arena_child(arena);
    ql_bytes broadcast = state->cluster->size > 1 ? ql_broadcast_pack(scratch, &leader->broadcast) : (ql_bytes){0};
    leader->announced = true;
    ql_status status = ql_cluster_broadcast(state->cluster, broadcast, &(ql_message){0}, err);
    ql_arena_destroy(scratch);
    return status;
}

static ql_status conclude(ql_leader *leader, double planning_seconds, double end, ql_error *err)
{
    const ql_rank_state *state = leader->state;
    ql_outcome *outcome = &leader->outcome;
    leader->ranks[0].figures.plan_seconds += planning_seconds;
    outcome->plan_seconds = leader->work_started - leader->started;
    outcome->run_seconds = end - leader->work_started;
    outcome->ranks = leader->ranks;
    outcome->rank_count = state->cluster->size;
    outcome->pairs_finished = leader->gatherer ? ql_gatherer_finished(leader->gatherer) : outcome->pairs_resumed;
    if (leader->gatherer && state->first_error.status == QL_OK) {
        QL_TRY(save(leader, false, err)); /* Writing the output may fail, or be cut short. */
        QL_TRY(state->hooks->confirm_inputs(state->hooks->context, err));
        outcome->plan = &leader->broadcast.plan;
        QL_TRY(ql_gatherer_values(leader->gatherer, &outcome->values, err));
    }
    return state->hooks->conclude(state->hooks->context, outcome, err);
}

static ql_status lead(ql_leader *leader, ql_error *err)
{
    ql_rank_state *state = leader->state;
    QL_TRY(ql_leader_handshake(leader, err));
    leader->started = ql_seconds();
    if (state->first_error.status == QL_OK)
        attempt(leader, announce);
    leader->work_started = ql_seconds();
    double planning_seconds = leader->work_started - leader->started;
    if (!leader->announced)
        QL_TRY(ql_cluster_broadcast(state->cluster, (ql_bytes){0}, &(ql_message){0}, err));
    else if (state->first_error.status == QL_OK)
        attempt(leader, work);
    double end = ql_seconds();

    if (!state->cluster->broken)
        ql_state_note(state, dismiss(leader, err), err);
    /* A stop that comes when all is done stops nothing. */
    if (state->first_error.status == QL_STOPPED && leader->dispatcher && ql_dispatcher_done(leader->dispatcher) &&
        !state->cluster->broken)
        state->first_error.status = QL_OK;
    rescue_unless_finished(leader);
    bool failed = state->first_error.status != QL_OK && state->first_error.status != QL_STOPPED;
    return failed || state->cluster->broken ? QL_OK : conclude(leader, planning_seconds, end, err);
}

void ql_lead(ql_rank_state *state)
{
    ql_leader leader = {.state = state, .arena = ql_arena_create()};
    leader.ranks = calloc((size_t)state->cluster->size, sizeof *leader.ranks);
    ql_error err;
    if (leader.arena && leader.ranks) {
        ql_state_note(state, lead(&leader, &err), &err);
    } else {
        ql_state_note(state, ql_fail(&err, QL_ERR_MEMORY, "out of host memory"), &err);
        state->cluster->broken = state->cluster->size > 1;
    }
    ql_runner_close(&state->runner); /* It reads the plan. */
    free(leader.message.bytes);
    free(leader.ranks);
    ql_arena_destroy(leader.arena);
}
