#include "io/checkpoint/destination.h"

#include "base/hash.h"
#include "io/common/atomic_file.h"
#include "io/overwrite/overwrite.h"
#include "io/results/variable_uses.h"
#include "io/store/recheck.h"

#include <string.h>
#include <sys/stat.h>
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

/* Of the whole job. */
static ql_wanted_run wanted_run(ql_arena *arena, const ql_destination *d)
{
    const ql_job *job = &d->job->job;
    ql_run_record record = record_of(arena, job, (ql_run_record){0});
    return (ql_wanted_run){{.job = job->ensemble_fingerprint,
                            .variables = fingerprint_of(record.variables, ql_variable_uses(arena, &record)),
                            .inputs = ql_store_total(d->job->store).fingerprint,
                            .precision = d->precision == QL_SINGLE ? 32 : 64,
                            .pairs = ql_work_pairs(&d->job->whole),
                            .values = (uint64_t)d->job->whole.diagrams->value_count},
                           fingerprint_of(record.variables, NULL)};
}

/* A checkpoint of some of the job serves only a run that has the very same left to do. */
static ql_wanted_run wanted_checkpoint(const ql_destination *d)
{
    ql_wanted_run run = d->run;
    run.identity.job += d->job->job.selection + (d->extension.kept ? ql_passes_hash(d->job->work.passes) : 0);
    return run;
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

static ql_status match_record(ql_arena *arena, const ql_destination *d, const ql_run_record *run, ql_error *err)
{
    const char *precision = ql_setting_text(run->options, "precision");
    bool has_digests = run->digests.width > 0;
    ql_run_identity found = d->run.identity;
    found.job = run->job_fingerprint;
    found.variables = fingerprint_of(run->variables, has_digests ? ql_variable_uses(arena, run) : NULL);
    found.inputs = run->input_fingerprint;
    found.precision = precision && strcmp(precision, "single") == 0 ? 32 : 64;
    return ql_run_identity_match(&found, has_digests ? 2 : 1, &d->run, d->path, err);
}

/* The first of the job's correlators that an output of the same job has not, or NULL. Both are in the job's order. */
static const char *first_lacking(const ql_destination *d, const ql_correlator *present, size_t count)
{
    for (size_t c = 0, next = 0; c < d->job->job.request_count; c++) {
        while (next < count && strcmp(present[next].name, d->correlators[c].name) != 0)
            next++;
        if (next == count)
            return d->correlators[c].name;
    }
    return NULL;
}

static ql_status match_output(ql_arena *arena, const ql_destination *d, ql_error *err)
{
    ql_output output;
    if (ql_output_read_record(arena, d->path, &output, err) != QL_OK)
        return ql_wrap(err, "cannot resume");
    QL_TRY(match_record(arena, d, &output.run, err));
    const char *lacking = first_lacking(d, output.correlators, output.correlator_count);
    if (lacking)
        return ql_fail(err, QL_ERR_INPUT, "cannot resume: %s lacks `%s`; --extend adds it", d->path, lacking);
    return output.run.digests.width ? match_data(d, output.run.digests, err) : QL_OK;
}

static ql_status resume(ql_arena *arena, ql_destination *d, ql_error *err)
{
    ql_status status = ql_checkpoint_adopt(d->checkpoint, err);
    if (status != QL_OK && !d->force)
        return status;
    if (d->extend || access(d->path, F_OK) != 0)
        return QL_OK;
    status = match_output(arena, d, err);
    d->finished = status == QL_OK;
    return d->force ? QL_OK : status;
}

static const ql_entry_mask *hash_formulas(ql_arena *arena, ql_destination *d)
{
    size_t count = d->job->job.request_count;
    ql_formula_hashes *hashes = QL_NEW(arena, ql_formula_hashes, count);
    ql_entry_mask *entries = QL_NEW(arena, ql_entry_mask, count);
    ql_hash_formulas(arena, &d->job->job, hashes, entries);
    ql_correlator *correlators = QL_COPY(arena, d->job->correlators, count);
    for (size_t c = 0; c < count; c++)
        correlators[c].formulas = hashes[c];
    d->correlators = correlators;
    return entries;
}

static ql_status extend(ql_arena *arena, ql_destination *d, const ql_entry_mask *entries, ql_error *err)
{
    ql_extension *e = &d->extension;
    ql_status status =
        ql_extension_open(arena, d->path, d->job, d->correlators, entries, d->precision, d->threads, e, err);
    if (status != QL_OK)
        return d->force && status == QL_ERR_INPUT ? QL_OK : ql_wrap(err, "cannot extend");
    ql_passes gaps = ql_passes_for_gaps(arena, &d->job->job, d->correlators, e->kept);
    d->finished = !gaps.count && !e->drops_values &&
                  !first_lacking(d, e->earlier.correlators, e->earlier.correlator_count) &&
                  match_record(arena, d, &e->record, &(ql_error){0}) == QL_OK;
    return ql_loaded_job_narrow(d->job, gaps, d->narrowed, err);
}

static ino_t inode_of(const char *path)
{
    struct stat file;
    return stat(path, &file) == 0 ? file.st_ino : 0;
}

static ql_status open_checkpoint(ql_arena *arena, void *context, ql_error *err)
{
    ql_destination *d = context;
    d->run = wanted_run(arena, d);
    const ql_entry_mask *entries = hash_formulas(arena, d);
    ino_t extended = d->extend ? inode_of(d->path) : 0;
    if (extended)
        QL_TRY(extend(arena, d, entries, err));

    const char *path = ql_checkpoint_path(arena, d->path);
    ql_wanted_run wanted = wanted_checkpoint(d);
    QL_TRY(ql_checkpoint_open(path, &wanted, seconds_to_wait_for_lock, &d->checkpoint, err));
    d->work = (ql_saved_work){
        .job = d->job, .checkpoint = d->checkpoint, .threads = d->threads, .force = d->force, .warnings = d->warnings};
    ql_atomic_file_sweep(d->path); /* With the lock, no other run is writing it. */
    /* The run that had the lock may have written the output. */
    if (d->extend && inode_of(d->path) != extended)
        return ql_fail(err, QL_ERR_INPUT, "another run has just written %s; try again", d->path);
    if (d->finished)
        return QL_OK;
    if (d->resume)
        return resume(arena, d, err);
    QL_TRY(ql_overwrite_check(&(ql_file_to_write){d->path, QL_FILE_RESULT, d->force || d->extend}, 1,
                              (ql_files_read){0}, err));
    if (!d->force && ql_checkpoint_is_stale(d->checkpoint))
        ql_warn(&d->warnings, (ql_place){0},
                "starting afresh: the first result will replace %s, from which --resume would go on", path);
    return QL_OK;
}

ql_status ql_destination_open(ql_destination *destination, ql_loaded_job *job, ql_error *err)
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

static void copy_values(const void *values, size_t correlator, ql_complex *out)
{
    ql_job_values_copy(values, correlator, out);
}

static ql_status publish(ql_arena *arena, void *context, ql_error *err)
{
    publication *p = context;
    const ql_destination *d = p->destination;
    const ql_job *job = &d->job->job;
    p->output.times = job->times;
    p->output.correlators = d->correlators;
    p->output.correlator_count = job->request_count;
    p->output.rounding = ql_job_values_rounding(arena, p->output.context);
    p->output.run = record_of(arena, job, p->output.run);
    p->output.run.input_fingerprint = d->run.identity.inputs;
    p->output.run.entries = roles_of(arena, d->job);
    if (d->extension.drops_values && !d->force) {
        const char *backup;
        QL_TRY(ql_keep_backup(arena, d->path, &backup, err));
        ql_warn(&d->warnings, (ql_place){0},
                "%s had values of other formulas, data or times than the job's, so the old file stays as %s", d->path,
                backup);
    }
    return ql_output_write(d->path, &p->output, d->force || d->extension.kept, err);
}

ql_status ql_destination_publish(ql_destination *destination, const ql_job_values *values, const ql_run_record *record,
                                 ql_error *err)
{
    publication p = {destination, {.copy_values = copy_values, .context = values, .run = *record}};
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
