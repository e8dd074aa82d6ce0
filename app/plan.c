#include "app/cli/messages.h"
#include "app/commands.h"
#include "app/each/each_run.h"
#include "app/print/plan_summary.h"
#include "app/print/scheduler_table.h"
#include "app/session/files.h"
#include "app/session/pipeline.h"
#include "app/session/report.h"
#include "base/clock.h"
#include "base/text.h"
#include "dag/files.h"
#include "dag/of_plan.h"
#include "distribute/forecast.h"
#include "distribute/groups.h"
#include "gpu/recipe/recipe.h"
#include "host/budget.h"
#include "mpi/node.h"

enum { MOST_RANKS = 65536, MOST_NODES_DRAWN = 2000 };
enum { ON_CPU, ON_CUDA };

typedef struct planning {
    ql_run_choices choices;
    int ranks, threads, device, vectors, cores_here;
    double gflops;
    int64_t bandwidth;
    const char *dag_path, *dot_path, *plot_path;
    bool compare;
    bool silent; /* Standard output is one of the files. */

    ql_each each;
    ql_pipeline pipeline;
    ql_job_run job;
    ql_explanation explanation;
    ql_comparison comparison;
} planning;

static ql_machine rates_of(const planning *p, const ql_compile_options *options)
{
    ql_machine rates = ql_machine_for(options);
    if (p->device == ON_CPU)
        rates.flops *= p->threads;
    if (p->gflops > 0)
        rates.flops = 1e9 * p->gflops;
    if (p->bandwidth)
        rates.load_bytes = (double)p->bandwidth;
    return rates;
}

static ql_status forecast(ql_arena *arena, void *context, ql_error *err)
{
    planning *p = context;
    ql_explanation *e = &p->explanation;
    e->job = &p->job.loaded.job;
    e->is_resized = p->vectors != 0;
    e->work = &p->job.loaded.work;
    e->plan = &p->pipeline.plan;
    e->split = &p->pipeline.split.split;
    e->rates = rates_of(p, &p->pipeline.compile);
    e->forecast = (ql_outcome){.diagrams = ql_job_plan_total(e->plan).diagrams,
                               .pairs = ql_work_pairs(e->work),
                               .device = p->device == ON_CPU ? "cpu" : "cuda"};
    QL_TRY(ql_forecast(arena, e->split, p->pipeline.ranks, e->rates, p->threads, &e->forecast, &e->rough, err));
    e->forecast.plan_seconds = ql_seconds() - p->job.started;
    return QL_OK;
}

static ql_status choose_groups(ql_arena *arena, void *context, ql_error *err)
{
    planning *p = context;
    const ql_job_plan *plan = &p->pipeline.plan;
    ql_split_options options = {ql_chosen_split(&p->choices.job), p->ranks, .compile = p->pipeline.compile};
    return ql_choose_groups(arena, plan->plans, plan->count, options, p->each.count,
                            rates_of(p, &options.compile).flops, &p->explanation.ensemble.groups, err);
}

static ql_status forecast_on(planning *p, int ranks, ql_error *err)
{
    p->pipeline.ranks = ranks;
    QL_TRY(ql_pipeline_run(&p->job, QL_GOAL_FORECAST, err));
    return ql_arena_run(p->job.loaded.arena, forecast, p, err);
}

static ql_status forecast_ensemble(ql_arena *arena, void *context, ql_error *err)
{
    (void)err;
    planning *p = context;
    ql_forecast_ensemble(arena, &p->explanation.forecast, &p->explanation.ensemble);
    return QL_OK;
}

/* An ensemble is measured against one rank that computes all of it. */
static ql_status plan_and_forecast(planning *p, ql_error *err)
{
    if (!p->each.count)
        return forecast_on(p, p->ranks, err);
    ql_explanation *e = &p->explanation;
    QL_TRY(forecast_on(p, 1, err));
    double planned = e->forecast.plan_seconds;
    e->ensemble = (ql_ensemble_forecast){p->each.count, p->ranks, .alone_seconds = e->forecast.run_seconds,
                                         .file_seconds = ql_configuration_seconds(e->plan->plans, e->plan->count)};
    QL_TRY(ql_arena_run(p->job.loaded.arena, choose_groups, p, err));
    if (p->ranks / e->ensemble.groups > 1)
        QL_TRY(forecast_on(p, p->ranks / e->ensemble.groups, err));
    e->forecast.plan_seconds = planned;
    return ql_arena_run(p->job.loaded.arena, forecast_ensemble, p, err);
}

