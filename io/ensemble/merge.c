#include "io/ensemble/merge.h"

#include "io/ensemble/pyerrors_files.h"
#include "io/overwrite/overwrite.h"
#include "io/results/write.h"

#include <inttypes.h>
#include <string.h>

typedef struct merging {
    const ql_merge_options *options;
    ql_arena *arena;
    ql_ensemble_options inputs;
    ql_ensemble ensemble;
    ql_export prepared;
    ql_pyerrors_files files;
    ql_output_writer *layout;
    ql_writer writer;
    bool writing;
} merging;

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

/* What each run had of its own. */
static void write_members(merging *m)
{
    ql_writer *w = &m->writer;
    const ql_ensemble *e = &m->ensemble;
    size_t count = m->inputs.count, sources = 0;
    for (size_t i = 0; i < count; i++)
        sources = QL_MAX(sources, e->runs[i].source_count);
    const int64_t length[] = {(int64_t)count, (int64_t)sources};
    uint64_t *fingerprints = QL_NEW(m->arena, uint64_t, count);
    int64_t *times = QL_NEW(m->arena, int64_t, count * sources), *positions = QL_NEW(m->arena, int64_t, count);
    const char **texts = QL_NEW(m->arena, const char *, count);
    for (size_t i = 0; i < count; i++) {
        fingerprints[i] = e->runs[i].input_fingerprint;
        for (size_t s = 0; s < sources; s++)
            times[i * sources + s] = s < e->runs[i].source_count ? e->runs[i].sources[s] : -1;
    }
    for (size_t c = 0; c < e->configurations.count; c++)
        QL_EACH (const uint32_t, run, &e->configurations.items[c].runs)
            positions[*run] = (int64_t)c;
    hid_t group = ql_writer_group(w, w->file, "run/members"), variables = ql_writer_group(w, group, "variables");
    ql_writer_close(w, ql_writer_texts(w, m->arena, group, "files", length[0], m->inputs.paths));
    ql_writer_array(w, group, "positions", H5T_NATIVE_INT64, 1, length, positions);
    ql_writer_array(w, group, "input_fingerprints", H5T_NATIVE_UINT64, 1, length, fingerprints);
    ql_writer_array(w, group, "source_times", H5T_NATIVE_INT64, 2, length, times);
    for (size_t v = 0; v < e->variables.count; v++) {
        for (size_t i = 0; i < count; i++)
            texts[i] = e->runs[i].values[v];
        if (e->configurations.varies[v])
            ql_writer_close(w, ql_writer_texts(w, m->arena, variables, e->variables.items[v].name, length[0], texts));
    }
    ql_writer_close(w, variables);
    ql_writer_close(w, group);
}

static ql_status take_for_one_file(void *context, const ql_ensemble_batch *batch, ql_error *err)
{
    merging *m = context;
    const ql_contents *contents = &m->ensemble.contents;
    m->writer.slab_rows = (int64_t)batch->count;
    if (m->layout)
        for (size_t c = 0; c < contents->correlator_count; c++)
            ql_layout_put(m->layout, &contents->correlators[c], batch->first, batch->count, batch->values[c]);
    else
        ql_export_gvar(m->arena, &m->writer, &m->prepared, batch);
    return m->writer.failed ? finish(m, QL_OK, err) : QL_OK;
}

static ql_status write_one_file(merging *m, ql_error *err)
{
    QL_TRY(begin(m, m->options->output, err));
    if (m->options->format == QL_MERGE_QUARKLOOM)
        m->layout = ql_layout_begin(m->arena, &m->writer, &m->ensemble.contents);
    QL_TRY(ql_ensemble_read(&m->ensemble, m->options->memory, take_for_one_file, m, err));
    if (m->layout) {
        m->writer.slab_rows = 0;
        ql_layout_end(m->layout);
        write_members(m);
    }
    QL_TRY(finish(m, QL_OK, err));
    ql_atomic_file_sweep(m->options->output);
    return QL_OK;
}

static ql_status take_for_pyerrors(void *context, const ql_ensemble_batch *batch, ql_error *err)
{
    merging *m = context;
    QL_TRY(begin(m, m->files.written.items[batch->first], err));
    ql_export_pyerrors(m->arena, &m->writer, &m->prepared, batch);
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
    m->inputs = options->inputs;
    m->inputs.average_sources |= options->format != QL_MERGE_QUARKLOOM;
    if (options->format != QL_MERGE_PYERRORS)
        QL_TRY(ql_overwrite_check(&(ql_file_to_write){options->output, QL_FILE_RESULT, options->replace}, 1,
                                  (ql_files_read){m->inputs.paths, m->inputs.count, NULL}, err));
    QL_TRY(ql_ensemble_open(arena, &m->inputs, &m->ensemble, err));
    if (options->format == QL_MERGE_PYERRORS)
        QL_TRY(ql_pyerrors_files_find(arena, options->output, &m->ensemble, options->replace, &m->files, err));
    if (options->format != QL_MERGE_QUARKLOOM) {
        QL_TRY(ql_export_prepare(arena, &m->ensemble, options->part, &m->prepared, err));
        warn_of_separations(&m->ensemble.contents.times, m->inputs.warnings);
    }
    if (options->format != QL_MERGE_PYERRORS)
        return write_one_file(m, err);
    /* All inputs have proved sound, and an export that is cut short must not mix with the older one. */
    QL_TRY(ql_pyerrors_files_remove_older(&m->files, err));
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
