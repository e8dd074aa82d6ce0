/* The files of a job, their sections, and the variables that they declare. */
#include "base/text.h"
#include "io/job/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_BYTES = 512 << 20, MOST_FILES = 4096, MOST_INCLUDE_DEPTH = 64, READ_SIZE = 1 << 16 };

const char *const ql_section_names[QL_SECTION_COUNT] = {"format",      "variables",  "include", "time",     "spin",
                                                        "sets",        "tensors",    "quarks",  "currents", "define",
                                                        "correlators", "elementals", "hadrons", "channels"};

typedef struct loader {
    ql_job_reader *r;
    size_t bytes;
    int depth;
    QL_VEC(struct identity {
        dev_t device;
        ino_t inode;
        bool is_open; /* Its includes are being read. */
    })
    identities;
    QL_VEC(const ql_yaml *) variable_keys;
} loader;

const char *ql_folder_of(ql_job_reader *r, const ql_yaml *node)
{
    const char *path = r->files.items[node->file].name, *slash = strrchr(path, '/');
    return ql_arena_printf(r->scratch, "%.*s", slash ? (int)(slash + 1 - path) : 0, path);
}

typedef struct reading {
    int descriptor;
    size_t expected, most;
    QL_VEC(char) text;
    int error;
} reading;

/* It may be a pipe, whose size is not known. Stops past `most` bytes. */
static ql_status read_all(ql_arena *arena, void *context, ql_error *err)
{
    (void)err;
    reading *in = context;
    QL_RESERVE(arena, &in->text, in->expected + 2);
    for (ssize_t got = 1; got && !in->error && in->text.count <= in->most;) {
        if (in->text.count + 1 == in->text.capacity)
            QL_RESERVE(arena, &in->text, in->text.count + READ_SIZE);
        size_t room = QL_MIN(in->text.capacity - 1, in->most + 1) - in->text.count;
        got = read(in->descriptor, in->text.items + in->text.count, room);
        in->text.count += got > 0 ? (size_t)got : 0;
        in->error = got < 0 && errno != EINTR ? errno : 0;
    }
    in->text.items[in->text.count] = '\0';
    return QL_OK;
}

static ql_status too_large(const loader *l, const char *path, ql_place place)
{
    return ql_fail_at(l->r->err, place, "`%s` is too large: the limit for a job's files is %d MiB", path,
                      MOST_BYTES >> 20);
}

static ql_status unreadable(const loader *l, const char *path, ql_place place, int error)
{
    return ql_fail_at(l->r->err, place, "cannot read the %s `%s`: %s", place.file ? "included file" : "job file", path,
                      strerror(error));
}

static ql_status read_file(loader *l, const char *path, ql_place place, size_t expected, const char **text,
                           size_t *size)
{
    reading in = {.expected = expected, .most = MOST_BYTES - l->bytes};
    if (expected > in.most)
        return too_large(l, path, place);
    in.descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (in.descriptor < 0)
        return unreadable(l, path, place, errno);
    ql_status status = ql_arena_run(l->r->draft.arena, read_all, &in, l->r->err);
    close(in.descriptor);
    QL_TRY(status);
    if (in.error)
        return unreadable(l, path, place, in.error);
    *text = in.text.items;
    *size = in.text.count;
    return QL_OK;
}

static const char *value_in(const char *setting, const char *name, const char *otherwise)
{
    size_t length = strlen(name);
    return setting && !strncmp(setting, name, length) && setting[length] == '=' ? setting + length + 1 : otherwise;
}

static const char *setting_of(const ql_job_reader *r, const char *name, const char *value)
{
    for (size_t i = 0; i < r->options->setting_count; i++)
        value = value_in(r->options->settings[i], name, value);
    return value_in(r->options->each, name, value);
}

