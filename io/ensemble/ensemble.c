#include "io/ensemble/ensemble.h"

#include <string.h>

/* For all runs together, the digests of one entry that are compared; and the fewest for each run. */
enum { MOST_DIGESTS = 1 << 22, FEWEST_DIGESTS = 256 };

typedef struct opening {
    ql_ensemble *ensemble;
    ql_contents first;
    ql_settings entries;
    const bool *is_shared; /* By entry. NULL until a run with digests is met. */
    int16_t **rounding;
} opening;

static const char *precision_of(const ql_contents *contents)
{
    const char *precision = ql_setting_text(contents->run.options, "precision");
    return precision ? precision : "double";
}

static bool has_variables_of(const ql_contents *first, const ql_contents *other)
{
    bool has = other->run.variables.count == first->run.variables.count;
    for (size_t v = 0; has && v < first->run.variables.count; v++)
        has = ql_setting_text(other->run.variables, first->run.variables.items[v].name);
    return has;
}

static ql_status check_run(const opening *o, const ql_reader *reader, ql_error *err)
{
    const ql_contents *first = &o->first, *other = &reader->contents;
    const ql_times *a = &first->times, *b = &other->times;
    const char *first_path = o->ensemble->options->paths[0], *fault = NULL;
    if (other->configuration_count || other->averaged)
        return ql_fail(err, QL_ERR_INPUT, "%s is itself a merged file; merge the outputs of the runs", reader->path);
    if (other->run.job_fingerprint != first->run.job_fingerprint || !has_variables_of(first, other) ||
        (o->is_shared && other->run.digests.width && other->run.entries.count != o->entries.count))
        fault = "are outputs of different jobs; /run/job holds the text of each";
    else if (a->extent != b->extent || a->antiperiodic != b->antiperiodic)
        fault = "have different time extents or boundaries";
    else if (a->separation_count != b->separation_count ||
             memcmp(a->separations, b->separations, a->separation_count * sizeof *a->separations) != 0)
        fault = "have different separations";
    else if (strcmp(precision_of(first), precision_of(other)) != 0)
        fault = ql_arena_printf(reader->arena, "differ in precision: the one is %s and the other %s",
                                precision_of(first), precision_of(other));
    return fault ? ql_fail(err, QL_ERR_INPUT, "%s and %s %s", first_path, reader->path, fault) : QL_OK;
}

static ql_status take_entries(opening *o, const ql_reader *reader, ql_error *err)
{
    ql_arena *arena = o->ensemble->arena;
    const ql_ensemble_options *options = o->ensemble->options;
    ql_settings entries = reader->contents.run.entries;
    ql_setting *items = QL_NEW(arena, ql_setting, entries.count);
    bool *is_shared = QL_NEW(arena, bool, entries.count);
    for (size_t i = 0; i < entries.count; i++) {
        items[i].name = ql_arena_printf(arena, "%s", entries.items[i].name);
        for (size_t k = 0; k < options->shared_count; k++)
            is_shared[i] |= strcmp(options->shared[k], items[i].name) == 0;
    }
    for (size_t k = 0; k < options->shared_count; k++)
        if (!ql_setting_text(entries, options->shared[k]))
            return ql_fail(err, QL_ERR_INPUT, "the job of %s has no tensor `%s`", reader->path, options->shared[k]);
    o->entries = (ql_settings){items, entries.count};
    o->is_shared = is_shared;
    return QL_OK;
}

/* The largest rounding error of any run stands for all. A run with other shapes is refused when it is read. */
static void take_rounding(opening *o, const ql_contents *run)
{
    const ql_contents *first = &o->first;
    if (!run->rounding || run->correlator_count != first->correlator_count)
        return;
    ql_arena *arena = o->ensemble->arena;
    if (!o->rounding)
        o->rounding = QL_NEW(arena, int16_t *, first->correlator_count);
    for (size_t c = 0; c < first->correlator_count; c++) {
        size_t count = ql_contents_points(first, &first->correlators[c]);
        bool fits = count == ql_contents_points(run, &run->correlators[c]), is_first = !o->rounding[c];
        if (is_first)
            o->rounding[c] = QL_NEW(arena, int16_t, count);
        for (size_t i = 0; fits && i < count; i++)
            if (is_first || run->rounding[c][i] > o->rounding[c][i])
                o->rounding[c][i] = run->rounding[c][i];
    }
}

/* Jobs can be long, so only the first run keeps its whole record. */
static ql_status take_run(opening *o, ql_reader *reader, ql_merged_run *run, ql_error *err)
{
    ql_arena *arena = o->ensemble->arena;
    const ql_contents *contents = &reader->contents;
    QL_TRY(ql_reader_digests(reader, err));
    QL_TRY(check_run(o, reader, err));
    if (!o->is_shared && contents->run.digests.width)
        QL_TRY(take_entries(o, reader, err));
    ql_settings variables = o->first.run.variables;
    const char **values = QL_NEW(arena, const char *, variables.count);
    for (size_t v = 0; v < variables.count; v++)
        values[v] = ql_arena_printf(arena, "%s", ql_setting_text(contents->run.variables, variables.items[v].name));
    size_t most = QL_MAX(MOST_DIGESTS / o->ensemble->options->count, FEWEST_DIGESTS);
    *run = (ql_merged_run){reader->path,
                           QL_COPY(arena, contents->times.sources, contents->times.source_count),
                           contents->times.source_count,
                           values,
                           contents->run.input_fingerprint,
                           ql_run_data_of(arena, &contents->run, o->is_shared, most)};
    take_rounding(o, contents);
    return QL_OK;
}

