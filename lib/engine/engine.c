/* The caller's side of an engine. */
#include "engine/running.h"

#include "base/clock.h"
#include "host/budget.h"

#include <time.h>

static const double LONGEST_NAP = 0.05; /* A run that the executor itself fails sends no news. */

const char *const ql_activity_names[QL_ACTIVITY_COUNT] = {"read", "spill", "multiply", "permute", "sum"};

ql_task_options ql_engine_workers(const ql_device *device, unsigned threads)
{
    threads = QL_MAX(threads, 1);
    if (!device->ops->is_gpu)
        return (ql_task_options){.workers = {[QL_TASK_CPU] = threads, [QL_TASK_IO] = 1}};
    return (ql_task_options){.workers = {[QL_TASK_CPU] = 1, [QL_TASK_GPU] = 1, [QL_TASK_IO] = threads}};
}

/* ---- For the tasks ---- */

int64_t ql_engine_resolve(const ql_running_phase *running, uint32_t tensor, ql_tier tier, int64_t address)
{
    const ql_persistent_memory *persistent = &running->engine->candidate->persistent;
    if (address != QL_AT_HOME)
        return address == QL_NOWHERE ? QL_NOWHERE : persistent->bytes[tier] + address;
    const ql_home *home = &persistent->homes[running->phase->node_of[tensor]];
    return home->address + home->stride * running->engine->present->buffer[home->phase];
}

ql_move ql_move_of(const ql_running_phase *running, const ql_action *action)
{
    return (ql_move){
        .address = ql_engine_resolve(running, action->tensor, QL_TIER_POOL, action->address),
        .tier = action->tier,
        .offset = ql_engine_resolve(running, action->tensor, action->tier, action->offset),
        .bytes = running->phase->program.tensors[action->tensor].bytes,
    };
}

const ql_pair_request *ql_next_request(ql_engine *engine)
{
    pthread_mutex_lock(&engine->pair_queue.lock);
    const ql_pair_request *next = engine->pair_queue.waiting;
    pthread_mutex_unlock(&engine->pair_queue.lock);
    return next;
}

void ql_count_transfer(const ql_running_phase *running, const ql_action *action)
{
    ql_tally *tally = &running->engine->tally;
    ql_tally_add(&tally->evictions, action->evictions);
    if (ql_action_is_transfer(action)) {
        ql_tally_add(&tally->transfers, 1);
        ql_tally_add(&tally->bytes_moved, (uint64_t)running->phase->program.tensors[action->tensor].bytes);
    }
}

void ql_count_time(ql_engine *engine, ql_activity activity, double since)
{
    ql_tally_add(&engine->tally.nanoseconds[activity], (uint64_t)(1e9 * (ql_seconds() - since)));
}

static void record_failure(ql_pair_queue *pair_queue, const ql_error *err)
{
    pthread_mutex_lock(&pair_queue->lock);
    if (pair_queue->failure.status == QL_OK)
        pair_queue->failure = *err;
    pthread_cond_signal(&pair_queue->news);
    pthread_mutex_unlock(&pair_queue->lock);
}

void ql_report(ql_engine *engine, ql_task_context *context, ql_status status, const ql_error *err)
{
    if (status == QL_OK)
        return;
    ql_task_fail(context, (int)status, "%s", err->message);
    record_failure(&engine->pair_queue, err);
}

/* ---- Making and ending ---- */

