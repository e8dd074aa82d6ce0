/* The tasks for a device with memory of its own. One worker runs them in the program's order, and they only enqueue:
 * events order the work, and the host waits once for a pair, when the next one is already queued.
 *
 *     uploads     ring of pinned memory -> its mirror in the pool
 *     transfers   mirror -> a leaf's place; pool <-> host tier; results -> pinned memory
 *     steps
 *
 * The mirror lets the next pair's leaves cross the bus while their places are still in use. If the budget has no room
 * for it, they go straight to their places on the queue of transfers. */
#include "engine/running.h"

#include "base/clock.h"

#include <string.h>

enum { STEPS, TRANSFERS, UPLOADS };
enum { BOUNCE_BYTES = 8 << 20 }; /* The scratch file passes through in pieces. */

/* A pair that takes this long is handed back before the next is enqueued, so that a killed run loses only one. */
static const double LONG_PAIR_SECONDS = 5;

static ql_status order_queues(ql_device *device, int before, int after, ql_error *err)
{
    ql_event event;
    QL_TRY(device->ops->record(device, before, &event, err));
    return device->ops->await(device, after, event, err);
}

/* ---- Transfers ---- */

static ql_status deliver_leaf(ql_engine *engine, const ql_move *move, ql_error *err)
{
    ql_device *device = engine->resources.device;
    const ql_queues *queues = &engine->queues;
    ql_address mirror = engine->candidate->mirror;
    int64_t at;
    QL_TRY(ql_feed_take(queues->feed, &at, err));
    if (move->address == QL_NOWHERE) { /* It is only for later phases. Earlier copies may still need its home. */
        QL_TRY(ql_device_finish(device, TRANSFERS, err));
        memcpy(queues->host_tier + move->offset, queues->ring + at, (size_t)move->bytes);
        return QL_OK;
    }
    if (mirror == QL_NOWHERE) {
        QL_TRY(device->ops->copy_in(device, TRANSFERS, move->address, queues->ring + at, move->bytes, err));
    } else {
        QL_TRY(device->ops->copy_in(device, UPLOADS, mirror + at, queues->ring + at, move->bytes, err));
        QL_TRY(order_queues(device, UPLOADS, TRANSFERS, err));
        QL_TRY(device->ops->copy_within(device, TRANSFERS, move->address, mirror + at, move->bytes, err));
    }
    if (move->tier != QL_TIER_HOST)
        return QL_OK;
    /* Only the device knows when the place in the host tier is free, so it makes that copy too. */
    return device->ops->copy_out(device, TRANSFERS, queues->host_tier + move->offset, move->address, move->bytes, err);
}

static ql_status move_scratch(const ql_engine *engine, const ql_move *move, bool inwards, ql_error *err)
{
    ql_device *device = engine->resources.device;
    unsigned char *bounce = engine->queues.bounce;
    for (int64_t done = 0; done < move->bytes; done += BOUNCE_BYTES) {
        int64_t bytes = QL_MIN(move->bytes - done, BOUNCE_BYTES);
        if (!inwards)
            QL_TRY(device->ops->copy_out(device, TRANSFERS, bounce, move->address + done, bytes, err));
        QL_TRY(ql_device_finish(device, TRANSFERS, err));
        if (inwards) {
            QL_TRY(ql_scratch_read(engine->scratch, move->offset + done, bounce, bytes, err));
            QL_TRY(device->ops->copy_in(device, TRANSFERS, move->address + done, bounce, bytes, err));
        } else {
            QL_TRY(ql_scratch_write(engine->scratch, move->offset + done, bounce, bytes, err));
        }
    }
    return QL_OK;
}

static ql_status enqueue_transfer(const ql_running_phase *running, const ql_action *action, ql_error *err)
{
    ql_engine *engine = running->engine;
    ql_device *device = engine->resources.device;
    ql_move move = ql_move_of(running, action);
    if (action->kind == QL_ACTION_READ)
        return deliver_leaf(engine, &move, err);
    double start = ql_seconds();
    bool inwards = action->kind == QL_ACTION_LOAD;
    if (move.tier == QL_TIER_SCRATCH)
        QL_TRY(move_scratch(engine, &move, inwards, err));
    else if (inwards)
        QL_TRY(device->ops->copy_in(device, TRANSFERS, move.address, engine->queues.host_tier + move.offset, move.bytes,
                                    err));
    else
        QL_TRY(device->ops->copy_out(device, TRANSFERS, engine->queues.host_tier + move.offset, move.address,
                                     move.bytes, err));
    ql_count_time(engine, QL_ACTIVITY_SPILL, start);
    return QL_OK;
}

static ql_status enqueue_transfers(const ql_stretch *stretch, ql_error *err)
{
    const ql_running_phase *running = stretch->running;
    const ql_action *actions = running->phase->program.actions;
    for (uint32_t i = stretch->first; i < stretch->end; i++) {
        QL_TRY(enqueue_transfer(running, &actions[i], err));
        ql_count_transfer(running, &actions[i]);
    }
    return ql_feed_release(running->engine->queues.feed, err);
}

static ql_status enqueue_stretch(ql_stretch *stretch, ql_error *err)
{
    ql_device *device = stretch->running->engine->resources.device;
    int queue = stretch->running->phase->program.actions[stretch->first].kind == QL_ACTION_STEP ? STEPS : TRANSFERS;
    if (stretch->awaits)
        QL_TRY(device->ops->await(device, queue, stretch->awaits->done, err));
    QL_TRY(queue == STEPS ? ql_enqueue_steps(stretch, queue, err) : enqueue_transfers(stretch, err));
    return stretch->is_awaited ? device->ops->record(device, queue, &stretch->done, err) : QL_OK;
}

