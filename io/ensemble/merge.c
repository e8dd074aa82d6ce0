#include "io/ensemble/merge.h"

#include "io/ensemble/pyerrors_files.h"
#include "io/ensemble/redstar_text.h"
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
        ql_members_write(m->arena, &m->writer, &m->ensemble.members, &m->ensemble.configurations);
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

/* Fitters take a value's position for its time. */
static void warn_of_separations(const ql_contents *contents, const ql_warnings *warnings)
{
    for (const ql_correlator *c = contents->correlators; c < contents->correlators + contents->correlator_count; c++) {
        ql_times times = ql_correlator_times(&contents->times, c);
        size_t i = 0;
        while (i < times.separation_count && times.separations[i] == (int64_t)i)
            i++;
        if (i < times.separation_count) {
            ql_warn(warnings, (ql_place){0},
                    "position %zu of `%s` is the separation %" PRId64 ", which your fits must allow for", i, c->name,
                    times.separations[i]);
            return;
        }
    }
}

static ql_status merge(ql_arena *arena, void *context, ql_error *err)
{
    merging *m = context;
    const ql_merge_options *options = m->options;
    m->inputs = options->inputs;
    m->inputs.average_sources |= options->format != QL_MERGE_QUARKLOOM;
    if (options->format == QL_MERGE_QUARKLOOM || options->format == QL_MERGE_GVAR)
        QL_TRY(ql_overwrite_check(&(ql_file_to_write){options->output, QL_FILE_RESULT, options->replace}, 1,
                                  (ql_files_read){m->inputs.paths, m->inputs.count, NULL}, err));
    QL_TRY(ql_ensemble_open(arena, &m->inputs, &m->ensemble, err));
    if (options->format == QL_MERGE_REDSTAR) {
        warn_of_separations(&m->ensemble.contents, m->inputs.warnings);
        return ql_export_redstar(&m->ensemble, options->output, options->replace, options->memory, err);
    }
    if (options->format == QL_MERGE_PYERRORS)
        QL_TRY(ql_pyerrors_files_find(arena, options->output, &m->ensemble, options->replace, &m->files, err));
    if (options->format != QL_MERGE_QUARKLOOM) {
        QL_TRY(ql_export_prepare(arena, &m->ensemble, options->part, &m->prepared, err));
        warn_of_separations(&m->ensemble.contents, m->inputs.warnings);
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
