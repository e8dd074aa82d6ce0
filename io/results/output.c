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

/* From [separation][the values of one pair] to a block for each correlator. */
static const int16_t *const *rounding_by_correlator(ql_arena *arena, const ql_output *output, size_t stride)
{
    size_t separations = output->times.separation_count;
    const int16_t **blocks = QL_NEW(arena, const int16_t *, output->correlator_count);
    int16_t *next = QL_NEW(arena, int16_t, separations * stride);
    for (size_t c = 0, offset = 0; c < output->correlator_count; c++) {
        size_t elements = (size_t)ql_correlator_elements(&output->correlators[c]);
        blocks[c] = next;
        for (size_t t = 0; t < separations; t++, next += elements)
            memcpy(next, output->rounding + t * stride + offset, elements * sizeof *next);
        offset += elements;
    }
    return blocks;
}

static ql_status write_all(ql_arena *arena, void *context, ql_error *err)
{
    writing *w = context;
    const ql_output *output = w->output;
    ql_contents contents = {.times = output->times,
                            .correlators = output->correlators,
                            .correlator_count = output->correlator_count,
                            .run = output->run};
    size_t pairs = output->times.source_count * output->times.separation_count, stride = 0, largest = 0;
    for (size_t c = 0; c < output->correlator_count; c++) {
        if (output->correlators[c].rank > QL_MAX_OUTPUT_RANK - 3)
            return ql_fail(err, QL_ERR_INPUT, "%s has more axes than HDF5 allows", output->correlators[c].name);
        size_t elements = (size_t)ql_correlator_elements(&output->correlators[c]);
        stride += elements;
        largest = QL_MAX(largest, elements);
    }
    contents.rounding = output->rounding ? rounding_by_correlator(arena, output, stride) : NULL;
    ql_complex *gathered = QL_NEW(arena, ql_complex, pairs * largest);
    ql_output_writer *layout = ql_layout_begin(arena, &w->writer, &contents);
    for (size_t c = 0, offset = 0; c < output->correlator_count; c++) {
        size_t elements = (size_t)ql_correlator_elements(&output->correlators[c]);
        for (size_t pair = 0; pair < pairs; pair++)
            memcpy(gathered + pair * elements, output->values + pair * stride + offset, elements * sizeof *gathered);
        ql_layout_put(layout, &output->correlators[c], 0, 1, gathered);
        offset += elements;
    }
    ql_layout_end(layout);
    return QL_OK;
}

ql_status ql_output_write(const char *path, const ql_output *output, bool replace, ql_error *err)
{
    writing w = {.output = output};
    QL_TRY(ql_writer_begin(&w.writer, path, replace, err));
    ql_arena *arena = ql_arena_create();
    ql_status status =
        arena ? ql_arena_run(arena, write_all, &w, err) : ql_fail(err, QL_ERR_MEMORY, "no memory to write %s", path);
    ql_arena_destroy(arena);
    return ql_writer_finish(&w.writer, status, err);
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
    *out = (ql_output){.times = reader.contents.times, .run = reader.contents.run};
    return QL_OK;
}
