#include "run/runner.h"

#include "base/clock.h"
#include "host/budget.h"
#include "run/gather.h"

#include <string.h>

static void trace_kernels(void *profile, double begin, double end)
{
    ql_profile_add_span(profile, "gpu", "kernels", begin, end);
}

static ql_status start_workers(ql_runner *runner, ql_error *err)
{
    runner->device->spans = (ql_span_listener){trace_kernels, runner->profile};
    ql_task_options workers = ql_engine_workers(runner->device, (unsigned)runner->capacity.threads);
    QL_TRY(ql_profile_observe(runner->profile, &workers, err));
    ql_affinity_pin(&runner->affinity, &workers);
    ql_task_error cause;
    if (ql_task_executor_create(&workers, &runner->executor, &cause) != QL_TASK_OK)
        return ql_fail(err, QL_ERR_SYSTEM, "cannot start %d threads: %s", runner->capacity.threads, cause.message);
    return QL_OK;
}

ql_status ql_runner_open(ql_runner *runner, const ql_cluster *cluster, const ql_run_options *options, ql_error *err)
{
    int threads = options->threads ? options->threads : options->cores->workers;
    *runner = (ql_runner){.options = options, .capacity.threads = threads};
    ql_affinity_open(&runner->affinity, options->cores, threads, QL_CLAIMS_FILE);
    ql_profile_options profile = {.events = options->events, .trace = options->trace};
    if (cluster->rank == 0)
        profile.warnings = options->warnings;
    return ql_profile_create(&profile, &runner->profile, err);
}

ql_status ql_runner_start(ql_runner *runner, const ql_cluster *cluster, ql_device *device, int64_t memory,
                          ql_error *err)
{
    ql_capacity *capacity = &runner->capacity;
    runner->device = device;
    capacity->is_gpu = device->ops->is_gpu;
    capacity->card = device->identity;
    capacity->cores = runner->options->cores->allowed_count;
    snprintf(capacity->device, sizeof capacity->device, "%s", device->ops->name);
    QL_TRY(start_workers(runner, err));
    /* Only now, when the device and the workers have taken their part of the address space. */
    capacity->host_memory = ql_default_budget(ql_host_limit("", cluster->node_size).bytes);
    capacity->memory = memory > 0 ? ql_default_budget(memory) : capacity->host_memory;
    return QL_OK;
}

static void count_engine(ql_runner *runner)
{
    if (runner->is_engine_used) {
        ql_counters counters = ql_engine_counters(runner->engine);
        ql_counters_add(&runner->figures.counters, &counters);
    }
    runner->is_engine_used = false;
    runner->flops_at_last_pair = 0;
}

static void retire_engine(ql_runner *runner)
{
    if (!runner->engine)
        return;
    ql_engine_stop(runner->engine);
    count_engine(runner);
    ql_engine_destroy(runner->engine);
    runner->engine = NULL;
    if (!runner->options->repeats) {
        ql_compiled_destroy(runner->compiled[runner->part]);
        runner->compiled[runner->part] = NULL;
    }
}

static void end_workers(ql_runner *runner)
{
    retire_engine(runner);
    ql_task_executor_destroy(runner->executor);
    runner->executor = NULL;
}

void ql_runner_drop_program(ql_runner *runner)
{
    retire_engine(runner);
    for (size_t i = 0; runner->compiled && i < runner->program.part_count; i++)
        ql_compiled_destroy(runner->compiled[i]);
    free(runner->compiled);
    free(runner->gathered);
    free(runner->plans);
    free(runner->shape_checked);
    runner->compiled = NULL;
    runner->gathered = NULL;
    runner->plans = NULL;
    runner->shape_checked = NULL;
}

void ql_runner_close(ql_runner *runner)
{
    ql_runner_drop_program(runner);
    end_workers(runner);
    ql_device_destroy(runner->device);
    ql_profile_destroy(runner->profile);
    ql_affinity_close(&runner->affinity);
    *runner = (ql_runner){0};
}

