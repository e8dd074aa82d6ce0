#include "app/session/delivery.h"

#include "app/session/files.h"
#include "app/session/report.h"
#include "leaves/rounding.h"

#include <inttypes.h>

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

static ql_settings options_in_force(ql_arena *arena, const ql_job_run *job)
{
    const ql_outcome *outcome = &job->outcome;
    const ql_job_choices *choices = &job->pipeline->session->choices->job;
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
        {"supplied", list_supplied(arena, &job->loaded.job)},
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

static ql_status collect_values(ql_arena *arena, const ql_job_run *job, const ql_job_values **out, ql_error *err)
{
    const ql_loaded_job *loaded = &job->loaded;
    const ql_extension *extension = &job->destination.extension;
    ql_value_block *computed = QL_NEW(arena, ql_value_block, loaded->work.passes.count);
    for (size_t i = 0; i < loaded->work.passes.count; i++) {
        QL_TRY(ql_gatherer_values(job->gatherer, i, &computed[i].values, err));
        if (job->output)
            computed[i].rounding =
                ql_plan_rounding(arena, &job->plans[i], ql_store_digests(loaded->store), job->destination.precision);
    }
    ql_job_values *values = QL_NEW(arena, ql_job_values, 1);
    *values = (ql_job_values){&loaded->job,
                              loaded->correlators,
                              loaded->work.passes,
                              computed,
                              extension->kept,
                              &extension->earlier,
                              .earlier_values = extension->values};
    ql_job_values_index(arena, values);
    *out = values;
    return QL_OK;
}

typedef struct delivery {
    ql_job_run *job;
    bool is_whole;
} delivery;

static ql_status hand_over(ql_arena *arena, void *context, ql_error *err)
{
    const delivery *d = context;
    ql_job_run *job = d->job;
    ql_run_record record = {.version = QL_VERSION, .options = options_in_force(arena, job)};
    ql_report_record(arena, job->report_json, &record);
    ql_whole_run whole = {&job->loaded, &job->outcome, record.report, NULL};
    if (d->is_whole && !job->destination.finished) {
        QL_TRY(collect_values(arena, job, &whole.values, err));
        if (job->output)
            QL_TRY(ql_destination_publish(&job->destination, whole.values, &record, err));
    }
    if (job->report)
        QL_TRY(ql_write_json(job->report, json_incref(job->report_json), err));
    if (job->trace)
        QL_TRY(write_trace(arena, &job->outcome, job->trace, err));
    const ql_session_hooks *hooks = &job->pipeline->session->hooks;
    return hooks->deliver && d->is_whole ? hooks->deliver(hooks->context, &whole, err) : QL_OK;
}

ql_status ql_deliver(ql_job_run *job, ql_status computed, ql_error *err)
{
    const ql_session_hooks *hooks = &job->pipeline->session->hooks;
    if (hooks->computed)
        hooks->computed(hooks->context, &job->outcome);
    job->report_json = ql_report_json(&job->outcome);
    if (!job->report_json)
        return ql_fail(err, QL_ERR_MEMORY, "no memory for the report");
    QL_TRY(ql_arena_run(job->loaded.arena, hand_over, &(delivery){job, computed == QL_OK}, err));
    return computed;
}
