#include "io/store/open_arrays.h"

#include "io/common/phrase.h"

#include <inttypes.h>
#include <string.h>

enum { CACHE_BYTES = 64 << 20 }; /* For all open arrays together, though the newest may take more. */

typedef struct field {
    int key, width;
    bool zeros;
} field;

/* Reads "{0}" or "{0:03d}", and returns what follows it. */
static const char *read_field(const char *pattern, field *out)
{
    char *end;
    *out = (field){.key = (int)strtol(pattern + 1, &end, 10)};
    if (*end == ':') {
        out->zeros = end[1] == '0';
        out->width = (int)strtol(end + 1, &end, 10);
    }
    end += strcspn(end, "}");
    return *end ? end + 1 : end;
}

static uint32_t keys_in(const char *pattern)
{
    uint32_t keys = 0;
    while (pattern && (pattern = strchr(pattern, '{'))) {
        field f;
        if (pattern[1] == '{') {
            pattern += 2;
        } else {
            pattern = read_field(pattern, &f);
            keys |= 1U << f.key;
        }
    }
    return keys;
}

uint32_t ql_keys_in_names(const ql_entry *entry)
{
    return keys_in(entry->file) | keys_in(entry->dataset);
}

static ql_status fill(const char *pattern, const ql_key_value *keys, ql_phrase *out, ql_error *err)
{
    out->length = 0;
    out->text[0] = '\0';
    for (const char *at = pattern; at && *at;) {
        size_t plain = strcspn(at, "{");
        if (plain || at[1] == '{') {
            ql_phrase_add(out, "%.*s", (int)QL_MIN(QL_MAX(plain, 1), sizeof out->text), at);
            at += plain ? plain : 2;
        } else {
            field f;
            at = read_field(at, &f);
            ql_phrase_add(out, f.zeros ? "%0*" PRId64 : "%*" PRId64, f.width, keys[f.key].value);
        }
    }
    if (out->length + 1 == sizeof out->text)
        return ql_fail(err, QL_ERR_INPUT, "the name %.60s... is longer than %zu bytes", out->text, out->length - 1);
    return QL_OK;
}

ql_status ql_fill_names(const ql_entry *entry, const ql_key_value *keys, ql_phrase *file, ql_phrase *dataset,
                        ql_error *err)
{
    QL_TRY(fill(entry->file, keys, file, err));
    return fill(entry->dataset, keys, dataset, err);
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

static void shed_caches(ql_open_arrays *open_arrays)
{
    size_t kept = 0;
    for (size_t bytes = 0; kept < open_arrays->count; kept++) {
        size_t more = open_arrays->places[kept].array->cache_bytes;
        if (kept && more && bytes + more > CACHE_BYTES)
            break;
        bytes += more;
    }
    while (open_arrays->count > kept)
        close_last(open_arrays);
}

static void note_file(ql_open_arrays *open_arrays, uint32_t file, uint64_t stamp)
{
    uint64_t *known = &open_arrays->stamps.items[file];
    if (!*known && stamp) {
        *known = stamp;
        open_arrays->files++;
        open_arrays->fingerprint += stamp;
    }
}

/* Takes over the place's array. */
static ql_status put(ql_open_arrays *open_arrays, struct ql_open_array place, const char *dataset, ql_error *err)
{
    note_file(open_arrays, place.file, place.array->stamp);
    if (dataset && !(place.dataset = strdup(dataset))) {
        ql_status status = ql_fail(err, QL_ERR_MEMORY, "no memory to open %s", place.array->name);
        ql_array_close(place.array);
        return status;
    }
    if (open_arrays->count == QL_MOST_OPEN_ARRAYS)
        close_last(open_arrays);
    open_arrays->places[open_arrays->count++] = place;
    bring_to_front(open_arrays, open_arrays->count - 1);
    shed_caches(open_arrays);
    return QL_OK;
}

ql_status ql_open_arrays_get(ql_arena *arena, ql_open_arrays *open_arrays, const ql_entry *entry,
                             const ql_key_value *keys, ql_array **out, ql_error *err)
{
    ql_phrase path, inside;
    QL_TRY(ql_fill_names(entry, keys, &path, &inside, err));
    const char *dataset = entry->dataset ? inside.text : NULL;
    struct ql_open_array wanted = {.file = ql_intern(arena, &open_arrays->paths, path.text, path.length + 1),
                                   .declarer = entry->dtype || entry->kind != QL_ENTRY_FILE ? entry : NULL};
    while (open_arrays->stamps.count <= wanted.file)
        QL_PUSH(arena, &open_arrays->stamps, 0);
    const ql_array *sibling = NULL;
    for (size_t i = 0; i < open_arrays->count; i++) {
        const struct ql_open_array *place = &open_arrays->places[i];
        if (place->file != wanted.file || place->declarer != wanted.declarer)
            continue;
        if (dataset && place->dataset ? strcmp(dataset, place->dataset) == 0 : dataset == place->dataset) {
            *out = bring_to_front(open_arrays, i);
            return QL_OK;
        }
        sibling = place->array;
    }
    if (entry->kind == QL_ENTRY_FILE)
        ql_watch_add(arena, &open_arrays->watch, path.text);
    if (entry->kind == QL_ENTRY_SUPPLIED)
        QL_TRY(ql_supplies_open(open_arrays->supplies, path.text, &wanted.array, err));
    else
        QL_TRY(ql_array_open(entry, path.text, dataset, sibling, &wanted.array, err));
    QL_TRY(put(open_arrays, wanted, dataset, err));
    for (size_t at = 0; at < wanted.array->other_files_size; at += strlen(wanted.array->other_files + at) + 1)
        ql_watch_add(arena, &open_arrays->watch, wanted.array->other_files + at);
    *out = wanted.array;
    return QL_OK;
}
