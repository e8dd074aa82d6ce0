#include "io/overwrite/overwrite.h"

#include "base/hash.h"
#include "io/common/atomic_file.h"
#include "io/overwrite/data_files.h"

#include <errno.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { HEAD_SIZE = 4096, MOST_LINKS = 40 };

/* How a file of each kind is known by its first bytes. */
static const struct kind {
    const char *noun;
    const char *start, *mark; /* It begins with the one, and has the other. */
    int words;                /* Or it has so many in every line. */
} kinds[] = {
    [QL_FILE_RESULT] = {"output", NULL, NULL, 0},
    [QL_FILE_CHECKPOINT] = {"checkpoint", "QLOOMCKP", "", 0},
    [QL_FILE_REPORT] = {"report", "{\n  \"", "\n  \"model_peak_bytes\": ", 0},
    [QL_FILE_LEVELS] = {"report of levels", "{\n  \"configurations\": ", "\n  \"matrices\": ", 0},
    [QL_FILE_TRACE] = {"trace", "{\"displayTimeUnit\":\"ms\",\"traceEvents\":[", "", 0},
    [QL_FILE_PICTURE] = {"picture", "<?xml ", "font-size=\"12\">\n<rect width=\"100%\" height=\"100%\"", 0},
    [QL_FILE_DAG] = {"DAG", "# ID SIZE COST [CHILD ...]\n", "", 0},
    [QL_FILE_DOT] = {"drawing", "// Boxes are leaves", "", 0},
    [QL_FILE_ORDER] = {"order", NULL, NULL, 1},
    [QL_FILE_RANKS] = {"list of ranks", NULL, NULL, 2},
};

static ql_status cannot_write(const char *path, int cause, ql_error *err)
{
    return ql_fail(err, QL_ERR_INPUT, "cannot write %s: %s", path, strerror(cause));
}

