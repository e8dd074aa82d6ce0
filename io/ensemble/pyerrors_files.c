#include "io/ensemble/pyerrors_files.h"

#include "io/common/atomic_file.h"
#include "io/overwrite/overwrite.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

/* A dot would make one stream's stem the start of another's. */
static const char *stream_in_name(ql_arena *arena, const char *stream)
{
    char *name = ql_arena_printf(arena, "%s.", stream);
    for (char *c = name; c[1]; c++)
        if (*c == '/' || *c == '.' || (unsigned char)*c < ' ')
            *c = '_';
    return name;
}

static bool is_number_and_suffix(const char *text)
{
    size_t digits = strspn(text + (*text == '-'), "0123456789");
    return digits > 0 && strcmp(text + (*text == '-') + digits, ".h5") == 0;
}

/* Whether an export wrote the file and, with `of_a_stream`, one with streams. */
static bool is_exported(const char *path, bool of_a_stream)
{
    hid_t file;
    if (!ql_is_hdf5_file(path) || ql_hdf5_open(path, &file, &(ql_error){0}) != QL_OK)
        return false;
    bool is = H5Aexists(file, "separations") > 0 && (!of_a_stream || H5Aexists(file, "stream") > 0);
    ql_hdf5_release(file);
    return is;
}

static ql_paths names_in(ql_arena *arena, const char *folder)
{
    ql_paths names = {0};
    DIR *listing = opendir(*folder ? folder : ".");
    if (!listing)
        return names;
    // cppcheck-suppress readdirCalled ; it is safe on a listing that no other thread has.
    for (const struct dirent *entry; (entry = readdir(listing));)
        QL_PUSH(arena, &names, ql_arena_printf(arena, "%s", entry->d_name));
    closedir(listing);
    return names;
}

/* `stem` ends in its dot. STEM.NAME.NUMBER.h5 without a stream of its own is an export under another stem. */
static void find_older(ql_arena *arena, const char *stem, const ql_interner *streams, ql_paths *older, ql_paths *strays)
{
    const char *slash = strrchr(stem, '/'), *start = slash ? slash + 1 : stem;
    const char *folder = ql_arena_printf(arena, "%.*s", (int)(start - stem), stem);
    ql_paths names = names_in(arena, folder);
    for (size_t i = 0, length; i < names.count; i++) {
        bool is_stray = ql_atomic_file_is_temporary(names.items[i], &length);
        const char *name = is_stray ? ql_arena_printf(arena, "%.*s", (int)length, names.items[i] + 1) : names.items[i];
        if (strncmp(name, start, strlen(start)) != 0)
            continue;
        const char *rest = name + strlen(start), *dot = strchr(rest, '.');
        const char *path = ql_arena_printf(arena, "%s%s", folder, names.items[i]);
        if (is_number_and_suffix(rest) || (dot && is_number_and_suffix(dot + 1) &&
                                           (ql_intern_find(streams, rest, (size_t)(dot + 1 - rest)) != QL_NONE ||
                                            (!is_stray && is_exported(path, true)))))
            QL_PUSH(arena, is_stray ? strays : older, path);
    }
}

static ql_status name_files(ql_arena *arena, const char *stem, const ql_contents *contents, ql_interner *streams,
                            ql_paths *paths, ql_error *err)
{
    const char **names = QL_NEW(arena, const char *, contents->configuration_count); /* Of the streams. */
    for (size_t c = 0; c < contents->configuration_count; c++) {
        const char *stream = contents->streams ? stream_in_name(arena, contents->streams[c]) : "";
        uint32_t number = ql_intern(arena, streams, stream, strlen(stream));
        if (contents->streams && !names[number])
            names[number] = contents->streams[c];
        if (contents->streams && strcmp(names[number], contents->streams[c]) != 0)
            return ql_fail(err, QL_ERR_INPUT, "the streams `%s` and `%s` would both have the stem %s%s", names[number],
                           contents->streams[c], stem, stream);
        QL_PUSH(arena, paths, ql_arena_printf(arena, "%s%s%" PRId64 ".h5", stem, stream, contents->configurations[c]));
    }
    return QL_OK;
}

ql_status ql_pyerrors_files_find(ql_arena *arena, const char *stem, const ql_ensemble *ensemble, bool force,
                                 ql_pyerrors_files *out, ql_error *err)
{
    size_t length = strlen(stem);
    stem = ql_arena_printf(arena, "%.*s.", (int)length - (length > 3 && strcmp(stem + length - 3, ".h5") == 0 ? 3 : 0),
                           stem);
    *out = (ql_pyerrors_files){0};
    ql_interner streams = {0}, paths = {0};
    ql_paths strays = {0};
    QL_TRY(name_files(arena, stem, &ensemble->contents, &streams, &out->written, err));
    find_older(arena, stem, &streams, &out->older, &strays);

    QL_VEC(ql_file_to_write) files = {0};
    for (size_t i = 0; i < out->written.count + out->older.count; i++) {
        const char *path = i < out->written.count ? out->written.items[i] : out->older.items[i - out->written.count];
        if (ql_intern(arena, &paths, path, strlen(path)) == files.count)
            QL_PUSH(arena, &files, (ql_file_to_write){path, QL_FILE_RESULT, force});
    }
    const ql_files_read inputs = {ensemble->options->paths, ensemble->options->count, NULL};
    QL_TRY(ql_overwrite_check(files.items, files.count, inputs, err));
    for (size_t i = out->written.count; i < files.count; i++)
        if (!is_exported(files.items[i].path, false))
            return ql_fail(err, QL_ERR_INPUT,
                           "pyerrors would load %s with this export, and it is no older export to be removed; choose "
                           "another stem",
                           files.items[i].path);
    for (size_t i = 0; i < strays.count; i++)
        QL_PUSH(arena, &out->older, strays.items[i]);
    return QL_OK;
}

ql_status ql_pyerrors_files_remove_older(const ql_pyerrors_files *files, ql_error *err)
{
    for (size_t i = 0; i < files->older.count; i++)
        if (unlink(files->older.items[i]) != 0 && errno != ENOENT)
            return ql_fail(err, QL_ERR_INPUT, "cannot remove %s: %s", files->older.items[i], strerror(errno));
    return QL_OK;
}