/* Without --memory the budget is the one that a run here would have. A job too large for that is planned without. */
static ql_status forecast_within_budget(planning *p, ql_error *err)
{
    ql_compile_options *options = &p->pipeline.compile;
    *options = ql_chosen_compile_options(&p->choices.job);
    options->is_gpu = p->device == ON_CUDA;
    options->work_bytes = p->device == ON_CUDA ? ql_gpu_work_bytes : NULL;
    ql_memory_limit limit = ql_host_limit("", 1);
    int64_t usual = ql_default_budget(limit.bytes);
    if (!options->host_memory)
        options->host_memory = usual;
    if (options->memory || options->is_gpu)
        return plan_and_forecast(p, err);

    char *origin = p->explanation.budget_origin;
    options->memory = usual;
    snprintf(origin, QL_ORIGIN_SIZE, ": the default here, from %s", limit.origin);
    ql_status status = plan_and_forecast(p, err);
    if (status != QL_ERR_INPUT || !p->job.is_planned)
        return status;
    options->memory = 0;
    snprintf(origin, QL_ORIGIN_SIZE, ": the job does not fit the default here, %s", ql_bytes_text((double)usual).text);
    return plan_and_forecast(p, err);
}

static ql_status write_dag(const char *path, const ql_dag *dag, void (*write)(FILE *, const ql_dag *), ql_error *err)
{
    if (!path)
        return QL_OK;
    FILE *file;
    QL_TRY(ql_open_for_writing(path, &file, err));
    write(file, dag);
    return ql_close_written(file, path, QL_OK, err);
}

static const char *const *names_for_drawing(ql_arena *arena, const ql_job_plan *planned, size_t pass)
{
    const char **names = QL_NEW(arena, const char *, planned->plans[pass].node_count);
    for (size_t node = 0; node < planned->plans[pass].node_count; node++) {
        const char *leaf = planned->summaries[pass].node_names[node];
        names[node] = leaf ? leaf : ql_arena_printf(arena, "%zu", node);
    }
    return names;
}

/* All that is about the DAG of one pair. */
static ql_status show_dag(ql_arena *arena, planning *p, ql_error *err)
{
    const ql_job_plan *planned = &p->pipeline.plan;
    const ql_compile_options *compile = &p->pipeline.compile;
    size_t largest = 0;
    for (size_t pass = 1; pass < planned->count; pass++)
        largest = planned->plans[pass].node_count > planned->plans[largest].node_count ? pass : largest;
    ql_dag *dag = QL_NEW(arena, ql_dag, 1);
    QL_TRY(ql_dag_of_plan(arena, &planned->plans[largest], (int)ql_element_bytes(compile->precision), dag, err));
    QL_TRY(write_dag(p->dag_path, dag, ql_dag_write, err));
    if (p->dot_path && dag->node_count > MOST_NODES_DRAWN)
        return ql_fail(err, QL_ERR_INPUT, "--dot draws up to %d tensors, and this plan has %s; --dag takes any number",
                       MOST_NODES_DRAWN, ql_count_text(dag->node_count).text);
    if (p->dot_path) {
        ql_dag named = *dag;
        named.names = names_for_drawing(arena, planned, largest);
        QL_TRY(write_dag(p->dot_path, &named, ql_dag_write_dot, err));
    }
    if (!p->compare && !p->plot_path)
        return QL_OK;
    ql_schedule_options options = {
        .scheduler = compile->scheduler, .capacity = p->choices.job.memory, .eviction = compile->eviction};
    QL_TRY(ql_compare_schedulers(arena, dag, &options, p->compare, &p->comparison, err));
    if (p->compare && !p->silent) {
        printf("\nSchedulers, on the DAG of one pair\n");
        ql_print_comparison(stdout, &p->comparison);
    }
    return p->plot_path ? ql_plot_comparison(arena, p->plot_path, &p->comparison, err) : QL_OK;
}

static ql_status write_report(const planning *p, ql_error *err)
{
    const ql_explanation *e = &p->explanation;
    const ql_each_outcome each = {&e->ensemble.total, p->each.count, .plans = 1, .groups = e->ensemble.groups};
    json_t *report = each.count ? ql_each_report_json(&p->each, &each) : ql_report_json(&e->forecast);
    double unshared = ql_job_plan_total(e->plan).unshared_flops * (double)QL_MAX(each.count, 1);
    if (json_object_set_new(report, "unshared_flops", ql_json_count(unshared)) != 0 ||
        (each.count && json_object_set_new(report, "efficiency", json_real(e->ensemble.efficiency)) != 0) ||
        json_object_set_new(report, "sum_bytes",
                            ql_json_count(e->forecast.sum_bytes * (double)QL_MAX(each.count, 1))) != 0 ||
        (p->compare && json_object_set_new(report, "schedulers", ql_comparison_json(&p->comparison)) != 0)) {
        json_decref(report);
        report = NULL;
    }
    return ql_write_json(p->choices.job.report, report, err);
}

static ql_status explain(ql_arena *arena, void *context, ql_error *err)
{
    planning *p = context;
    if (!p->silent)
        ql_explain(arena, &p->explanation);
    if (p->dag_path || p->dot_path || p->plot_path || p->compare)
        QL_TRY(show_dag(arena, p, err));
    return p->choices.job.report ? write_report(p, err) : QL_OK;
}

