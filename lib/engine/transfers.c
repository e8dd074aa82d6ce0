/* The I/O worker's tasks where the pool is host memory: reading leaves, reading ahead, and the scratch file. */
#include "engine/running.h"

#include "base/clock.h"
#include "base/text.h"

#include <string.h>

static ql_status take_leaf(ql_engine *engine, uint32_t leaf, void *out, ql_error *err)
{
    ql_read_ahead *ahead = &engine->ahead;
    size_t pair = engine->present->pair;
    if (ahead->pair != pair || ahead->taken == ahead->count || ahead->leaves[ahead->taken] != leaf)
        return ql_leaf_read(&engine->leaves, leaf, pair, out, err);
    int64_t bytes = ql_node_bytes(engine->input, leaf);
    memcpy(out, ahead->bytes + ahead->taken_bytes, (size_t)bytes);
    ahead->taken++;
    ahead->taken_bytes += ql_aligned(bytes);
    return QL_OK;
}

/* False when there is no more room. A leaf that fails is left to its own pair, so that the present one can finish. */
static bool read_ahead_for(const ql_running_phase *running, const ql_task_context *context, int64_t *filled)
{
    ql_engine *engine = running->engine;
    ql_read_ahead *ahead = &engine->ahead;
    const ql_program *program = &running->phase->program;
    for (uint32_t i = 0; i < program->action_count; i++) {
        uint32_t leaf = ql_stored_leaf_of(engine->input->plan, running->phase, &program->actions[i]);
        if (leaf == QL_NONE)
            continue;
        int64_t bytes = ql_aligned(ql_node_bytes(engine->input, leaf));
        ql_error ignored;
        if (*filled + bytes > engine->candidate->read_ahead_bytes || ql_task_stopping(context) ||
            ql_leaf_read(&engine->leaves, leaf, ahead->pair, ahead->bytes + *filled, &ignored) != QL_OK)
            return false;
        ahead->leaves[ahead->count++] = leaf;
        *filled += bytes;
    }
    return true;
}

void ql_read_for_next_pair(ql_task_context *context, void *data)
{
    ql_engine *engine = data;
    ql_read_ahead *ahead = &engine->ahead;
    const ql_pair_request *next = ql_next_request(engine);
    *ahead = (ql_read_ahead){.bytes = ahead->bytes, .leaves = ahead->leaves, .pair = next ? next->pair : 0};
    if (!next)
        return;

    double start = ql_seconds();
    int64_t filled = 0;
    for (const ql_running_phase *running = engine->phases; running < engine->phases + QL_PHASES; running++)
        if (next->is_due[running->which] && !read_ahead_for(running, context, &filled))
            break;
    ql_count_time(engine, QL_ACTIVITY_READ, start);
}

ql_status ql_read_ahead_open(ql_engine *engine, ql_error *err)
{
    const ql_candidate *candidate = engine->candidate;
    size_t reads = 0;
    for (const ql_phase *phase = candidate->phases; phase < candidate->phases + QL_PHASES; phase++)
        for (uint32_t i = 0; i < phase->program.action_count; i++)
            reads += phase->program.actions[i].kind == QL_ACTION_READ;
    engine->ahead.leaves = QL_NEW(engine->arena, uint32_t, reads);
    int64_t bytes = candidate->read_ahead_bytes;
    if (bytes > 0 && !(engine->ahead.bytes = aligned_alloc(QL_ALIGNMENT, (size_t)bytes)))
        return ql_fail(err, QL_ERR_MEMORY, "cannot get %s of host memory for reading ahead",
                       ql_bytes_text((double)bytes).text);
    return QL_OK;
}

static ql_status perform(const ql_running_phase *running, const ql_action *action, ql_error *err)
{
    ql_engine *engine = running->engine;
    ql_device *device = engine->resources.device;
    ql_move move = ql_move_of(running, action);
    void *place = device->ops->map(device, move.address, move.bytes);
    if (action->kind == QL_ACTION_READ)
        return take_leaf(engine, running->phase->node_of[action->tensor], place, err);
    return action->kind == QL_ACTION_LOAD ? ql_scratch_read(engine->scratch, move.offset, place, move.bytes, err)
                                          : ql_scratch_write(engine->scratch, move.offset, place, move.bytes, err);
}

void ql_run_transfers(ql_task_context *context, void *data)
{
    const ql_stretch *stretch = data;
    ql_engine *engine = stretch->running->engine;
    const ql_action *actions = stretch->running->phase->program.actions;
    for (const ql_action *action = actions + stretch->first; action < actions + stretch->end; action++) {
        double start = ql_seconds();
        ql_error err;
        ql_status status = perform(stretch->running, action, &err);
        ql_count_time(engine, action->kind == QL_ACTION_READ ? QL_ACTIVITY_READ : QL_ACTIVITY_SPILL, start);
        ql_report(engine, context, status, &err);
        if (status != QL_OK)
            return;
        ql_count_transfer(stretch->running, action);
    }
}
