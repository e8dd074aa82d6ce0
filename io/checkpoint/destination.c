#include "io/checkpoint/destination.h"

#include "base/hash.h"
#include "io/common/atomic_file.h"
#include "io/overwrite/overwrite.h"
#include "io/results/variable_uses.h"
#include "io/store/recheck.h"

#include <string.h>
#include <unistd.h>

/* The ranks of a run that was killed a moment ago may still hold the lock. */
static const double seconds_to_wait_for_lock = 5;

const char *ql_checkpoint_path(ql_arena *arena, const char *output)
{
    return ql_arena_printf(arena, "%s" QL_CHECKPOINT_SUFFIX, output);
}

static ql_settings settings_of(ql_arena *arena, const ql_named_text *texts, size_t count)
{
    ql_setting *items = QL_NEW(arena, ql_setting, count);
    for (size_t i = 0; i < count; i++)
        items[i] = (ql_setting){texts[i].name, texts[i].text};
    return (ql_settings){items, count};
}

static ql_run_record record_of(ql_arena *arena, const ql_job *job, ql_run_record record)
{
    record.job_text = job->files[0].text;
    record.includes = settings_of(arena, job->files + 1, job->file_count - 1);
    record.variables = settings_of(arena, job->variables, job->variable_count);
    record.job_fingerprint = job->ensemble_fingerprint;
    return record;
}

/* In any order. With `uses`, of those that do more than say where the data are. */
static uint64_t fingerprint_of(ql_settings variables, const unsigned *uses)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < variables.count; i++) {
        const ql_setting *v = &variables.items[i];
        if (!uses || uses[i] != QL_USED_IN_PATHS)
            sum += ql_hash_step(ql_hash_bytes(v->name, strlen(v->name)), ql_hash_bytes(v->text, strlen(v->text)));
    }
    return sum;
}

static ql_wanted_run wanted_run(ql_arena *arena, const ql_destination *d)
{
    const ql_job *job = &d->job->job;
    ql_run_record record = record_of(arena, job, (ql_run_record){0});
    return (ql_wanted_run){{.job = job->ensemble_fingerprint,
                            .variables = fingerprint_of(record.variables, ql_variable_uses(arena, &record)),
                            .inputs = ql_store_total(d->job->store).fingerprint,
                            .precision = d->precision == QL_SINGLE ? 32 : 64,
                            .pairs = ql_work_pairs(&d->job->work),
                            .values = (uint64_t)d->job->work.diagrams->value_count},
                           fingerprint_of(record.variables, NULL)};
}

static ql_status match_data(const ql_destination *d, ql_digest_rows rows, ql_error *err)
{
    ql_digest_table *table = ql_store_digests(d->job->store);
    if (!ql_digest_table_accepts(table, rows))
        return ql_fail(err, QL_ERR_INPUT, "cannot resume: %s is damaged; --force starts afresh", d->path);
    /* A few at a time, so that other data are found out early. */
    for (size_t first = 0, step = 4 * (size_t)QL_MAX(d->threads, 1); first < rows.count; first += step, step *= 2) {
        const ql_digest_rows some = {(const void *)ql_digest_row_at(rows, first), QL_MIN(step, rows.count - first),
                                     rows.width};
        QL_TRY(ql_recheck(d->job->store, some, d->threads, err));
        for (size_t i = 0; i < some.count; i++) {
            const ql_digest_row *saved = ql_digest_row_at(some, i);
            if (ql_digest_table_contradicts(table, saved)) {
                ql_digest_table_blame(table, saved, "its numbers differ", err);
                return ql_fail(err, QL_ERR_INPUT,
                               "cannot resume: %s was made from other input files (%s); --force starts afresh", d->path,
                               err->message);
            }
        }
    }
    return QL_OK;
}

static ql_status match_output(ql_arena *arena, const ql_destination *d, ql_error *err)
{
    ql_output output;
    if (ql_output_read_record(arena, d->path, &output, err) != QL_OK)
        return ql_wrap(err, "cannot resume");
    const ql_run_record *run = &output.run;
    const char *precision = ql_setting_text(run->options, "precision");
    bool has_digests = run->digests.width > 0;
    ql_run_identity found = d->run.identity;
    found.job = run->job_fingerprint;
    found.variables = fingerprint_of(run->variables, has_digests ? ql_variable_uses(arena, run) : NULL);
    found.inputs = run->input_fingerprint;
    found.precision = precision && strcmp(precision, "single") == 0 ? 32 : 64;
    QL_TRY(ql_run_identity_match(&found, has_digests ? 2 : 1, &d->run, d->path, err));
    return has_digests ? match_data(d, run->digests, err) : QL_OK;
}

