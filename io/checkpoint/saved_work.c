#include "io/checkpoint/saved_work.h"

#include "io/store/recheck.h"

#include <string.h>

/* A record of this pair has rows of digests in the place of its roots. */
static const uint64_t digests_pair = UINT64_MAX;
enum { ROOTS_IN_A_WORD = sizeof(uint64_t) / sizeof(uint32_t) };

static ql_digest_table *table_of(const ql_saved_work *work)
{
    return ql_store_digests(work->job->store);
}

/* The job itself says what the others are. */
static bool comes_from_outside(const ql_saved_work *work, uint64_t entry)
{
    int kind = work->job->job.entries[entry].kind;
    return kind == QL_ENTRY_FILE || kind == QL_ENTRY_SUPPLIED;
}

static ql_status save_digests(ql_saved_work *work, ql_error *err)
{
    ql_digest_rows rows;
    QL_TRY(ql_digest_table_copy(table_of(work), work->rows_saved, &rows, err));
    work->rows_saved += rows.count;
    uint64_t *words = (uint64_t *)rows.words;
    size_t kept = 0;
    for (size_t i = 0; i < rows.count; i++)
        if (comes_from_outside(work, ql_digest_row_at(rows, i)->entry))
            memmove(words + kept++ * rows.width, ql_digest_row_at(rows, i), rows.width * sizeof *words);
    const ql_record record = {digests_pair, .roots = (const void *)words,
                              .root_count = kept * rows.width * ROOTS_IN_A_WORD};
    ql_journal file = ql_checkpoint_journal(work->checkpoint);
    ql_status status = kept ? file.append(file.context, &record, err) : QL_OK;
    free(words);
    return status;
}

static ql_status append(void *context, const ql_record *record, ql_error *err)
{
    ql_saved_work *work = context;
    ql_journal file = ql_checkpoint_journal(work->checkpoint);
    QL_TRY(save_digests(work, err));
    return file.append(file.context, record, err);
}

static ql_status flush(void *context, bool durable, ql_error *err)
{
    ql_journal file = ql_checkpoint_journal(((ql_saved_work *)context)->checkpoint);
    return file.flush(file.context, durable, err);
}

typedef struct replaying {
    ql_saved_work *work;
    const ql_record **record;
    ql_arena *scratch;
    QL_VEC(uint64_t) unread; /* Rows whose tensors the table lacks. */
} replaying;

static void want(replaying *r, const ql_digest_row *row)
{
    size_t width = ql_digest_table_width(table_of(r->work));
    ql_any_digest_row copy = ql_digest_row_copy(row, width);
    for (size_t i = ql_digest_table_find(table_of(r->work), &copy.row) ? width : 0; i < width; i++)
        QL_PUSH(r->scratch, &r->unread, copy.words[i]);
}

static ql_status read_wanted(replaying *r, ql_error *err)
{
    size_t width = ql_digest_table_width(table_of(r->work));
    const ql_digest_rows rows = {r->unread.items, r->unread.count / width, width};
    r->unread.count = 0;
    return ql_recheck(r->work->job->store, rows, r->work->threads, err);
}

static ql_status take_digests(replaying *r, const ql_record *record, ql_error *err)
{
    ql_saved_work *work = r->work;
    size_t width = ql_digest_table_width(table_of(work));
    const ql_digest_rows rows = {(const void *)record->roots, record->root_count / ROOTS_IN_A_WORD / width, width};
    if (!ql_digest_table_accepts(table_of(work), rows))
        return ql_fail(err, QL_ERR_INPUT, "cannot resume: %s is damaged; remove it",
                       ql_checkpoint_name(work->checkpoint));
    for (size_t i = 0; i < rows.count; i++)
        want(r, ql_digest_row_at(rows, i));
    QL_TRY(read_wanted(r, err));
    for (size_t i = 0; i < rows.count; i++) {
        const ql_digest_row *saved = ql_digest_row_at(rows, i);
        bool differs = ql_digest_table_contradicts(table_of(work), saved);
        uint32_t number = ql_number(work->job->arena, &work->tensors, ql_digest_row_id(saved, width));
        if (number == work->differs.count)
            QL_PUSH(work->job->arena, &work->differs, false);
        work->differing += (size_t)differs - work->differs.items[number];
        work->differs.items[number] = differs;
    }
    return QL_OK;
}

