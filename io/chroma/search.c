#include "io/chroma/search.h"

#include "io/chroma/labels.h"

#include <inttypes.h>
#include <string.h>

enum { VALUES_SHOWN = 30, FILES_SHOWN = 4, MOST_TIMES_TRIED = 512 };

/* A stored tensor, or one that follows from it. */
typedef struct chroma_array {
    ql_array base;
    ql_chroma_tensor stored;
    int index[4]; /* For each axis, the stored tensor's. */
    bool is_negated;
    bool is_reversed; /* tau(to, from)[a,b,i,j] = g5[a,a] conj(tau(from, to)[b,a,j,i]) g5[b,b] */
} chroma_array;

static ql_status read_part(const chroma_array *self, const ql_box *box, const int64_t *stride, bool is_negated,
                           char *out, ql_error *err)
{
    ql_chroma_part part = {.retouch = {.negates = {is_negated, is_negated != self->is_reversed}}, .out = out};
    for (int axis = 0; axis < self->base.rank; axis++) {
        part.start[self->index[axis]] = box->start[axis];
        part.count[self->index[axis]] = box->count[axis];
        part.stride[self->index[axis]] = stride[axis];
    }
    return self->stored.database->container->read(&self->stored, &part, err);
}

#define NEGATE_EACH(type)                                                                                              \
    for (size_t i = 0; i < bytes / sizeof(type); i++)                                                                  \
    ((type *)numbers)[i] = -((type *)numbers)[i]

static void negate(void *numbers, size_t bytes, size_t element_bytes)
{
    if (element_bytes == sizeof(ql_complex))
        NEGATE_EACH(double);
    else
        NEGATE_EACH(float);
}

static ql_status chroma_read(ql_array *array, const ql_box *box, void *out, ql_error *err)
{
    const chroma_array *self = (const chroma_array *)array;
    int64_t stride[4] = {0}, bytes = (int64_t)array->element.bytes;
    for (int axis = array->rank - 1; axis >= 0; bytes *= box->count[axis--])
        stride[axis] = bytes;
    QL_TRY(read_part(self, box, stride, self->is_negated, out, err));
    for (int64_t a = 0; self->is_reversed && a < box->count[0]; a++) /* Chroma's g5 is diag(1, 1, -1, -1). */
        for (int64_t b = 0; b < box->count[1]; b++)
            if ((box->start[0] + a) / 2 != (box->start[1] + b) / 2)
                negate((char *)out + a * stride[0] + b * stride[1], (size_t)stride[1], array->element.bytes);
    return QL_OK;
}

static int64_t chroma_prefetch(ql_array *array, const ql_box *box)
{
    (void)box;
    const ql_chroma_tensor *stored = &((const chroma_array *)array)->stored;
    return stored->database->container->prefetch ? stored->database->container->prefetch(stored) : 0;
}

static void chroma_close(ql_array *array)
{
    (void)array;
}

static const ql_array_ops chroma_ops = {.read = chroma_read, .prefetch = chroma_prefetch, .close = chroma_close};

typedef QL_VEC(const ql_chroma_database *) databases;

typedef struct searcher {
    ql_arena *scratch;
    const ql_chroma_search *search;
    const ql_chroma_entry *entry;
    ql_chroma_key key;
    databases files;
    chroma_array found;
    ql_error *err;
} searcher;

static ql_status make_key(searcher *s, const ql_key_value *keys)
{
    const ql_chroma_entry *entry = s->entry;
    const int *at = entry->key;
    s->key = (ql_chroma_key){entry->label, keys[at[QL_CHROMA_TIME]].value,
                             at[QL_CHROMA_SOURCE] < 0 ? 0 : keys[at[QL_CHROMA_SOURCE]].value};
    for (int i = 0; i < 3; i++)
        if (at[QL_CHROMA_X + i] >= 0)
            s->key.label.momentum[i] = (int32_t)QL_MAX(QL_MIN(keys[at[QL_CHROMA_X + i]].value, INT32_MAX), INT32_MIN);
    if (at[QL_CHROMA_PATH] < 0)
        return QL_OK;
    int64_t position = keys[at[QL_CHROMA_PATH]].value;
    if (position < 0 || (size_t)position >= entry->path_count)
        return ql_fail(s->err, QL_ERR_INPUT, "the key `d` is outside `paths`, which has the positions 0..%zu",
                       entry->path_count - 1);
    s->key.label.path = entry->paths[position];
    return QL_OK;
}

