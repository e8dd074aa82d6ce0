#include "app/each/each_run.h"

#include "app/each/group.h"
#include "app/session/files.h"
#include "app/session/ranks.h"
#include "app/session/report.h"
#include "base/clock.h"
#include "distribute/groups.h"

#include <string.h>
#include <unistd.h>

/* What rank 0 tells all ranks. */
typedef struct announcement {
    int groups;
    ql_capacity capacity;
    ql_job_plan plan; /* Empty if no configuration has needed one yet. */
} announcement;

typedef struct ensemble_run {
    const ql_each *each;
    ql_cluster *world;
    ql_session quiet; /* Without the hooks that are about one job. */
    ql_session_ranks ranks;
    ql_pipeline pipeline;
    announcement news;
    ql_message message;
    ql_ledger ledger;
    ql_totals totals;
    bool *has_output; /* By configuration. */
} ensemble_run;

/* ---- Before any work, on rank 0 ---- */

static ql_status check_paths(ql_arena *arena, void *context, ql_error *err)
{
    ensemble_run *e = context;
    const ql_each *each = e->each;
    const ql_run_choices *choices = e->quiet.choices;
    const char *own[] = {choices->output, choices->trace};
    for (size_t i = 0; i < QL_COUNT(own); i++)
        if (own[i] && !ql_each_is_in(each, own[i]))
            return ql_fail(err, QL_ERR_INPUT, "with --each, every configuration needs its own file: put {%s} in %s",
                           each->name, own[i]);
    ql_interner outputs = {0};
    e->has_output = QL_NEW(arena, bool, each->count);
    for (size_t i = 0; i < each->count; i++) {
        char path[PATH_MAX];
        QL_TRY(ql_each_path(each, i, choices->output, path, err));
        uint32_t twin = ql_intern(arena, &outputs, path, strlen(path));
        if (twin < i)
            return ql_fail(err, QL_ERR_INPUT, "%s and %s would both write %s", each->settings[twin], each->settings[i],
                           path);
        e->has_output[i] = access(path, F_OK) == 0;
        if (e->has_output[i] && !choices->force && !choices->resume && !choices->extend)
            return ql_fail(err, QL_ERR_INPUT,
                           "%s exists; --resume computes the configurations that are left, --extend what the job has "
                           "gained, and --force all anew",
                           path);
    }
    return QL_OK;
}

static const char *whole_report(const ensemble_run *e)
{
    const char *report = e->quiet.choices->job.report;
    return ql_each_is_in(e->each, report) ? NULL : report;
}

static ql_status plan_one(ensemble_run *e, size_t position, bool *is_read, ql_error *err)
{
    const ql_file_to_write report = {whole_report(e), QL_FILE_REPORT, e->quiet.choices->force};
    ql_each_job job;
    ql_status status = ql_each_job_open(&job, e->each, position, &e->pipeline, err);
    job.run.other_files = &report;
    job.run.other_file_count = 1;
    if (status == QL_OK)
        status = ql_each_job_make_folders(&job, err);
    if (status == QL_OK)
        status = ql_pipeline_run(&job.run, QL_GOAL_PLAN, err);
    if (status == QL_OK)
        ql_heard_pass_on(&e->ledger.heard, job.warnings, job.warnings_size, &e->quiet.warnings);
    *is_read = job.run.loaded.store != NULL;
    return ql_each_job_close(&job, status, err);
}

/* Tries the configurations without an output, and then the others from the last, which is the least likely to be
 * finished. One that fails will fail again in its turn; but two whose job cannot be read, for one cause, show a fault
 * of the job. */