static ql_status prepare_phase(ql_engine *engine, ql_dependence which, ql_error *err)
{
    ql_arena *arena = engine->arena;
    ql_device *device = engine->resources.device;
    const ql_phase *phase = &engine->candidate->phases[which];
    const int64_t *first_result = engine->candidate->persistent.first_result;
    uint32_t buffers = engine->candidate->hoisting.buffers[which];
    ql_running_phase *running = &engine->phases[which];
    *running = (ql_running_phase){
        .engine = engine,
        .phase = phase,
        .which = which,
        .kernels = QL_NEW(arena, ql_kernel *, phase->steps.count),
        .addresses = QL_NEW(arena, ql_address *, phase->program.action_count),
        .calls = QL_NEW(arena, ql_call, phase->program.action_count),
        .buffer_cache = ql_buffer_cache_create(arena, engine->input->reuse, which, buffers),
        .results = ql_arena_alloc(arena, QL_MAX(buffers, 1), (size_t)(first_result[which + 1] - first_result[which])),
    };
    for (size_t i = 0; i < phase->steps.count; i++)
        QL_TRY(device->ops->prepare(device, &phase->steps.items[i], &running->kernels[i], err));
    for (uint32_t i = 0; i < phase->program.action_count; i++) {
        if (phase->program.actions[i].kind != QL_ACTION_STEP)
            continue;
        const ql_kernel *kernel = running->kernels[phase->program.actions[i].demand->step];
        running->addresses[i] = QL_NEW(arena, ql_address, ql_step_address_count(kernel->step));
        running->calls[i] = (ql_call){kernel, running->addresses[i]};
    }
    return QL_OK;
}

static ql_status set_up(ql_arena *arena, void *context, ql_error *err)
{
    (void)arena;
    ql_engine *engine = context;
    ql_device *device = engine->resources.device;
    const ql_compile_options *options = &engine->input->options;
    if (device->precision != options->precision || device->ops->work_bytes != options->work_bytes ||
        options->is_gpu != device->ops->is_gpu)
        return ql_fail(err, QL_ERR_INTERNAL, "the part was not compiled for this %s device", device->ops->name);
    int64_t scratch_bytes = engine->candidate->bytes[QL_TIER_SCRATCH];
    if (scratch_bytes > 0)
        QL_TRY(ql_scratch_create(engine->resources.scratch, scratch_bytes, &engine->scratch, err));
    QL_TRY(device->ops->reserve(device, engine->candidate->bytes[QL_TIER_POOL], err));
    QL_TRY(options->is_gpu ? ql_queues_open(engine, err) : ql_read_ahead_open(engine, err));
    for (ql_dependence which = QL_ON_NOTHING; which <= QL_ON_PAIR; which++)
        QL_TRY(prepare_phase(engine, which, err));
    QL_TRY(ql_build_graphs(engine, err));
    ql_return_freed_memory();
    return QL_OK;
}

static void open_pair_queue(ql_pair_queue *pair_queue)
{
    pthread_condattr_t steady;
    pthread_condattr_init(&steady);
    pthread_condattr_setclock(&steady, CLOCK_MONOTONIC);
    pthread_cond_init(&pair_queue->news, &steady);
    pthread_condattr_destroy(&steady);
    pthread_mutex_init(&pair_queue->lock, NULL);
}

ql_status ql_engine_create(const ql_compiled *compiled, const ql_engine_resources *resources, ql_engine **out,
                           ql_error *err)
{
    *out = NULL;
    ql_engine *engine = calloc(1, sizeof *engine);
    if (!engine)
        return ql_fail(err, QL_ERR_MEMORY, "out of host memory");
    engine->input = &compiled->candidate.input;
    engine->candidate = &compiled->candidate;
    engine->sizes = ql_compiled_sizes(compiled);
    engine->resources = *resources;
    engine->leaf_plan = *engine->input->plan;
    engine->leaves = (ql_leaves){&engine->leaf_plan, resources->source, engine->input->options.precision};
    open_pair_queue(&engine->pair_queue);
    engine->arena = ql_arena_create();
    ql_status status = engine->arena ? ql_arena_run(engine->arena, set_up, engine, err)
                                     : ql_fail(err, QL_ERR_MEMORY, "out of host memory");
    if (status == QL_OK)
        *out = engine;
    else
        ql_engine_destroy(engine);
    return status;
}

static void free_requests(ql_pair_request *request)
{
    for (ql_pair_request *next; request; request = next) {
        next = request->next;
        free(request->slots);
        free(request);
    }
}