static ql_status check_against_job(const searcher *s, const ql_chroma_database *file)
{
    const ql_chroma_entry *entry = s->entry;
    if (file->kind != entry->kind)
        return ql_fail(s->err, QL_ERR_INPUT, "%s needs `chroma: %s`, not `%s`", file->path,
                       ql_chroma_kind_name(file->kind), ql_chroma_kind_name(entry->kind));
    if (file->extent && file->extent != entry->extent)
        return ql_fail(s->err, QL_ERR_INPUT,
                       "%s is from a lattice of %" PRId64 " time slices, but the job's `extent` is %" PRId64,
                       file->path, file->extent, entry->extent);
    if (file->boundary && (file->boundary < 0) != entry->antiperiodic)
        return ql_fail(s->err, QL_ERR_INPUT,
                       "%s was computed with the time `boundary` %speriodic, but the job's is %speriodic", file->path,
                       entry->antiperiodic ? "" : "anti", entry->antiperiodic ? "anti" : "");
    return QL_OK;
}

static ql_status open_files(searcher *s, const ql_key_value *keys, bool may_be_absent)
{
    s->files.count = 0;
    for (const char *pattern = NULL; (pattern = ql_next_file(s->search->entry, pattern));) {
        const ql_chroma_database *file;
        QL_TRY(s->search->open(s->search->context, pattern, keys, may_be_absent, &file, s->err));
        if (!file)
            continue;
        QL_TRY(check_against_job(s, file));
        QL_PUSH(s->scratch, &s->files, file);
    }
    return QL_OK;
}

/* An entry without `mass` takes the first that it meets, and must never meet another. */
static ql_status choose_mass(searcher *s)
{
    char *chosen = s->search->mass;
    if (s->entry->kind != QL_CHROMA_PERAMBULATOR || *s->entry->label.mass)
        return QL_OK;
    QL_EACH (const ql_chroma_database *, file, &s->files) {
        QL_EACH (const struct ql_interned, mass, &(*file)->masses.values.strings) {
            if (!*chosen)
                memcpy(chosen, mass->bytes, mass->size);
            if (strcmp(chosen, mass->bytes) != 0)
                return ql_fail(s->err, QL_ERR_INPUT,
                               "the entry needs a `mass`, since there are several: %s, and %s in %s", chosen,
                               (const char *)mass->bytes, (*file)->path);
        }
    }
    memcpy(s->key.label.mass, chosen, QL_CHROMA_MASS_SIZE);
    return QL_OK;
}

static bool has_other_steps(const searcher *s, const ql_chroma_database *file)
{
    ql_chroma_steps other = s->entry->steps_are_links ? QL_STEPS_DERIVATIVES : QL_STEPS_LINKS;
    return file->steps == other && memcmp(&s->key.label.path, &(ql_chroma_path){0}, sizeof(ql_chroma_path)) != 0;
}

static ql_status find(const searcher *s, const ql_chroma_key *key, ql_chroma_tensor *out)
{
    out->database = NULL;
    for (size_t i = 0; i < s->files.count && !out->database; i++)
        if (!has_other_steps(s, s->files.items[i]))
            QL_TRY(ql_chroma_find(s->files.items[i], key, out, s->err));
    return QL_OK;
}

/* The quarks of a baryon in another order give the same elemental, times the sign of the permutation. */
static const int ORDERS[6][3] = {{0, 1, 2}, {1, 2, 0}, {2, 0, 1}, {1, 0, 2}, {0, 2, 1}, {2, 1, 0}};

static size_t orders_of(const searcher *s)
{
    return s->entry->kind == QL_CHROMA_BARYON ? QL_COUNT(ORDERS) : 1;
}

static ql_chroma_key in_order(ql_chroma_key key, size_t order)
{
    const ql_chroma_path path = key.label.path;
    for (int quark = 0; quark < 3; quark++)
        memcpy(key.label.path.steps[ORDERS[order][quark]], path.steps[quark], sizeof path.steps[quark]);
    return key;
}