ql_status ql_runner_take_program(ql_runner *runner, const ql_run_program *program, ql_error *err)
{
    size_t slots = 0;
    for (size_t i = 0; i < program->plan_count; i++)
        slots = QL_MAX(slots, (size_t)program->plans[i].slot_count);
    runner->program = *program;
    runner->compiled = calloc(program->part_count + 1, sizeof(ql_compiled *));
    runner->gathered = calloc(slots + 1, sizeof *runner->gathered);
    runner->plans = calloc(program->plan_count + 1, sizeof *runner->plans);
    runner->shape_checked = calloc(program->entry_count + 1, sizeof *runner->shape_checked);
    bool has_all = runner->compiled && runner->gathered && runner->plans && runner->shape_checked;
    return has_all ? QL_OK : ql_fail(err, QL_ERR_MEMORY, "out of host memory");
}

ql_status ql_runner_begin(ql_runner *runner, ql_error *err)
{
    runner->figures = (ql_rank_figures){.threads = runner->capacity.threads};
    runner->is_stopped = false;
    if (runner->executor)
        return QL_OK;
    ql_profile_destroy(runner->profile);
    ql_profile_options profile = {.events = runner->options->events, .trace = runner->options->trace};
    QL_TRY(ql_profile_create(&profile, &runner->profile, err));
    return start_workers(runner, err);
}

/* Another node may see other files than rank 0 did, and a larger tensor would overrun its place. */
static ql_status checked_shape(void *context, uint32_t entry, const ql_key_value *keys, ql_shape *out, ql_error *err)
{
    const ql_runner *runner = context;
    QL_TRY(runner->source.shape(runner->source.context, entry, keys, out, err));
    const ql_shape *planned = &runner->program.shapes[entry];
    if (out->rank == planned->rank && !memcmp(out->length, planned->length, (size_t)out->rank * sizeof *out->length))
        return QL_OK;
    const ql_entry *declared = &runner->entries[entry];
    return ql_fail_at(err, declared->place, "tensor `%s` has another shape than when the job was planned",
                      declared->name);
}

static ql_status checked_read(void *context, uint32_t entry, const ql_key_value *keys, ql_precision precision,
                              int exponent, void *out, ql_error *err)
{
    const ql_runner *runner = context;
    ql_shape shape;
    if (!runner->shape_checked[entry])
        QL_TRY(checked_shape(context, entry, keys, &shape, err));
    runner->shape_checked[entry] = true;
    return runner->source.read(runner->source.context, entry, keys, precision, exponent, out, err);
}

static ql_status check_zero(void *context, uint32_t entry, const ql_key_value *keys, const ql_key_value *other_time,
                            ql_error *err)
{
    const ql_source *source = &((const ql_runner *)context)->source;
    return source->check_zero(source->context, entry, keys, other_time, err);
}

ql_status ql_runner_take_data(ql_runner *runner, const ql_run_input *data, ql_source source, ql_error *err)
{
    if (!runner->plans)
        return ql_fail(err, QL_ERR_INTERNAL, "data came without a program");
    runner->entries = data->entries;
    runner->source = source;
    runner->checked_source = (ql_source){.shape = checked_shape,
                                         .read = checked_read,
                                         .context = runner,
                                         .entries = source.entries,
                                         .check_zero = source.check_zero ? check_zero : NULL};
    for (size_t i = 0; i < data->entry_count; i++)
        runner->shape_checked[i] = false;
    for (size_t i = 0; i < data->plan_count; i++) {
        runner->plans[i] = runner->program.plans[i];
        runner->plans[i].times = data->plans[i].times;
        runner->plans[i].falloffs = data->plans[i].falloffs;
    }
    return QL_OK;
}

static ql_status compile_part(ql_runner *runner, size_t part, ql_error *err)
{
    double start = ql_seconds();
    ql_compile_options options = runner->program.compile;
    options.work_bytes = runner->device->ops->work_bytes;
    QL_TRY(ql_compile(&runner->program.parts[part].part, &options, &runner->compiled[part], err));
    double end = ql_seconds();
    runner->figures.plan_seconds += end - start;
    runner->figures.compilations++;
    ql_profile_add_span(runner->profile, "main", "schedule", start, end);
    return QL_OK;
}

