#include "io/merge.h"

#include "io/export.h"
#include "io/layout.h"
#include "io/overwrite.h"

#include <inttypes.h>
#include <string.h>

typedef struct merging {
    const ql_merge_options *options;
    ql_arena *arena;
    ql_ensemble ensemble;
    ql_layout *layout;
    ql_writer writer;
    bool writing;
} merging;

static ql_status check_output(const merging *m, const char *path, ql_error *err)
{
    const ql_ensemble_options *inputs = &m->options->inputs;
    return ql_overwrite_check(&(ql_file_to_write){path, QL_FILE_RESULT, m->options->replace}, 1,
                              (ql_files_read){inputs->paths, inputs->count, NULL}, err);
}

static ql_status begin(merging *m, const char *path, ql_error *err)
{
    QL_TRY(ql_writer_begin(&m->writer, path, m->options->replace, err));
    m->writing = true;
    return QL_OK;
}

static ql_status finish(merging *m, ql_status status, ql_error *err)
{
    m->writing = false;
    return ql_writer_finish(&m->writer, status, err);
}

/* What each configuration had of its own. */
static void write_members(merging *m)
{
    ql_writer *w = &m->writer;
    const ql_ensemble *e = &m->ensemble;
    size_t count = e->contents.configuration_count, sources = e->contents.times.source_count;
    const int64_t length[] = {(int64_t)count, (int64_t)sources};
    uint64_t *fingerprints = QL_NEW(m->arena, uint64_t, count);
    int64_t *times = QL_NEW(m->arena, int64_t, count * sources);
    const char **texts = QL_NEW(m->arena, const char *, count);
    for (size_t i = 0; i < count; i++) {
        fingerprints[i] = e->members[i].run.input_fingerprint;
        memcpy(times + i * sources, e->members[i].times.sources, sources * sizeof *times);
    }
    hid_t group = ql_writer_group(w, w->file, "run/members"), variables = ql_writer_group(w, group, "variables");
    ql_writer_close(w, ql_writer_texts(w, m->arena, group, "files", length[0], e->paths));
    ql_writer_array(w, group, "input_fingerprints", H5T_NATIVE_UINT64, 1, length, fingerprints);
    ql_writer_array(w, group, "source_times", H5T_NATIVE_INT64, 2, length, times);
    for (const size_t *v = e->varied; v < e->varied + e->varied_count; v++) {
        for (size_t i = 0; i < count; i++)
            texts[i] = e->members[i].run.variables.items[*v].text;
        ql_writer_close(
            w, ql_writer_texts(w, m->arena, variables, e->members->run.variables.items[*v].name, length[0], texts));
    }
    ql_writer_close(w, variables);
    ql_writer_close(w, group);
}

static ql_status take_for_one_file(void *context, const ql_ensemble_batch *batch, ql_error *err)
{
    merging *m = context;
    const ql_contents *contents = &m->ensemble.contents;
    if (m->layout)
        for (size_t c = 0; c < contents->correlator_count; c++)
            ql_layout_put(m->layout, &contents->correlators[c], batch->first, batch->count, batch->values[c]);
    else
        ql_export_gvar(m->arena, &m->writer, contents, batch);
    return m->writer.failed ? finish(m, QL_OK, err) : QL_OK;
}

static ql_status write_one_file(merging *m, ql_error *err)
{
    QL_TRY(begin(m, m->options->output, err));
    if (m->options->format == QL_MERGE_QUARKLOOM)
        m->layout = ql_layout_begin(m->arena, &m->writer, &m->ensemble.contents);
    QL_TRY(ql_ensemble_read(&m->ensemble, m->options->memory, take_for_one_file, m, err));
    if (m->layout) {
        ql_layout_end(m->layout);
        write_members(m);
    }
    QL_TRY(finish(m, QL_OK, err));
    ql_staged_sweep(m->options->output);
    return QL_OK;
}

static const char *pyerrors_path(const merging *m, size_t member)
{
    const char *stem = m->options->output;
    size_t length = strlen(stem);
    length -= length > 3 && strcmp(stem + length - 3, ".h5") == 0 ? 3 : 0;
    return ql_arena_printf(m->arena, "%.*s.%" PRId64 ".h5", (int)length, stem,
                           m->ensemble.contents.configurations[member]);
}

static ql_status take_for_pyerrors(void *context, const ql_ensemble_batch *batch, ql_error *err)
{
    merging *m = context;
    QL_TRY(begin(m, pyerrors_path(m, batch->first), err));
    ql_export_pyerrors(m->arena, &m->writer, &m->ensemble.contents, batch);
    return finish(m, QL_OK, err);
}

/* Both packages take a value's position for its time. */
static void warn_of_separations(const ql_times *times, const ql_warnings *warnings)
{
    for (size_t i = 0; i < times->separation_count; i++) {
        if (times->separations[i] != (int64_t)i) {
            ql_warn(warnings, (ql_place){0},
                    "position %zu of each correlator is the separation %" PRId64 ", which your fit must allow for", i,
                    times->separations[i]);
            break;
        }
    }
}

static ql_status merge(ql_arena *arena, void *context, ql_error *err)
{
    merging *m = context;
    const ql_merge_options *options = m->options;
    ql_ensemble_options inputs = options->inputs;
    inputs.average_sources |= options->format != QL_MERGE_QUARKLOOM;
    if (options->format != QL_MERGE_PYERRORS)
        QL_TRY(check_output(m, options->output, err));
    QL_TRY(ql_ensemble_open(arena, &inputs, &m->ensemble, err));
    if (options->format != QL_MERGE_QUARKLOOM) {
        QL_TRY(ql_export_check_names(arena, &m->ensemble.contents, err));
        warn_of_separations(&m->ensemble.contents.times, inputs.warnings);
    }
    if (options->format != QL_MERGE_PYERRORS)
        return write_one_file(m, err);
    for (size_t i = 0; i < inputs.count; i++)
        QL_TRY(check_output(m, pyerrors_path(m, i), err));
    return ql_ensemble_read(&m->ensemble, 0, take_for_pyerrors, m, err);
}

ql_status ql_merge(const ql_merge_options *options, ql_error *err)
{
    merging m = {.options = options, .arena = ql_arena_create()};
    if (!m.arena)
        return ql_fail(err, QL_ERR_MEMORY, "no memory to merge");
    ql_status status = ql_arena_run(m.arena, merge, &m, err);
    if (m.writing)
        finish(&m, status, err);
    ql_ensemble_close(&m.ensemble);
    ql_arena_destroy(m.arena);
    return status;
}
