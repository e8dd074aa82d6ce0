#include "run/runner.h"

#include "base/clock.h"
#include "host/budget.h"
#include "run/gather.h"

#include <string.h>

static ql_status start_workers(ql_runner *runner, ql_error *err)
{
    ql_task_options workers = ql_engine_workers(runner->device, (unsigned)runner->capacity.threads);
    QL_TRY(ql_profile_observe(runner->profile, &workers, err));
    ql_affinity_pin(&runner->affinity, &workers);
    ql_task_error cause;
    if (ql_task_executor_create(&workers, &runner->executor, &cause) != QL_TASK_OK)
        return ql_fail(err, QL_ERR_SYSTEM, "cannot start %d threads: %s", runner->capacity.threads, cause.message);
    return QL_OK;
}

static void trace_kernels(void *profile, double begin, double end)
{
    ql_profile_add_span(profile, "gpu", "kernels", begin, end);
}

ql_status ql_runner_open(ql_runner *runner, const ql_cluster *cluster, const ql_run_options *options,
                         const ql_run_hooks *hooks, ql_error *err)
{
    int threads = options->threads ? options->threads : options->cores->workers;
    *runner = (ql_runner){.options = options, .figures.threads = threads};
    ql_affinity_open(&runner->affinity, options->cores, threads, QL_CLAIMS_FILE);
    ql_profile_options profile = {.events = options->events, .trace = options->trace};
    if (cluster->rank == 0)
        profile.warnings = options->warnings;
    QL_TRY(ql_profile_create(&profile, &runner->profile, err));

    ql_device_request request = {cluster, options->compile.precision, threads, options->cores->caches,
                                 &runner->affinity};
    int64_t own_memory = 0;
    QL_TRY(hooks->open_device(hooks->context, &request, &runner->device, &own_memory, err));
    runner->device->spans = (ql_span_listener){trace_kernels, runner->profile};
    runner->capacity = (ql_capacity){.is_gpu = runner->device->ops->is_gpu,
                                     .card = runner->device->identity,
                                     .threads = threads,
                                     .cores = options->cores->allowed_count};
    snprintf(runner->capacity.device, sizeof runner->capacity.device, "%s", runner->device->ops->name);
    QL_TRY(start_workers(runner, err));
    /* Only now, when the device and the workers have taken their part of the address space. */
    runner->capacity.host_memory = ql_default_budget(ql_host_limit("", cluster->node_size).bytes);
    runner->capacity.memory = own_memory > 0 ? ql_default_budget(own_memory) : runner->capacity.host_memory;
    return QL_OK;
}

static void retire_engine(ql_runner *runner)
{
    if (runner->engine) {
        ql_engine_stop(runner->engine);
        ql_counters counters = ql_engine_counters(runner->engine);
        ql_counters_add(&runner->figures.counters, &counters);
    }
    ql_engine_destroy(runner->engine);
    ql_compiled_destroy(runner->compiled);
    runner->engine = NULL;
    runner->compiled = NULL;
    runner->flops_at_last_pair = 0;
}

static void end_workers(ql_runner *runner)
{
    retire_engine(runner);
    ql_task_executor_destroy(runner->executor);
    runner->executor = NULL;
}

void ql_runner_close(ql_runner *runner)
{
    end_workers(runner);
    ql_device_destroy(runner->device);
    ql_profile_destroy(runner->profile);
    ql_affinity_close(&runner->affinity);
    free(runner->shape_checked);
    free(runner->gathered);
    *runner = (ql_runner){0};
}

/* Another node may see other files than rank 0 did, and a larger tensor would overrun its place. */
static ql_status checked_shape(void *context, uint32_t entry, const ql_key_value *keys, ql_shape *out, ql_error *err)
{
    const ql_runner *runner = context;
    QL_TRY(runner->source.shape(runner->source.context, entry, keys, out, err));
    const ql_shape *planned = &runner->broadcast->shapes[entry];
    if (out->rank == planned->rank && !memcmp(out->length, planned->length, (size_t)out->rank * sizeof *out->length))
        return QL_OK;
    const ql_entry *declared = &runner->broadcast->entries[entry];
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

ql_status ql_runner_take_job(ql_runner *runner, const ql_run_broadcast *broadcast, ql_source source, ql_error *err)
{
    runner->broadcast = broadcast;
    runner->source = source;
    runner->checked_source = (ql_source){.shape = checked_shape,
                                         .read = checked_read,
                                         .context = runner,
                                         .entries = source.entries,
                                         .check_zero = source.check_zero ? check_zero : NULL};
    runner->gathered = calloc((size_t)broadcast->plan.slot_count + 1, sizeof *runner->gathered);
    runner->shape_checked = calloc(broadcast->entry_count + 1, sizeof *runner->shape_checked);
    return runner->gathered && runner->shape_checked ? QL_OK : ql_fail(err, QL_ERR_MEMORY, "out of host memory");
}

static ql_status take_part(ql_runner *runner, size_t part, ql_error *err)
{
    retire_engine(runner);
    double start = ql_seconds();
    ql_compile_options options = runner->broadcast->compile;
    options.work_bytes = runner->device->ops->work_bytes;
    QL_TRY(ql_compile(&runner->broadcast->parts[part].part, &options, &runner->compiled, err));
    double end = ql_seconds();
    runner->figures.plan_seconds += end - start;
    ql_profile_add_span(runner->profile, "main", "schedule", start, end);

    runner->part = part;
    runner->busy_since = end;
    ql_engine_resources resources = {.device = runner->device,
                                     .executor = runner->executor,
                                     .source = &runner->checked_source,
                                     .scratch = runner->options->scratch,
                                     .threads = (unsigned)runner->capacity.threads};
    return ql_engine_create(runner->compiled, &resources, &runner->engine, err);
}

bool ql_runner_is_busy(const ql_runner *runner)
{
    return runner->engine && ql_engine_pending(runner->engine) > 0;
}

ql_status ql_runner_submit(ql_runner *runner, ql_unit unit, ql_error *err)
{
    if (!runner->engine || unit.part != runner->part)
        QL_TRY(take_part(runner, unit.part, err));
    else if (!ql_runner_is_busy(runner))
        runner->busy_since = ql_seconds();
    return ql_engine_submit(runner->engine, ql_unit_pairs(runner->broadcast->parts, unit), err);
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
    const ql_part *part = &runner->broadcast->parts[runner->part].part;
    if (part->all_roots)
        *result = (ql_pair_result){finished.pair, finished.slots, (size_t)part->plan->slot_count};
    else
        *result = (ql_pair_result){finished.pair, runner->gathered,
                                   ql_gather_slots(part->plan, part->roots, finished.slots, runner->gathered)};
    return QL_OK;
}

void ql_runner_stop(ql_runner *runner)
{
    if (runner->engine)
        ql_engine_stop(runner->engine);
}

double ql_runner_flops_under_way(const ql_runner *runner)
{
    return runner->engine ? ql_engine_counters(runner->engine).figures.flops - runner->flops_at_last_pair : 0;
}

ql_status ql_runner_finish(ql_runner *runner, ql_rank_outcome *outcome, ql_error *err)
{
    end_workers(runner);
    *outcome = (ql_rank_outcome){.figures = runner->figures};
    if (runner->device && runner->device->ops->kernel_seconds)
        QL_TRY(runner->device->ops->kernel_seconds(runner->device, &outcome->figures.kernel_seconds, err));
    return runner->profile ? ql_profile_finish(runner->profile, &outcome->profile, err) : QL_OK;
}
