#include "io/ensemble/configurations.h"

#include "base/sets.h"
#include "io/common/phrase.h"
#include "io/ensemble/sequence.h"
#include "io/results/variable_uses.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

typedef struct sorting {
    ql_arena *arena;
    const ql_runs_to_merge *in;
    ql_settings variables;
    const unsigned *uses;
    bool *named, *varies, *is_staging;
    ql_ids labels;              /* The variables that tell configurations apart, the named ones first. */
    uint32_t *configuration_of; /* By run. */
    ql_configurations *out;
} sorting;

static const char *value_of(const sorting *s, size_t run, size_t variable)
{
    return s->in->runs[run].values[variable];
}

static bool differ_in(const sorting *s, size_t a, size_t b, size_t variable)
{
    return strcmp(value_of(s, a, variable), value_of(s, b, variable)) != 0;
}

/* The first run with another value than the first of all, or 0. */
static size_t first_to_differ(const sorting *s, size_t variable)
{
    for (size_t run = 1; run < s->in->count; run++)
        if (differ_in(s, 0, run, variable))
            return run;
    return 0;
}

static void add_difference(ql_phrase *phrase, const sorting *s, size_t a, size_t b, size_t variable)
{
    ql_phrase_add(phrase, "%s`%s` (%s in %s, %s in %s)", phrase->length ? " and " : "",
                  s->variables.items[variable].name, value_of(s, a, variable), s->in->runs[a].path,
                  value_of(s, b, variable), s->in->runs[b].path);
}

static ql_phrase differences(const sorting *s, size_t a, size_t b)
{
    ql_phrase phrase = {0};
    for (size_t v = 0; v < s->variables.count; v++)
        if (differ_in(s, a, b, v))
            add_difference(&phrase, s, a, b, v);
    if (!phrase.length)
        ql_phrase_add(&phrase, "no variable");
    return phrase;
}

static ql_status find_variable(const sorting *s, const char *name, uint32_t *v, ql_error *err)
{
    for (*v = 0; *v < s->variables.count; ++*v)
        if (strcmp(s->variables.items[*v].name, name) == 0)
            return QL_OK;
    return ql_fail(err, QL_ERR_INPUT, "the job of %s has no variable `%s`", s->in->runs->path, name);
}

/* Staging folders count as named, and are no labels. */
static ql_status find_named(sorting *s, ql_error *err)
{
    uint32_t v;
    for (size_t i = 0; i < s->in->staging_count; i++) {
        QL_TRY(find_variable(s, s->in->staging[i], &v, err));
        if (s->uses[v] != QL_USED_IN_PATHS)
            return ql_fail(err, QL_ERR_INPUT,
                           "--staging takes a variable that is used only in `file` or `dataset`, which `%s` is not",
                           s->in->staging[i]);
        s->is_staging[v] = s->named[v] = s->varies[v] = true;
    }
    for (size_t i = 0; i < s->in->varying_count; i++) {
        QL_TRY(find_variable(s, s->in->varying[i], &v, err));
        if (!s->named[v] && !(s->uses[v] & QL_USED_IN_SOURCES))
            QL_PUSH(s->arena, &s->labels, v);
        s->named[v] = s->varies[v] = true;
    }
    return QL_OK;
}

/* Variables that choose the sources may always differ. */
static ql_status find_labels(sorting *s, ql_error *err)
{
    QL_TRY(find_named(s, err));
    ql_phrase unnamed = {0};
    for (uint32_t v = 0; v < s->variables.count; v++) {
        size_t other = s->named[v] ? 0 : first_to_differ(s, v);
        s->varies[v] |= other > 0;
        s->out->may_shift |= s->varies[v] && s->uses[v] & QL_USED_IN_SHIFT;
        if (other && !(s->uses[v] & QL_USED_IN_SOURCES)) {
            QL_PUSH(s->arena, &s->labels, v);
            add_difference(&unnamed, s, 0, other, v);
        }
    }
    if (unnamed.length && s->labels.count > 1)
        return ql_fail(
            err, QL_ERR_INPUT,
            "the runs differ in more than one variable: %s; if that is meant, give --vary for each, the "
            "configuration's number first, or --staging for one that only says where the data were copied to",
            unnamed.text);
    return QL_OK;
}

/* ---- Which runs are one configuration ---- */

