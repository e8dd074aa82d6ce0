#include "io/redstar/import.h"

#include "io/common/atomic_file.h"
#include "io/common/file.h"
#include "io/overwrite/overwrite.h"
#include "io/redstar/job_text.h"

#include <errno.h>
#include <string.h>

enum { MOST_DOUBTS = 10 }; /* That get a warning each. */

static int compare_refusals(const void *a, const void *b)
{
    const ql_redstar_refusal *x = a, *y = b;
    return x->line != y->line ? QL_COMPARE(x->line, y->line) : strcmp(x->message, y->message);
}

static ql_status report_refusals(ql_redstar_document *d, const ql_warnings *to, ql_error *err)
{
    QL_SORT(&d->refusals, compare_refusals);
    size_t count = 0;
    QL_EACH (const ql_redstar_refusal, refusal, &d->refusals) {
        if (count && !compare_refusals(refusal - 1, refusal))
            continue;
        ql_warn(to, (ql_place){d->name, refusal->line, 0}, "%s", refusal->message);
        count++;
    }
    return ql_fail(err, QL_ERR_INPUT, "%zu thing%s in %s cannot be imported, so no job was written", count,
                   count == 1 ? "" : "s", d->name);
}

static void warn_of_doubts(const ql_redstar_document *d, const ql_redstar_entries *entries)
{
    size_t count = 0;
    QL_EACH (const ql_redstar_use, use, &entries->uses)
        if (!use->is_confirmed && count++ < MOST_DOUBTS)
            ql_warn(d->warnings, (ql_place){d->name, use->line, 0},
                    "`%s` may differ from Redstar's operator by a phase or a norm; energies are the same",
                    use->multiplet->label);
    if (count > MOST_DOUBTS)
        ql_warn(d->warnings, (ql_place){d->name, 0, 0}, "so may %zu more, which the job's opening comment lists",
                count - MOST_DOUBTS);
}

static const char *from_folder(ql_arena *arena, const char *folder, const char *path)
{
    return *path == '/' ? path : ql_arena_printf(arena, "%s%s", folder, path);
}

typedef struct translation {
    const ql_redstar_options *options;
    const ql_redstar_node *root;
    const char *folder;
    ql_redstar_job *job;
} translation;

static ql_status translate(ql_arena *arena, void *context, ql_error *err)
{
    const translation *t = context;
    const ql_redstar_options *options = t->options;
    if (strcmp(t->root->tag, "RedstarNPt") != 0)
        return ql_fail_at(err, ((ql_place){options->input, t->root->line, 0}),
                          "this is not Redstar's input: the root element is `%.100s`, not `RedstarNPt`", t->root->tag);
    ql_redstar_document d = {arena, options->input, .warnings = &options->warnings};
    ql_redstar_settings settings = ql_redstar_read_settings(&d, t->root);
    const ql_redstar_entries entries = ql_redstar_read_entries(&d, &settings);
    if (d.refusals.count)
        return report_refusals(&d, &options->refusals, err);

    QL_VEC(const char *) databases = {0};
    for (int kind = 0; kind < QL_REDSTAR_DATABASES; kind++) {
        QL_EACH (const char *, path, &settings.files[kind].paths) {
            QL_PUSH(arena, &databases, *path);
            *path = from_folder(arena, t->folder, *path);
        }
    }
    *t->job = (ql_redstar_job){NULL, entries.count, databases.items, databases.count};
    const char *slash = strrchr(options->input, '/');
    QL_TRY(ql_redstar_job_text(arena, slash ? slash + 1 : options->input, options->configuration, &settings, &entries,
                               &t->job->text, err));
    warn_of_doubts(&d, &entries);
    return QL_OK;
}

ql_status ql_redstar_translate(ql_arena *arena, const ql_redstar_options *options, const char *xml, size_t size,
                               const char *folder, ql_redstar_job *out, ql_error *err)
{
    translation t = {options, NULL, folder, out};
    QL_TRY(ql_redstar_parse_xml(arena, options->input, xml, size, &t.root, err));
    return ql_arena_run(arena, translate, &t, err);
}

