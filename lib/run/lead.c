/* A workload as rank 0 sees it. */
#include "base/clock.h"
#include "distribute/dispatch.h"
#include "run/protocol.h"

static const double seconds_between_saves = 0.02;
static const double seconds_between_syncs = 5; /* What a crash of the node may lose. */
static const double seconds_for_final_reports = 60;

typedef struct ql_leader {
    ql_run *run;
    ql_arena *arena;
    ql_workload workload;
    ql_dispatcher *dispatcher; /* NULL if there is no work. */

    bool disagrees;     /* Ranks have read other numbers for one tensor, so no more of their results are kept. */
    bool is_announced;  /* The other ranks know of the workload. */
    ql_message message; /* The one in hand, so that it is freed even if the arena runs out. */
    int final_reports;
    double planned, work_started, last_save, last_sync;
    ql_rank_outcome ranks[];
} ql_leader;

void ql_leader_destroy(ql_leader *leader)
{
    if (!leader)
        return;
    free(leader->message.bytes);
    ql_arena_destroy(leader->arena);
    free(leader);
}

/* Frees the message in hand, and takes the next if one has come. */
static ql_status receive(ql_leader *leader, ql_error *err)
{
    free(leader->message.bytes);
    return ql_cluster_receive(leader->run->cluster, &leader->message, err);
}

static ql_status supply(ql_leader *leader, int rank, ql_error *err)
{
    ql_run *run = leader->run;
    for (ql_unit unit;
         run->first_error.status == QL_OK && ql_dispatcher_next(leader->dispatcher, rank, ql_seconds(), &unit);) {
        if (rank == 0)
            QL_TRY(ql_runner_submit(run->runner, unit, err));
        else
            QL_TRY(ql_cluster_send(run->cluster, rank, QL_UNIT, &(ql_bytes){&unit, sizeof unit}, 1, err));
    }
    return QL_OK;
}

/* Rank 0 comes last, because it answers nobody while it sets a part up. */
static ql_status supply_all(ql_leader *leader, ql_error *err)
{
    for (int rank = leader->run->cluster->size - 1; rank >= 0; rank--)
        QL_TRY(supply(leader, rank, err));
    return QL_OK;
}

static ql_status take_result(ql_leader *leader, int rank, size_t pair, const ql_complex *slots, ql_error *err)
{
    const ql_costed_part *part = ql_dispatcher_finish(leader->dispatcher, rank, ql_seconds());
    QL_TRY(ql_gatherer_enter(leader->workload.gatherer, part, pair, slots, err));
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
    QL_TRY(ql_gatherer_save(leader->workload.gatherer, durable, err));
    leader->last_save = start;
    if (durable) {
        leader->last_sync = ql_seconds();
        ql_profile_add_span(leader->run->runner->profile, "main", "checkpoint", start, leader->last_sync);
    }
    return QL_OK;
}

/* Up to the next save. */
static ql_status work(ql_arena *arena, void *context, ql_error *err)
{
    ql_leader *leader = context;
    ql_run *run = leader->run;
    double now;
    do {
        QL_TRY(ql_run_check_stop(run, err));
        QL_TRY(receive(leader, err));
        if (leader->message.bytes)
            QL_TRY(take_message(arena, leader, err));
        ql_pair_result result;
        QL_TRY(ql_runner_poll(run->runner, leader->message.bytes ? 0 : ql_run_pause(run), &result, err));
        if (result.slots)
            QL_TRY(take_result(leader, 0, result.pair, result.slots, err));
        if (ql_dispatcher_done(leader->dispatcher))
            return QL_OK;
        now = ql_seconds();
    } while (now - leader->last_save < seconds_between_saves);
    if (ql_dispatcher_rebalance(leader->dispatcher, now))
        QL_TRY(supply_all(leader, err));
    return save(leader, now - leader->last_sync >= seconds_between_syncs, err);
}

/* After a stop or a failure. The launcher may kill this rank at any moment now. */
static ql_status rescue(ql_arena *arena, void *context, ql_error *err)
{
    (void)arena;
    ql_leader *leader = context;
    ql_runner *runner = leader->run->runner;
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
    return ql_run_note(leader->run, ql_arena_run(leader->arena, stage, leader, &err), &err);
}

static bool is_all_done(const ql_leader *leader)
{
    return leader->dispatcher && ql_dispatcher_done(leader->dispatcher);
}

static void rescue_unless_finished(ql_leader *leader)
{
    if (leader->dispatcher && leader->run->first_error.status != QL_OK)
        attempt(leader, rescue);
}

static ql_status broadcast(ql_arena *arena, ql_leader *leader, const ql_run_input *data, const ql_run_program *program,
                           ql_error *err)
{
    ql_cluster *cluster = leader->run->cluster;
    ql_arena *scratch = ql_arena_child(arena);
    ql_bytes first = ql_run_input_pack(scratch, data);
    ql_bytes second = data->has_new_program ? ql_run_program_pack(scratch, program) : (ql_bytes){0};
    leader->is_announced = true;
    QL_TRY(ql_cluster_broadcast(cluster, first, &(ql_message){0}, err));
    if (data->has_new_program)
        QL_TRY(ql_cluster_broadcast(cluster, second, &(ql_message){0}, err));
    ql_arena_destroy(scratch);
    return QL_OK;
}