static bool has_source(const int64_t *sources, size_t count, int64_t source)
{
    for (size_t i = 0; i < count; i++)
        if (sources[i] == source)
            return true;
    return false;
}

static bool have_same_sources(const ql_merged_run *a, const ql_merged_run *b)
{
    bool same = a->source_count == b->source_count;
    for (size_t i = 0; same && i < a->source_count; i++)
        same = has_source(b->sources, b->source_count, a->sources[i]);
    return same;
}

/* One that chooses both the sources and the data, such as the name of a file for each source; or QL_NONE. With it two
 * runs of one configuration may read other numbers for the same tensor. */
static uint32_t per_source_variable(const sorting *s, size_t a, size_t b)
{
    for (uint32_t v = 0; v < s->variables.count; v++)
        if (s->uses[v] & QL_USED_IN_SOURCES && s->uses[v] != QL_USED_IN_SOURCES && differ_in(s, a, b, v))
            return v;
    return QL_NONE;
}

typedef enum kinship { UNKNOWN, SAME, DIFFERENT, DOUBTFUL } kinship;

/* Whether two runs that no variable tells apart are of one configuration, by their data. */
static kinship kinship_of(const sorting *s, size_t a, size_t b)
{
    const ql_merged_run *x = &s->in->runs[a], *y = &s->in->runs[b];
    if (x->stored.is_merged && x->stored.path == y->stored.path)
        return x->stored.position == y->stored.position ? SAME : DIFFERENT;
    if (have_same_sources(x, y))
        return DIFFERENT;
    ql_run_overlap overlap = ql_run_data_compare(&x->data, &y->data);
    uint32_t variable = per_source_variable(s, a, b);
    if (overlap.differs_in != QL_NONE && (variable == QL_NONE || !overlap.shares))
        return variable == QL_NONE || s->named[variable] ? DIFFERENT : DOUBTFUL;
    return overlap.shares || (x->input_fingerprint && x->input_fingerprint == y->input_fingerprint) ? SAME : UNKNOWN;
}

/* Without labels, runs from several folders may be several configurations. If nothing shows that, they are one. */
static ql_status group_by_data(sorting *s, uint64_t *groups, ql_error *err)
{
    size_t count = s->in->count;
    uint32_t *parents = ql_sets_create(s->arena, count);
    bool several = false;
    for (uint32_t b = 0; b < count; b++) {
        for (uint32_t a = 0; a < b; a++) {
            kinship found = kinship_of(s, a, b);
            if (found == DOUBTFUL)
                return ql_fail(err, QL_ERR_INPUT,
                               "%s chooses both the sources and the data, so these may be one configuration or two; "
                               "name the variable that numbers the configurations with --vary",
                               differences(s, a, b).text);
            several |= found == DIFFERENT;
            if (found == SAME)
                ql_sets_join(parents, a, b);
        }
    }
    for (uint32_t run = 0; several && run < count; run++)
        groups[run] = ql_sets_find(parents, run);
    return QL_OK;
}

static uint64_t hash_with_value(const sorting *s, uint64_t hash, size_t run, size_t variable)
{
    const char *value = value_of(s, run, variable);
    return ql_hash_step(hash, ql_hash_bytes(value, strlen(value)));
}

static ql_status check_join(const sorting *s, size_t a, size_t b, ql_error *err)
{
    const ql_merged_run *x = &s->in->runs[a], *y = &s->in->runs[b];
    if (have_same_sources(x, y))
        return ql_fail(err, QL_ERR_INPUT, "%s and %s are the same configuration, with the same sources", x->path,
                       y->path);
    uint32_t entry = ql_run_data_compare(&x->data, &y->data).differs_in;
    if (entry != QL_NONE && per_source_variable(s, a, b) == QL_NONE)
        return ql_fail(err, QL_ERR_INPUT, "%s and %s should be one configuration, but read other numbers for `%s`",
                       x->path, y->path, s->in->entries.items[entry].name);
    return QL_OK;
}