/* The job file's own default outranks an included file's. */
static ql_status declare_variable(loader *l, const ql_yaml *key)
{
    ql_job_reader *r = l->r;
    ql_arena *arena = r->draft.arena;
    ql_text text = ql_literal_text(key);
    ql_scanner scanner = ql_scan(&r->draft, &text);
    uint32_t name;
    QL_TRY(ql_scan_name(&scanner, "the name of a variable", &name));
    if (*scanner.at)
        return ql_fail_at(r->err, ql_yaml_place(r, key),
                          "`%.200s` cannot name a variable: a name is letters, digits and `_`%s", key->text,
                          *scanner.at == ':' ? "; YAML needs a space after a key's `:`" : "");
    if (key[1].kind != QL_YAML_SCALAR)
        return ql_wrong_kind(r, key + 1, ql_arena_printf(r->scratch, "the variable `%s`", key->text),
                             "one value (several numbers go in quotes: \"0, 8\")");
    const char *word = ql_draft_text(&r->draft, name);
    uint32_t number = ql_intern(r->scratch, &r->variable_names, word, strlen(word));
    if (number < l->variable_keys.count) {
        ql_place first = ql_yaml_place(r, l->variable_keys.items[number]);
        if (l->variable_keys.items[number]->file == 0)
            return QL_OK;
        return ql_fail_at(r->err, ql_yaml_place(r, key), "the variable `%s` is declared twice: it is also at %s:%u",
                          word, first.file, first.line);
    }
    QL_PUSH(r->scratch, &l->variable_keys, key);
    QL_PUSH(arena, &r->variables,
            (ql_named_text){word, ql_arena_printf(arena, "%s", setting_of(r, word, key[1].text))});
    return QL_OK;
}

static ql_status add_section(loader *l, ql_section section, const ql_yaml *value)
{
    ql_job_reader *r = l->r;
    ql_job *job = r->draft.job;
    ql_yaml_nodes *nodes = &r->sections[section];
    if (section != QL_SECTION_VARIABLES)
        job->ensemble_fingerprint = ql_hash_step(ql_hash_step(job->ensemble_fingerprint, section), value->hash);
    if (section != QL_SECTION_VARIABLES && section < QL_SECTION_SETS) {
        QL_PUSH(r->scratch, nodes, value);
        return QL_OK;
    }
    if (value->kind == QL_YAML_SCALAR && !value->count)
        return QL_OK;
    if (value->kind != QL_YAML_MAPPING)
        return ql_wrong_kind(r, value, ql_arena_printf(r->scratch, "`%s`", ql_section_names[section]),
                             "a mapping of `name: ...` entries");
    QL_EACH_KEY (key, value) {
        QL_PUSH(r->scratch, nodes, key);
        if (section == QL_SECTION_VARIABLES)
            QL_TRY(declare_variable(l, key));
    }
    return QL_OK;
}

static ql_status load_file(loader *l, const char *path, ql_place place);

static ql_status include(loader *l, const ql_yaml *node)
{
    ql_job_reader *r = l->r;
    ql_yaml list = ql_as_list(node);
    if (++l->depth > MOST_INCLUDE_DEPTH)
        return ql_fail_at(r->err, ql_yaml_place(r, node), "includes are nested too deeply: the limit is %d levels",
                          MOST_INCLUDE_DEPTH);
    QL_EACH_ITEM (item, &list) {
        ql_text text;
        QL_TRY(ql_read_text(r, item, "a file to include", &text));
        if (!*text.chars)
            return ql_wrong_kind(r, item, "a file to include", "a path");
        const char *folder = *text.chars == '/' ? "" : ql_folder_of(r, item);
        QL_TRY(load_file(l, ql_arena_printf(r->draft.arena, "%s%s", folder, text.chars), ql_yaml_place(r, item)));
    }
    l->depth--;
    return QL_OK;
}

/* A later format may have other sections, so this comes before they are looked at. */
static ql_status check_format(ql_job_reader *r, const ql_yaml *root)
{
    if (root->kind != QL_YAML_MAPPING)
        return QL_OK;
    QL_EACH_KEY (key, root)
        if (!strcmp(key->text, "format") && key[1].kind == QL_YAML_SCALAR && !strchr(key[1].text, '{'))
            return ql_read_format(r, key + 1);
    return QL_OK;
}

ql_status ql_read_format(ql_job_reader *r, const ql_yaml *node)
{
    int64_t format;
    QL_TRY(ql_read_integer(r, node, "`format`", INT64_MIN, &format));
    if (format == 1)
        return QL_OK;
    return ql_fail_at(r->err, ql_yaml_place(r, node), "this job has format %.40s, but this version reads only format 1",
                      node->text);
}