static ql_status begin(ql_arena *arena, void *context, ql_error *err)
{
    ql_leader *leader = context;
    ql_run *run = leader->run;
    const ql_workload *workload = &leader->workload;
    const ql_split *split = workload->split;
    QL_TRY(ql_runner_begin(run->runner, err));
    ql_profile_add_span(run->runner->profile, "main", "plan", workload->started, leader->planned);
    if (split && !ql_run_note(run, ql_run_check_stop(run, err), err))
        split = NULL;

    ql_run_input data = {0};
    ql_run_program program = {0};
    if (split) {
        data = workload->data;
        data.has_new_program = !run->has_program;
        program = (ql_run_program){split->plans, data.plan_count,   workload->shapes, data.entry_count,
                                   split->parts, split->part_count, split->compile};
    }
    if (run->cluster->size > 1)
        QL_TRY(broadcast(arena, leader, &data, &program, err));
    if (!split)
        return QL_OK;
    run->has_program = true;
    if (data.has_new_program)
        QL_TRY(ql_runner_take_program(run->runner, &program, err));
    QL_TRY(ql_runner_take_data(run->runner, &data, workload->source, err));

    leader->dispatcher = ql_dispatcher_create(arena, split, run->cluster->size, ql_run_flop_rate(run),
                                              split->compile.is_gpu ? QL_DEVICE_PAIRS_AHEAD : 1);
    return supply_all(leader, err);
}

void ql_run_start(ql_run *run, const ql_workload *workload)
{
    ql_error err;
    run->first_error.status = QL_OK;
    ql_leader_destroy(run->leader);
    ql_leader *leader = run->leader = calloc(1, sizeof *leader + (size_t)run->cluster->size * sizeof *leader->ranks);
    if (!leader || !(leader->arena = ql_arena_create())) {
        ql_run_note(run, ql_fail(&err, QL_ERR_MEMORY, "out of host memory"), &err);
        return;
    }
    leader->run = run;
    leader->workload = *workload;
    leader->planned = leader->last_sync = ql_seconds();
    attempt(leader, begin);
    leader->work_started = ql_seconds();
}

bool ql_run_advance(ql_run *run)
{
    ql_leader *leader = run->leader;
    return run->first_error.status == QL_OK && leader->dispatcher && !is_all_done(leader) && attempt(leader, work) &&
           !is_all_done(leader);
}

void ql_run_interrupt(ql_run *run)
{
    ql_error err;
    ql_run_note(run, ql_fail(&err, QL_STOPPED, "stopped on request"), &err);
}

ql_progress ql_run_progress(ql_run *run)
{
    ql_leader *leader = run->leader;
    const ql_gatherer *gatherer = leader->workload.gatherer;
    ql_dispatcher_hear(leader->dispatcher, 0, ql_runner_flops_under_way(run->runner));
    return (ql_progress){ql_dispatcher_fraction(leader->dispatcher), ql_seconds() - leader->work_started,
                         ql_gatherer_finished(gatherer), ql_gatherer_pairs(gatherer), "pairs"};
}

static ql_status end_other_ranks(ql_leader *leader, ql_error *err)
{
    bool is_done = is_all_done(leader);
    for (int rank = 1; rank < leader->run->cluster->size; rank++)
        QL_TRY(ql_cluster_send(leader->run->cluster, rank, QL_END, &(ql_bytes){&is_done, sizeof is_done}, 1, err));
    return QL_OK;
}

static ql_status hear_final_reports(ql_leader *leader, ql_error *err)
{
    ql_run *run = leader->run;
    for (double last_word = ql_seconds(); leader->final_reports < run->cluster->size - 1;) {
        QL_TRY(receive(leader, err));
        if (leader->message.bytes) {
            attempt(leader, take_message);
            last_word = ql_seconds();
        } else if (run->first_error.status != QL_OK && ql_seconds() - last_word > seconds_for_final_reports) {
            run->cluster->broken = true;
            break;
        } else {
            ql_sleep(ql_cluster_pause(run->cluster, false));
        }
    }
    return QL_OK;
}

static void wind_down(ql_leader *leader, ql_error *err)
{
    ql_run *run = leader->run;
    if (leader->is_announced && !run->cluster->broken)
        ql_run_note(run, end_other_ranks(leader, err), err);
    rescue_unless_finished(leader);
    if (run->first_error.status != QL_OK)
        ql_runner_stop(run->runner);
    ql_run_note(run, ql_runner_finish(run->runner, &leader->ranks[0], err), err);
    if (leader->is_announced && !run->cluster->broken)
        ql_run_note(run, hear_final_reports(leader, err), err);
    /* A stop that comes when all is done stops nothing. */
    if (run->first_error.status == QL_STOPPED && is_all_done(leader) && !run->cluster->broken)
        run->first_error.status = QL_OK;
    rescue_unless_finished(leader);
    if (leader->dispatcher && run->first_error.status == QL_OK) /* Writing the output may fail, or be cut short. */
        ql_run_note(run, save(leader, false, err), err);
}

ql_status ql_run_finish(ql_run *run, ql_outcome *outcome, ql_error *err)
{
    ql_leader *leader = run->leader;
    if (leader && leader->arena) {
        outcome->plan_seconds = leader->work_started - leader->workload.started;
        outcome->run_seconds = ql_seconds() - leader->work_started;
        outcome->ranks = leader->ranks;
        outcome->rank_count = run->cluster->size;
        wind_down(leader, err);
        leader->ranks[0].figures.plan_seconds += leader->planned - leader->workload.started;
    }
    *err = run->first_error;
    return err->status;
}