static int by_value(const void *a, const void *b)
{
    return QL_COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

static ql_status join(const sorting *s, ql_configuration *c, uint32_t run, ql_error *err)
{
    const ql_merged_run *added = &s->in->runs[run];
    QL_EACH (const uint32_t, earlier, &c->runs)
        QL_TRY(check_join(s, *earlier, run, err));
    size_t known = c->sources.count;
    for (size_t i = 0; i < added->source_count; i++)
        if (!has_source(c->sources.items, known, added->sources[i]))
            QL_PUSH(s->arena, &c->sources, added->sources[i]);
    QL_PUSH(s->arena, &c->runs, run);
    if (c->runs.count > 1)
        QL_SORT(&c->sources, by_value);
    return QL_OK;
}

static ql_status group(sorting *s, ql_error *err)
{
    uint64_t *groups = QL_NEW(s->arena, uint64_t, s->in->count);
    if (!s->labels.count)
        QL_TRY(group_by_data(s, groups, err));
    ql_numbering seen = {0};
    s->out->items = QL_NEW(s->arena, ql_configuration, s->in->count);
    for (uint32_t run = 0; run < s->in->count; run++) {
        QL_EACH (const uint32_t, label, &s->labels)
            groups[run] = hash_with_value(s, groups[run], run, *label);
        s->configuration_of[run] = ql_number(s->arena, &seen, groups[run]);
        QL_TRY(join(s, &s->out->items[s->configuration_of[run]], run, err));
    }
    s->out->count = seen.keys.count;
    return QL_OK;
}

/* ---- Configurations have data of their own, or the errors would be too small ---- */

typedef struct owners {
    ql_numbering keys;
    ql_ids runs; /* The first to have each. */
} owners;

/* An earlier run of another configuration that has this key, or QL_NONE. */
static uint32_t rival_for(const sorting *s, ql_arena *arena, owners *o, uint64_t key, uint32_t run)
{
    uint32_t number = ql_number(arena, &o->keys, key);
    if (number == o->runs.count)
        QL_PUSH(arena, &o->runs, run);
    uint32_t owner = o->runs.items[number];
    return s->configuration_of[owner] == s->configuration_of[run] ? QL_NONE : owner;
}

static ql_status refuse_twins(const sorting *s, size_t a, size_t b, const char *evidence, const char *advice,
                              ql_error *err)
{
    return ql_fail(err, QL_ERR_INPUT, "%s and %s are the same configuration, since they %s; they differ in %s%s",
                   s->in->runs[a].path, s->in->runs[b].path, evidence, differences(s, a, b).text, advice);
}

static ql_status check_digests(const sorting *s, ql_error *err)
{
    ql_arena *scratch = ql_arena_child(s->arena);
    owners wholes = {0}, tensors = {0};
    for (uint32_t run = 0; run < s->in->count; run++) {
        const ql_run_data *data = &s->in->runs[run].data;
        uint32_t rival = data->fingerprint ? rival_for(s, scratch, &wholes, data->fingerprint, run) : QL_NONE;
        if (rival != QL_NONE)
            return refuse_twins(s, rival, run, "read the same numbers", "", err);
        for (size_t i = 0; i < data->count; i++) {
            const ql_run_tensor *tensor = &data->tensors[i];
            if (!tensor->is_of_configuration || (rival = rival_for(s, scratch, &tensors, tensor->hash, run)) == QL_NONE)
                continue;
            const char *name = s->in->entries.items[tensor->entry].name;
            return refuse_twins(
                s, rival, run, ql_arena_printf(scratch, "read the same numbers for `%s`", name),
                ql_arena_printf(scratch, "; if `%s` does not depend on the gauge field, give --shared %s", name, name),
                err);
        }
    }
    ql_arena_destroy(scratch);
    return QL_OK;
}

/* For runs without digests. One file may hold many configurations, so the variables that reach into it count too. */
static ql_status check_files(const sorting *s, ql_error *err)
{
    owners files = {0};
    for (uint32_t run = 0; run < s->in->count; run++) {
        const ql_merged_run *r = &s->in->runs[run];
        uint64_t key = r->input_fingerprint;
        for (size_t v = 0; v < s->variables.count; v++)
            if (s->named[v] || s->uses[v] & (QL_USED_IN_PATHS | QL_USED_IN_TENSORS) || !r->input_fingerprint)
                key = hash_with_value(s, key, run, v);
        uint32_t rival = rival_for(s, s->arena, &files, key, run);
        if (rival != QL_NONE && !(r->data.fingerprint && s->in->runs[rival].data.fingerprint))
            return refuse_twins(s, rival, run, "read the same input files", "", err);
    }
    return QL_OK;
}

/* A run accepts an entry that is zero at all its times, so a run of one unsolved source shows only beside the others.
 */
static ql_status check_zeros(const sorting *s, ql_error *err)
{
    for (size_t entry = 0; entry < s->in->entries.count; entry++) {
        const char *paths[QL_CONTENT_NUMBERS + 1] = {0};
        for (const ql_merged_run *run = s->in->runs; run < s->in->runs + s->in->count; run++)
            if (run->data.is_known)
                paths[run->data.contents[entry]] = run->path;
        if (paths[QL_CONTENT_ZEROS] && paths[QL_CONTENT_NUMBERS])
            return ql_fail(err, QL_ERR_INPUT,
                           "%s read only zeros for `%s`, and %s did not. Was it never written? If the zeros are meant, "
                           "add `zeros: allowed` to the entry",
                           paths[QL_CONTENT_ZEROS], s->in->entries.items[entry].name, paths[QL_CONTENT_NUMBERS]);
    }
    return QL_OK;
}

/* Digests miss a changed `take`, which changes every tensor, and a changed weight in runs that have no time in common.
 */
static ql_status check_label(const sorting *s, ql_error *err)
{
    QL_EACH (const uint32_t, label, &s->labels) {
        unsigned uses = s->uses[*label];
        if (s->named[*label] || !(uses & QL_USED_IN_TAKE || uses == QL_USED_ELSEWHERE))
            continue;
        ql_phrase phrase = {0};
        add_difference(&phrase, s, 0, first_to_differ(s, *label), *label);
        return ql_fail(err, QL_ERR_INPUT,
                       "the runs differ in %s, which changes what is computed and not the configuration; if they are "
                       "an ensemble, give --vary %s",
                       phrase.text, s->variables.items[*label].name);
    }
    return QL_OK;
}

/* ---- Their numbers and streams ---- */

static size_t first_run_of(const sorting *s, size_t configuration)
{
    return s->out->items[configuration].runs.items[0];
}

/* Fills `numbers` if the variable is an integer in every configuration. */
static bool read_numbers(const sorting *s, size_t variable, int64_t *numbers)
{
    for (size_t c = 0; c < s->out->count; c++) {
        const char *text = value_of(s, first_run_of(s, c), variable);
        char *end;
        errno = 0;
        numbers[c] = strtoll(text, &end, 10);
        if (end == text || *end || errno)
            return false;
    }
    return true;
}

static bool are_distinct(const sorting *s, const int64_t *numbers, const char *const *streams, size_t twins[2])
{
    ql_numbering seen = {0};
    for (size_t c = 0; c < s->out->count; c++) {
        uint64_t stream = streams ? ql_hash_bytes(streams[c], strlen(streams[c])) : 0;
        uint32_t twin = ql_number(s->arena, &seen, ql_hash_step(stream, numbers ? (uint64_t)numbers[c] : 0));
        if (twin < c) {
            twins[0] = first_run_of(s, twin);
            twins[1] = first_run_of(s, c);
            return false;
        }
    }
    return true;
}

/* The first label that is an integer. Without labels, a named variable of the sources will do, and for a lone
 * configuration the only integer in the paths of its data. QL_NONE if there is none. */
static uint32_t find_numbering(const sorting *s, int64_t *numbers)
{
    QL_EACH (const uint32_t, label, &s->labels)
        if (read_numbers(s, *label, numbers))
            return *label;
    uint32_t found = QL_NONE, candidates = 0;
    for (uint32_t v = 0; !s->labels.count && v < s->variables.count; v++) {
        bool may_number =
            s->out->count > 1 ? s->named[v] : s->uses[v] & QL_USED_IN_PATHS && !(s->uses[v] & QL_USED_IN_SOURCES);
        if (may_number && !s->is_staging[v] && read_numbers(s, v, numbers) &&
            are_distinct(s, numbers, NULL, (size_t[2]){0})) {
            found = v;
            candidates++;
        }
    }
    return candidates == 1 && read_numbers(s, found, numbers) ? found : QL_NONE;
}

/* The values of the other labels that differ. A label that differs for every configuration, such as the folder that
 * its data were staged to, makes no streams. */
static const char *const *name_streams(const sorting *s, uint32_t numbering, const int64_t *numbers)
{
    const char **streams = QL_NEW(s->arena, const char *, s->out->count);
    size_t twins[2];
    QL_EACH (const uint32_t, label, &s->labels)
        for (size_t c = 0, count = *label != numbering && first_to_differ(s, *label) ? s->out->count : 0; c < count;
             c++)
            streams[c] = ql_arena_printf(s->arena, "%s%s%s", streams[c] ? streams[c] : "", streams[c] ? "_" : "",
                                         value_of(s, first_run_of(s, c), *label));
    if (!streams[0] || (are_distinct(s, numbers, NULL, twins) && are_distinct(s, NULL, streams, twins)))
        return NULL;
    return streams;
}

static bool is_fraction(const char *text)
{
    char *end;
    strtod(text, &end);
    return !*end && strchr(text, '.');
}

static ql_status number_by_position(const sorting *s, int64_t *numbers, ql_error *err)
{
    for (size_t c = 0; c < s->out->count; c++)
        numbers[c] = (int64_t)c;
    size_t label = s->labels.count ? s->labels.items[0] : 0, other = s->labels.count ? first_to_differ(s, label) : 0;
    if (other && !s->named[label] && (is_fraction(value_of(s, 0, label)) || is_fraction(value_of(s, other, label))))
        return ql_fail(
            err, QL_ERR_INPUT,
            "the runs differ in %s, which numbers no configurations; if they are an ensemble, give --vary %s",
            differences(s, 0, other).text, s->variables.items[label].name);
    ql_warn(s->in->warnings, (ql_place){0},
            "no variable gives the configurations' numbers, so they count from 0 in the order given; --vary names one");
    return QL_OK;
}

/* Runs of one configuration whose data were staged to a folder each look like streams of one run each. */
static ql_status check_streams(const sorting *s, ql_error *err)
{
    const ql_configurations *out = s->out;
    size_t twins[2];
    if (!out->streams || out->count < 3 || !are_distinct(s, NULL, out->streams, twins) ||
        are_distinct(s, out->numbers, NULL, twins))
        return QL_OK;
    const ql_merged_run *a = &s->in->runs[twins[0]], *b = &s->in->runs[twins[1]];
    if (have_same_sources(a, b) || ql_run_data_compare(&a->data, &b->data).differs_in != QL_NONE)
        return QL_OK;
    return ql_fail(err, QL_ERR_INPUT,
                   "each stream would have one configuration, and two have the same number and differ in %s; name a "
                   "variable that only says where the data were copied to with --staging, and not with --vary",
                   differences(s, twins[0], twins[1]).text);
}

static ql_status number(const sorting *s, ql_error *err)
{
    ql_configurations *out = s->out;
    int64_t *numbers = QL_NEW(s->arena, int64_t, out->count);
    out->numbers = numbers;
    uint32_t numbering = find_numbering(s, numbers);
    if (numbering == QL_NONE)
        return number_by_position(s, numbers, err);
    out->streams = name_streams(s, numbering, numbers);
    QL_TRY(check_streams(s, err));
    size_t twins[2];
    if (!are_distinct(s, numbers, out->streams, twins))
        return refuse_twins(s, twins[0], twins[1], "have the same number", "", err);
    for (size_t c = 1; c < out->count; c++) {
        if (numbers[c] < numbers[c - 1] && (!out->streams || strcmp(out->streams[c], out->streams[c - 1]) == 0)) {
            ql_warn(s->in->warnings, (ql_place){0},
                    "configuration %" PRId64 " comes after %" PRId64 "; they stay in the order of the command line",
                    numbers[c], numbers[c - 1]);
            break;
        }
    }
    ql_warn_of_gaps(s->arena, numbers, out->streams, out->count, s->in->warnings);
    return QL_OK;
}

ql_status ql_find_configurations(ql_arena *arena, const ql_runs_to_merge *runs, ql_configurations *out, ql_error *err)
{
    ql_settings variables = runs->record->variables;
    sorting s = {.arena = arena,
                 .in = runs,
                 .variables = variables,
                 .uses = ql_variable_uses(arena, runs->record),
                 .named = QL_NEW(arena, bool, variables.count),
                 .is_staging = QL_NEW(arena, bool, variables.count),
                 .varies = QL_NEW(arena, bool, variables.count),
                 .configuration_of = QL_NEW(arena, uint32_t, runs->count),
                 .out = out};
    *out = (ql_configurations){.varies = s.varies};
    QL_TRY(find_labels(&s, err));
    QL_TRY(group(&s, err));
    QL_TRY(check_digests(&s, err));
    QL_TRY(check_files(&s, err));
    QL_TRY(check_label(&s, err));
    QL_TRY(check_zeros(&s, err));
    return number(&s, err);
}
