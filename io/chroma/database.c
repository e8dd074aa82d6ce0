#include "io/chroma/database.h"

#include <string.h>

void ql_chroma_list_add(ql_arena *arena, ql_chroma_list *list, const void *value, size_t size, size_t position)
{
    if (ql_intern(arena, &list->values, value, size) == list->positions.count)
        QL_PUSH(arena, &list->positions, (uint32_t)position);
}

uint32_t ql_chroma_position(const ql_chroma_list *list, const void *value, size_t size)
{
    uint32_t number = ql_intern_find(&list->values, value, size);
    return number == QL_NONE ? QL_NONE : list->positions.items[number];
}

typedef struct opening {
    const char *path;
    bool keeps_descriptor;
    ql_chroma_database *database;
} opening;

static ql_status open_database(ql_arena *arena, void *context, ql_error *err)
{
    const opening *o = context;
    const ql_format *format;
    QL_TRY(ql_format_of(o->path, &format, err));
    if (format != &ql_filedb_format && format != &ql_sbt_format)
        return ql_fail(err, QL_ERR_INPUT, "%s is not one of Chroma's .sdb or .sbt files; leave out `chroma`", o->path);
    o->database->path = ql_arena_printf(arena, "%s", o->path);
    o->database->container = format == &ql_sbt_format ? &ql_sbt_container : &ql_sdb_container;
    return o->database->container->open(o->database, o->keeps_descriptor, err);
}

ql_status ql_chroma_open(const char *path, bool keeps_descriptor, ql_chroma_database **out, ql_error *err)
{
    *out = calloc(1, sizeof **out);
    ql_status status = *out && ((*out)->arena = ql_arena_create())
                           ? ql_arena_run((*out)->arena, open_database, &(opening){path, keeps_descriptor, *out}, err)
                           : ql_fail(err, QL_ERR_MEMORY, "no memory to open %s", path);
    if (status != QL_OK) {
        ql_chroma_close(*out);
        *out = NULL;
    }
    return status;
}

void ql_chroma_close(ql_chroma_database *database)
{
    if (!database)
        return;
    ql_array_close(database->sbt);
    ql_input_close(&database->input);
    ql_arena_destroy(database->arena);
    free(database);
}

static bool lists(const ql_chroma_list *list, const void *value, size_t size)
{
    return ql_chroma_position(list, value, size) != QL_NONE;
}

ql_status ql_chroma_find(const ql_chroma_database *database, const ql_chroma_key *key, ql_chroma_tensor *out,
                         ql_error *err)
{
    const ql_chroma_label *label = &key->label;
    *out = (ql_chroma_tensor){.rank = ql_chroma_rank(database->kind)};
    bool is_listed = database->kind == QL_CHROMA_PERAMBULATOR
                         ? lists(&database->masses, label->mass, strlen(label->mass) + 1)
                         : lists(&database->momenta, label->momentum, sizeof label->momentum) &&
                               lists(&database->paths, &label->path, sizeof label->path);
    for (int side = 0; side < 2; side++)
        is_listed = is_listed && lists(&database->phasings[side], label->phasing[side], sizeof label->phasing[side]);
    if (!is_listed || QL_MIN(key->time, key->source) < 0 || QL_MAX(key->time, key->source) > INT32_MAX)
        return QL_OK;
    return database->container->find(database, key, out, err);
}
