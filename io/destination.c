#include "io/destination.h"

#include "base/hash.h"
#include "io/overwrite.h"
#include "io/staged.h"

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

/* In any order. */
static uint64_t fingerprint_of(ql_settings variables)
{
    uint64_t sum = 0;
    for (const ql_setting *v = variables.items; v < variables.items + variables.count; v++)
        sum += ql_hash_step(ql_hash_bytes(v->name, strlen(v->name)), ql_hash_bytes(v->text, strlen(v->text)));
    return sum;
}

static ql_run_identity identity_of(ql_arena *arena, const ql_destination *d)
{
    const ql_job *job = &d->job->job;
    return (ql_run_identity){.job = job->ensemble_fingerprint,
                             .variables = fingerprint_of(settings_of(arena, job->variables, job->variable_count)),
                             .inputs = ql_store_total(d->job->store).fingerprint,
                             .precision = d->precision == QL_SINGLE ? 32 : 64,
                             .pairs = job->times.source_count * job->times.separation_count,
                             .values = (uint64_t)d->job->expansion.diagrams.value_count};
}

static ql_status match_output(ql_arena *arena, const char *path, const ql_run_identity *wanted, ql_error *err)
{
    ql_output output;
    if (ql_output_read_record(arena, path, &output, err) != QL_OK)
        return ql_wrap(err, "cannot resume");
    ql_run_identity found = *wanted;
    found.job = output.run.job_fingerprint;
    found.variables = fingerprint_of(output.run.variables);
    found.inputs = output.run.input_fingerprint;
    for (size_t i = 0; i < output.run.options.count; i++)
        if (strcmp(output.run.options.items[i].name, "precision") == 0)
            found.precision = strcmp(output.run.options.items[i].text, "single") == 0 ? 32 : 64;
    return ql_run_identity_match(&found, wanted, path, err);
}

static ql_status resume(ql_arena *arena, ql_destination *d, ql_error *err)
{
    ql_status status = ql_checkpoint_adopt(d->checkpoint, err);
    if (status != QL_OK && !d->force)
        return status;
    if (access(d->path, F_OK) != 0)
        return QL_OK;
    status = match_output(arena, d->path, &d->identity, err);
    d->finished = status == QL_OK;
    return d->force ? QL_OK : status;
}

static ql_status open_checkpoint(ql_arena *arena, void *context, ql_error *err)
{
    ql_destination *d = context;
    d->identity = identity_of(arena, d);
    const char *path = ql_checkpoint_path(arena, d->path);
    QL_TRY(ql_checkpoint_open(path, &d->identity, seconds_to_wait_for_lock, &d->checkpoint, err));
    ql_staged_sweep(d->path); /* With the lock, no other run is writing it. */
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

static ql_status publish(ql_arena *arena, void *context, ql_error *err)
{
    publication *p = context;
    const ql_loaded_job *loaded = p->destination->job;
    const ql_job *job = &loaded->job;
    p->output.times = job->times;
    p->output.correlators = loaded->expansion.correlators;
    p->output.correlator_count = loaded->expansion.correlator_count;
    ql_run_record *record = &p->output.run;
    record->job_text = job->files[0].text;
    record->includes = settings_of(arena, job->files + 1, job->file_count - 1);
    record->variables = settings_of(arena, job->variables, job->variable_count);
    record->job_fingerprint = job->ensemble_fingerprint;
    record->input_fingerprint = p->destination->identity.inputs;
    return ql_output_write(p->destination->path, &p->output, p->destination->force, err);
}

ql_status ql_destination_publish(ql_destination *destination, const ql_complex *values, const ql_run_record *record,
                                 ql_error *err)
{
    publication p = {destination, {.values = values, .run = *record}};
    QL_TRY(ql_arena_run(destination->job->arena, publish, &p, err));
    destination->finished = true;
    return QL_OK;
}

void ql_destination_close(ql_destination *destination, const ql_error *failure)
{
    ql_checkpoint_fate fate = QL_CHECKPOINT_KEEP_IF_USEFUL;
    if (destination->finished)
        fate = QL_CHECKPOINT_REMOVE;
    else if (failure && failure->status == QL_STOPPED)
        fate = QL_CHECKPOINT_KEEP;
    else if (failure && failure->is_in_numbers) /* Mended data could not be resumed. */
        fate = QL_CHECKPOINT_KEEP_IF_ANOTHERS;
    ql_checkpoint_close(destination->checkpoint, fate);
    destination->checkpoint = NULL;
}