static ql_status resume(ql_arena *arena, ql_destination *d, ql_error *err)
{
    ql_status status = ql_checkpoint_adopt(d->checkpoint, err);
    if (status != QL_OK && !d->force)
        return status;
    if (access(d->path, F_OK) != 0)
        return QL_OK;
    status = match_output(arena, d, err);
    d->finished = status == QL_OK;
    return d->force ? QL_OK : status;
}

static ql_status open_checkpoint(ql_arena *arena, void *context, ql_error *err)
{
    ql_destination *d = context;
    d->run = wanted_run(arena, d);
    const char *path = ql_checkpoint_path(arena, d->path);
    QL_TRY(ql_checkpoint_open(path, &d->run, seconds_to_wait_for_lock, &d->checkpoint, err));
    d->work = (ql_saved_work){
        .job = d->job, .checkpoint = d->checkpoint, .threads = d->threads, .force = d->force, .warnings = d->warnings};
    ql_atomic_file_sweep(d->path); /* With the lock, no other run is writing it. */
    if (d->resume)
        return resume(arena, d, err);
    /* The run that had the lock may have written the output. */
    QL_TRY(ql_overwrite_check(&(ql_file_to_write){d->path, QL_FILE_RESULT, d->force}, 1, (ql_files_read){0}, err));
    if (!d->force && ql_checkpoint_is_stale(d->checkpoint))
        ql_warn(&d->warnings, (ql_place){0},
                "starting afresh: the first result will replace %s, from which --resume would go on", path);
    return QL_OK;
}

ql_status ql_destination_open(ql_destination *destination, const ql_loaded_job *job, ql_error *err)
{
    destination->job = job;
    return ql_arena_run(job->arena, open_checkpoint, destination, err);
}

typedef struct publication {
    const ql_destination *destination;
    ql_output output;
} publication;

static ql_settings roles_of(ql_arena *arena, const ql_loaded_job *loaded)
{
    const ql_job *job = &loaded->job;
    bool *is_timed = QL_NEW(arena, bool, job->entry_count);
    for (const ql_diagrams *d = loaded->whole.diagrams; d < loaded->whole.diagrams + loaded->whole.passes.count; d++)
        for (size_t id = 0; id < d->tensor_count; id++)
            if (d->tensors[id].kind == QL_TENSOR_STORED && d->tensors[id].dependence != QL_ON_NOTHING)
                is_timed[d->tensors[id].entry] = true;
    ql_setting *roles = QL_NEW(arena, ql_setting, job->entry_count);
    for (size_t i = 0; i < job->entry_count; i++) {
        roles[i] = (ql_setting){job->entries[i].name, is_timed[i] ? QL_ROLE_TIMED : QL_ROLE_TABLE};
        if (job->entries[i].kind == QL_ENTRY_RANDOM || job->entries[i].kind == QL_ENTRY_VALUES)
            roles[i].text = job->entries[i].kind == QL_ENTRY_RANDOM ? QL_ROLE_RANDOM : QL_ROLE_VALUES;
    }
    return (ql_settings){roles, job->entry_count};
}

static ql_status publish(ql_arena *arena, void *context, ql_error *err)
{
    publication *p = context;
    const ql_loaded_job *loaded = p->destination->job;
    const ql_job *job = &loaded->job;
    p->output.times = job->times;
    p->output.correlators = loaded->correlators;
    p->output.correlator_count = job->request_count;
    p->output.run = record_of(arena, job, p->output.run);
    p->output.run.input_fingerprint = p->destination->run.identity.inputs;
    p->output.run.entries = roles_of(arena, loaded);
    return ql_output_write(p->destination->path, &p->output, p->destination->force, err);
}

ql_status ql_destination_publish(ql_destination *destination, const ql_complex *values, const int16_t *rounding,
                                 const ql_run_record *record, ql_error *err)
{
    publication p = {destination, {.values = values, .rounding = rounding, .run = *record}};
    QL_TRY(ql_digest_table_copy(ql_store_digests(destination->job->store), 0, &p.output.run.digests, err));
    ql_status status = ql_arena_run(destination->job->arena, publish, &p, err);
    free((void *)p.output.run.digests.words);
    destination->finished = status == QL_OK;
    return status;
}

void ql_destination_close(ql_destination *destination, const ql_error *failure)
{
    ql_checkpoint_fate fate = QL_CHECKPOINT_KEEP_IF_USEFUL;
    if (destination->finished)
        fate = QL_CHECKPOINT_REMOVE;
    else if (failure && failure->status == QL_STOPPED)
        fate = QL_CHECKPOINT_KEEP;
    ql_checkpoint_close(destination->checkpoint, fate);
    destination->checkpoint = NULL;
}