static bool is_standard_stream(const char *path)
{
    struct stat file, stream;
    for (int descriptor = STDOUT_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (stat(path, &file) == 0 && fstat(descriptor, &stream) == 0 && file.st_dev == stream.st_dev &&
            file.st_ino == stream.st_ino)
            return true;
    return false;
}

/* A node's name in each line, and with two words its rank. The last line may be cut short. A comment or a comma
 * shows a script or a table. */
static bool lists_nodes(const char *text, int words)
{
    size_t lines = 0;
    for (const char *end; (end = strchr(text, '\n')); text = end + 1, lines++) {
        size_t name = strcspn(text, " \t\n#,"), digits = text[name] == ' ' ? strspn(text + name + 1, "0123456789") : 0;
        if (!name || *text == '{' || text[name - 1] == ':' || text + name + (words == 2 ? 1 + digits : 0) != end)
            return false;
    }
    return lines > 0;
}

static bool is_of_kind(const char *path, const struct kind *kind)
{
    char head[HEAD_SIZE + 1] = {0};
    FILE *file = fopen(path, "rbe");
    if (!file)
        return false;
    size_t size = fread(head, 1, HEAD_SIZE, file);
    bool failed = ferror(file);
    fclose(file);
    if (failed)
        return false;
    if (kind->words)
        return !size || (strlen(head) == size && lists_nodes(head, kind->words));
    /* One whose writer was killed as it began counts too, and so does an empty one. */
    size_t length = strlen(kind->start);
    return memcmp(head, kind->start, QL_MIN(size, length)) == 0 && (size < length || strstr(head, kind->mark));
}

/* Where a file that is not there yet would be made: `path` may be a link that leads nowhere. */
static const char *follow_links(ql_arena *arena, const char *path)
{
    char target[PATH_MAX];
    for (int links = 0; links < MOST_LINKS; links++) {
        ssize_t length = readlink(path, target, sizeof target);
        if (length <= 0)
            break;
        const char *folder = *target == '/' ? "" : dirname(ql_arena_printf(arena, "%s", path));
        path = ql_arena_printf(arena, "%s/%.*s", folder, (int)length, target);
    }
    return path;
}

static const char *folder_for(ql_arena *arena, const char *path)
{
    return dirname(ql_arena_printf(arena, "%s", follow_links(arena, path)));
}

static uint64_t identity_of(const struct stat *facts)
{
    return ql_hash_step(facts->st_dev, facts->st_ino);
}

/* Equal for two paths to one regular file, which need not exist yet. 0 for anything else. */
static uint64_t identify(ql_arena *arena, const char *path, bool *exists)
{
    struct stat facts;
    if (stat(path, &facts) == 0) {
        *exists |= S_ISREG(facts.st_mode);
        return S_ISREG(facts.st_mode) ? identity_of(&facts) : 0;
    }
    const char *made = follow_links(arena, path), *slash = strrchr(made, '/'), *name = slash ? slash + 1 : made;
    if (stat(folder_for(arena, path), &facts) != 0)
        return 0;
    return ql_hash_step(identity_of(&facts), ql_hash_bytes(name, strlen(name)));
}

typedef struct check {
    const ql_file_to_write *files;
    size_t count;
    ql_files_read inputs;
    ql_numbering identities;
    QL_VEC(const ql_file_to_write *) identified; /* In that order. */
    bool some_exist, some_are_hdf5;
} check;

static ql_status identify_all(ql_arena *arena, check *c, ql_error *err)
{
    for (const ql_file_to_write *file = c->files; file < c->files + c->count; file++) {
        bool exists = false;
        uint64_t identity = file->path ? identify(arena, file->path, &exists) : 0;
        if (!identity)
            continue;
        uint32_t number = ql_number(arena, &c->identities, identity);
        if (number < c->identified.count)
            return ql_fail(err, QL_ERR_INPUT, "%s is the %s, so it cannot be the %s too", file->path,
                           kinds[c->identified.items[number]->kind].noun, kinds[file->kind].noun);
        QL_PUSH(arena, &c->identified, file);
        c->some_exist |= exists;
        c->some_are_hdf5 |= exists && c->inputs.job && ql_is_hdf5_file(file->path);
    }
    return QL_OK;
}

/* `role` says what the input is to the command. */
static ql_status spare(const check *c, const char *input, const char *role, ql_error *err)
{
    struct stat facts;
    uint32_t number = input && stat(input, &facts) == 0 ? ql_number_find(&c->identities, identity_of(&facts)) : QL_NONE;
    if (number == QL_NONE)
        return QL_OK;
    const ql_file_to_write *file = c->identified.items[number];
    return ql_fail(err, QL_ERR_INPUT, "the %s %s would replace %s, %s; no option allows that", kinds[file->kind].noun,
                   file->path, input, role);
}

static ql_status spare_inputs(ql_arena *arena, const check *c, ql_error *err)
{
    const ql_job *job = c->inputs.job;
    for (size_t i = 0; i < c->inputs.count; i++)
        QL_TRY(spare(c, c->inputs.paths[i], "which this command reads", err));
    for (size_t i = 0; job && i < job->file_count; i++)
        QL_TRY(spare(c, job->files[i].name, i ? "which the job includes" : "which is the job", err));
    for (size_t i = 0; job && i < job->entry_count; i++) {
        const char *role = ql_arena_printf(arena, "which is data of the tensor `%s`", job->entries[i].name);
        ql_paths paths = ql_data_files(arena, &job->entries[i], c->some_are_hdf5);
        for (size_t k = 0; k < paths.count; k++)
            QL_TRY(spare(c, paths.items[k], role, err));
    }
    return QL_OK;
}

static ql_status check_in_place(ql_arena *arena, const ql_file_to_write *file, ql_error *err)
{
    const char *path = file->path;
    struct stat facts;
    if (stat(path, &facts) != 0) {
        bool can_be_made = errno == ENOENT && access(folder_for(arena, path), W_OK | X_OK) == 0;
        return can_be_made ? QL_OK : cannot_write(path, errno, err);
    }
    if (S_ISDIR(facts.st_mode) || access(path, W_OK) != 0)
        return cannot_write(path, S_ISDIR(facts.st_mode) ? EISDIR : errno, err);
    if (file->force || !S_ISREG(facts.st_mode) || is_standard_stream(path) || is_of_kind(path, &kinds[file->kind]))
        return QL_OK;
    return ql_fail(err, QL_ERR_INPUT, "%s already exists, and is not an older %s; --force replaces it", path,
                   kinds[file->kind].noun);
}

static ql_status check_result(const ql_file_to_write *file, ql_error *err)
{
    ql_atomic_file staged;
    QL_TRY(ql_atomic_file_begin(&staged, file->path, file->force, err));
    ql_atomic_file_discard(&staged);
    return QL_OK;
}

/* Inputs come first, so that no message advises --force where it would not help. */
static ql_status check_all(ql_arena *arena, void *context, ql_error *err)
{
    check *c = context;
    QL_TRY(identify_all(arena, c, err));
    if (c->some_exist)
        QL_TRY(spare_inputs(arena, c, err));
    for (const ql_file_to_write *file = c->files; file < c->files + c->count; file++)
        if (file->path)
            QL_TRY(file->kind == QL_FILE_RESULT ? check_result(file, err) : check_in_place(arena, file, err));
    return QL_OK;
}

ql_status ql_overwrite_check(const ql_file_to_write *files, size_t count, ql_files_read inputs, ql_error *err)
{
    check c = {.files = files, .count = count, .inputs = inputs};
    ql_arena *arena = ql_arena_create();
    ql_status status =
        arena ? ql_arena_run(arena, check_all, &c, err) : ql_fail(err, QL_ERR_MEMORY, "out of host memory");
    ql_arena_destroy(arena);
    return status;
}

ql_status ql_open_for_writing(const char *path, FILE **out, ql_error *err)
{
    *out = fopen(path, is_standard_stream(path) ? "ae" : "we");
    return *out ? QL_OK : cannot_write(path, errno, err);
}

ql_status ql_close_written(FILE *file, const char *path, ql_status status, ql_error *err)
{
    bool failed = ferror(file);
    if ((fclose(file) != 0 || failed) && status == QL_OK)
        return cannot_write(path, errno, err);
    return status;
}
