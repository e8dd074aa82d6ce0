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
    QL_VEC(ql_merged_run) runs;
    bool has_averages, leaves_one_points;
} opening;

static const char *precision_of(const ql_contents *contents)
{
    const char *precision = ql_setting_text(contents->run.options, "precision");
    return precision ? precision : "double";
}

static bool has_variables(ql_settings first, ql_settings other)
{
    bool has = other.count == first.count;
    for (size_t v = 0; has && v < first.count; v++)
        has = ql_setting_text(other, first.items[v].name);
    return has;
}

static ql_status check_input(const opening *o, const ql_reader *reader, ql_settings variables, ql_error *err)
{
    const ql_contents *first = &o->first, *other = &reader->contents;
    const ql_times *a = &first->times, *b = &other->times;
    const char *first_path = o->ensemble->options->paths[0], *fault = NULL;
    if (other->run.job_fingerprint != first->run.job_fingerprint || !has_variables(first->run.variables, variables) ||
        (o->is_shared && other->run.entries.count && other->run.entries.count != o->entries.count))
        fault = "are outputs of different jobs; /run/job holds the text of each";
    else if (a->extent != b->extent || a->antiperiodic != b->antiperiodic)
        fault = "have different time extents or boundaries";
    else if (!ql_have_same_separations(a, b))
        fault = "have different separations";
    else if (strcmp(precision_of(first), precision_of(other)) != 0)
        fault = ql_arena_printf(reader->arena, "differ in precision: the one is %s and the other %s",
                                precision_of(first), precision_of(other));
    return fault ? ql_fail(err, QL_ERR_INPUT, "%s and %s %s", first_path, reader->path, fault) : QL_OK;
}