static ql_status find_plan(ensemble_run *e, ql_error *err)
{
    size_t count = e->each->count;
    ql_error before = {0};
    for (size_t i = 0; i < 2 * count; i++) {
        size_t position = i < count ? i : 2 * count - 1 - i;
        if (e->has_output[position] != (i >= count))
            continue;
        bool is_read;
        ql_status status = plan_one(e, position, &is_read, err);
        if (status != QL_ERR_INPUT || (!is_read && strcmp(err->message, before.message) == 0))
            return status;
        before = *err;
    }
    return ql_overwrite_check(&(ql_file_to_write){whole_report(e), QL_FILE_REPORT, e->quiet.choices->force}, 1,
                              (ql_files_read){&e->quiet.job_path, 1, NULL}, err);
}

static ql_status prepare(ql_arena *arena, void *context, ql_error *err)
{
    ensemble_run *e = context;
    const ql_pipeline *p = &e->pipeline;
    QL_TRY(check_paths(arena, e, err));
    QL_TRY(find_plan(e, err));
    size_t left = 0;
    for (size_t i = 0; i < e->each->count; i++)
        left += !e->has_output[i];
    const ql_run_choices *choices = e->quiet.choices;
    if (!left || !choices->resume || choices->extend)
        left = e->each->count;
    int groups = (int)QL_MIN((size_t)e->world->size, left);
    ql_split_options options = {ql_chosen_split(&choices->job), e->world->size, .compile = p->compile};
    if (p->plan.count)
        QL_TRY(ql_choose_groups(arena, p->plan.plans, p->plan.count, options, left, ql_run_flop_rate(p->run), &groups,
                                err));
    QL_TRY(ql_ledger_open(&e->ledger, groups, err));
    e->news = (announcement){groups, p->run->capacity, p->plan};
    return QL_OK;
}

/* ---- On all ranks ---- */

static const void *carry_announcement(ql_wire *w, const void *original)
{
    announcement *news = ql_carry(w, original, 1, sizeof *news);
    ql_plan *plans = ql_carry(w, news->plan.plans, news->plan.count, sizeof *plans);
    ql_plan_summary *summaries = ql_carry(w, news->plan.summaries, news->plan.count, sizeof *summaries);
    for (size_t i = 0; i < news->plan.count; i++) {
        ql_carry_plan(w, &plans[i]);
        summaries[i].node_names = NULL;
        QL_CARRY(w, summaries[i].is_leaf, summaries[i].tensor_count);
    }
    news->plan = (ql_job_plan){NULL, news->plan.key, plans, summaries, news->plan.count};
    return news;
}

static ql_status announce(ql_arena *arena, void *context, ql_error *err)
{
    ensemble_run *e = context;
    if (e->world->size == 1)
        return QL_OK;
    ql_arena *scratch = ql_arena_child(arena);
    ql_bytes bytes = e->world->rank == 0 ? ql_wire_pack(scratch, carry_announcement, &e->news) : (ql_bytes){0};
    QL_TRY(ql_cluster_broadcast(e->world, bytes, &e->message, err));
    ql_arena_destroy(scratch);
    if (e->message.bytes)
        e->news = *(const announcement *)ql_wire_unpack(carry_announcement, e->message.bytes);
    return QL_OK;
}

static ql_status lead_group(ensemble_run *e, const ql_cluster *group, ql_error *err)
{
    ql_run *run = &e->ranks.run;
    bool is_first = e->world->rank == 0;
    if (!is_first) {
        e->news.capacity.threads = run->capacity.threads;
        run->capacity = e->news.capacity;
        e->pipeline = ql_pipeline_for(&e->quiet, run);
        e->pipeline.plan = e->news.plan;
    }
    e->pipeline.ranks = group->size;
    QL_TRY(ql_totals_open(&e->totals, is_first ? e->world->size : group->size, err));
    const ql_group leading = {e->each,   &e->pipeline, e->world, e->news.groups, is_first ? &e->ledger : NULL,
                              &e->totals};
    QL_TRY(ql_group_lead(&leading, err));
    return ql_run_dismiss(run, false, err);
}

