#include "io/store/advice.h"

#include "base/text.h"
#include "formula/characters.h"
#include "io/formats/formats.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

enum { NAMES_SEARCHED = 20000 };

static bool is_missing(const char *path)
{
    return access(path, F_OK) != 0 && errno == ENOENT;
}

/* Habits from a shell, from Windows and from a word processor. */
static const char *advise_on_spelling(ql_arena *arena, const char *name)
{
    const char *pasted = ql_lookalike_text(arena, name);
    if (pasted)
        return ql_arena_printf(arena, "the name has %s", pasted);
    if (*name == '~' || strchr(name, '$'))
        return "`~` and `$NAME` are not expanded: write the path out, or declare a variable and use --set";
    if (strpbrk(name, "*?"))
        return "there are no wildcards: a `{key}` in the name makes one entry of many files";
    return strchr(name, '\\') ? "folders are separated by `/`" : NULL;
}

static const char *nearest_in(ql_arena *arena, const char *folder, const char *name)
{
    char best[NAME_MAX + 1] = "";
    ql_nearest nearest = {.word = name};
    DIR *listing = opendir(folder);
    if (!listing)
        return NULL;
    const struct dirent *file;
    /* cppcheck-suppress readdirCalled ; it is safe on a stream that no other thread has */
    for (int count = 0; count < NAMES_SEARCHED && (file = readdir(listing)); count++) {
        ql_nearest_offer(&nearest, file->d_name);
        if (nearest.best == file->d_name)
            nearest.best = memcpy(best, file->d_name, strlen(file->d_name) + 1);
    }
    closedir(listing);
    return nearest.best ? ql_arena_printf(arena, "%s", best) : NULL;
}

/* `path` ends with its first part that is missing, which starts at `name`. */
static const char *advise_on_part(ql_arena *arena, const char *path, const char *name, bool is_folder)
{
    char target[PATH_MAX];
    ssize_t length = readlink(path, target, sizeof target);
    if (length >= 0)
        return ql_arena_printf(arena, "%s is a link to %.*s, which is not there", path, (int)length, target);
    const char *spelling = advise_on_spelling(arena, name);
    if (spelling)
        return spelling;
    const char *best = nearest_in(arena, ql_arena_printf(arena, "%.*s.", (int)(name - path), path), name);
    /* With another number it is rather another configuration than a slip. */
    if (best)
        best = ql_arena_printf(
            arena, strpbrk(name, "0123456789") ? "the nearest name there is `%s`" : "did you mean `%s`?", best);
    if (!is_folder)
        return best;
    return ql_arena_printf(arena, "there is no folder %s; %s", path,
                           best ? best : "a relative path starts at the folder of the job file");
}

const char *ql_advise_on_names(ql_arena *arena, const char *path, const char *dataset)
{
    if (!ql_file_is_absent(path)) {
        const char *pasted = ql_lookalike_text(arena, dataset);
        return pasted ? ql_arena_printf(arena, "the dataset's name has %s", pasted) : NULL;
    }
    for (size_t start = 0, end;; start = end) {
        start += strspn(path + start, "/");
        end = start + strcspn(path + start, "/");
        const char *leading = ql_arena_printf(arena, "%.*s", (int)end, path);
        if (!path[end] || is_missing(leading))
            return advise_on_part(arena, leading, leading + start, path[end] != '\0');
    }
}
