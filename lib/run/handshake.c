/* What rank 0 does before any unit goes out. */
#include "base/clock.h"
#include "base/text.h"
#include "host/budget.h"
#include "leaves/rescale.h"
#include "plan/claims.h"
#include "run/leader.h"

#include <string.h>

ql_status ql_leader_receive(ql_leader *leader, ql_error *err)
{
    free(leader->message.bytes);
    return ql_cluster_receive(leader->state->cluster, &leader->message, err);
}

/* Ranks get one budget, the least of theirs, so that a unit gives the same bits wherever it runs. */
static ql_status admit(ql_leader *leader, int rank, const ql_hello *hello, ql_error *err)
{
    if (hello->error.status != QL_OK) {
        *err = hello->error;
        return ql_wrap(err, "rank %d", rank);
    }
    const ql_run_options *options = leader->state->options;
    if (hello->purpose != options->purpose || hello->precision != options->compile.precision)
        return ql_fail(err, QL_ERR_INPUT,
                       "ranks 0 and %d were given different jobs, variables, outputs or precisions; with --no-mpi each "
                       "process runs a job of its own",
                       rank);
    ql_capacity *common = &leader->capacity;
    const ql_capacity *own = &hello->capacity;
    if (strcmp(own->device, common->device) != 0)
        return ql_fail(err, QL_ERR_INPUT, "rank 0 would use %s and rank %d %s; choose one device for all",
                       common->device, rank, own->device);
    common->memory = QL_MIN(common->memory, own->memory);
    common->host_memory = QL_MIN(common->host_memory, own->host_memory);
    return QL_OK;
}

typedef struct crowding {
    int count, rank, threads, cores; /* How many ranks have more threads than cores, and the first of them. */
} crowding;

static void note_crowding(crowding *c, int rank, const ql_capacity *capacity)
{
    if (capacity->is_gpu || capacity->threads <= capacity->cores)
        return;
    if (c->count++ == 0 || rank < c->rank)
        *c = (crowding){c->count, rank, capacity->threads, capacity->cores};
}

static void warn_of_crowding(const ql_rank_state *state, const crowding *c)
{
    char cores[32] = "one core", others[64] = "";
    if (c->cores > 1)
        snprintf(cores, sizeof cores, "%d cores", c->cores);
    if (c->count > 1)
        snprintf(others, sizeof others, " (likewise on %d more)", c->count - 1);
    ql_warn(&state->options->warnings, (ql_place){0},
            "the %d threads of rank %d share %s%s; use fewer, or give each rank its cores with "
            "`mpirun --map-by slot:PE=%d`, `mpirun --bind-to none` or `srun -c %d`",
            c->threads, c->rank, cores, others, c->threads, c->threads);
}

static int by_card(const void *first, const void *second)
{
    return QL_COMPARE(*(const uint64_t *)first, *(const uint64_t *)second);
}

/* Only the cards' identities tell: under srun each rank sees one GPU, whether or not others see the same one. */
static void share_cards(ql_leader *leader, uint64_t *cards)
{
    int ranks = leader->state->cluster->size, most = 1;
    ql_sort(cards, (size_t)ranks, sizeof *cards, by_card);
    for (int i = 1, alike = 1; i < ranks; i++) {
        alike = cards[i] && cards[i] == cards[i - 1] ? alike + 1 : 1;
        most = QL_MAX(most, alike);
    }
    leader->capacity.memory /= most;
    if (most > 1)
        ql_warn(&leader->state->options->warnings, (ql_place){0},
                "%d ranks share one GPU, its time and its memory; one rank for each GPU is faster", most);
}

/* `cards` has room for every rank. */
static ql_status hear_hellos(ql_leader *leader, uint64_t *cards, ql_error *err)
{
    ql_rank_state *state = leader->state;
    leader->capacity = state->runner.capacity;
    crowding crowded = {0};
    note_crowding(&crowded, 0, &leader->capacity);
    cards[0] = leader->capacity.card;
    for (int heard = 1; heard < state->cluster->size;) {
        QL_TRY(ql_leader_receive(leader, err));
        const ql_hello *hello = leader->message.bytes;
        if (!hello) {
            ql_sleep(ql_cluster_pause(state->cluster, false));
            continue;
        }
        heard++;
        ql_state_note(state, admit(leader, leader->message.from, hello, err), err);
        note_crowding(&crowded, leader->message.from, &hello->capacity);
        cards[leader->message.from] = hello->capacity.card;
    }
    if (state->first_error.status == QL_OK)
        share_cards(leader, cards);
    if (crowded.count > 0 && state->first_error.status == QL_OK)
        warn_of_crowding(state, &crowded);
    return QL_OK;
}

ql_status ql_leader_handshake(ql_leader *leader, ql_error *err)
{
    uint64_t *cards = calloc((size_t)leader->state->cluster->size, sizeof *cards);
    if (!cards) {
        leader->state->cluster->broken = true; /* The hellos stay unheard. */
        return ql_fail(err, QL_ERR_MEMORY, "out of host memory");
    }
    ql_status status = hear_hellos(leader, cards, err);
    free(cards);
    return status;
}

