#include "io/checkpoint/extension.h"

#include "io/results/read.h"
#include "io/store/recheck.h"
#include "ir/adjoint.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include <unistd.h>

struct known {
    uint64_t hash;
    bool is_needed, differs;
};

/* Finds the tensors whose numbers are no longer those of the output. */
typedef struct comparison {
    ql_arena *arena;
    const ql_loaded_job *job;
    size_t width;
    ql_numbering ids; /* Of the output's tensors, as rows of this job. */
    QL_VEC(struct known) known;
    QL_VEC(uint64_t) needed; /* Rows. */
} comparison;

/* Entries are matched by their names. */
static void list_known(comparison *c, const ql_run_record *run)
{
    const ql_job *job = &c->job->job;
    ql_interner names = {0};
    for (size_t i = 0; i < job->entry_count; i++)
        ql_intern(c->arena, &names, job->entries[i].name, strlen(job->entries[i].name));
    for (size_t i = 0; i < run->digests.count; i++) {
        const ql_digest_row *row = ql_digest_row_at(run->digests, i);
        const char *name = run->entries.items[row->entry].name;
        ql_any_digest_row renamed = ql_digest_row_copy(row, QL_MIN(run->digests.width, c->width));
        renamed.row.entry = ql_intern_find(&names, name, strlen(name));
        if (ql_number(c->arena, &c->ids, ql_digest_row_id(&renamed.row, c->width)) == c->known.count)
            QL_PUSH(c->arena, &c->known, (struct known){.hash = row->digest.hash});
    }
}

/* Lists the tensor as needed if the output has it, and says whether it is known to differ. */
static bool meet(comparison *c, uint32_t entry, const ql_key_value *keys)
{
    ql_any_digest_row any = ql_digest_row_for(entry, keys, (size_t)c->job->job.entries[entry].key_count);
    uint32_t number = ql_number_find(&c->ids, ql_digest_row_id(&any.row, c->width));
    if (number >= c->known.count)
        return false;
    struct known *known = &c->known.items[number];
    for (size_t i = 0; !known->is_needed && i < c->width; i++)
        QL_PUSH(c->arena, &c->needed, any.words[i]);
    known->is_needed = true;
    return known->differs;
}

/* A plan may have read the tensors of its `adjoint` in its place. */
static bool meet_with_partners(comparison *c, const ql_diagrams *diagrams, const ql_tensor *tensor, ql_pair pair)
{
    ql_key_value keys[QL_MAX_KEYS];
    for (size_t k = 0; k < tensor->key_count; k++)
        keys[k] = ql_key_select(diagrams->keys, tensor->keys[k], pair, diagrams->times.extent);
    bool differs = meet(c, tensor->entry, keys);
    const ql_entry *entry = &c->job->job.entries[tensor->entry];
    ql_partners partners;
    ql_error ignored; /* The survey has found them all. */
    if (entry->adjoint_count && ql_find_partners(entry, keys, diagrams->times.extent, &partners, &ignored) == QL_OK)
        for (size_t i = 0; i < partners.count; i++)
            differs |= meet(c, partners.items[i].entry, partners.items[i].keys);
    return differs;
}

static ql_entry_mask meet_source(comparison *c, int64_t source)
{
    ql_entry_mask changed = 0;
    const ql_job_work *whole = &c->job->whole;
    for (const ql_diagrams *d = whole->diagrams; d < whole->diagrams + whole->passes.count; d++) {
        for (const ql_tensor *tensor = d->tensors; tensor < d->tensors + d->tensor_count; tensor++) {
            size_t separations = tensor->dependence & QL_ON_SINK ? d->times.separation_count : 1;
            for (size_t i = 0; tensor->kind == QL_TENSOR_STORED && i < separations; i++)
                if (meet_with_partners(c, d, tensor, (ql_pair){source, d->times.separations[i]}))
                    changed |= ql_entry_bit(tensor->entry);
        }
    }
    return changed;
}

static ql_status find_changes(comparison *c, int threads, ql_entry_mask *changed, ql_error *err)
{
    const ql_times *times = &c->job->job.times;
    for (size_t s = 0; s < times->source_count; s++)
        meet_source(c, times->sources[s]);
    const ql_digest_rows rows = {c->needed.items, c->needed.count / c->width, c->width};
    QL_TRY(ql_recheck(c->job->store, rows, threads, err));
    bool any_differs = false;
    for (size_t i = 0; i < rows.count; i++) {
        ql_any_digest_row then = ql_digest_row_copy(ql_digest_row_at(rows, i), c->width);
        struct known *known = &c->known.items[ql_number_find(&c->ids, ql_digest_row_id(&then.row, c->width))];
        then.row.digest.hash = known->hash;
        known->differs = ql_digest_table_contradicts(ql_store_digests(c->job->store), &then.row);
        any_differs |= known->differs;
    }
    for (size_t s = 0; any_differs && s < times->source_count; s++)
        changed[s] = meet_source(c, times->sources[s]);
    return QL_OK;
}

