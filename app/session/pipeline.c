#include "app/session/pipeline.h"

#include "app/session/delivery.h"
#include "base/clock.h"
#include "base/text.h"
#include "host/budget.h"
#include "io/load/spin_check.h"
#include "io/store/prefetch.h"
#include "io/store/recheck.h"
#include "ir/plan_hash.h"
#include "leaves/rescale.h"
#include "plan/claims.h"

#include <string.h>

static const double seconds_between_reports = 0.25;

typedef ql_status stage(ql_arena *arena, void *job, ql_error *err);
static stage check_files, plan, fit_to_data, split, compute;
static ql_status read_job(ql_job_run *job, ql_error *err);
static ql_status contract(ql_job_run *job, ql_goal goal, ql_error *err);
static ql_status open_destination(ql_job_run *job, ql_error *err);

static ql_status perform(stage *body, ql_job_run *job, ql_error *err)
{
    return ql_arena_run(job->loaded.arena, body, job, err);
}

/* contract, plan and split keep their results in the pipeline, and do nothing if those serve the next job too. */
ql_status ql_pipeline_run(ql_job_run *job, ql_goal goal, ql_error *err)
{
    bool has_data = goal >= QL_GOAL_PLAN;
    QL_TRY(read_job(job, err));
    QL_TRY(perform(check_files, job, err));
    QL_TRY(contract(job, goal, err));
    if (goal == QL_GOAL_CHECK)
        return QL_OK;
    if (has_data)
        QL_TRY(open_destination(job, err));

    bool has_work = !job->destination.finished && job->loaded.work.passes.count > 0;
    if (has_work)
        QL_TRY(perform(plan, job, err));
    if (goal == QL_GOAL_PLAN)
        return QL_OK;
    if (has_work && has_data)
        QL_TRY(perform(fit_to_data, job, err));
    if (has_work)
        QL_TRY(perform(split, job, err));
    if (goal == QL_GOAL_FORECAST)
        return QL_OK;

    ql_status status = perform(compute, job, err);
    return status == QL_OK || status == QL_STOPPED ? ql_deliver(job, status, err) : status;
}

/* ---- Read and contract ---- */

static ql_status read_job(ql_job_run *job, ql_error *err)
{
    const ql_session *session = job->pipeline->session;
    if (job->loaded.arena)
        return QL_OK;
    job->started = ql_seconds();
    QL_TRY(ql_loaded_job_read(&job->loaded, session->job_path, session->job, &job->options, err));
    const ql_words *only = &session->choices->job.only;
    if (only->count)
        QL_TRY(ql_loaded_job_select(&job->loaded, (ql_names){only->items, only->count},
                                    session->choices->extend ? job->output : NULL, err));
    return job->pipeline->vectors ? ql_loaded_job_resize(&job->loaded, job->pipeline->vectors, err) : QL_OK;
}

ql_status ql_pipeline_read_ahead(ql_job_run *next, const ql_job_run *present, int64_t bytes, const atomic_bool *stop,
                                 ql_error *err)
{
    const ql_run_choices *choices = next->pipeline->session->choices;
    if (choices->extend && choices->job.only.count) /* Reading that job opens its output. */
        return QL_OK;
    QL_TRY(read_job(next, err));
    ql_store_work_beside(next->loaded.store, present->loaded.store);
    ql_status status = ql_loaded_job_reuse(&next->loaded, &next->pipeline->whole, err);
    if (status == QL_OK && next->loaded.whole.contracted)
        status = ql_prefetch(next->loaded.store, next->loaded.whole.diagrams, bytes, stop, err);
    ql_store_work_beside(next->loaded.store, NULL);
    return status;
}

static ql_status check_files(ql_arena *arena, void *context, ql_error *err)
{
    const ql_job_run *job = context;
    const ql_run_choices *choices = job->pipeline->session->choices;
    /* Whether --resume or --extend may take the output is for the destination to say. */
    const ql_file_to_write own[] = {
        {job->output, QL_FILE_RESULT, choices->force || choices->resume || choices->extend},
        {job->output ? ql_checkpoint_path(arena, job->output) : NULL, QL_FILE_CHECKPOINT, choices->force},
        {job->report, QL_FILE_REPORT, choices->force},
        {job->trace, QL_FILE_TRACE, choices->force}};
    size_t count = QL_COUNT(own) + job->other_file_count;
    ql_file_to_write *files = QL_NEW(arena, ql_file_to_write, count);
    for (size_t i = 0; i < count; i++)
        files[i] = i < QL_COUNT(own) ? own[i] : job->other_files[i - QL_COUNT(own)];
    return ql_overwrite_check(files, count, (ql_files_read){.job = &job->loaded.job}, err);
}