/* After a failure here the ranks are out of step. */
static ql_status work_in_groups(ensemble_run *e, ql_error *err)
{
    ql_run *run = &e->ranks.run;
    QL_TRY(ql_arena_run(e->each->arena, announce, e, err));
    ql_cluster group;
    ql_status status =
        ql_cluster_divide(e->world, ql_group_of(e->world->rank, e->world->size, e->news.groups), &group, err);
    ql_run_regroup(run, &group, false);
    if (status == QL_OK && group.rank == 0) {
        status = lead_group(e, &group, err);
    } else if (status == QL_OK) {
        free(e->message.bytes);
        e->message.bytes = NULL;
        ql_session_ranks_serve(&e->ranks, &e->quiet);
    }
    ql_run_regroup(run, e->world, true);
    ql_cluster_leave(e->world, &group);
    return status;
}

/* ---- Afterwards, on rank 0 ---- */

json_t *ql_each_report_json(const ql_each *each, const ql_each_outcome *outcome)
{
    json_t *report = ql_report_json(outcome->total), *failed = json_array();
    bool is_whole = true;
    for (size_t i = 0; outcome->has_failed && i < outcome->count; i++)
        if (outcome->has_failed[i])
            is_whole &= json_array_append_new(failed, json_string(ql_each_value(each, i))) == 0;
    json_t *more = json_pack("{sI sI sI sI sI si so}", "plans", (json_int_t)outcome->plans, "configurations",
                             (json_int_t)outcome->count, "configurations_resumed", (json_int_t)outcome->found_finished,
                             "configurations_finished", (json_int_t)outcome->finished, "configurations_failed",
                             (json_int_t)outcome->failed, "groups", outcome->groups, "failed", failed);
    is_whole &= json_object_update(report, more) == 0;
    json_decref(more);
    if (is_whole)
        return report;
    json_decref(report);
    return NULL;
}

static ql_status conclude(ensemble_run *e, double started, ql_error *err)
{
    const ql_ledger *ledger = &e->ledger;
    ql_outcome *total = &e->totals.outcome;
    total->device = e->ranks.run.capacity.device;
    total->memory = e->pipeline.compile.memory;
    total->plan_seconds = ledger->started - started;
    total->run_seconds = ql_seconds() - ledger->started;
    const ql_each_outcome outcome = {total,          e->each->count,     ledger->finished, ledger->found_finished,
                                     ledger->failed, ledger->has_failed, e->totals.plans,  e->news.groups};
    const ql_session_hooks *hooks = &ledger->session->hooks;
    if (hooks->ended)
        hooks->ended(hooks->context, &outcome);
    if (whole_report(e))
        QL_TRY(ql_write_json(whole_report(e), ql_each_report_json(e->each, &outcome), err));
    return ql_ledger_verdict(ledger, err);
}

ql_status ql_each_run(const ql_session *session, const ql_each *each, ql_cluster *cluster, ql_error *err)
{
    ensemble_run e = {each, cluster, *session, .ledger = {session, .each = each}};
    e.quiet.hooks = (ql_session_hooks){0};
    ql_status status = ql_session_ranks_open(&e.ranks, session, cluster, err);
    double started = ql_seconds();
    if (cluster->rank != 0) {
        ql_session_ranks_serve(&e.ranks, session);
    } else if (status == QL_OK) {
        e.pipeline = ql_pipeline_for(&e.quiet, &e.ranks.run);
        status = ql_arena_run(each->arena, prepare, &e, err);
        status = status == QL_OK ? ql_run_dismiss(&e.ranks.run, true, err) : status;
    }
    ql_error trouble;
    if (ql_run_is_regrouping(&e.ranks.run) && work_in_groups(&e, &trouble) != QL_OK) {
        cluster->broken = cluster->size > 1;
        *err = trouble;
        status = err->status;
    }
    if (cluster->rank == 0 && status == QL_OK)
        status = conclude(&e, started, err);
    ql_pipeline_close(&e.pipeline);
    ql_totals_close(&e.totals);
    ql_ledger_close(&e.ledger);
    free(e.message.bytes);
    return ql_session_ranks_close(&e.ranks, status, err);
}
