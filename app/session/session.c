#include "app/session/session.h"

#include "app/session/files.h"
#include "app/session/report.h"
#include "io/checkpoint/destination.h"
#include "io/load/spin_check.h"
#include "io/overwrite/overwrite.h"
#include "io/store/recheck.h"
#include "leaves/rounding.h"
#include "mpi/node.h"

#include <inttypes.h>

typedef struct run {
    const ql_session *session;
    const ql_run_choices *choices;
    ql_card_choice card;
    ql_destination destination;
    ql_loaded_job loaded; /* On rank 0. */
    ql_store *store;      /* On the others. */
    int threads;
    const ql_outcome *outcome;
    json_t *report;
} run;

/* A node without a GPU is worth a note; a GPU that fails, a warning. */
static void explain_cpu(const ql_session *session, ql_error *no_gpu)
{
    if (ql_wrap(no_gpu, "using the CPU") != QL_ERR_INPUT)
        ql_warn(&session->warnings, (ql_place){0}, "%s", no_gpu->message);
    else if (session->hooks.note)
        session->hooks.note(session->hooks.context, no_gpu->message);
}

static ql_status open_device(void *context, const ql_device_request *request, ql_device **device, int64_t *memory,
                             ql_error *err)
{
    run *r = context;
    if (r->session->refusal) {
        *err = *r->session->refusal;
        return err->status;
    }
    r->threads = r->destination.threads = request->threads;
    QL_TRY(ql_open_device(&r->choices->device, &r->card, request, device, memory, err));
    if (r->card.reason.status != QL_OK && request->cluster->rank == 0)
        explain_cpu(r->session, &r->card.reason);
    return QL_OK;
}

static ql_status check_files(ql_arena *arena, void *context, ql_error *err)
{
    const run *r = context;
    const ql_run_choices *choices = r->choices;
    const char *checkpoint = choices->output ? ql_checkpoint_path(arena, choices->output) : NULL;
    /* Whether --resume may take the output is for the destination to say. */
    const ql_file_to_write files[] = {{choices->output, QL_FILE_RESULT, choices->force || choices->resume},
                                      {checkpoint, QL_FILE_CHECKPOINT, choices->force},
                                      {choices->job.report, QL_FILE_REPORT, choices->force},
                                      {choices->trace, QL_FILE_TRACE, choices->force}};
    return ql_overwrite_check(files, QL_COUNT(files), (ql_files_read){.job = &r->loaded.job}, err);
}

static ql_status open_job(run *r, ql_error *err)
{
    const ql_session *session = r->session;
    ql_job_options options = ql_chosen_job_options(&session->choices->job, session->warnings);
    options.supplies = session->supplies;
    if (session->job)
        r->loaded = (ql_loaded_job){.arena = ql_arena_create(), .job = *session->job};
    else
        QL_TRY(ql_loaded_job_read(&r->loaded, session->job_path, &options, err));
    if (!r->loaded.arena)
        return ql_fail(err, QL_ERR_MEMORY, "out of host memory");
    QL_TRY(ql_arena_run(r->loaded.arena, check_files, r, err));
    return ql_loaded_job_expand(&r->loaded, &options, true, err);
}

static ql_status load(void *context, ql_workload *workload, ql_error *err)
{
    run *r = context;
    QL_TRY(open_job(r, err));
    QL_TRY(ql_check_spin_basis(&r->loaded, r->session->supplies, err));
    QL_TRY(ql_store_keep_digests(r->loaded.store, r->destination.precision, err));
    *workload = (ql_workload){.diagrams = &r->loaded.expansion.diagrams,
                              .entries = r->loaded.job.entries,
                              .entry_count = r->loaded.job.entry_count,
                              .source = ql_store_source(r->loaded.store),
                              .digests = ql_store_digests(r->loaded.store)};
    if (!r->choices->output)
        return QL_OK;
    QL_TRY(ql_destination_open(&r->destination, &r->loaded, err));
    workload->journal = ql_saved_work_journal(&r->destination.work);
    workload->done_already = r->destination.finished;
    return QL_OK;
}

static ql_status open_source(void *context, const ql_entry *entries, size_t count, int64_t extent, ql_source *source,
                             ql_digest_table **digests, ql_error *err)
{
    run *r = context;
    QL_TRY(ql_store_create(entries, count, extent, &r->store, err));
    ql_store_supply(r->store, r->session->supplies);
    QL_TRY(ql_store_keep_digests(r->store, r->destination.precision, err));
    *source = ql_store_source(r->store);
    *digests = ql_store_digests(r->store);
    return QL_OK;
}

static ql_status confirm_inputs(void *context, ql_error *err)
{
    const run *r = context;
    return ql_confirm_inputs(r->store ? r->store : r->loaded.store, r->threads, err);
}

static void pass_progress_on(void *context, const ql_progress *progress)
{
    const ql_session_hooks *hooks = &((const run *)context)->session->hooks;
    if (hooks->progress)
        hooks->progress(hooks->context, progress);
}

static const char *choice(ql_arena *arena, const char *choices, int position)
{
    char *name = QL_NEW(arena, char, QL_CHOICE_SIZE);
    ql_choice_name(choices, position, name);
    return name;
}

static const char *list_supplied(ql_arena *arena, const ql_job *job)
{
    const char *names = "";
    for (const ql_entry *entry = job->entries; entry < job->entries + job->entry_count; entry++)
        if (entry->kind == QL_ENTRY_SUPPLIED && entry->file)
            names = ql_arena_printf(arena, "%s%s%s", names, *names ? "," : "", entry->name);
    return names;
}