static ql_status contract(ql_job_run *job, ql_goal goal, ql_error *err)
{
    ql_pipeline *p = job->pipeline;
    job->loaded.job.threads = p->threads;
    if (job->loaded.whole.contracted)
        return QL_OK;
    if (goal == QL_GOAL_FORECAST)
        return ql_loaded_job_contract_unchecked(&job->loaded, &p->whole, &job->options.warnings, err);
    QL_TRY(ql_loaded_job_reuse(&job->loaded, &p->whole, err));
    if (job->loaded.whole.contracted)
        return QL_OK;
    ql_contracted_clear(&p->narrowed); /* It may point into the job that `whole` owns. */
    return ql_loaded_job_contract(&job->loaded, &p->whole, &job->options.warnings, err);
}

static ql_status open_destination(ql_job_run *job, ql_error *err)
{
    ql_pipeline *p = job->pipeline;
    const ql_run_choices *choices = p->session->choices;
    job->destination = (ql_destination){.path = job->output,
                                        .resume = choices->resume,
                                        .extend = choices->extend,
                                        .force = choices->force,
                                        .precision = p->compile.precision,
                                        .threads = p->threads,
                                        .narrowed = &p->narrowed,
                                        .warnings = job->options.warnings};
    QL_TRY(ql_check_spin_basis(&job->loaded, job->options.supplies, err));
    QL_TRY(ql_store_keep_digests(job->loaded.store, p->compile.precision, err));
    if (job->output)
        QL_TRY(ql_destination_open(&job->destination, &job->loaded, err));
    job->was_finished = job->destination.finished;
    return QL_OK;
}

/* ---- Plan ---- */

/* The system would grant the memory, and kill the run when it came to be filled. */
static ql_status check_room(const char *what, double numbers, ql_error *err)
{
    double bytes = numbers * sizeof(ql_complex);
    ql_memory_limit limit = ql_host_limit("", 1);
    if (bytes <= (double)limit.bytes)
        return QL_OK;
    return ql_fail(err, QL_ERR_INPUT, "%s take %s, which rank 0 must hold, but %s is %s", what,
                   ql_bytes_text(bytes).text, limit.origin, ql_bytes_text((double)limit.bytes).text);
}

static double pairs_of(const ql_times *times)
{
    return (double)times->source_count * (double)times->separation_count;
}

ql_plan_total ql_job_plan_total(const ql_job_plan *plan)
{
    ql_plan_total total = {0};
    for (size_t i = 0; i < plan->count; i++) {
        total.diagrams += plan->summaries[i].diagrams;
        total.families += plan->summaries[i].families;
        total.nodes += (int64_t)plan->plans[i].node_count;
        total.unshared_flops += plan->summaries[i].unshared_flops * pairs_of(&plan->plans[i].times);
        total.values += (double)plan->plans[i].value_count * pairs_of(&plan->plans[i].times);
    }
    return total;
}

static void forget_split(ql_pipeline *p)
{
    if (p->run)
        ql_run_forget(p->run);
    ql_arena_destroy(p->split.arena);
    p->split = (ql_split_plan){0};
}

static void forget_plan(ql_pipeline *p)
{
    forget_split(p);
    ql_arena_destroy(p->plan.arena);
    p->plan = (ql_job_plan){0};
}

static ql_status make_plans(ql_arena *arena, void *context, ql_error *err)
{
    const ql_job_run *job = context;
    ql_pipeline *p = job->pipeline;
    const ql_job_work *work = &job->loaded.work;
    ql_plan *plans = QL_NEW(arena, ql_plan, work->passes.count);
    ql_plan_summary *summaries = QL_NEW(arena, ql_plan_summary, work->passes.count);
    for (size_t i = 0; i < work->passes.count; i++) {
        ql_diagrams *diagrams = QL_COPY(arena, &work->diagrams[i], 1);
        diagrams->times = ql_pass_times(arena, &job->loaded.job, &work->passes.items[i], false);
        QL_TRY(ql_plan_within(arena, diagrams, &p->compile, &plans[i], &summaries[i], err));
        /* The rest of a plan is its own, so it may outlive the diagrams. */
        plans[i].keys = QL_COPY(arena, plans[i].keys, plans[i].key_count);
    }
    p->plan.plans = plans;
    p->plan.summaries = summaries;
    p->plan.count = work->passes.count;
    return QL_OK;
}