static ql_status add_file(loader *l, ql_named_text file, size_t size, ql_place place)
{
    ql_job_reader *r = l->r;
    l->bytes += size;
    if (l->bytes > MOST_BYTES)
        return too_large(l, file.name, place);
    if (r->files.count == MOST_FILES)
        return ql_fail_at(r->err, place, "too many included files: the limit is %d", MOST_FILES);
    QL_PUSH(r->draft.arena, &r->files, file);
    r->draft.job->files = r->files.items;
    r->draft.job->file_count = r->files.count;
    ql_yaml root;
    QL_TRY(ql_yaml_read(r->scratch, file, size, (uint16_t)(r->files.count - 1), &root, r->err));
    if (root.kind == QL_YAML_SCALAR && !root.count)
        return QL_OK;
    QL_TRY(check_format(r, &root));
    const ql_yaml *values[QL_SECTION_COUNT];
    QL_TRY(ql_read_fields(r, &root, "the job", ql_section_names, QL_SECTION_COUNT, values));
    for (ql_section section = 0; section < QL_SECTION_COUNT; section++) {
        if (values[section])
            QL_TRY(add_section(l, section, values[section]));
        if (values[section] && section == QL_SECTION_INCLUDE)
            QL_TRY(include(l, values[section]));
    }
    return QL_OK;
}

/* A file that is reached twice is read once. */
static ql_status load_file(loader *l, const char *path, ql_place place)
{
    struct stat status;
    if (stat(path, &status))
        return unreadable(l, path, place, errno);
    QL_EACH (struct identity, known, &l->identities)
        if (known->device == status.st_dev && known->inode == status.st_ino)
            return known->is_open ? ql_fail_at(l->r->err, place, "`%s` includes itself, in a cycle", path) : QL_OK;
    size_t at = l->identities.count, size = 0;
    QL_PUSH(l->r->scratch, &l->identities, (struct identity){status.st_dev, status.st_ino, true});
    const char *text = "";
    QL_TRY(read_file(l, path, place, S_ISREG(status.st_mode) ? (size_t)status.st_size : 0, &text, &size));
    QL_TRY(add_file(l, (ql_named_text){path, text}, size, place));
    l->identities.items[at].is_open = false;
    return QL_OK;
}

static ql_status check_setting(ql_job_reader *r, const char *option, const char *setting)
{
    size_t length = strcspn(setting, "=");
    if (!setting[length])
        return ql_fail(r->err, QL_ERR_INPUT, "%s needs NAME=VALUE, not `%.200s`", option, setting);
    if (ql_intern_find(&r->variable_names, setting, length) != QL_NONE)
        return QL_OK;
    ql_nearest nearest = {.word = ql_arena_printf(r->scratch, "%.*s", (int)length, setting)};
    QL_EACH (ql_named_text, variable, &r->variables)
        ql_nearest_offer(&nearest, variable->name);
    return ql_fail_at(r->err, ((ql_place){r->files.items->name, 0, 0}),
                      "%s names `%.200s`, which the job's `variables` do not declare%s", option, nearest.word,
                      ql_suggestion(r->scratch, nearest.best));
}

ql_status ql_read_job_files(ql_job_reader *r, const char *path, const char *text, size_t size)
{
    ql_job *job = r->draft.job;
    loader l = {.r = r};
    path = ql_arena_printf(r->draft.arena, "%s", path);
    if (text) {
        char *copy = QL_NEW(r->draft.arena, char, size + 1);
        QL_TRY(add_file(&l, (ql_named_text){path, memcpy(copy, text, size)}, size, (ql_place){0}));
    } else {
        QL_TRY(load_file(&l, path, (ql_place){0}));
    }
    for (size_t i = 0; i < r->options->setting_count; i++)
        QL_TRY(check_setting(r, "--set", r->options->settings[i]));
    if (r->options->each)
        QL_TRY(check_setting(r, "--each", r->options->each));
    job->variables = r->variables.items;
    job->variable_count = r->variables.count;
    job->fingerprint = job->ensemble_fingerprint;
    job->plan_fingerprint = ql_hash_step(job->plan_fingerprint, job->ensemble_fingerprint);
    QL_EACH (ql_named_text, variable, &r->variables) /* A sum, since their order means nothing. */
        job->fingerprint += ql_hash_step(ql_hash_bytes(variable->name, strlen(variable->name)),
                                         ql_hash_bytes(variable->text, strlen(variable->text)));
    return QL_OK;
}
