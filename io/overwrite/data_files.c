#include "io/overwrite/data_files.h"

#include "io/common/hdf5.h"
#include "io/formats/formats.h"
#include "ir/chroma_entry.h"

#include <glob.h>
#include <limits.h>
#include <string.h>

/* Whether some integers for its keys turn the pattern into `name`. A pattern is as in ql_entry. */
static bool matches(const char *pattern, const char *name)
{
    for (; *pattern && (*pattern != '{' || pattern[1] == '{'); pattern += 1 + (*pattern == '{'), name++)
        if (*pattern != *name)
            return false;
    if (!*pattern)
        return !*name;
    const char *rest = strchr(pattern, '}');
    name += strspn(name, " ");
    name += *name == '-';
    while (rest && *name >= '0' && *name <= '9')
        if (matches(rest + 1, ++name))
            return true;
    return false;
}

static void add_matching_files(ql_arena *arena, const char *pattern, ql_paths *paths)
{
    ql_phrase wildcards = {0};
    for (const char *at = pattern; *at; at++) {
        bool is_key = *at == '{' && at[1] != '{' && strchr(at, '}');
        ql_phrase_add(&wildcards, "%s%c", strchr("*?[\\", *at) ? "\\" : "", is_key ? '*' : *at);
        at = is_key ? strchr(at, '}') : at + (*at == '{' && at[1] == '{');
    }
    glob_t found = {0};
    if (glob(wildcards.text, GLOB_NOSORT | GLOB_PERIOD, NULL, &found) == 0)
        for (size_t i = 0; i < found.gl_pathc; i++)
            if (matches(pattern, found.gl_pathv[i]))
                QL_PUSH(arena, paths, ql_arena_printf(arena, "%s", found.gl_pathv[i]));
    globfree(&found);
}

typedef struct walk {
    ql_arena *arena;
    ql_paths *paths;
    hid_t link_access;
    const char *component, *rest; /* Of the dataset's pattern: the name that is looked for, and what follows it. */
} walk;

static void add_path(const walk *w, const char *path)
{
    if (strcmp(w->paths->items[w->paths->count - 1], path) != 0)
        QL_PUSH(w->arena, w->paths, ql_arena_printf(w->arena, "%s", path));
}

/* A file in the middle of a chain of links shows only here. */
static herr_t note_external_link(const char *parent, const char *group, const char *child, const char *object,
                                 unsigned *flags, hid_t access, void *context)
{
    (void)group, (void)child, (void)object, (void)flags, (void)access;
    add_path(context, parent);
    return 0;
}

static void descend(walk w, hid_t group, const char *pattern);

static void add_virtual_sources(const walk *w, hid_t dataset, const char *file)
{
    char name[PATH_MAX];
    hid_t creation = H5Dget_create_plist(dataset);
    ql_array *array = NULL;
    if (H5Pget_layout(creation) == H5D_VIRTUAL && H5Iget_name(dataset, name, sizeof name) > 0)
        ql_format_open(&ql_hdf5_format, file, name, NULL, &array, &(ql_error){0});
    ql_hdf5_release(creation);
    for (size_t at = 0; array && at < array->other_files_size; at += strlen(array->other_files + at) + 1)
        add_path(w, array->other_files + at);
    ql_array_close(array);
}

static herr_t follow(hid_t group, const char *name, const H5L_info_t *link, void *context)
{
    (void)link;
    const walk *w = context;
    if (!matches(w->component, name))
        return 0;
    hid_t object = H5Oopen(group, name, w->link_access);
    char file[PATH_MAX];
    if (object >= 0 && H5Fget_name(object, file, sizeof file) > 0) {
        add_path(w, file);
        if (H5Iget_type(object) == H5I_DATASET)
            add_virtual_sources(w, object, file);
        else
            descend(*w, object, w->rest);
    }
    ql_hdf5_release(object);
    return 0;
}

static void descend(walk w, hid_t group, const char *pattern)
{
    while (*pattern == '/' || strncmp(pattern, "./", 2) == 0)
        pattern++;
    size_t length = strcspn(pattern, "/");
    w.component = ql_arena_printf(w.arena, "%.*s", (int)length, pattern);
    w.rest = pattern + length;
    if (length)
        H5Literate(group, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, follow, &w);
}

static void add_linked_files(ql_arena *arena, const char *dataset, ql_paths *paths)
{
    ql_hdf5_enter();
    walk w = {.arena = arena, .paths = paths, .link_access = H5Pcreate(H5P_LINK_ACCESS)};
    H5Pset_elink_cb(w.link_access, note_external_link, &w);
    for (size_t i = 0, count = paths->count; i < count; i++) {
        hid_t file;
        if (ql_is_hdf5_file(paths->items[i]) && ql_hdf5_open(paths->items[i], &file, &(ql_error){0}) == QL_OK) {
            descend(w, file, dataset);
            ql_hdf5_release(file);
        }
    }
    ql_hdf5_release(w.link_access);
}

ql_paths ql_data_files(ql_arena *arena, const ql_entry *entry, bool follow_links)
{
    ql_paths paths = {0};
    if (entry->kind != QL_ENTRY_FILE)
        return paths;
    for (const char *file = NULL; (file = ql_next_file(entry, file));) {
        add_matching_files(arena, file, &paths);
        if (!entry->dataset)
            add_matching_files(arena, ql_arena_printf(arena, "%s.part_{0}", file), &paths);
    }
    if (entry->dataset && follow_links)
        add_linked_files(arena, entry->dataset, &paths);
    return paths;
}

bool ql_is_hdf5_file(const char *path)
{
    const ql_format *format;
    return ql_format_of(path, &format, &(ql_error){0}) == QL_OK && format == &ql_hdf5_format;
}