static ql_status take_part(ql_runner *runner, size_t part, ql_error *err)
{
    if (part != runner->part)
        retire_engine(runner);
    if (!runner->compiled[part])
        QL_TRY(compile_part(runner, part, err));
    runner->part = part;
    runner->busy_since = ql_seconds();
    ql_engine_resources resources = {.device = runner->device,
                                     .executor = runner->executor,
                                     .source = &runner->checked_source,
                                     .scratch = runner->options->scratch,
                                     .threads = (unsigned)runner->capacity.threads};
    if (!runner->engine)
        QL_TRY(ql_engine_create(runner->compiled[part], &resources, &runner->engine, err));
    ql_engine_rewind(runner->engine, &runner->plans[runner->program.parts[part].pass]);
    runner->is_engine_used = true;
    return QL_OK;
}

bool ql_runner_is_busy(const ql_runner *runner)
{
    return runner->engine && ql_engine_pending(runner->engine) > 0;
}

ql_status ql_runner_submit(ql_runner *runner, ql_unit unit, ql_error *err)
{
    if (!runner->is_engine_used || unit.part != runner->part)
        QL_TRY(take_part(runner, unit.part, err));
    else if (!ql_runner_is_busy(runner))
        runner->busy_since = ql_seconds();
    return ql_engine_submit(runner->engine, ql_unit_pairs(runner->program.parts, unit), err);
}

ql_status ql_runner_poll(ql_runner *runner, double seconds, ql_pair_result *result, ql_error *err)
{
    *result = (ql_pair_result){0};
    if (!ql_runner_is_busy(runner)) {
        if (seconds > 0)
            ql_sleep(seconds);
        return QL_OK;
    }
    ql_finished_pair finished;
    QL_TRY(ql_engine_poll(runner->engine, seconds, &finished, err));
    double now = ql_seconds();
    runner->figures.run_seconds += now - runner->busy_since;
    runner->busy_since = now;
    if (!finished.slots)
        return QL_OK;

    runner->figures.pairs++;
    runner->flops_at_last_pair = ql_engine_counters(runner->engine).figures.flops;
    const ql_part *part = &runner->program.parts[runner->part].part;
    if (part->all_roots)
        *result = (ql_pair_result){finished.pair, finished.slots, (size_t)part->plan->slot_count};
    else
        *result = (ql_pair_result){finished.pair, runner->gathered,
                                   ql_gather_slots(part->plan, part->roots, finished.slots, runner->gathered)};
    return QL_OK;
}

void ql_runner_stop(ql_runner *runner)
{
    runner->is_stopped = true;
    if (runner->engine)
        ql_engine_stop(runner->engine);
}

double ql_runner_flops_under_way(const ql_runner *runner)
{
    return runner->is_engine_used ? ql_engine_counters(runner->engine).figures.flops - runner->flops_at_last_pair : 0;
}

ql_status ql_runner_finish(ql_runner *runner, ql_rank_outcome *outcome, ql_error *err)
{
    const ql_run_options *options = runner->options;
    bool is_profiled = options->events || options->trace; /* A worker's counts and spans come when it ends. */
    bool has_workers = runner->executor != NULL;
    if (!options->repeats || is_profiled)
        end_workers(runner);
    else if (runner->is_stopped)
        retire_engine(runner);
    count_engine(runner);
    *outcome = (ql_rank_outcome){.figures = runner->figures};
    if (runner->device->ops->kernel_seconds) {
        double total;
        QL_TRY(runner->device->ops->kernel_seconds(runner->device, &total, err));
        outcome->figures.kernel_seconds = total - runner->kernel_seconds_before;
        runner->kernel_seconds_before = total;
    }
    return is_profiled && has_workers ? ql_profile_finish(runner->profile, &outcome->profile, err) : QL_OK;
}
