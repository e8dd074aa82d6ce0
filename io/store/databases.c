#include "io/store/databases.h"

#include <string.h>

enum { MOST_DESCRIPTORS = 128 };

typedef struct opener {
    ql_arena *arena;
    ql_databases *databases;
    ql_open_arrays *open_arrays;
} opener;

static ql_status open_anew(const opener *o, const char *path, uint32_t number, ql_error *err)
{
    ql_databases *databases = o->databases;
    struct ql_known_file *file = &databases->files.items[number];
    ql_watch_add(o->arena, &o->open_arrays->watch, path);
    QL_RESERVE(o->arena, &databases->owned, databases->owned.count + 1);
    ql_status status = ql_chroma_open(path, databases->owned.count < MOST_DESCRIPTORS, &file->database, err);
    if (status == QL_ERR_INPUT)
        file->refusal = ql_arena_printf(o->arena, "%s", err->message);
    QL_TRY(status);
    QL_PUSH(o->arena, &databases->owned, file->database);
    ql_open_arrays_note(o->arena, o->open_arrays, number, file->database->stamp, file->database->sbt);
    return QL_OK;
}

static ql_status open_database(void *context, const char *pattern, const ql_key_value *keys, bool may_be_absent,
                               const ql_chroma_database **out, ql_error *err)
{
    const opener *o = context;
    ql_phrase path;
    *out = NULL;
    QL_TRY(ql_fill_pattern(pattern, keys, &path, err));
    uint32_t number = ql_open_arrays_number(o->arena, o->open_arrays, path.text);
    while (o->databases->files.count <= number)
        QL_PUSH(o->arena, &o->databases->files, (struct ql_known_file){0});
    const struct ql_known_file *file = &o->databases->files.items[number];
    if (!file->database && may_be_absent && ql_keys_in_pattern(pattern) && ql_file_is_absent(path.text))
        return QL_OK;
    if (file->refusal)
        return ql_fail(err, QL_ERR_INPUT, "%s", file->refusal);
    if (!file->database)
        QL_TRY(open_anew(o, path.text, number, err));
    *out = file->database;
    return QL_OK;
}

ql_status ql_databases_get(ql_arena *arena, ql_databases *databases, ql_open_arrays *open_arrays, const ql_entry *entry,
                           const ql_key_value *keys, ql_array **out, ql_error *err)
{
    size_t number = ql_number(arena, &databases->entries, (uintptr_t)entry);
    while (databases->masses.count <= number)
        QL_PUSH(arena, &databases->masses, QL_NEW(arena, char, QL_CHROMA_MASS_SIZE));
    opener o = {arena, databases, open_arrays};
    return ql_chroma_search_tensor(
        arena, &(ql_chroma_search){entry, databases->masses.items[number], open_database, &o}, keys, out, err);
}

void ql_databases_forget(ql_databases *databases)
{
    databases->files.count = 0;
}

void ql_databases_close(ql_databases *databases)
{
    QL_EACH (ql_chroma_database *, database, &databases->owned)
        ql_chroma_close(*database);
    *databases = (ql_databases){0};
}