static ql_status find_in_any_order(const searcher *s, const ql_chroma_key *key, chroma_array *out)
{
    out->stored.database = NULL;
    for (size_t order = 0; order < orders_of(s) && !out->stored.database; order++) {
        ql_chroma_key stored = in_order(*key, order);
        QL_TRY(find(s, &stored, &out->stored));
        memcpy(out->index, ORDERS[order], sizeof ORDERS[order]);
        out->index[3] = 3;
        out->is_negated = order >= 3;
    }
    return QL_OK;
}

static ql_status find_reversed(searcher *s, const ql_key_value *keys)
{
    const int *at = s->entry->key;
    ql_key_value *swapped = QL_COPY(s->scratch, keys, (size_t)s->search->entry->key_count);
    swapped[at[QL_CHROMA_TIME]] = keys[at[QL_CHROMA_SOURCE]];
    swapped[at[QL_CHROMA_SOURCE]] = keys[at[QL_CHROMA_TIME]];
    QL_TRY(open_files(s, swapped, true));
    QL_TRY(choose_mass(s));
    ql_chroma_key key = {s->key.label, s->key.source, s->key.time};
    for (int side = 0; side < 2; side++)
        memcpy(key.label.phasing[side], s->key.label.phasing[!side], sizeof key.label.phasing[side]);
    s->found = (chroma_array){.index = {1, 0, 3, 2}, .is_reversed = true};
    return find(s, &key, &s->found.stored);
}

/* "0..3, 7" for the sinks or times that exist, or for the sources that have their own time slice or the next. */
static ql_status add_times(const searcher *s, bool of_sources, ql_phrase *text)
{
    int64_t end = QL_MIN(s->entry->extent, MOST_TIMES_TRIED), first = -1;
    for (int64_t t = 0; t <= end; t++) {
        chroma_array found = {0};
        for (int64_t step = 0; t < end && step < (of_sources ? 2 : 1) && !found.stored.database; step++) {
            ql_chroma_key key = {s->key.label, (t + step) % s->entry->extent, of_sources ? t : s->key.source};
            QL_TRY(find_in_any_order(s, &key, &found));
        }
        if (found.stored.database && first < 0) {
            ql_phrase_add(text, "%s%" PRId64, text->length ? ", " : "", first = t);
        } else if (!found.stored.database && first >= 0) {
            if (t - 1 > first)
                ql_phrase_add(text, "..%" PRId64, t - 1);
            first = -1;
        }
    }
    return QL_OK;
}

/* The lists of all the files as one. */
static const ql_chroma_database *unite_lists(const searcher *s)
{
    ql_chroma_database *all = QL_NEW(s->scratch, ql_chroma_database, 1);
    all->kind = s->entry->kind;
    ql_chroma_list *to[] = {&all->masses, &all->momenta, &all->paths, &all->phasings[0], &all->phasings[1]};
    QL_EACH (const ql_chroma_database *, file, &s->files) {
        const ql_chroma_database *f = *file;
        const ql_chroma_list *from[] = {&f->masses, &f->momenta, &f->paths, &f->phasings[0], &f->phasings[1]};
        for (size_t i = 0; i < QL_COUNT(from); i++)
            QL_EACH (const struct ql_interned, value, &from[i]->values.strings)
                ql_chroma_list_add(s->scratch, to[i], value->bytes, value->size, 0);
    }
    return all;
}

/* Names the first part of the label that no file has, and returns the list of those that they do have; or NULL. */
static const ql_chroma_list *add_missing_label(const searcher *s, const ql_chroma_database *all, ql_phrase *text)
{
    const ql_chroma_label *label = &s->key.label;
    for (int side = 0; side < 2; side++) {
        if (ql_chroma_position(&all->phasings[side], label->phasing[side], sizeof label->phasing[side]) == QL_NONE) {
            ql_phrase_add(text, "the %s`phasing` ",
                          all->kind == QL_CHROMA_BARYON ? ""
                          : side                        ? "source's "
                                                        : "sink's ");
            ql_add_triple(text, label->phasing[side]);
            return &all->phasings[side];
        }
    }
    if (all->kind == QL_CHROMA_PERAMBULATOR) {
        if (ql_chroma_position(&all->masses, label->mass, strlen(label->mass) + 1) != QL_NONE)
            return NULL;
        ql_phrase_add(text, "the mass %s", label->mass);
        return &all->masses;
    }
    if (ql_chroma_position(&all->momenta, label->momentum, sizeof label->momentum) == QL_NONE) {
        ql_phrase_add(text, "the momentum ");
        ql_add_triple(text, label->momentum);
        return &all->momenta;
    }
    for (size_t order = 0; order < orders_of(s); order++) {
        ql_chroma_key key = in_order(s->key, order);
        if (ql_chroma_position(&all->paths, &key.label.path, sizeof key.label.path) != QL_NONE)
            return NULL;
    }
    ql_phrase_add(text, "the path ");
    ql_add_path(text, all->kind, &label->path);
    return &all->paths;
}