static ql_status read_runs(opening *o, ql_error *err)
{
    ql_ensemble *e = o->ensemble;
    const ql_ensemble_options *options = e->options;
    ql_arena *scratch = ql_arena_child(e->arena);
    for (size_t i = 0; i < options->count; i++, ql_arena_reset(scratch)) {
        QL_TRY(ql_reader_open(i ? scratch : e->arena, options->paths[i], &e->reader, err));
        if (i > 0)
            QL_TRY(check_run(o, &e->reader, err));
        if (i == 0 || e->reader.format > 1) /* Listing is slow in format 1, and gives no rounding errors. */
            QL_TRY(ql_reader_list(&e->reader, options->patterns, options->pattern_count, err));
        if (i == 0)
            o->first = e->reader.contents;
        QL_TRY(take_run(o, &e->reader, &e->runs[i], err));
        ql_reader_close(&e->reader);
    }
    return QL_OK;
}

static size_t position_of(const int64_t *sources, size_t count, int64_t source)
{
    size_t at = 0;
    while (at < count && sources[at] != source)
        at++;
    return at;
}

static ql_status settle_sources(ql_ensemble *e, ql_error *err)
{
    const ql_configuration *first = e->configurations.items;
    int64_t *counts = QL_NEW(e->arena, int64_t, e->configurations.count);
    e->contents.times.sources = first->sources.items;
    e->contents.times.source_count = first->sources.count;
    e->contents.source_counts = counts;
    for (size_t c = 0; c < e->configurations.count; c++) {
        const ql_configuration *other = &first[c];
        counts[c] = (int64_t)other->sources.count;
        bool same = other->sources.count == first->sources.count;
        QL_EACH (const int64_t, source, &other->sources)
            same = same && position_of(first->sources.items, first->sources.count, *source) < first->sources.count;
        if (!same && !e->contents.averaged)
            return ql_fail(err, QL_ERR_INPUT,
                           "the configurations of %s and %s have different sources, so they can be merged only with "
                           "--average-sources",
                           e->runs->path, e->runs[other->runs.items[0]].path);
    }
    return QL_OK;
}

ql_status ql_ensemble_open(ql_arena *arena, const ql_ensemble_options *options, ql_ensemble *out, ql_error *err)
{
    *out = (ql_ensemble){.options = options, .runs = QL_NEW(arena, ql_merged_run, options->count), .arena = arena};
    opening o = {.ensemble = out};
    QL_TRY(read_runs(&o, err));
    const ql_run_record *first = &o.first.run;
    const ql_runs_to_merge runs = {out->runs,
                                   options->count,
                                   first,
                                   o.entries,
                                   options->varying,
                                   options->staging,
                                   options->varying_count,
                                   options->staging_count,
                                   options->warnings};
    QL_TRY(ql_find_configurations(arena, &runs, &out->configurations, err));

    QL_VEC(ql_setting) common = {0};
    for (size_t v = 0; v < first->variables.count; v++)
        if (!out->configurations.varies[v])
            QL_PUSH(arena, &common, first->variables.items[v]);
    out->variables = first->variables;
    out->contents = o.first;
    out->contents.averaged = options->average_sources;
    out->contents.configurations = out->configurations.numbers;
    out->contents.configuration_count = out->configurations.count;
    out->contents.streams = out->configurations.streams;
    out->contents.rounding = (const int16_t *const *)o.rounding;
    out->contents.run = (ql_run_record){.job_text = first->job_text,
                                        .version = first->version,
                                        .includes = first->includes,
                                        .variables = {common.items, common.count},
                                        .job_fingerprint = first->job_fingerprint};
    return settle_sources(out, err);
}

void ql_ensemble_close(ql_ensemble *ensemble)
{
    ql_reader_close(&ensemble->reader);
}

typedef struct reading {
    ql_ensemble *ensemble;
    ql_arena *arena;
    ql_ensemble_batch batch;
    ql_complex *of_run;        /* Room for one correlator of any run. */
    ql_numbering value_hashes; /* Of the configurations so far, while all differ. */
} reading;

