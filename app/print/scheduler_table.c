#include "app/print/scheduler_table.h"
#include "schedule/schedule.h"

#include "base/clock.h"
#include "base/text.h"
#include "io/plot/plot.h"

ql_trial ql_measure_order(ql_arena *arena, const ql_dag *dag, const ql_schedule_options *options, ql_nodes order)
{
    int64_t capacity = options->capacity ? options->capacity : INT64_MAX;
    return (ql_trial){.name = ql_scheduler_names[options->scheduler],
                      .order = order,
                      .peak = ql_order_peak(arena, dag, order, NULL),
                      .traffic = ql_order_simulate(arena, dag, order, capacity, options->eviction)};
}

static void add_trial(ql_arena *arena, ql_comparison *comparison, ql_scheduler scheduler)
{
    ql_schedule_options options = comparison->options;
    options.scheduler = scheduler;
    double start = ql_seconds();
    ql_nodes order = ql_schedule(arena, comparison->dag, &options);
    double seconds = ql_seconds() - start;
    ql_trial *trial = &comparison->trials[comparison->count++];
    *trial = ql_measure_order(arena, comparison->dag, &options, order);
    trial->seconds = seconds;
}

ql_status ql_compare_schedulers(ql_arena *arena, const ql_dag *dag, const ql_schedule_options *options, bool all,
                                ql_comparison *comparison, ql_error *err)
{
    QL_TRY(ql_check_capacity(dag, options->capacity, err));
    *comparison = (ql_comparison){.dag = dag, .options = *options};
    for (int scheduler = 0; all && scheduler < QL_SCHEDULER_COUNT; scheduler++)
        if (scheduler != (int)options->scheduler)
            add_trial(arena, comparison, scheduler);
    add_trial(arena, comparison, options->scheduler);
    return QL_OK;
}

void ql_print_comparison(FILE *stream, const ql_comparison *comparison)
{
    const ql_schedule_options *options = &comparison->options;
    if (options->capacity)
        fprintf(stream, "Traffic under a budget of %s, with %s eviction\n",
                ql_bytes_text((double)options->capacity).text, ql_eviction_names[options->eviction]);
    fprintf(stream, "%-10s %11s %11s %11s %11s %9s\n", "scheduler", "peak", "evictions", "transfers", "moved",
            "seconds");
    for (const ql_trial *trial = comparison->trials; trial < comparison->trials + comparison->count; trial++)
        fprintf(stream, "%-10s %11s %11s %11s %11s %9.3f\n", trial->name, ql_bytes_text((double)trial->peak).text,
                ql_count_text(trial->traffic.evictions).text, ql_count_text(trial->traffic.transfers).text,
                ql_bytes_text((double)trial->traffic.bytes_moved).text, trial->seconds);
}

json_t *ql_trial_json(const ql_trial *trial)
{
    const ql_order_traffic *traffic = &trial->traffic;
    return json_pack("{sIsIsIsIsIsf}", "peak_bytes", (json_int_t)traffic->peak_bytes, "model_peak_bytes",
                     (json_int_t)trial->peak, "evictions", (json_int_t)traffic->evictions, "transfers",
                     (json_int_t)traffic->transfers, "bytes_moved", (json_int_t)traffic->bytes_moved, "plan_seconds",
                     trial->seconds);
}

json_t *ql_comparison_json(const ql_comparison *comparison)
{
    json_t *trials = json_object();
    for (const ql_trial *trial = comparison->trials; trial < comparison->trials + comparison->count; trial++) {
        if (json_object_set_new(trials, trial->name, ql_trial_json(trial)) != 0) {
            json_decref(trials);
            return NULL;
        }
    }
    return trials;
}

/* The largest of B, KiB, MiB and so on that `bytes` has one of. */
static const char *choose_unit(int64_t bytes, double *unit)
{
    static const char *const NAMES[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    size_t power = 0;
    for (*unit = 1; bytes >= 1024; bytes /= 1024, power++)
        *unit *= 1024;
    return NAMES[power];
}

static ql_series memory_curve(ql_arena *arena, const ql_dag *dag, const ql_trial *trial, double unit)
{
    size_t count = trial->order.count;
    int64_t *profile = QL_NEW(arena, int64_t, count);
    double *heights = QL_NEW(arena, double, count + 1);
    ql_order_peak(arena, dag, trial->order, profile);
    for (size_t step = 0; step < count; step++)
        heights[step + 1] = (double)profile[step] / unit;
    const char *name = ql_arena_printf(arena, "%s, %s", trial->name, ql_bytes_text((double)trial->peak).text);
    return (ql_series){.name = name, .stroke = QL_LINE, .y = heights, .count = count + 1};
}

ql_status ql_plot_comparison(ql_arena *arena, const char *path, const ql_comparison *comparison, ql_error *err)
{
    int64_t highest = 0;
    for (size_t i = 0; i < comparison->count; i++)
        highest = QL_MAX(highest, comparison->trials[i].peak);
    ql_arena *scratch = ql_arena_child(arena);
    double unit;
    ql_series curves[QL_COUNT(comparison->trials) + 1];
    ql_plot_panel panel = {.title = "Memory in use after each contraction",
                           .x_label = "contractions",
                           .y_label = choose_unit(highest, &unit),
                           .series = curves,
                           .from_zero = true};
    for (size_t i = 0; i < comparison->count; i++)
        curves[panel.series_count++] = memory_curve(scratch, comparison->dag, &comparison->trials[i], unit);

    int64_t capacity = comparison->options.capacity;
    const double ends[] = {0, comparison->dag->contraction_count};
    const double budget[] = {(double)capacity / unit, (double)capacity / unit};
    if (capacity && capacity < highest)
        curves[panel.series_count++] =
            (ql_series){.name = "budget", .stroke = QL_DASHES, .x = ends, .y = budget, .count = QL_COUNT(ends)};
    ql_status status = ql_plot_write(path, &panel, 1, err);
    ql_arena_destroy(scratch);
    return status;
}
