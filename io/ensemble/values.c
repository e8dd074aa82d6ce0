/* Reads an ensemble's values, and joins the runs of each configuration. */
#include "io/ensemble/ensemble.h"
#include "io/ensemble/vacuum.h"

#include <string.h>

enum { LEAST_BATCH_BYTES = 64 << 20 }; /* A merged file is compressed in chunks of many configurations. */

/* What one stored configuration adds to one of the ensemble. */
typedef struct share {
    const ql_stored_run *stored;
    uint64_t input_fingerprint;
    size_t configuration;
    const size_t *positions; /* Of each stored source among the ensemble's; SIZE_MAX if an earlier run gave it. */
} share;

typedef QL_VEC(share) shares;

typedef struct reading {
    ql_ensemble *ensemble;
    ql_arena *arena;
    ql_ensemble_batch batch;
    ql_numbering value_hashes; /* Of the configurations so far, while all differ. */
} reading;

/* `taken` marks the sources that earlier runs gave. */
static ql_status add_share(ql_arena *arena, const ql_ensemble *e, const ql_merged_run *run, size_t configuration,
                           bool *taken, shares *list, ql_error *err)
{
    const ql_contents *contents = &e->contents;
    const ql_stored_run *stored = &run->stored;
    QL_EACH (const share, earlier, list)
        if (earlier->configuration == configuration && earlier->stored->path == stored->path &&
            earlier->stored->position == stored->position)
            return QL_OK;
    const ql_configuration *owner = &e->configurations.items[contents->averaged ? configuration : 0];
    int64_t shift = contents->shifts ? contents->shifts[configuration] : 0;
    size_t *positions = QL_NEW(arena, size_t, stored->source_count);
    for (size_t s = 0; s < stored->source_count; s++) {
        size_t at = ql_source_position(owner, ql_modulo(stored->sources[s] - shift, contents->times.extent));
        if (at == owner->sources.count)
            return ql_fail(err, QL_ERR_INPUT,
                           "%s was joined with runs that would now be another configuration; give "
                           "the same --vary and --staging as then",
                           run->path);
        if (taken[at] && stored->is_averaged)
            return ql_fail(err, QL_ERR_INPUT,
                           "%s is averaged over a source that an earlier input has too; put the "
                           "merged file first",
                           run->path);
        positions[s] = taken[at] ? SIZE_MAX : at;
        taken[at] = true;
    }
    QL_PUSH(arena, list, (share){stored, run->input_fingerprint, configuration, positions});
    return QL_OK;
}

static void add_values(const reading *r, size_t correlator, const share *s, const ql_complex *stored)
{
    const ql_contents *contents = &r->ensemble->contents;
    const ql_correlator *c = &contents->correlators[correlator];
    size_t points = ql_contents_points(contents, c), count = s->stored->source_count;
    ql_complex *values =
        r->batch.values[correlator] + (s->configuration - r->batch.first) * ql_contents_values(contents, c);
    double weight = s->stored->is_averaged ? (double)count : 1;
    for (size_t source = 0; source < (s->stored->is_averaged ? 1 : count); source++) {
        if (s->positions[source] == SIZE_MAX)
            continue;
        ql_complex *to = values + (contents->averaged ? 0 : s->positions[source] * points);
        for (size_t i = 0; i < points; i++)
            to[i] += weight * stored[source * points + i];
    }
}

/* For shares that follow one another in one file. */
static ql_status read_shares(const reading *r, const share *first, size_t count, ql_error *err)
{
    ql_ensemble *e = r->ensemble;
    const ql_contents *contents = &e->contents, *now = &e->reader.contents;
    const ql_stored_run *stored = first->stored;
    ql_arena *scratch = ql_arena_child(r->arena), *room = ql_arena_child(scratch);
    QL_TRY(ql_reader_open(scratch, stored->path, &e->reader, err));
    bool is_same = stored->is_merged
                       ? now->configuration_count >= stored->position + count
                       : !now->configuration_count && now->run.input_fingerprint == first->input_fingerprint;
    if (!is_same || now->run.job_fingerprint != contents->run.job_fingerprint || now->averaged != stored->is_averaged ||
        (!now->averaged && now->times.source_count != stored->source_count) ||
        now->times.separation_count != contents->times.separation_count)
        return ql_fail(err, QL_ERR_INPUT, "%s changed while it was being read", stored->path);
    for (size_t c = 0; c < contents->correlator_count; c++, ql_arena_reset(room)) {
        size_t size = ql_contents_values(now, &contents->correlators[c]);
        ql_complex *values = ql_arena_alloc(room, size, count * sizeof *values);
        QL_TRY(ql_reader_configurations(&e->reader, &contents->correlators[c], stored->position, count, values, err));
        for (size_t i = 0; i < count; i++)
            add_values(r, c, &first[i], values + i * size);
    }
    ql_reader_close(&e->reader);
    ql_arena_destroy(scratch);
    return QL_OK;
}