/* --only and variables can make them differ. Other shapes are refused when they are read. */
static ql_status check_correlators(const opening *o, const ql_reader *reader, ql_error *err)
{
    const ql_contents *first = &o->first, *other = &reader->contents;
    const char *first_path = o->ensemble->options->paths[0];
    for (size_t c = 0; c < QL_MAX(first->correlator_count, other->correlator_count); c++) {
        if (first->correlator_count != other->correlator_count ||
            strcmp(first->correlators[c].name, other->correlators[c].name) != 0)
            return ql_fail(err, QL_ERR_INPUT, "%s and %s have different correlators; --only chooses some that all have",
                           first_path, reader->path);
        ql_times a = ql_correlator_times(&first->times, &first->correlators[c]);
        ql_times b = ql_correlator_times(&other->times, &other->correlators[c]);
        if (!ql_have_same_separations(&a, &b))
            return ql_fail(err, QL_ERR_INPUT, "%s and %s have different separations for `%s`", first_path, reader->path,
                           first->correlators[c].name);
    }
    return QL_OK;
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
    if (!run->rounding)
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

/* Puts the run's values in the order of the first run's variables. */
static void add_run(opening *o, ql_merged_run run, ql_settings variables)
{
    ql_arena *arena = o->ensemble->arena;
    ql_settings first = o->first.run.variables;
    const char **values = QL_NEW(arena, const char *, first.count);
    for (size_t v = 0; v < first.count; v++)
        for (size_t own = 0; own < variables.count; own++)
            if (strcmp(variables.items[own].name, first.items[v].name) == 0)
                values[v] = run.values[own];
    run.values = values;
    QL_PUSH(arena, &o->runs, run);
}

static ql_status take_input(opening *o, ql_reader *reader, ql_error *err)
{
    ql_arena *arena = o->ensemble->arena;
    const ql_ensemble_options *options = o->ensemble->options;
    const ql_contents *contents = &reader->contents;
    bool is_first = !o->runs.count;
    ql_members_table table;
    reader->leaves_one_points = o->leaves_one_points;
    QL_TRY(ql_members_read(arena, reader, &table, err));
    QL_TRY(ql_reader_digests(reader, err));
    if (!is_first)
        QL_TRY(check_input(o, reader, table.variables, err));
    if (is_first || reader->format > 1) /* Listing is slow in format 1, and gives no rounding errors. */
        QL_TRY(ql_reader_list(reader, options->patterns, options->pattern_count, err));
    if (is_first) {
        o->first = *contents;
        o->first.run.variables = table.variables;
    }
    if (reader->format > 1)
        QL_TRY(check_correlators(o, reader, err));
    if (!o->is_shared && (contents->run.digests.width || contents->run.entries.count))
        QL_TRY(take_entries(o, reader, err));
    if (!contents->configuration_count)
        table.runs->data =
            ql_run_data_of(arena, &contents->run, o->is_shared, QL_MAX(MOST_DIGESTS / options->count, FEWEST_DIGESTS));
    for (size_t i = 0; i < table.count; i++)
        add_run(o, table.runs[i], table.variables);
    o->has_averages |= contents->averaged;
    take_rounding(o, contents);
    return QL_OK;
}

static bool has_one_points(const ql_contents *contents)
{
    for (size_t c = 0; c < contents->correlator_count; c++)
        if (ql_is_one_point(contents->correlators[c].name))
            return true;
    return false;
}

/* Jobs can be long, so only the first input keeps its whole record. */
static ql_status read_inputs(opening *o, ql_error *err)
{
    ql_ensemble *e = o->ensemble;
    ql_arena *scratch = ql_arena_child(e->arena);
    for (size_t i = 0; i < e->options->count; i++, ql_arena_reset(scratch)) {
        QL_TRY(ql_reader_open(i ? scratch : e->arena, e->options->paths[i], &e->reader, err));
        if (e->reader.format == 1 && has_one_points(&o->first)) { /* That format has none, so all go without. */
            ql_reader_close(&e->reader);
            *o = (opening){e, .leaves_one_points = true};
            return read_inputs(o, err);
        }
        o->leaves_one_points |= e->reader.format == 1;
        QL_TRY(take_input(o, &e->reader, err));
        ql_reader_close(&e->reader);
    }
    return QL_OK;
}

static bool is_shifted_by(const ql_configuration *first, const ql_configuration *other, int64_t shift, int64_t extent)
{
    bool is = other->sources.count == first->sources.count;
    QL_EACH (const int64_t, source, &other->sources)
        is = is && ql_source_position(first, ql_modulo(*source - shift, extent)) < first->sources.count;
    return is;
}

/* What moves the first configuration's sources onto the other's, if possible the first onto the first; or -1. */
static int64_t find_shift(const ql_configurations *all, const ql_configuration *other, int64_t extent)
{
    const ql_configuration *first = all->items;
    for (size_t s = 0; s < (all->may_shift ? other->sources.count : 1); s++) {
        int64_t shift = all->may_shift ? ql_modulo(other->sources.items[s] - first->sources.items[0], extent) : 0;
        if (is_shifted_by(first, other, shift, extent))
            return shift;
    }
    return -1;
}

static ql_status settle_sources(ql_ensemble *e, ql_error *err)
{
    const ql_configurations *all = &e->configurations;
    int64_t *counts = QL_NEW(e->arena, int64_t, all->count), *shifts = QL_NEW(e->arena, int64_t, all->count);
    e->contents.times.sources = all->items->sources.items;
    e->contents.times.source_count = all->items->sources.count;
    e->contents.source_counts = counts;
    e->contents.shifts = all->may_shift && !e->contents.averaged ? shifts : NULL;
    for (size_t c = 0; c < all->count; c++) {
        counts[c] = (int64_t)all->items[c].sources.count;
        shifts[c] = e->contents.averaged ? 0 : find_shift(all, &all->items[c], e->contents.times.extent);
        if (shifts[c] < 0)
            return ql_fail(err, QL_ERR_INPUT,
                           "the configurations of %s and %s have different sources, so they can be merged only with "
                           "--average-sources",
                           e->members.runs->path, e->members.runs[all->items[c].runs.items[0]].path);
    }
    return QL_OK;
}

ql_status ql_ensemble_open(ql_arena *arena, const ql_ensemble_options *options, ql_ensemble *out, ql_error *err)
{
    *out = (ql_ensemble){.options = options, .arena = arena};
    opening o = {out, .leaves_one_points = options->leaves_one_points};
    QL_TRY(read_inputs(&o, err));
    const ql_run_record *first = &o.first.run;
    const ql_runs_to_merge runs = {o.runs.items,
                                   o.runs.count,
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
    out->members = (ql_members_table){o.runs.count, o.runs.items, first->variables};
    const ql_setting precision = {"precision", precision_of(&o.first)};
    out->contents = o.first;
    out->contents.averaged = options->average_sources || o.has_averages;
    out->contents.configurations = out->configurations.numbers;
    out->contents.configuration_count = out->configurations.count;
    out->contents.streams = out->configurations.streams;
    out->contents.rounding = (const int16_t *const *)o.rounding;
    out->contents.run = (ql_run_record){.job_text = first->job_text,
                                        .version = first->version,
                                        .includes = first->includes,
                                        .variables = {common.items, common.count},
                                        .options = {QL_COPY(arena, &precision, 1), 1},
                                        .job_fingerprint = first->job_fingerprint,
                                        .entries = o.entries};
    return settle_sources(out, err);
}

void ql_ensemble_close(ql_ensemble *ensemble)
{
    ql_reader_close(&ensemble->reader);
}