static ql_status plan(ql_arena *arena, void *context, ql_error *err)
{
    (void)arena;
    ql_job_run *job = context;
    ql_pipeline *p = job->pipeline;
    const ql_job_work *work = &job->loaded.work;
    double values = 0;
    for (size_t i = 0; i < work->passes.count; i++)
        values += pairs_of(&work->diagrams[i].times) * (double)work->diagrams[i].value_count;
    if (p->run)
        QL_TRY(check_room("the correlators", values, err));

    const ql_contracted *from = work->contracted;
    uint64_t key = ql_hash_step(ql_hash_step(from->key, from->shapes_key), (uint64_t)p->compile.memory);
    if (p->plan.key != key) {
        forget_plan(p);
        p->plan.arena = ql_arena_create();
        if (!p->plan.arena)
            return ql_fail(err, QL_ERR_MEMORY, "out of host memory");
        QL_TRY(ql_arena_run(p->plan.arena, make_plans, job, err));
        p->plan.key = key;
        p->plans_made++;
    }
    job->is_planned = true;
    return QL_OK;
}

/* All that a run needs beside the plan, and that differs between the configurations of an ensemble. */
static ql_status fit_to_data(ql_arena *arena, void *context, ql_error *err)
{
    ql_job_run *job = context;
    const ql_pipeline *p = job->pipeline;
    const ql_diagrams *diagrams = job->loaded.work.diagrams;
    ql_source source = ql_store_source(job->loaded.store);
    ql_plan *plans = QL_COPY(arena, p->plan.plans, p->plan.count);
    job->scaling = ql_arena_create();
    if (!job->scaling)
        return ql_fail(err, QL_ERR_MEMORY, "out of host memory");
    for (size_t i = 0; i < p->plan.count; i++) {
        plans[i].times = diagrams[i].times;
        QL_TRY(ql_check_unread_claims(arena, &diagrams[i], &p->plan.summaries[i], &source, p->compile.precision, err));
        if (p->compile.precision == QL_SINGLE)
            QL_TRY(ql_balance_plan_for_data(job->scaling, &plans[i], &source, err));
    }
    job->plans = plans;
    ql_journal journal = job->output ? ql_saved_work_journal(&job->destination.work) : (ql_journal){0};
    return ql_gatherer_create(arena, diagrams, plans, p->plan.count, journal, &job->gatherer, err);
}

/* ---- Split ---- */

/* Equal for plans from which the same is compiled. Their times and falloffs matter only to the leaves. */
static uint64_t compiled_key(const ql_job_run *job)
{
    const ql_pipeline *p = job->pipeline;
    uint64_t key = ql_hash_step(p->plan.key, (uint64_t)p->ranks);
    for (size_t i = 0; job->plans && p->compile.precision == QL_SINGLE && i < p->plan.count; i++) {
        ql_plan scaled = job->plans[i];
        scaled.falloff_count = 0;
        key = ql_hash_step(key, ql_plan_hash(&scaled));
    }
    return key;
}

static const ql_shape *planned_shapes(ql_arena *arena, const ql_loaded_job *loaded)
{
    ql_shape *shapes = QL_NEW(arena, ql_shape, loaded->job.entry_count);
    for (size_t pass = 0; pass < loaded->work.passes.count; pass++) {
        const ql_diagrams *diagrams = &loaded->work.diagrams[pass];
        for (size_t i = 0; i < diagrams->tensor_count; i++)
            if (diagrams->tensors[i].kind == QL_TENSOR_STORED)
                shapes[diagrams->tensors[i].entry] = diagrams->tensors[i].shape;
    }
    return shapes;
}

typedef struct splitting {
    const ql_job_run *job;
    const ql_backlog *backlogs;
} splitting;

static ql_status make_split(ql_arena *arena, void *context, ql_error *err)
{
    const splitting *s = context;
    ql_pipeline *p = s->job->pipeline;
    ql_plan *plans = QL_COPY(arena, s->job->plans ? s->job->plans : p->plan.plans, p->plan.count);
    double slots = 0;
    for (size_t i = 0; i < p->plan.count; i++) {
        plans[i].times = p->plan.plans[i].times; /* Every shift gets the same split, and so the bits of a lone run. */
        slots += pairs_of(&plans[i].times) * (double)plans[i].slot_count;
    }
    ql_split_options options = {ql_chosen_split(&p->session->choices->job), p->ranks, .compile = p->compile};
    QL_TRY(ql_split_passes(arena, plans, s->backlogs, p->plan.count, &options, &p->split.split, err));
    p->split.shapes = planned_shapes(arena, &s->job->loaded);
    if (p->run && p->split.split.tree_parts > p->ranks) /* No pair is whole until the last parts begin. */
        return check_room("with more parts than ranks, the partial results", slots, err);
    return QL_OK;
}