static ql_status explain_missing(const searcher *s)
{
    ql_phrase files = {0}, what = {0}, times = {0};
    for (size_t i = 0; i < s->files.count && i <= FILES_SHOWN; i++)
        ql_phrase_add(&files, "%s%s", i ? ", " : "", i < FILES_SHOWN ? s->files.items[i]->path : "...");
    const ql_chroma_database *all = unite_lists(s);
    const ql_chroma_list *present = add_missing_label(s, all, &what);
    if (present)
        return ql_fail(s->err, QL_ERR_INPUT, "%s is missing from %s; present: %s", what.text, files.text,
                       present->positions.count ? ql_chroma_list_text(s->scratch, all, present, VALUES_SHOWN) : "none");
    QL_TRY(add_times(s, false, &times));
    for (size_t i = 0; !times.length && i < s->files.count; i++)
        if (has_other_steps(s, s->files.items[i]))
            return ql_fail(s->err, QL_ERR_INPUT, "%s has `use_derivP` %s, so its paths need `steps: %s`",
                           s->files.items[i]->path, s->entry->steps_are_links ? "true" : "false",
                           s->entry->steps_are_links ? "derivatives" : "links");
    if (s->entry->kind != QL_CHROMA_PERAMBULATOR)
        return ql_fail(s->err, QL_ERR_INPUT, "missing from %s, where this momentum and path have %s%s", files.text,
                       times.length ? "the times " : "no time", times.text);
    const char *advice = s->entry->allows_reversed ? "" : "; `reversed: allowed` would try g5-hermiticity";
    if (times.length)
        return ql_fail(s->err, QL_ERR_INPUT,
                       "missing from %s, where the source %" PRId64 " has all spins at the sinks %s%s", files.text,
                       s->key.source, times.text, advice);
    QL_TRY(add_times(s, true, &times));
    return ql_fail(s->err, QL_ERR_INPUT, "missing from %s, where this mass has all spins for %s%s%s", files.text,
                   times.length ? "the sources " : "no source", times.text, advice);
}

static ql_status search_files(searcher *s, const ql_key_value *keys)
{
    QL_TRY(make_key(s, keys));
    QL_TRY(open_files(s, keys, s->entry->allows_reversed));
    QL_TRY(choose_mass(s));
    QL_TRY(find_in_any_order(s, &s->key, &s->found));
    if (!s->found.stored.database && s->entry->allows_reversed)
        QL_TRY(find_reversed(s, keys));
    if (s->found.stored.database)
        return QL_OK;
    QL_TRY(open_files(s, keys, false));
    return explain_missing(s);
}

ql_status ql_chroma_search_tensor(ql_arena *arena, const ql_chroma_search *search, const ql_key_value *keys,
                                  ql_array **out, ql_error *err)
{
    *out = NULL;
    searcher s = {ql_arena_child(arena), search, search->entry->chroma, .err = err};
    ql_status status = search_files(&s, keys);
    ql_arena_destroy(s.scratch);
    QL_TRY(status);
    const ql_chroma_tensor *stored = &s.found.stored;
    QL_TRY(ql_array_create(sizeof(chroma_array), &chroma_ops, out, err, "%s", stored->database->path));
    ql_array *array = &s.found.base;
    *array = **out;
    array->rank = stored->rank;
    for (int axis = 0; axis < array->rank; axis++)
        array->length[axis] = axis + 2 < array->rank && array->rank == 4 ? QL_CHROMA_SPINS : stored->vectors;
    array->element = (ql_element){.kind = 'c', .bytes = stored->element_bytes};
    array->reads_whole = true;
    *(chroma_array *)*out = s.found;
    return QL_OK;
}