void ql_engine_destroy(ql_engine *engine)
{
    if (!engine)
        return;
    ql_engine_stop(engine);
    ql_device *device = engine->resources.device;
    ql_task_graph_destroy(engine->graph);
    for (const ql_running_phase *running = engine->phases; running < engine->phases + QL_PHASES; running++) {
        ql_task_graph_destroy(running->graph);
        for (size_t i = 0; running->kernels && i < running->phase->steps.count; i++)
            device->ops->release(device, running->kernels[i]);
    }
    ql_queues_close(engine);
    ql_scratch_destroy(engine->scratch);
    free(engine->ahead.bytes);
    free_requests(engine->pair_queue.oldest);
    free(engine->handed_back);
    pthread_cond_destroy(&engine->pair_queue.news);
    pthread_mutex_destroy(&engine->pair_queue.lock);
    ql_arena_destroy(engine->arena);
    free(engine);
}

/* ---- Running ---- */

static void record_runtime_failure(ql_engine *engine, const ql_task_error *error)
{
    ql_error err;
    ql_error_record(&err, error->status == QL_TASK_NO_RESOURCES ? QL_ERR_MEMORY : QL_ERR_INTERNAL, (ql_place){0},
                    "the task graph failed: %s", error->message);
    record_failure(&engine->pair_queue, &err);
}

static void finish_run(ql_engine *engine)
{
    ql_task_error error;
    if (engine->run && ql_task_run_finish(engine->run, &error) != QL_TASK_OK)
        record_runtime_failure(engine, &error);
    engine->run = NULL;
}

/* After a failure or a stop. The caller may then use the source again. */
static void halt(ql_engine *engine)
{
    if (engine->is_halted)
        return;
    engine->is_halted = true;
    if (engine->run)
        ql_task_run_cancel(engine->run);
    if (engine->queues.feed)
        ql_feed_stop(engine->queues.feed);
    finish_run(engine);
    if (engine->queues.feed)
        ql_queues_drain(engine);
}

void ql_engine_stop(ql_engine *engine)
{
    ql_error stopped;
    ql_error_record(&stopped, QL_STOPPED, (ql_place){0}, "stopped on request");
    record_failure(&engine->pair_queue, &stopped);
    halt(engine);
}

void ql_engine_rewind(ql_engine *engine, const ql_plan *plan)
{
    finish_run(engine);
    engine->leaf_plan.times = plan->times;
    engine->leaf_plan.falloffs = plan->falloffs;
    for (int phase = 0; phase < QL_PHASES; phase++)
        engine->phases[phase].buffer_cache.filled = 0;
    engine->ahead = (ql_read_ahead){.bytes = engine->ahead.bytes, .leaves = engine->ahead.leaves};
    engine->tally = (ql_tally){0};
    if (engine->queues.feed)
        engine->read_seconds_before = ql_feed_seconds(engine->queues.feed);
}

/* On failure nothing stays allocated. */
static bool issue_requests(ql_pairs pairs, ql_pair_request **first, ql_pair_request **last)
{
    *first = *last = NULL;
    for (size_t i = pairs.count; i-- > 0;) {
        ql_pair_request *request = malloc(sizeof *request);
        if (!request) {
            free_requests(*first);
            return false;
        }
        *request = (ql_pair_request){.next = *first, .pair = pairs.items[i]};
        *first = request;
        *last = *last ? *last : request;
    }
    return true;
}

/* Decides which phases the pair will run. The feed may then read for them, long before the pair begins. */
static void book(ql_engine *engine, ql_pair_request *request)
{
    for (int phase = 0; phase < QL_HOISTED_PHASES; phase++)
        request->is_due[phase] =
            ql_buffer_cache_visit(&engine->phases[phase].buffer_cache, request->pair, &request->buffer[phase]);
    request->is_due[QL_ON_PAIR] = true;
    ql_error err;
    if (engine->queues.feed && !engine->is_halted && ql_queues_request(engine, request, &err) != QL_OK) {
        record_failure(&engine->pair_queue, &err);
        halt(engine);
    }
}

