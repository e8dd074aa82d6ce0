#include "io/results/output.h"

#include "io/results/read.h"
#include "io/results/write.h"
#include "ir/shape.h"

#include <string.h>

const char *ql_setting_text(ql_settings settings, const char *name)
{
    for (size_t i = 0; i < settings.count; i++)
        if (strcmp(settings.items[i].name, name) == 0)
            return settings.items[i].text;
    return NULL;
}

typedef struct writing {
    const ql_output *output;
    ql_writer writer;
} writing;

static ql_status write_all(ql_arena *arena, void *context, ql_error *err)
{
    writing *w = context;
    const ql_output *output = w->output;
    ql_contents contents = {.times = output->times,
                            .correlators = output->correlators,
                            .correlator_count = output->correlator_count,
                            .rounding = output->rounding,
                            .run = output->run};
    size_t largest = 0;
    for (size_t c = 0; c < output->correlator_count; c++) {
        if (output->correlators[c].rank > QL_MAX_OUTPUT_RANK - 3)
            return ql_fail(err, QL_ERR_INPUT, "%s has more axes than HDF5 allows", output->correlators[c].name);
        largest = QL_MAX(largest, ql_contents_values(&contents, &output->correlators[c]));
    }
    ql_complex *values = QL_NEW(arena, ql_complex, largest);
    ql_output_writer *layout = ql_layout_begin(arena, &w->writer, &contents);
    for (size_t c = 0; c < output->correlator_count; c++) {
        output->copy_values(output->context, c, values);
        ql_layout_put(layout, &output->correlators[c], 0, 1, values);
    }
    ql_layout_end(layout);
    return QL_OK;
}

ql_status ql_output_write(const char *path, const ql_output *output, bool replace, ql_error *err)
{
    writing w = {.output = output};
    return ql_writer_run(&w.writer, path, replace, write_all, &w, err);
}

static ql_status verify_values(ql_reader *reader, ql_error *err)
{
    QL_TRY(ql_reader_digests(reader, err));
    QL_TRY(ql_reader_list(reader, NULL, 0, err));
    const ql_contents *contents = &reader->contents;
    ql_arena *scratch = ql_arena_child(reader->arena);
    for (size_t c = 0; c < contents->correlator_count; c++, ql_arena_reset(scratch)) {
        const ql_correlator *correlator = &contents->correlators[c];
        QL_TRY(ql_reader_values(reader, correlator,
                                QL_NEW(scratch, ql_complex, ql_contents_values(contents, correlator)), err));
    }
    ql_arena_destroy(scratch);
    return QL_OK;
}

ql_status ql_output_read_record(ql_arena *arena, const char *path, ql_output *out, ql_error *err)
{
    ql_reader reader;
    ql_status status = ql_reader_open(arena, path, &reader, err);
    if (status == QL_OK && !reader.contents.configuration_count)
        status = verify_values(&reader, err);
    ql_reader_close(&reader);
    QL_TRY(status);
    if (reader.contents.configuration_count)
        return ql_fail(err, QL_ERR_INPUT, "%s is a merged file, not the output of one run", path);
    *out = (ql_output){reader.contents.times, reader.contents.correlators, reader.contents.correlator_count,
                       .run = reader.contents.run};
    return QL_OK;
}
