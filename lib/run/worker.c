#include "run/worker.h"

#include "base/clock.h"
#include "host/budget.h"
#include "run/gather.h"

#include <string.h>

static ql_status start_workers(ql_station *station, ql_error *err)
{
    ql_task_options workers = ql_engine_workers(station->device, (unsigned)station->capacity.threads);
    QL_TRY(ql_profile_observe(station->profile, &workers, err));
    ql_affinity_pin(&station->affinity, &workers);
    ql_task_error cause;
    if (ql_task_executor_create(&workers, &station->executor, &cause) != QL_TASK_OK)
        return ql_fail(err, QL_ERR_SYSTEM, "cannot start %d threads: %s", station->capacity.threads, cause.message);
    return QL_OK;
}

static void trace_kernels(void *profile, double begin, double end)
{
    ql_profile_add_span(profile, "gpu", "kernels", begin, end);
}

ql_status ql_station_open(ql_station *station, const ql_cluster *cluster, const ql_run_options *options,
                          const ql_run_hooks *hooks, ql_error *err)
{
    int threads = options->threads ? options->threads : options->cores->workers;
    *station = (ql_station){.options = options, .figures.threads = threads};
    ql_affinity_open(&station->affinity, options->cores, threads, QL_CLAIMS_FILE);
    ql_profile_options profile = {.events = options->events, .trace = options->trace};
    if (cluster->rank == 0)
        profile.warnings = options->warnings;
    QL_TRY(ql_profile_create(&profile, &station->profile, err));

    ql_device_request request = {cluster, options->blueprint.precision, threads, options->cores->caches,
                                 &station->affinity};
    int64_t own_memory = 0;
    QL_TRY(hooks->open_device(hooks->context, &request, &station->device, &own_memory, err));
    station->device->spans = (ql_span_listener){trace_kernels, station->profile};
    station->capacity = (ql_capacity){.separate_memory = own_memory > 0,
                                      .card = station->device->identity,
                                      .threads = threads,
                                      .cores = options->cores->allowed_count};
    snprintf(station->capacity.device, sizeof station->capacity.device, "%s", station->device->ops->name);
    QL_TRY(start_workers(station, err));
    /* Only now, when the device and the workers have taken their part of the address space. */
    station->capacity.host_memory = ql_default_budget(ql_host_limit("", cluster->node_size).bytes);
    station->capacity.memory = own_memory > 0 ? ql_default_budget(own_memory) : station->capacity.host_memory;
    return QL_OK;
}

static void retire_engine(ql_station *station)
{
    if (station->engine) {
        ql_engine_stop(station->engine);
        ql_counters counters = ql_engine_counters(station->engine);
        ql_counters_add(&station->figures.counters, &counters);
    }
    ql_engine_destroy(station->engine);
    ql_blueprint_destroy(station->blueprint);
    station->engine = NULL;
    station->blueprint = NULL;
    station->flops_at_last_pair = 0;
}

static void end_workers(ql_station *station)
{
    retire_engine(station);
    ql_task_executor_destroy(station->executor);
    station->executor = NULL;
}

void ql_station_close(ql_station *station)
{
    end_workers(station);
    ql_device_destroy(station->device);
    ql_profile_destroy(station->profile);
    ql_affinity_close(&station->affinity);
    free(station->shape_checked);
    free(station->gathered);
    *station = (ql_station){0};
}

/* Another node may see other files than rank 0 did, and a larger tensor would overrun its place. */
static ql_status checked_shape(void *context, uint32_t entry, const ql_key_value *keys, ql_shape *out, ql_error *err)
{
    const ql_station *station = context;
    QL_TRY(station->source.shape(station->source.context, entry, keys, out, err));
    const ql_shape *planned = &station->brief->shapes[entry];
    if (out->rank == planned->rank && !memcmp(out->length, planned->length, (size_t)out->rank * sizeof *out->length))
        return QL_OK;
    const ql_entry *declared = &station->brief->entries[entry];
    return ql_fail_at(err, declared->place, "tensor `%s` has another shape than when the job was planned",
                      declared->name);
}

static ql_status checked_read(void *context, uint32_t entry, const ql_key_value *keys, ql_precision precision,
                              int exponent, void *out, ql_error *err)
{
    const ql_station *station = context;
    ql_shape shape;
    if (!station->shape_checked[entry])
        QL_TRY(checked_shape(context, entry, keys, &shape, err));
    station->shape_checked[entry] = true;
    return station->source.read(station->source.context, entry, keys, precision, exponent, out, err);
}

