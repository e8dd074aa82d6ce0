/* The tasks that run steps on the device. */
#include "engine/running.h"

#include "base/clock.h"

static const ql_action *action_at(const ql_running_phase *running, uint32_t action)
{
    return &running->phase->program.actions[action];
}

static const ql_kernel *kernel_at(const ql_running_phase *running, uint32_t action)
{
    return running->calls[action].kernel;
}

static void resolve_addresses(const ql_running_phase *running, uint32_t number)
{
    const ql_action *action = action_at(running, number);
    for (uint32_t i = 0; i < action->demand->use_count; i++)
        running->addresses[number][i] =
            ql_engine_resolve(running, action->demand->uses[i].tensor, QL_TIER_POOL, action->addresses[i]);
}

static void count_steps(ql_task_context *context, void *data)
{
    (void)context;
    const ql_stretch *stretch = data;
    uint64_t multiply_adds = 0, contractions = 0, evictions = 0;
    for (uint32_t action = stretch->first; action < stretch->end; action++) {
        const ql_step *step = kernel_at(stretch->running, action)->step;
        multiply_adds += (uint64_t)(step->flops / 8);
        contractions += (uint64_t)ql_step_contractions(step);
        evictions += action_at(stretch->running, action)->evictions;
    }
    ql_tally *tally = &stretch->running->engine->tally;
    ql_tally_add(&tally->multiply_adds, multiply_adds);
    ql_tally_add(&tally->contractions, contractions);
    ql_tally_add(&tally->evictions, evictions);
}

/* ---- One large step, as a subflow of tiles ---- */

enum { STAGE_SHIFT = 32 }; /* A tile's tag holds its stage and its number. */

static void run_tile(ql_task_context *context, void *data)
{
    const ql_stretch *stretch = data;
    ql_engine *engine = stretch->running->engine;
    ql_device *device = engine->resources.device;
    uint64_t tag = ql_task_tag(context);
    ql_launch launch = {
        .kernel = kernel_at(stretch->running, stretch->first),
        .addresses = stretch->running->addresses[stretch->first],
        .stage = (uint32_t)(tag >> STAGE_SHIFT),
        .tile = (uint32_t)tag,
    };
    double start = ql_seconds();
    ql_error err;
    ql_status status = device->ops->launch(device, ql_queue_of(context), &launch, &err);
    if (status == QL_OK)
        status = ql_device_finish(device, ql_queue_of(context), &err);
    ql_count_time(engine, stretch->activity, start);
    ql_report(engine, context, status, &err);
}

static bool has_tiles(const ql_kernel *kernel)
{
    for (uint32_t stage = 0; stage < kernel->stage_count; stage++)
        if (kernel->tile_counts[stage] > 1)
            return true;
    return false;
}

static void spawn_tiles(ql_task_context *context, ql_stretch *stretch)
{
    const ql_kernel *kernel = kernel_at(stretch->running, stretch->first);
    ql_task_domain domain = ql_task_worker_domain(context);
    ql_task_graph *flow = ql_task_subflow(context);
    resolve_addresses(stretch->running, stretch->first);
    ql_task stage_before = QL_NONE;
    for (uint32_t stage = 0; stage < kernel->stage_count; stage++) {
        ql_task stage_end = ql_task_add(flow, stage + 1 == kernel->stage_count ? count_steps : NULL, stretch);
        ql_task_set_domain(flow, stage_end, domain);
        for (uint32_t number = 0; number < kernel->tile_counts[stage]; number++) {
            ql_task tile = ql_task_add(flow, run_tile, stretch);
            ql_task_set_domain(flow, tile, domain);
            ql_task_set_name(flow, tile, ql_activity_names[stretch->activity]);
            ql_task_set_tag(flow, tile, (uint64_t)stage << STAGE_SHIFT | number);
            if (stage_before != QL_NONE)
                ql_task_precede(flow, stage_before, tile);
            ql_task_precede(flow, tile, stage_end);
        }
        stage_before = stage_end;
    }
}

/* ---- Small steps, one after another ---- */

ql_status ql_enqueue_steps(ql_stretch *stretch, int queue, ql_error *err)
{
    const ql_running_phase *running = stretch->running;
    ql_device *device = running->engine->resources.device;
    const ql_call *calls = running->calls + stretch->first;
    size_t count = stretch->end - stretch->first;
    double start = ql_seconds();
    for (uint32_t action = stretch->first; action < stretch->end; action++)
        resolve_addresses(running, action);
    if (device->ops->launch_stretch)
        QL_TRY(device->ops->launch_stretch(device, queue, calls, count, err));
    for (size_t i = 0; i < count && !device->ops->launch_stretch; i++)
        QL_TRY(ql_device_run(device, queue, calls[i].kernel, calls[i].addresses, err));
    ql_count_time(running->engine, stretch->activity, start);
    count_steps(NULL, stretch);
    return QL_OK;
}

void ql_run_steps(ql_task_context *context, void *data)
{
    ql_stretch *stretch = data;
    if (stretch->end == stretch->first + 1 && has_tiles(kernel_at(stretch->running, stretch->first))) {
        spawn_tiles(context, stretch);
        return;
    }
    ql_error err;
    ql_status status = ql_enqueue_steps(stretch, ql_queue_of(context), &err);
    if (status == QL_OK)
        status = ql_device_finish(stretch->running->engine->resources.device, ql_queue_of(context), &err);
    ql_report(stretch->running->engine, context, status, &err);
}