static ql_status split(ql_arena *arena, void *context, ql_error *err)
{
    (void)arena;
    ql_job_run *job = context;
    ql_pipeline *p = job->pipeline;
    const ql_backlog *backlogs = job->gatherer ? ql_gatherer_backlogs(job->gatherer) : NULL;
    uint64_t key = backlogs ? 0 : compiled_key(job);
    if (key && key == p->split.key)
        return QL_OK;
    forget_split(p);
    p->split.arena = job->scaling ? job->scaling : ql_arena_create();
    job->scaling = NULL;
    if (!p->split.arena)
        return ql_fail(err, QL_ERR_MEMORY, "out of host memory");
    QL_TRY(ql_arena_run(p->split.arena, make_split, &(splitting){job, backlogs}, err));
    p->split.key = key;
    return QL_OK;
}

/* ---- Compute ---- */

static void attend(ql_pipeline *p)
{
    const ql_session_hooks *hooks = &p->session->hooks;
    if (p->tick) {
        p->tick(p->tick_context, true);
    } else if (hooks->progress && ql_seconds() - p->last_progress >= seconds_between_reports) {
        p->last_progress = ql_seconds();
        ql_progress progress = ql_run_progress(p->run);
        hooks->progress(hooks->context, &progress);
    }
}

static void describe(ql_job_run *job)
{
    const ql_pipeline *p = job->pipeline;
    ql_outcome *outcome = &job->outcome;
    *outcome = (ql_outcome){.device = p->run->capacity.device, .memory = p->compile.memory};
    outcome->pairs = ql_work_pairs(&job->loaded.work);
    outcome->pairs_resumed = job->gatherer ? ql_gatherer_finished(job->gatherer) : outcome->pairs;
    if (!job->gatherer)
        return;
    outcome->diagrams = ql_job_plan_total(&p->plan).diagrams;
    outcome->parts = p->split.split.tree_parts;
    outcome->blocks = p->split.split.blocks;
}

static ql_status compute(ql_arena *arena, void *context, ql_error *err)
{
    (void)arena;
    ql_job_run *job = context;
    ql_pipeline *p = job->pipeline;
    const ql_loaded_job *loaded = &job->loaded;
    describe(job);
    ql_workload workload = {.split = job->gatherer ? &p->split.split : NULL,
                            .shapes = p->split.shapes,
                            .data = {.entries = loaded->job.entries,
                                     .entry_count = loaded->job.entry_count,
                                     .plans = job->plans,
                                     .plan_count = p->plan.count},
                            .source = ql_store_source(loaded->store),
                            .digests = ql_store_digests(loaded->store),
                            .gatherer = job->gatherer,
                            .started = job->started};
    ql_run_start(p->run, &workload);
    p->last_progress = ql_seconds();
    while (ql_run_advance(p->run))
        attend(p);
    ql_status status = ql_run_finish(p->run, &job->outcome, err);
    if (p->tick)
        p->tick(p->tick_context, false);
    job->outcome.pairs_finished = job->gatherer ? ql_gatherer_finished(job->gatherer) : job->outcome.pairs;
    if (job->gatherer && !p->split.key) /* It points into this job's backlog. */
        forget_split(p);
    return status == QL_OK && !job->destination.finished ? ql_confirm_inputs(loaded->store, p->threads, err) : status;
}

/* ---- Beginning and ending ---- */

ql_pipeline ql_pipeline_for(const ql_session *session, ql_run *run)
{
    return (ql_pipeline){session, ql_run_compile_options(run), run->cluster->size, run->capacity.threads, .run = run};
}

ql_job_run ql_job_run_of(ql_pipeline *pipeline)
{
    const ql_session *session = pipeline->session;
    const ql_run_choices *choices = session->choices;
    ql_job_run job = {.pipeline = pipeline,
                      .options = ql_chosen_job_options(&choices->job, session->warnings),
                      .output = choices->output,
                      .report = choices->job.report,
                      .trace = choices->trace};
    job.options.supplies = session->supplies;
    return job;
}

ql_status ql_job_run_close(ql_job_run *job, ql_status status, ql_error *err)
{
    if (status != QL_OK)
        ql_loaded_job_explain_memory(&job->loaded, err);
    if (status != QL_OK && job->pipeline->session->hooks.list_problems)
        job->pipeline->session->hooks.list_problems(job->loaded.store, err);
    ql_destination_close(&job->destination, status == QL_OK ? NULL : err);
    ql_arena_destroy(job->scaling);
    ql_loaded_job_close(&job->loaded);
    json_decref(job->report_json);
    *job = (ql_job_run){0};
    return status;
}

void ql_pipeline_close(ql_pipeline *pipeline)
{
    forget_plan(pipeline);
    ql_contracted_clear(&pipeline->narrowed);
    ql_contracted_clear(&pipeline->whole);
}