/* Where there are no digests to tell, equal values are the only sign of one configuration under two names. */
static ql_status check_values(reading *r, size_t configuration, uint64_t hash, ql_error *err)
{
    const ql_ensemble *e = r->ensemble;
    if (e->was_read || r->value_hashes.keys.count < configuration)
        return QL_OK;
    uint32_t twin = ql_number(r->arena, &r->value_hashes, hash);
    const ql_merged_run *a = &e->members.runs[e->configurations.items[twin].runs.items[0]];
    const ql_merged_run *b = &e->members.runs[e->configurations.items[configuration].runs.items[0]];
    if (a == b || (a->data.fingerprint && b->data.fingerprint))
        return QL_OK;
    if (a->input_fingerprint && !e->options->pattern_count && !(a->data.is_known && b->data.is_known))
        return ql_fail(err, QL_ERR_INPUT, "%s and %s are the same configuration, since they hold the same numbers",
                       a->path, b->path);
    ql_warn(e->options->warnings, (ql_place){0},
            "%s and %s hold the same numbers; does the job read other data for each configuration?", a->path, b->path);
    return QL_OK;
}

static ql_status finish_configuration(reading *r, size_t position, ql_error *err)
{
    const ql_contents *contents = &r->ensemble->contents;
    uint64_t hash = 0;
    for (size_t c = 0; c < contents->correlator_count; c++) {
        size_t count = ql_contents_values(contents, &contents->correlators[c]);
        ql_complex *values = r->batch.values[c] + (position - r->batch.first) * count;
        for (size_t i = 0; contents->averaged && i < count; i++)
            values[i] /= (double)contents->source_counts[position];
        hash = ql_hash_step(hash, ql_hash_bytes(values, count * sizeof *values));
    }
    return check_values(r, position, hash, err);
}

static ql_status read_batch(ql_arena *arena, reading *r, ql_error *err)
{
    const ql_ensemble *e = r->ensemble;
    shares all = {0}, own = {0};
    for (size_t c = r->batch.first; c < r->batch.first + r->batch.count; c++, own.count = 0) {
        const ql_configuration *configuration = &e->configurations.items[c];
        bool *taken = QL_NEW(arena, bool, configuration->sources.count);
        QL_EACH (const uint32_t, run, &configuration->runs)
            QL_TRY(add_share(arena, e, &e->members.runs[*run], c, taken, &own, err));
        QL_EACH (const share, s, &own)
            QL_PUSH(arena, &all, *s);
    }
    for (size_t first = 0, count; first < all.count; first += count) {
        const share *s = &all.items[first];
        for (count = 1; first + count < all.count && s[count].stored->path == s->stored->path &&
                        s[count].stored->position == s->stored->position + count;)
            count++;
        QL_TRY(read_shares(r, s, count, err));
    }
    for (size_t c = r->batch.first; c < r->batch.first + r->batch.count; c++)
        QL_TRY(finish_configuration(r, c, err));
    return QL_OK;
}

static ql_status hand_over_singly(ql_arena *arena, const reading *r, ql_batch_taker *take, void *context, ql_error *err)
{
    const ql_contents *contents = &r->ensemble->contents;
    ql_complex **values = QL_NEW(arena, ql_complex *, contents->correlator_count);
    for (size_t i = 0; i < r->batch.count; i++) {
        for (size_t c = 0; c < contents->correlator_count; c++)
            values[c] = r->batch.values[c] + i * ql_contents_values(contents, &contents->correlators[c]);
        QL_TRY(take(context, &(ql_ensemble_batch){r->batch.first + i, 1, values}, err));
    }
    return QL_OK;
}

ql_status ql_ensemble_read(ql_ensemble *ensemble, size_t bytes, ql_batch_taker *take, void *context, ql_error *err)
{
    const ql_contents *contents = &ensemble->contents;
    size_t total = 0, count = contents->configuration_count;
    for (size_t c = 0; c < contents->correlator_count; c++)
        total += ql_contents_values(contents, &contents->correlators[c]);
    size_t room = QL_MAX((bytes ? bytes : LEAST_BATCH_BYTES) / sizeof(ql_complex) / QL_MAX(total, 1), 1);
    reading r = {.ensemble = ensemble, .arena = ql_arena_child(ensemble->arena)};
    ql_complex **values = QL_NEW(r.arena, ql_complex *, contents->correlator_count);
    ql_arena *held = ql_arena_child(r.arena);
    for (size_t first = 0; first < count; first += room, ql_arena_reset(held)) {
        r.batch = (ql_ensemble_batch){first, QL_MIN(room, count - first), values};
        for (size_t c = 0; c < contents->correlator_count; c++)
            values[c] =
                QL_NEW(held, ql_complex, r.batch.count * ql_contents_values(contents, &contents->correlators[c]));
        QL_TRY(read_batch(held, &r, err));
        if (ensemble->vacuum)
            ql_subtract_from_batch(ensemble->vacuum, &r.batch);
        QL_TRY(bytes ? take(context, &r.batch, err) : hand_over_singly(held, &r, take, context, err));
    }
    ql_arena_destroy(r.arena);
    ensemble->was_read = true;
    return QL_OK;
}