/* The folder that a path names, without links, and with a slash at its end. */
static ql_status real_folder(ql_arena *arena, const char *path, const char **out, ql_error *err)
{
    const char *slash = strrchr(path, '/');
    char real[PATH_MAX];
    if (!realpath(ql_arena_printf(arena, "%.*s.", slash ? (int)(slash + 1 - path) : 0, path), real))
        return ql_fail(err, QL_ERR_INPUT, "cannot find the folder of %s: %s", path, strerror(errno));
    *out = ql_arena_printf(arena, "%s%s", real, real[1] ? "/" : "");
    return QL_OK;
}

/* From /a/jobs/ to /a/xml/ it is ../xml/. Folders that share only the root are not moved together, so then the path
 * is absolute. */
static const char *path_between(ql_arena *arena, const char *from, const char *to)
{
    size_t shared = 0;
    for (size_t i = 0; from[i] && from[i] == to[i]; i++)
        shared = from[i] == '/' ? i + 1 : shared;
    if (shared == 1 && from[1])
        return to;
    const char *path = to + shared;
    for (const char *slash = from + shared; (slash = strchr(slash, '/')); slash++)
        path = ql_arena_printf(arena, "../%s", path);
    return path;
}

typedef struct importing {
    const ql_redstar_options *options;
    ql_input input;
    ql_redstar_job job;
} importing;

static ql_status write_job(const ql_redstar_options *options, const char *text, ql_error *err)
{
    ql_atomic_file staged;
    FILE *file;
    QL_TRY(ql_atomic_file_begin(&staged, options->output, options->replace, err));
    ql_status status = ql_open_for_writing(staged.temporary, &file, err);
    if (status == QL_OK) {
        fputs(text, file);
        status = ql_close_written(file, options->output, QL_OK, err);
    }
    if (status == QL_OK)
        status = ql_atomic_file_publish(&staged, err);
    ql_atomic_file_discard(&staged);
    if (status == QL_OK)
        ql_atomic_file_sweep(options->output);
    return status;
}

static ql_status import(ql_arena *arena, void *context, ql_error *err)
{
    importing *m = context;
    const ql_redstar_options *options = m->options;
    const size_t size = (size_t)m->input.size;
    char *xml = QL_NEW(arena, char, size + 1);
    QL_TRY(ql_input_read(&m->input, 0, size, xml, err));
    const char *input_folder, *output_folder;
    QL_TRY(real_folder(arena, options->input, &input_folder, err));
    QL_TRY(real_folder(arena, options->output, &output_folder, err));
    QL_TRY(ql_redstar_translate(arena, options, xml, size, path_between(arena, output_folder, input_folder), &m->job,
                                err));

    QL_VEC(const char *) inputs = {0};
    QL_PUSH(arena, &inputs, options->input);
    for (size_t i = 0; i < m->job.database_count; i++)
        QL_PUSH(arena, &inputs, from_folder(arena, input_folder, m->job.databases[i]));
    QL_TRY(ql_overwrite_check(&(ql_file_to_write){options->output, QL_FILE_RESULT, options->replace}, 1,
                              (ql_files_read){inputs.items, inputs.count, NULL}, err));
    return write_job(options, m->job.text, err);
}

ql_status ql_redstar_import(const ql_redstar_options *options, size_t *correlators, ql_error *err)
{
    importing m = {.options = options};
    QL_TRY(ql_input_open(options->input, &m.input, err));
    ql_arena *arena = ql_arena_create();
    ql_status status = arena ? ql_arena_run(arena, import, &m, err)
                             : ql_fail(err, QL_ERR_MEMORY, "no memory to import %s", options->input);
    *correlators = m.job.correlators;
    ql_arena_destroy(arena);
    ql_input_close(&m.input);
    return status;
}