ql_status ql_engine_submit(ql_engine *engine, ql_pairs pairs, ql_error *err)
{
    QL_TRY(ql_reuse_schedule_check(engine->input->reuse, pairs, err));
    ql_pair_request *first, *last;
    if (!issue_requests(pairs, &first, &last))
        return ql_fail(err, QL_ERR_MEMORY, "out of host memory");
    if (!first)
        return QL_OK;
    engine->pending += pairs.count;
    for (ql_pair_request *request = first; request; request = request->next)
        book(engine, request);

    ql_pair_queue *pair_queue = &engine->pair_queue;
    pthread_mutex_lock(&pair_queue->lock);
    *(pair_queue->oldest ? &pair_queue->newest->next : &pair_queue->oldest) = first;
    pair_queue->newest = last;
    if (!pair_queue->waiting)
        pair_queue->waiting = first;
    bool must_start = !pair_queue->is_busy && pair_queue->failure.status == QL_OK;
    pair_queue->is_busy = true;
    pthread_mutex_unlock(&pair_queue->lock);

    if (must_start) {
        finish_run(engine);
        ql_task_error error;
        if (ql_task_run_start(engine->resources.executor, engine->graph, &engine->run, &error) != QL_TASK_OK)
            record_runtime_failure(engine, &error);
    }
    return QL_OK;
}

size_t ql_engine_pending(const ql_engine *engine)
{
    return engine->pending;
}

static bool has_news(const ql_pair_queue *pair_queue)
{
    return !pair_queue->oldest || pair_queue->oldest->slots || pair_queue->failure.status != QL_OK;
}

/* Says whether there is news. */
static bool nap(ql_pair_queue *pair_queue, double seconds)
{
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    long nanoseconds = until.tv_nsec + (long)(1e9 * seconds);
    until.tv_sec += nanoseconds / 1000000000;
    until.tv_nsec = nanoseconds % 1000000000;
    pthread_mutex_lock(&pair_queue->lock);
    if (!has_news(pair_queue) && seconds > 0)
        pthread_cond_timedwait(&pair_queue->news, &pair_queue->lock, &until);
    bool news = has_news(pair_queue);
    pthread_mutex_unlock(&pair_queue->lock);
    return news;
}

static void await_news(ql_engine *engine, double seconds)
{
    for (double end = ql_seconds() + seconds; !nap(&engine->pair_queue, QL_MIN(QL_MAX(seconds, 0), LONGEST_NAP));) {
        if (engine->run && ql_task_run_wait(engine->run, 0))
            finish_run(engine);
        seconds = end - ql_seconds();
        if (seconds <= 0)
            return;
    }
}

ql_status ql_engine_poll(ql_engine *engine, double seconds, ql_finished_pair *finished, ql_error *err)
{
    *finished = (ql_finished_pair){0};
    await_news(engine, seconds);

    ql_pair_queue *pair_queue = &engine->pair_queue;
    pthread_mutex_lock(&pair_queue->lock);
    if (pair_queue->failure.status != QL_OK) { /* A pair that the device was working on may still finish. */
        pthread_mutex_unlock(&pair_queue->lock);
        halt(engine);
        pthread_mutex_lock(&pair_queue->lock);
    }
    ql_pair_request *done = pair_queue->oldest && pair_queue->oldest->slots ? pair_queue->oldest : NULL;
    ql_status status = done ? QL_OK : pair_queue->failure.status;
    if (done)
        pair_queue->oldest = done->next;
    else if (status != QL_OK)
        *err = pair_queue->failure;
    pthread_mutex_unlock(&pair_queue->lock);

    if (done) {
        free(engine->handed_back);
        engine->handed_back = done->slots;
        engine->pending--;
        *finished = (ql_finished_pair){done->pair, done->slots};
        free(done);
    }
    return status;
}

ql_counters ql_engine_counters(const ql_engine *engine)
{
    const ql_tally *tally = &engine->tally;
    ql_counters counters = {.figures = engine->sizes};
    counters.figures.flops = 8 * (double)tally->multiply_adds;
    counters.figures.contractions = (int64_t)tally->contractions;
    counters.figures.evictions = (int64_t)tally->evictions;
    counters.figures.transfers = (int64_t)tally->transfers;
    counters.figures.bytes_moved = (int64_t)tally->bytes_moved;
    for (int activity = 0; activity < QL_ACTIVITY_COUNT; activity++)
        counters.seconds[activity] = 1e-9 * (double)tally->nanoseconds[activity];
    if (engine->queues.feed)
        counters.seconds[QL_ACTIVITY_READ] = ql_feed_seconds(engine->queues.feed) - engine->read_seconds_before;
    return counters;
}