/* Turns the number of a pair among all passes into that within its own. */
static const ql_diagrams *diagrams_of(const ql_saved_work *work, size_t *pair)
{
    const ql_diagrams *diagrams = work->job->work.diagrams;
    for (; *pair >= diagrams->times.source_count * diagrams->times.separation_count; diagrams++)
        *pair -= diagrams->times.source_count * diagrams->times.separation_count;
    return diagrams;
}

static ql_any_digest_row row_at_pair(const ql_diagrams *diagrams, const ql_tensor *tensor, size_t pair)
{
    ql_key_value keys[QL_MAX_KEYS];
    for (size_t k = 0; k < tensor->key_count; k++)
        keys[k] =
            ql_key_select(diagrams->keys, tensor->keys[k], ql_pair_at(&diagrams->times, pair), diagrams->times.extent);
    return ql_digest_row_for(tensor->entry, keys, tensor->key_count);
}

static bool uses_other_numbers(ql_saved_work *work, size_t pair)
{
    const ql_diagrams *diagrams = diagrams_of(work, &pair);
    for (size_t id = 0; work->differing && id < diagrams->tensor_count; id++) {
        if (diagrams->tensors[id].kind != QL_TENSOR_STORED)
            continue;
        ql_any_digest_row any = row_at_pair(diagrams, &diagrams->tensors[id], pair);
        uint32_t number =
            ql_number_find(&work->tensors, ql_digest_row_id(&any.row, ql_digest_table_width(table_of(work))));
        if (number != QL_NONE && work->differs.items[number]) {
            memcpy(work->example, any.words, sizeof any.words);
            return true;
        }
    }
    return false;
}

/* The output lists all that its pairs were made of, but a checkpoint lacks what the job itself gives, and one of format
 * 1 lacks all. That one is known to be of these files by their names, sizes and dates. */
static ql_status complete_digests(replaying *r, size_t pair, ql_error *err)
{
    const ql_diagrams *diagrams = diagrams_of(r->work, &pair);
    bool lacks_all = ql_checkpoint_format(r->work->checkpoint) == 1;
    for (const ql_tensor *tensor = diagrams->tensors; tensor < diagrams->tensors + diagrams->tensor_count; tensor++) {
        if (tensor->kind == QL_TENSOR_STORED && (lacks_all || !comes_from_outside(r->work, tensor->entry))) {
            ql_any_digest_row any = row_at_pair(diagrams, tensor, pair);
            want(r, &any.row);
        }
    }
    return read_wanted(r, err);
}

static ql_status conclude(const ql_saved_work *work, size_t pairs, ql_error *err)
{
    size_t dropped = 0;
    for (size_t pair = 0; work->is_dropped && pair < pairs; pair++)
        dropped += work->is_dropped[pair];
    if (!dropped)
        return QL_OK;
    const char *path = ql_checkpoint_name(work->checkpoint);
    ql_error cause;
    ql_digest_table_blame(table_of(work), (const void *)work->example, "its numbers are not those of the checkpoint",
                          &cause);
    if (!work->kept && !work->force)
        return ql_fail(err, QL_ERR_INPUT,
                       "cannot resume: %s was made from other input files (%s); --force starts afresh", path,
                       cause.message);
    ql_warn(&work->warnings, (ql_place){0}, "%zu of the pairs in %s will be computed again, from the new data (%s)",
            dropped, path, cause.message);
    return QL_OK;
}

static ql_status next_result(ql_arena *arena, void *context, ql_error *err)
{
    replaying *r = context;
    ql_saved_work *work = r->work;
    size_t pairs = ql_work_pairs(&work->job->work);
    r->scratch = ql_arena_child(arena);
    for (ql_journal file = ql_checkpoint_journal(work->checkpoint);;) {
        QL_TRY(file.replay(file.context, r->record, err));
        const ql_record *record = *r->record;
        if (!record)
            return conclude(work, pairs, err);
        if (record->pair == digests_pair)
            QL_TRY(take_digests(r, record, err));
        if (record->pair >= pairs)
            continue;
        if (!work->is_dropped)
            work->is_dropped = QL_NEW(arena, bool, pairs);
        work->is_dropped[record->pair] = uses_other_numbers(work, record->pair);
        if (!work->is_dropped[record->pair]) {
            work->kept++;
            return complete_digests(r, record->pair, err);
        }
    }
}

static ql_status replay(void *context, const ql_record **record, ql_error *err)
{
    replaying r = {.work = context, .record = record};
    ql_status status = ql_arena_run(r.work->job->arena, next_result, &r, err);
    ql_arena_destroy(r.scratch);
    return status;
}

ql_journal ql_saved_work_journal(ql_saved_work *work)
{
    return (ql_journal){replay, append, flush, work};
}
