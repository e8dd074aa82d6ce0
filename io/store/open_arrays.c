#include "io/store/open_arrays.h"

#include "io/formats/formats.h"
#include "io/formats/views.h"

#include <inttypes.h>
#include <string.h>

uint32_t ql_keys_in_names(const ql_entry *entry)
{
    return ql_keys_in_pattern(entry->file) | ql_keys_in_pattern(entry->dataset);
}

ql_status ql_fill_pattern(const char *pattern, const ql_key_value *keys, ql_phrase *out, ql_error *err)
{
    out->length = 0;
    out->text[0] = '\0';
    for (const char *at = pattern; at && *at;) {
        size_t plain = strcspn(at, "{");
        if (plain || at[1] == '{') {
            ql_phrase_add(out, "%.*s", (int)QL_MIN(QL_MAX(plain, 1), sizeof out->text), at);
            at += plain ? plain : 2;
        } else {
            ql_pattern_field f;
            at = ql_read_pattern_field(at, &f);
            ql_phrase_add(out, f.zeros ? "%0*" PRId64 : "%*" PRId64, f.width, keys[f.key].value);
        }
    }
    if (out->length + 1 == sizeof out->text)
        return ql_fail(err, QL_ERR_INPUT, "the name %.60s... is longer than %zu bytes", out->text, out->length - 1);
    return QL_OK;
}

static void close_last(ql_open_arrays *open_arrays)
{
    struct ql_open_array *place = &open_arrays->places[--open_arrays->count];
    ql_array_close(place->array);
    free(place->dataset);
}

void ql_open_arrays_close(ql_open_arrays *open_arrays)
{
    while (open_arrays->count)
        close_last(open_arrays);
}

static ql_array *bring_to_front(ql_open_arrays *open_arrays, size_t at)
{
    struct ql_open_array place = open_arrays->places[at];
    memmove(open_arrays->places + 1, open_arrays->places, at * sizeof place);
    open_arrays->places[0] = place;
    return place.array;
}

uint32_t ql_open_arrays_number(ql_arena *arena, ql_open_arrays *open_arrays, const char *path)
{
    uint32_t number = ql_intern(arena, &open_arrays->paths, path, strlen(path) + 1);
    while (open_arrays->stamps.count <= number)
        QL_PUSH(arena, &open_arrays->stamps, 0);
    return number;
}

void ql_open_arrays_note(ql_arena *arena, ql_open_arrays *open_arrays, uint32_t file, uint64_t stamp,
                         const ql_array *array)
{
    uint64_t *known = &open_arrays->stamps.items[file];
    if (!*known && stamp) {
        *known = stamp;
        open_arrays->files++;
        open_arrays->fingerprint += stamp;
    }
    for (size_t at = 0; array && at < array->other_files_size; at += strlen(array->other_files + at) + 1)
        ql_watch_add(arena, &open_arrays->watch, array->other_files + at);
}

/* Takes over the place's array. */
static ql_status put(ql_open_arrays *open_arrays, struct ql_open_array place, const char *dataset, ql_error *err)
{
    if (dataset && !(place.dataset = strdup(dataset))) {
        ql_status status = ql_fail(err, QL_ERR_MEMORY, "no memory to open %s", place.array->name);
        ql_array_close(place.array);
        return status;
    }
    if (open_arrays->count == QL_MOST_OPEN_ARRAYS)
        close_last(open_arrays);
    open_arrays->places[open_arrays->count++] = place;
    bring_to_front(open_arrays, open_arrays->count - 1);
    return QL_OK;
}

ql_status ql_open_arrays_get(ql_arena *arena, ql_open_arrays *open_arrays, const ql_entry *entry,
                             const ql_key_value *keys, ql_array **out, ql_error *err)
{
    ql_phrase path, inside;
    QL_TRY(ql_fill_pattern(entry->file, keys, &path, err));
    QL_TRY(ql_fill_pattern(entry->dataset, keys, &inside, err));
    const char *dataset = entry->dataset ? inside.text : NULL;
    bool is_declared = entry->dtype || entry->kind != QL_ENTRY_FILE || entry->last_axis_is_complex || entry->is_packed;
    struct ql_open_array wanted = {.file = ql_open_arrays_number(arena, open_arrays, path.text),
                                   .declarer = is_declared ? entry : NULL};
    const ql_array *sibling = NULL;
    for (size_t i = 0; i < open_arrays->count; i++) {
        const struct ql_open_array *place = &open_arrays->places[i];
        if (place->file != wanted.file || place->declarer != wanted.declarer)
            continue;
        if (dataset && place->dataset ? strcmp(dataset, place->dataset) == 0 : dataset == place->dataset) {
            *out = bring_to_front(open_arrays, i);
            return QL_OK;
        }
        sibling = place->array->format ? place->array : NULL;
    }
    if (entry->kind == QL_ENTRY_FILE)
        ql_watch_add(arena, &open_arrays->watch, path.text);
    if (entry->kind == QL_ENTRY_SUPPLIED)
        QL_TRY(ql_supplies_open(open_arrays->supplies, path.text, &wanted.array, err));
    else
        QL_TRY(ql_array_open(entry, path.text, dataset, sibling, &wanted.array, err));
    ql_status status = ql_array_view(entry, &wanted.array, err);
    if (status != QL_OK) {
        ql_array_close(wanted.array);
        return status;
    }
    QL_TRY(put(open_arrays, wanted, dataset, err));
    ql_open_arrays_note(arena, open_arrays, wanted.file, wanted.array->stamp, wanted.array);
    *out = wanted.array;
    return QL_OK;
}