static ql_settings options_in_force(ql_arena *arena, const run *r)
{
    const ql_outcome *outcome = r->outcome;
    const ql_job_choices *choices = &r->choices->job;
    const ql_setting all[] = {
        {"device", outcome->device},
        {"ranks", ql_arena_printf(arena, "%d", outcome->rank_count)},
        {"threads", ql_arena_printf(arena, "%d", outcome->ranks[0].figures.threads)},
        {"memory", ql_arena_printf(arena, "%" PRId64, outcome->memory)},
        {"scheduler", choice(arena, QL_SCHEDULER_CHOICES, choices->scheduler)},
        {"eviction", choice(arena, QL_EVICTION_CHOICES, choices->eviction)},
        {"precision", choice(arena, QL_PRECISION_CHOICES, choices->precision)},
        {"split", choice(arena, QL_SPLIT_CHOICES, choices->split)},
        {"tree-parts", choices->tree_parts ? ql_arena_printf(arena, "%d", choices->tree_parts) : ""},
        {"host-memory", choices->host_memory ? ql_arena_printf(arena, "%" PRId64, choices->host_memory) : ""},
        {"supplied", list_supplied(arena, &r->loaded.job)},
    };
    QL_VEC(ql_setting) set = {0};
    for (size_t i = 0; i < QL_COUNT(all); i++)
        if (*all[i].text)
            QL_PUSH(arena, &set, all[i]);
    return (ql_settings){set.items, set.count};
}

static ql_status write_trace(ql_arena *arena, const ql_outcome *outcome, const char *path, ql_error *err)
{
    size_t ranks = (size_t)outcome->rank_count;
    ql_timeline *timelines = QL_NEW(arena, ql_timeline, ranks);
    for (size_t rank = 0; rank < ranks; rank++)
        timelines[rank] = outcome->ranks[rank].profile.timeline;
    FILE *file;
    QL_TRY(ql_open_for_writing(path, &file, err));
    ql_trace_write(file, timelines, ranks);
    return ql_close_written(file, path, QL_OK, err);
}

static ql_status hand_over(ql_arena *arena, void *context, ql_error *err)
{
    run *r = context;
    const ql_outcome *outcome = r->outcome;
    const ql_run_choices *choices = r->choices;
    ql_run_record record = {.version = QL_VERSION, .options = options_in_force(arena, r)};
    ql_report_record(arena, r->report, &record);
    if (outcome->values && choices->output) {
        const int16_t *rounding =
            ql_plan_rounding(arena, outcome->plan, ql_store_digests(r->loaded.store), r->destination.precision);
        QL_TRY(ql_destination_publish(&r->destination, outcome->values, rounding, &record, err));
    }
    if (choices->job.report)
        QL_TRY(ql_write_json(choices->job.report, json_incref(r->report), err));
    if (choices->trace)
        QL_TRY(write_trace(arena, outcome, choices->trace, err));
    const ql_session_hooks *hooks = &r->session->hooks;
    if (hooks->deliver && (outcome->values || r->destination.finished))
        return hooks->deliver(hooks->context, &(ql_whole_run){&r->loaded, outcome, record.report}, err);
    return QL_OK;
}

static ql_status conclude(void *context, const ql_outcome *outcome, ql_error *err)
{
    run *r = context;
    const ql_session *session = r->session;
    if (session->hooks.computed)
        session->hooks.computed(session->hooks.context, outcome);
    r->outcome = outcome;
    r->report = ql_report_json(outcome);
    if (!r->report)
        return ql_fail(err, QL_ERR_MEMORY, "no memory for the report");
    return ql_arena_run(r->loaded.arena, hand_over, r, err);
}

static ql_status run_on_own_hardware(run *r, ql_cluster *cluster, ql_run_options options, ql_error *err)
{
    ql_cores cores;
    options.cores = &cores;
    ql_status status = ql_node_share_cores(cluster, &cores, err);
    if (status == QL_OK)
        status = ql_choose_card(&r->choices->device, &options, cluster, &r->card, err);
    ql_run_hooks hooks = {open_device, load, open_source, confirm_inputs, pass_progress_on, conclude, r};
    if (status == QL_OK)
        status = ql_run(cluster, &options, &hooks, err);
    ql_cores_close(&cores);
    return status;
}

ql_status ql_session_run(const ql_session *session, ql_cluster *cluster, ql_error *err)
{
    const ql_run_choices *choices = session->choices;
    run r = {.session = session,
             .choices = choices,
             .destination = {.path = choices->output,
                             .resume = choices->resume,
                             .force = choices->force,
                             .precision = (ql_precision)choices->job.precision,
                             .warnings = session->warnings}};
    ql_run_options options = {.compile = ql_chosen_compile_options(&choices->job),
                              .split = ql_chosen_split(&choices->job),
                              .threads = choices->threads,
                              .scratch = choices->scratch,
                              .events = choices->events,
                              .trace = choices->trace != NULL,
                              .purpose = session->purpose,
                              .stop = session->stop,
                              .warnings = session->warnings};
    ql_status status = run_on_own_hardware(&r, cluster, options, err);
    if (status != QL_OK)
        ql_loaded_job_explain_memory(&r.loaded, err);
    if (status != QL_OK && session->hooks.list_problems)
        session->hooks.list_problems(r.loaded.store, err);
    ql_destination_close(&r.destination, status == QL_OK ? NULL : err);
    ql_loaded_job_close(&r.loaded);
    ql_store_destroy(r.store);
    json_decref(r.report);
    return status;
}