static ql_status check_zero(void *context, uint32_t entry, const ql_key_value *keys, const ql_key_value *other_time,
                            ql_error *err)
{
    const ql_source *source = &((const ql_station *)context)->source;
    return source->check_zero(source->context, entry, keys, other_time, err);
}

ql_status ql_station_take_job(ql_station *station, const ql_brief *brief, ql_source source, ql_error *err)
{
    station->brief = brief;
    station->source = source;
    station->checked_source = (ql_source){.shape = checked_shape,
                                          .read = checked_read,
                                          .context = station,
                                          .entries = source.entries,
                                          .check_zero = source.check_zero ? check_zero : NULL};
    station->gathered = calloc((size_t)brief->plan.slot_count + 1, sizeof *station->gathered);
    station->shape_checked = calloc(brief->entry_count + 1, sizeof *station->shape_checked);
    return station->gathered && station->shape_checked ? QL_OK : ql_fail(err, QL_ERR_MEMORY, "out of host memory");
}

static ql_status take_share(ql_station *station, size_t share, ql_error *err)
{
    retire_engine(station);
    double start = ql_seconds();
    ql_blueprint_options options = station->brief->blueprint;
    options.work_bytes = station->device->ops->work_bytes;
    QL_TRY(ql_blueprint_create(&station->brief->shares[share].assignment, &options, &station->blueprint, err));
    double end = ql_seconds();
    station->figures.plan_seconds += end - start;
    ql_profile_add_span(station->profile, "main", "schedule", start, end);

    station->share = share;
    station->busy_since = end;
    ql_engine_resources resources = {.device = station->device,
                                     .executor = station->executor,
                                     .source = &station->checked_source,
                                     .scratch = station->options->scratch,
                                     .threads = (unsigned)station->capacity.threads};
    return ql_engine_create(station->blueprint, &resources, &station->engine, err);
}

bool ql_station_is_busy(const ql_station *station)
{
    return station->engine && ql_engine_pending(station->engine) > 0;
}

ql_status ql_station_submit(ql_station *station, ql_unit unit, ql_error *err)
{
    if (!station->engine || unit.share != station->share)
        QL_TRY(take_share(station, unit.share, err));
    else if (!ql_station_is_busy(station))
        station->busy_since = ql_seconds();
    return ql_engine_submit(station->engine, ql_unit_pairs(station->brief->shares, unit), err);
}

ql_status ql_station_poll(ql_station *station, double seconds, ql_piece *piece, ql_error *err)
{
    *piece = (ql_piece){0};
    if (!ql_station_is_busy(station)) {
        if (seconds > 0)
            ql_sleep(seconds);
        return QL_OK;
    }
    ql_finished_pair finished;
    QL_TRY(ql_engine_poll(station->engine, seconds, &finished, err));
    double now = ql_seconds();
    station->figures.run_seconds += now - station->busy_since;
    station->busy_since = now;
    if (!finished.slots)
        return QL_OK;

    station->figures.pairs++;
    station->flops_at_last_pair = ql_engine_counters(station->engine).figures.flops;
    const ql_assignment *assignment = &station->brief->shares[station->share].assignment;
    if (assignment->all_roots)
        *piece = (ql_piece){finished.pair, finished.slots, (size_t)assignment->plan->slot_count};
    else
        *piece = (ql_piece){finished.pair, station->gathered,
                            ql_gather_slots(assignment->plan, assignment->roots, finished.slots, station->gathered)};
    return QL_OK;
}

void ql_station_stop(ql_station *station)
{
    if (station->engine)
        ql_engine_stop(station->engine);
}

double ql_station_flops_under_way(const ql_station *station)
{
    return station->engine ? ql_engine_counters(station->engine).figures.flops - station->flops_at_last_pair : 0;
}

ql_status ql_station_finish(ql_station *station, ql_rank_outcome *outcome, ql_error *err)
{
    end_workers(station);
    *outcome = (ql_rank_outcome){.figures = station->figures};
    if (station->device && station->device->ops->kernel_seconds)
        QL_TRY(station->device->ops->kernel_seconds(station->device, &outcome->figures.kernel_seconds, err));
    return station->profile ? ql_profile_finish(station->profile, &outcome->profile, err) : QL_OK;
}