static ql_status check_kind(const ql_reader *reader, ql_precision precision, ql_error *err)
{
    const ql_contents *contents = &reader->contents;
    const char *theirs = ql_setting_text(contents->run.options, "precision"), *fault = NULL;
    if (contents->configuration_count)
        fault = "it is a merged file, not the output of one run";
    else if (!contents->run.digests.width)
        fault = "it does not record the data that it was made from, as format 1 did not";
    else if (!theirs || strcmp(theirs, precision == QL_SINGLE ? "single" : "double") != 0)
        fault = "it was computed in another precision";
    return fault ? ql_fail(err, QL_ERR_INPUT, "%s: %s", reader->path, fault) : QL_OK;
}

static ql_status read_kept(const ql_reader *reader, size_t request_count, ql_extension *e, ql_error *err)
{
    const ql_contents *contents = &reader->contents;
    ql_value_block *blocks = QL_NEW(reader->arena, ql_value_block, contents->correlator_count);
    enum { NONE, SOME, ALL };
    char *use = QL_NEW(reader->arena, char, contents->correlator_count);
    for (const ql_kept *kept = e->kept; kept < e->kept + request_count; kept++)
        if (kept->correlator != QL_NONE && use[kept->correlator] != ALL)
            use[kept->correlator] = kept->is_whole ? ALL : SOME;
    for (size_t c = 0; c < contents->correlator_count; c++) {
        e->drops_values |= use[c] != ALL;
        if (use[c] == NONE)
            continue;
        ql_complex *values = QL_NEW(reader->arena, ql_complex, ql_contents_values(contents, &contents->correlators[c]));
        QL_TRY(ql_reader_values(reader, &contents->correlators[c], values, err));
        blocks[c] = (ql_value_block){values, contents->rounding ? contents->rounding[c] : NULL};
    }
    e->values = blocks;
    return QL_OK;
}

typedef struct opening {
    const char *path;
    const ql_loaded_job *job;
    const ql_correlator *correlators;
    const ql_entry_mask *entries;
    ql_precision precision;
    int threads;
    ql_extension *out;
    ql_reader reader;
} opening;

static ql_status open_output(ql_arena *arena, void *context, ql_error *err)
{
    opening *o = context;
    const ql_job *job = &o->job->job;
    const ql_contents *contents = &o->reader.contents;
    QL_TRY(ql_reader_open(arena, o->path, &o->reader, err));
    QL_TRY(ql_reader_digests(&o->reader, err));
    QL_TRY(check_kind(&o->reader, o->precision, err));
    QL_TRY(ql_reader_list(&o->reader, NULL, 0, err));

    comparison c = {ql_arena_child(arena), o->job, .width = ql_digest_table_width(ql_store_digests(o->job->store))};
    ql_entry_mask *changed = QL_NEW(arena, ql_entry_mask, job->times.source_count);
    list_known(&c, &contents->run);
    QL_TRY(find_changes(&c, o->threads, changed, err));
    ql_arena_destroy(c.arena);

    o->out->earlier = (ql_earlier_output){contents->times, contents->correlators, contents->correlator_count, changed};
    o->out->record = contents->run;
    o->out->kept = ql_find_kept(arena, job, o->correlators, o->entries, &o->out->earlier);
    return read_kept(&o->reader, job->request_count, o->out, err);
}

ql_status ql_extension_open(ql_arena *arena, const char *path, const ql_loaded_job *job,
                            const ql_correlator *correlators, const ql_entry_mask *entries, ql_precision precision,
                            int threads, ql_extension *out, ql_error *err)
{
    opening o = {path, job, correlators, entries, precision, threads, .out = out};
    ql_status status = ql_arena_run(arena, open_output, &o, err);
    ql_reader_close(&o.reader);
    if (status != QL_OK)
        *out = (ql_extension){0};
    return status;
}

ql_status ql_keep_backup(ql_arena *arena, const char *path, const char **backup, ql_error *err)
{
    for (unsigned number = 1;; number++) {
        *backup = ql_arena_printf(arena, "%s.~%u~", path, number);
        if (linkat(AT_FDCWD, path, AT_FDCWD, *backup, AT_SYMLINK_FOLLOW) == 0)
            return QL_OK;
        if (errno != EEXIST)
            return ql_fail(err, QL_ERR_INPUT,
                           "%s has values that the job no longer has, and cannot be kept as %s: %s; --force drops them",
                           path, *backup, strerror(errno));
    }
}