static ql_status parse_rate(const ql_option *option, const char *text, ql_error *err)
{
    QL_TRY(ql_option_real(option, text, err));
    double rate = *(const double *)option->target;
    if (rate < 1e-6 || rate > 1e12)
        return ql_fail(err, QL_ERR_INPUT, "--%s takes a rate from 1e-6 to 1e12, not `%s`", option->name, text);
    return QL_OK;
}

static ql_status parse(ql_command_line *line, planning *p, ql_error *err)
{
    ql_option options[] = {
        [QL_PLANNING_OPTION_COUNT] = {"ranks", 0, "N", ql_option_count, &p->ranks,
                                      "predict each of that many ranks (default: 1)"},
        {"device", 0, "cpu|cuda", ql_option_choice, &p->device, "what each rank has (default: cpu)"},
        {"threads", 0, "N", ql_option_count, &p->threads, "cores of each rank (default: those here)"},
        {"gflops", 0, "RATE", parse_rate, &p->gflops,
         "what a rank does in a second (default: 40 for each core, 80 in single precision; 55000 for a GPU)"},
        {"bandwidth", 0, "SIZE", ql_option_size, &p->bandwidth,
         "what a rank moves into or out of its budget in a second (default: 3 GB, and 20 GB for a GPU)"},
        {"vectors", 0, "N", ql_option_count, &p->vectors, "size the job for that many vectors, without any data"},
        {"dag", 0, "FILE", ql_option_text, &p->dag_path, "write the DAG of one (source, separation) pair"},
        {"dot", 0, "FILE", ql_option_text, &p->dot_path, "draw that DAG for Graphviz, if it is small"},
        {"compare", 0, NULL, ql_option_flag, &p->compare, "try all four schedulers on that DAG"},
        {"plot", 0, "FILE.svg", ql_option_text, &p->plot_path, "draw that DAG's memory over time"},
        ql_force_option(&p->choices.force),
    };
    ql_planning_options(&p->choices.job, options);
    const ql_command_usage usage = {
        "JOB",   "Says what a run would cost. Reads the shapes of the job's tensors, and no numbers.",
        options, QL_COUNT(options),
        1,       1};
    QL_TRY(ql_parse_command_line(line, &usage, err));
    if (p->ranks > MOST_RANKS)
        return ql_fail(err, QL_ERR_INPUT, "--ranks takes at most %d, not %d", MOST_RANKS, p->ranks);
    return p->choices.job.each.count ? ql_each_open(&p->each, &p->choices.job, err) : QL_OK;
}

static ql_status plan(planning *p, const char *path, ql_error *err)
{
    const ql_file_to_write files[] = {{p->dag_path, QL_FILE_DAG, p->choices.force},
                                      {p->dot_path, QL_FILE_DOT, p->choices.force},
                                      {p->plot_path, QL_FILE_PICTURE, p->choices.force}};
    p->silent = ql_is_standard_output(p->choices.job.report);
    for (size_t i = 0; i < QL_COUNT(files); i++)
        p->silent |= ql_is_standard_output(files[i].path);
    const ql_session session = {.choices = &p->choices,
                                .job_path = path,
                                .warnings = ql_printed_warnings,
                                .hooks.list_problems = ql_print_problems};
    p->pipeline = (ql_pipeline){.session = &session, .threads = p->cores_here, .vectors = p->vectors};
    p->job = ql_job_run_of(&p->pipeline);
    p->job.options.each = p->each.count ? p->each.settings[0] : NULL;
    p->job.other_files = files;
    p->job.other_file_count = QL_COUNT(files);
    ql_status status = forecast_within_budget(p, err);
    if (status == QL_OK)
        status = ql_arena_run(p->job.loaded.arena, explain, p, err);
    ql_job_run_close(&p->job, status, err);
    ql_pipeline_close(&p->pipeline);
    return status;
}

static ql_status count_cores_here(int *threads, ql_error *err)
{
    ql_cluster alone = ql_cluster_alone();
    ql_cores cores;
    ql_status status = ql_node_share_cores(&alone, &cores, err);
    *threads = cores.workers;
    ql_cores_close(&cores);
    return status;
}

ql_status ql_command_plan(ql_command_line *line, ql_error *err)
{
    planning p = {.ranks = 1};
    ql_status status = parse(line, &p, err);
    if (status == QL_OK)
        status = count_cores_here(&p.cores_here, err);
    p.threads = p.threads ? p.threads : p.cores_here;
    p.cores_here = QL_MIN(p.cores_here, p.threads);
    if (status == QL_OK)
        status = plan(&p, line->words[0], err);
    ql_each_close(&p.each);
    ql_job_choices_release(&p.choices.job);
    return status;
}