static ql_compile_options compile_options(const ql_leader *leader)
{
    ql_compile_options options = leader->state->options->compile;
    options.is_gpu = leader->capacity.is_gpu;
    options.work_bytes = leader->state->runner.device->ops->work_bytes;
    if (!options.memory)
        options.memory = leader->capacity.memory;
    if (!options.host_memory)
        options.host_memory = leader->capacity.host_memory;
    return options;
}

/* The system would grant the memory, and kill the run when it came to be filled. */
static ql_status check_room(const ql_leader *leader, const char *what, int64_t numbers_of_a_pair, ql_error *err)
{
    double bytes = (double)leader->outcome.pairs * (double)numbers_of_a_pair * sizeof(ql_complex);
    ql_memory_limit limit = ql_host_limit("", 1);
    if (bytes <= (double)limit.bytes)
        return QL_OK;
    return ql_fail(err, QL_ERR_INPUT, "%s take %s, which rank 0 must hold, but %s is %s", what,
                   ql_bytes_text(bytes).text, limit.origin, ql_bytes_text((double)limit.bytes).text);
}

static const ql_shape *planned_shapes(ql_arena *arena, const ql_workload *workload)
{
    ql_shape *shapes = QL_NEW(arena, ql_shape, workload->entry_count);
    for (size_t i = 0; i < workload->diagrams->tensor_count; i++) {
        const ql_tensor *tensor = &workload->diagrams->tensors[i];
        if (tensor->kind == QL_TENSOR_STORED)
            shapes[tensor->entry] = tensor->shape;
    }
    return shapes;
}

static ql_status share_out(ql_leader *leader, const ql_compile_options *compile, ql_error *err)
{
    ql_rank_state *state = leader->state;
    ql_run_broadcast *broadcast = &leader->broadcast;
    ql_backlog backlog = ql_gatherer_backlog(leader->gatherer);
    ql_split_options options = {state->options->split, state->cluster->size, *compile};
    QL_TRY(ql_split_create(leader->arena, &broadcast->plan, &backlog, &options, &leader->split, err));
    if (leader->split.tree_parts > state->cluster->size) /* No pair is whole until the last parts begin. */
        QL_TRY(check_room(leader, "with more parts than ranks, the partial results", broadcast->plan.slot_count, err));
    broadcast->entries = leader->workload.entries;
    broadcast->entry_count = leader->workload.entry_count;
    broadcast->shapes = planned_shapes(leader->arena, &leader->workload);
    broadcast->parts = leader->split.parts;
    broadcast->part_count = leader->split.part_count;
    broadcast->compile = leader->split.compile;
    QL_TRY(ql_runner_take_job(&state->runner, broadcast, leader->workload.source, err));

    double rate = ql_machine_for(compile).flops * (compile->is_gpu ? 1 : leader->capacity.threads);
    leader->dispatcher = ql_dispatcher_create(leader->arena, &leader->split, state->cluster->size, rate,
                                              compile->is_gpu ? QL_DEVICE_PAIRS_AHEAD : 1);
    return QL_OK;
}

ql_status ql_leader_plan(ql_leader *leader, ql_error *err)
{
    const ql_run_hooks *hooks = leader->state->hooks;
    ql_outcome *outcome = &leader->outcome;
    ql_compile_options options = compile_options(leader);
    outcome->device = leader->capacity.device;
    outcome->memory = options.memory;
    QL_TRY(hooks->load(hooks->context, &leader->workload, err));
    const ql_diagrams *diagrams = leader->workload.diagrams;
    outcome->pairs = diagrams->times.source_count * diagrams->times.separation_count;
    if (leader->workload.done_already) {
        outcome->pairs_resumed = outcome->pairs;
        return QL_OK;
    }
    QL_TRY(check_room(leader, "the correlators", diagrams->value_count, err));

    ql_plan *plan = &leader->broadcast.plan;
    ql_plan_summary summary;
    QL_TRY(ql_plan_within(leader->arena, diagrams, &options, plan, &summary, err));
    QL_TRY(ql_check_unread_claims(leader->arena, diagrams, &summary, &leader->workload.source, options.precision, err));
    if (options.precision == QL_SINGLE && leader->workload.source.measure)
        QL_TRY(ql_balance_plan_for_data(leader->arena, plan, &leader->workload.source, err));
    QL_TRY(ql_gatherer_create(leader->arena, diagrams, plan, leader->workload.journal, &leader->gatherer, err));
    QL_TRY(share_out(leader, &options, err));
    outcome->diagrams = summary.diagrams;
    outcome->pairs_resumed = ql_gatherer_finished(leader->gatherer);
    outcome->parts = leader->split.tree_parts;
    outcome->blocks = leader->split.blocks;
    return QL_OK;
}