/* Adds a run's values to its configuration's. `taken` marks the sources that an earlier run gave, by their position. */
static ql_status read_run(const reading *r, const ql_merged_run *run, size_t configuration, bool *taken, ql_error *err)
{
    ql_ensemble *e = r->ensemble;
    const ql_contents *contents = &e->contents, *now = &e->reader.contents;
    ql_arena *scratch = ql_arena_child(r->arena);
    QL_TRY(ql_reader_open(scratch, run->path, &e->reader, err));
    if (now->run.job_fingerprint != contents->run.job_fingerprint ||
        now->run.input_fingerprint != run->input_fingerprint || now->configuration_count ||
        now->times.source_count != run->source_count || now->times.separation_count != contents->times.separation_count)
        return ql_fail(err, QL_ERR_INPUT, "%s changed while it was being read", run->path);
    const ql_configuration *owner = &e->configurations.items[contents->averaged ? configuration : 0];
    size_t *positions = QL_NEW(scratch, size_t, run->source_count);
    for (size_t s = 0; s < run->source_count; s++)
        positions[s] = position_of(owner->sources.items, owner->sources.count, run->sources[s]);
    for (size_t c = 0; c < contents->correlator_count; c++) {
        const ql_correlator *correlator = &contents->correlators[c];
        size_t points = ql_contents_points(contents, correlator);
        ql_complex *values =
            r->batch.values[c] + (configuration - r->batch.first) * ql_contents_values(contents, correlator);
        QL_TRY(ql_reader_values(&e->reader, correlator, r->of_run, err));
        for (size_t s = 0; s < run->source_count; s++) {
            ql_complex *to = values + (contents->averaged ? 0 : positions[s] * points);
            for (size_t i = 0; !taken[positions[s]] && i < points; i++)
                to[i] += r->of_run[s * points + i];
        }
    }
    for (size_t s = 0; s < run->source_count; s++)
        taken[positions[s]] = true;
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
    const ql_merged_run *a = &e->runs[e->configurations.items[twin].runs.items[0]];
    const ql_merged_run *b = &e->runs[e->configurations.items[configuration].runs.items[0]];
    if (a == b || (a->data.fingerprint && b->data.fingerprint))
        return QL_OK;
    if (a->input_fingerprint && !e->options->pattern_count && !(a->data.is_known && b->data.is_known))
        return ql_fail(err, QL_ERR_INPUT, "%s and %s are the same configuration, since they hold the same numbers",
                       a->path, b->path);
    ql_warn(e->options->warnings, (ql_place){0},
            "%s and %s hold the same numbers; does the job read other data for each configuration?", a->path, b->path);
    return QL_OK;
}

static ql_status read_configuration(reading *r, size_t position, ql_error *err)
{
    const ql_ensemble *e = r->ensemble;
    const ql_contents *contents = &e->contents;
    const ql_configuration *configuration = &e->configurations.items[position];
    bool *taken = QL_NEW(r->arena, bool, configuration->sources.count);
    QL_EACH (const uint32_t, run, &configuration->runs)
        QL_TRY(read_run(r, &e->runs[*run], position, taken, err));
    uint64_t hash = 0;
    for (size_t c = 0; c < contents->correlator_count; c++) {
        size_t count = ql_contents_values(contents, &contents->correlators[c]);
        ql_complex *values = r->batch.values[c] + (position - r->batch.first) * count;
        for (size_t i = 0; contents->averaged && i < count; i++)
            values[i] /= (double)configuration->sources.count;
        hash = ql_hash_step(hash, ql_hash_bytes(values, count * sizeof *values));
    }
    return check_values(r, position, hash, err);
}

ql_status ql_ensemble_read(ql_ensemble *ensemble, size_t bytes,
                           ql_status (*take)(void *context, const ql_ensemble_batch *batch, ql_error *err),
                           void *context, ql_error *err)
{
    const ql_contents *contents = &ensemble->contents;
    size_t total = 0, most_points = 0, most_sources = 0, count = contents->configuration_count;
    for (size_t c = 0; c < contents->correlator_count; c++) {
        total += ql_contents_values(contents, &contents->correlators[c]);
        most_points = QL_MAX(most_points, ql_contents_points(contents, &contents->correlators[c]));
    }
    for (size_t i = 0; i < ensemble->options->count; i++)
        most_sources = QL_MAX(most_sources, ensemble->runs[i].source_count);
    size_t room = QL_MIN(QL_MAX(bytes / sizeof(ql_complex) / QL_MAX(total, 1), 1), count);
    reading r = {.ensemble = ensemble, .arena = ql_arena_child(ensemble->arena)};
    r.of_run = ql_arena_alloc(r.arena, most_sources, most_points * sizeof(ql_complex));
    ql_complex **values = QL_NEW(r.arena, ql_complex *, contents->correlator_count);
    ql_arena *held = ql_arena_child(r.arena);
    for (size_t first = 0; first < count; first += room, ql_arena_reset(held)) {
        r.batch = (ql_ensemble_batch){first, QL_MIN(room, count - first), values};
        for (size_t c = 0; c < contents->correlator_count; c++)
            values[c] =
                QL_NEW(held, ql_complex, r.batch.count * ql_contents_values(contents, &contents->correlators[c]));
        for (size_t position = first; position < first + r.batch.count; position++)
            QL_TRY(read_configuration(&r, position, err));
        QL_TRY(take(context, &r.batch, err));
    }
    ql_arena_destroy(r.arena);
    ensemble->was_read = true;
    return QL_OK;
}