void ql_enqueue_stretch(ql_task_context *context, void *data)
{
    ql_stretch *stretch = data;
    ql_error err;
    ql_report(stretch->running->engine, context, enqueue_stretch(stretch, &err), &err);
}

/* ---- Results ---- */

/* Waits for the pair that was last enqueued in full, if it has not been handed back. */
static ql_status collect_pair(ql_engine *engine, ql_error *err)
{
    ql_queues *queues = &engine->queues;
    ql_pair_request *request = queues->enqueued;
    if (!request)
        return QL_OK;
    queues->enqueued = NULL;
    QL_TRY(engine->resources.device->ops->wait(engine->resources.device, queues->enqueued_done, err));
    const int64_t *first = engine->candidate->persistent.first_result;
    for (int phase = 0; phase < QL_PHASES; phase++)
        if (request->is_due[phase])
            memcpy(ql_results_for(&engine->phases[phase], request), queues->results[!queues->turn] + first[phase],
                   (size_t)(first[phase + 1] - first[phase]));
    return ql_finish_pair(engine, request, err);
}

ql_status ql_queues_end_phase(const ql_running_phase *running, ql_error *err)
{
    ql_engine *engine = running->engine;
    ql_device *device = engine->resources.device;
    ql_queues *queues = &engine->queues;
    const int64_t *first = engine->candidate->persistent.first_result + running->which;
    QL_TRY(order_queues(device, STEPS, TRANSFERS, err));
    if (first[1] > first[0])
        QL_TRY(device->ops->copy_out(device, TRANSFERS, queues->results[queues->turn] + first[0], first[0],
                                     first[1] - first[0], err));
    ql_event done;
    QL_TRY(device->ops->record(device, TRANSFERS, &done, err));
    QL_TRY(device->ops->await(device, STEPS, done, err)); /* The next phase uses the same addresses. */
    if (running->which != QL_ON_PAIR)
        return QL_OK;

    QL_TRY(collect_pair(engine, err));
    queues->enqueued = engine->present;
    queues->enqueued_done = done;
    queues->turn = !queues->turn;
    bool is_long = running->phase->program.seconds > LONG_PAIR_SECONDS;
    return ql_next_request(engine) && !is_long ? QL_OK : collect_pair(engine, err);
}

/* ---- Opening and closing ---- */

ql_status ql_queues_request(ql_engine *engine, const ql_pair_request *request, ql_error *err)
{
    for (int phase = 0; phase < QL_PHASES; phase++) {
        const ql_ids *reads = &engine->queues.reads[phase];
        if (request->is_due[phase])
            QL_TRY(ql_feed_request(engine->queues.feed, request->pair, reads->items, reads->count, err));
    }
    return QL_OK;
}

static ql_status pin_buffers(ql_engine *engine, ql_error *err)
{
    const ql_candidate *candidate = engine->candidate;
    ql_queues *queues = &engine->queues;
    int64_t results = ql_aligned(candidate->persistent.first_result[QL_PHASES]), bytes = 0;
    const struct {
        unsigned char **start;
        int64_t bytes;
    } buffers[] = {{&queues->ring, candidate->read_ahead_bytes},
                   {&queues->host_tier, ql_aligned(candidate->bytes[QL_TIER_HOST])},
                   {&queues->bounce, ql_aligned(QL_MIN(candidate->bytes[QL_TIER_SCRATCH], BOUNCE_BYTES))},
                   {&queues->results[0], results},
                   {&queues->results[1], results}};
    for (size_t i = 0; i < QL_COUNT(buffers); i++)
        bytes += buffers[i].bytes;
    ql_device *device = engine->resources.device;
    QL_TRY(device->ops->allocate_pinned(device, QL_MAX(bytes, QL_ALIGNMENT), &queues->pinned, err));
    unsigned char *next = queues->pinned;
    for (size_t i = 0; i < QL_COUNT(buffers); next += buffers[i++].bytes)
        *buffers[i].start = next;
    return QL_OK;
}

ql_status ql_queues_open(ql_engine *engine, ql_error *err)
{
    ql_queues *queues = &engine->queues;
    for (int which = 0; which < QL_PHASES; which++) {
        const ql_phase *phase = &engine->candidate->phases[which];
        for (uint32_t i = 0; i < phase->program.action_count; i++)
            if (phase->program.actions[i].kind == QL_ACTION_READ)
                QL_PUSH(engine->arena, &queues->reads[which], phase->node_of[phase->program.actions[i].tensor]);
    }
    QL_TRY(pin_buffers(engine, err));
    ql_feed_options options = {
        .leaves = &engine->leaves,
        .device = engine->resources.device,
        .queue = TRANSFERS,
        .ring = queues->ring,
        .ring_bytes = engine->candidate->read_ahead_bytes,
        .executor = engine->resources.executor,
        .readers = ql_engine_workers(engine->resources.device, engine->resources.threads).workers[QL_TASK_IO],
        .task_name = ql_activity_names[QL_ACTIVITY_READ],
    };
    return ql_feed_create(&options, &queues->feed, err);
}

/* The run has failed or was stopped already, so further errors would tell nothing new. */
void ql_queues_drain(ql_engine *engine)
{
    ql_error ignored;
    for (int queue = 0; queue < QL_DEVICE_QUEUES; queue++)
        (void)ql_device_finish(engine->resources.device, queue, &ignored);
    (void)collect_pair(engine, &ignored);
}

void ql_queues_close(ql_engine *engine)
{
    ql_feed_destroy(engine->queues.feed);
    if (engine->queues.pinned)
        engine->resources.device->ops->free_pinned(engine->resources.device, engine->queues.pinned);
}
