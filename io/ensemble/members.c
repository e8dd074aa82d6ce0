#include "io/ensemble/members.h"

#include "io/common/hdf5_read.h"

#define GROUP "run/members"

/* A merged file keeps the digests with the lowest ids, which are the same tensors in every run that has them. */
enum { MOST_DIGESTS = 1024 };

typedef struct stored_digest {
    uint64_t run, id, hash, entry, is_of_configuration;
} stored_digest;

enum { DIGEST_WORDS = sizeof(stored_digest) / sizeof(uint64_t) };

typedef struct stored_variable {
    const char *name, *text, **texts; /* One text for all runs, or one for each. */
} stored_variable;

typedef QL_VEC(stored_variable) stored_variables;

static const void *numbers(const ql_reader *reader, const char *name, hid_t type, size_t *count)
{
    return ql_fetch_numbers(reader->arena, reader->file, QL_DATASET, name, type, count);
}

/* NULL unless there is one for each run. */
static const void *column(const ql_reader *reader, const char *name, hid_t type, size_t runs)
{
    size_t count;
    const void *values = numbers(reader, name, type, &count);
    return count == runs ? values : NULL;
}

static ql_status read_variables(const ql_reader *reader, size_t runs, stored_variables *all, ql_error *err)
{
    for (hsize_t i = 0;; i++) {
        char name[256];
        if (H5Lget_name_by_idx(reader->file, GROUP "/variables", H5_INDEX_NAME, H5_ITER_INC, i, name, sizeof name,
                               H5P_DEFAULT) < 0)
            return QL_OK;
        size_t count;
        const char *path = ql_arena_printf(reader->arena, GROUP "/variables/%s", name);
        const char **texts = ql_fetch_texts(reader->arena, reader->file, QL_DATASET, path, &count);
        if (count != runs)
            return ql_reader_lacks(reader, path, err);
        QL_PUSH(reader->arena, all, (stored_variable){path + sizeof GROUP "/variables", NULL, texts});
    }
}

/* Gives each run the sources that its configuration has in the file: those along its axis, or all that were averaged.
 */
static ql_status find_stored_sources(ql_arena *arena, const ql_reader *reader, ql_members_table *table, ql_error *err)
{
    const ql_contents *contents = &reader->contents;
    const ql_times *times = &contents->times;
    ql_numbering *stored = QL_NEW(arena, ql_numbering, contents->configuration_count);
    for (size_t c = 0; c < contents->configuration_count; c++)
        for (size_t s = 0; !contents->averaged && s < times->source_count; s++)
            ql_number(
                arena, &stored[c],
                (uint64_t)ql_modulo(times->sources[s] + (contents->shifts ? contents->shifts[c] % times->extent : 0),
                                    times->extent));
    for (const ql_merged_run *run = table->runs; run < table->runs + table->count; run++)
        for (size_t s = 0; s < run->source_count; s++)
            ql_number(arena, &stored[run->stored.position], (uint64_t)run->sources[s]);
    for (ql_merged_run *run = table->runs; run < table->runs + table->count; run++) {
        run->stored.sources = (const int64_t *)stored[run->stored.position].keys.items;
        run->stored.source_count = stored[run->stored.position].keys.count;
        size_t expected =
            contents->source_counts ? (size_t)contents->source_counts[run->stored.position] : times->source_count;
        if (run->stored.source_count != expected)
            return ql_reader_lacks(reader, "/" GROUP "/source_times", err);
    }
    return QL_OK;
}

static ql_status read_digests(ql_arena *arena, const ql_reader *reader, ql_members_table *table, ql_error *err)
{
    if (H5Lexists(reader->file, GROUP "/digests", H5P_DEFAULT) == 0)
        return QL_OK;
    size_t words;
    const stored_digest *rows = numbers(reader, GROUP "/digests", H5T_NATIVE_UINT64, &words);
    ql_run_tensor *tensors = QL_NEW(arena, ql_run_tensor, words / DIGEST_WORDS);
    bool is_sound = rows != NULL;
    for (size_t i = 0; is_sound && i < words / DIGEST_WORDS; i++) {
        const stored_digest *row = &rows[i];
        is_sound = row->run < table->count && row->entry < reader->contents.run.entries.count &&
                   (!i || row->run >= row[-1].run);
        tensors[i] = (ql_run_tensor){row->id, row->hash, (uint32_t)row->entry, row->is_of_configuration != 0};
        if (is_sound && !table->runs[row->run].data.count++)
            table->runs[row->run].data.tensors = &tensors[i];
    }
    return is_sound ? QL_OK : ql_reader_lacks(reader, "/" GROUP "/digests", err);
}

static void write_digests(ql_arena *arena, ql_writer *w, hid_t group, const ql_members_table *table)
{
    QL_VEC(stored_digest) rows = {0};
    for (size_t run = 0; run < table->count; run++) {
        const ql_run_data *data = &table->runs[run].data;
        for (size_t i = 0; i < QL_MIN(data->count, MOST_DIGESTS); i++) {
            const ql_run_tensor *t = &data->tensors[i];
            QL_PUSH(arena, &rows, (stored_digest){run, t->id, t->hash, t->entry, t->is_of_configuration});
        }
    }
    if (rows.count)
        ql_writer_array(w, group, "digests", H5T_NATIVE_UINT64, 2, (int64_t[]){(int64_t)rows.count, DIGEST_WORDS},
                        rows.items);
}

/* Format 1 has one run for each configuration, and no fingerprints of their data. */
static ql_status read_members(ql_arena *arena, const ql_reader *reader, ql_members_table *out, ql_error *err)
{
    const char **files = ql_fetch_texts(reader->arena, reader->file, QL_DATASET, GROUP "/files", &out->count);
    size_t count = out->count, all_times;
    const int64_t *times = numbers(reader, GROUP "/source_times", H5T_NATIVE_INT64, &all_times);
    const uint64_t *positions = column(reader, GROUP "/positions", H5T_NATIVE_UINT64, count);
    const uint64_t *inputs = column(reader, GROUP "/input_fingerprints", H5T_NATIVE_UINT64, count);
    const uint64_t *data = column(reader, GROUP "/data_fingerprints", H5T_NATIVE_UINT64, count);
    if (!files || !times || all_times % count || !inputs || (reader->format > 1 && !(positions && data)))
        return ql_reader_lacks(reader, "/" GROUP, err);
    out->runs = QL_NEW(arena, ql_merged_run, count);
    for (size_t i = 0, width = all_times / count; i < count; i++) {
        ql_merged_run *run = &out->runs[i];
        *run = (ql_merged_run){
            .path = ql_arena_printf(arena, "%s in %s", files[i], reader->path),
            .file = ql_arena_printf(arena, "%s", files[i]),
            .sources = QL_COPY(arena, times + i * width, width),
            .input_fingerprint = inputs[i],
            .data.fingerprint = data ? data[i] : 0,
            .stored = {reader->path, true, reader->contents.averaged, .position = positions ? positions[i] : i}};
        while (run->source_count < width && run->sources[run->source_count] >= 0)
            run->source_count++;
        if (run->stored.position >= reader->contents.configuration_count)
            return ql_reader_lacks(reader, "/" GROUP "/positions", err);
    }
    QL_TRY(read_digests(arena, reader, out, err));
    return find_stored_sources(arena, reader, out, err);
}

static ql_merged_run lone_run(ql_arena *arena, const ql_reader *reader)
{
    const ql_times *times = &reader->contents.times;
    const int64_t *sources = QL_COPY(arena, times->sources, times->source_count);
    return (ql_merged_run){.path = reader->path,
                           .file = reader->path,
                           .sources = sources,
                           .source_count = times->source_count,
                           .input_fingerprint = reader->contents.run.input_fingerprint,
                           .stored = {reader->path, .sources = sources, .source_count = times->source_count}};
}

ql_status ql_members_read(ql_arena *arena, const ql_reader *reader, ql_members_table *out, ql_error *err)
{
    stored_variables all = {0};
    ql_settings common = reader->contents.run.variables;
    for (size_t v = 0; v < common.count; v++)
        QL_PUSH(reader->arena, &all, (stored_variable){common.items[v].name, common.items[v].text, NULL});
    if (reader->contents.configuration_count) {
        QL_TRY(read_members(arena, reader, out, err));
        QL_TRY(read_variables(reader, out->count, &all, err));
    } else if (reader->contents.averaged) {
        return ql_reader_lacks(reader, "/configurations", err);
    } else {
        *out = (ql_members_table){1, .runs = QL_NEW(arena, ql_merged_run, 1)};
        *out->runs = lone_run(arena, reader);
    }
    ql_setting *variables = QL_NEW(arena, ql_setting, all.count);
    for (size_t i = out->count; i-- > 0;) {
        const char **values = QL_NEW(arena, const char *, all.count);
        for (size_t v = 0; v < all.count; v++)
            variables[v].text = values[v] =
                ql_arena_printf(arena, "%s", all.items[v].texts ? all.items[v].texts[i] : all.items[v].text);
        out->runs[i].values = values;
    }
    for (size_t v = 0; v < all.count; v++)
        variables[v].name = ql_arena_printf(arena, "%s", all.items[v].name);
    out->variables = (ql_settings){variables, all.count};
    return QL_OK;
}

void ql_members_write(ql_arena *arena, ql_writer *w, const ql_members_table *table,
                      const ql_configurations *configurations)
{
    const ql_merged_run *runs = table->runs;
    size_t count = table->count, sources = 0;
    for (size_t i = 0; i < count; i++)
        sources = QL_MAX(sources, runs[i].source_count);
    const int64_t length[] = {(int64_t)count, (int64_t)sources};
    uint64_t *inputs = QL_NEW(arena, uint64_t, count), *data = QL_NEW(arena, uint64_t, count);
    int64_t *times = QL_NEW(arena, int64_t, count * sources), *positions = QL_NEW(arena, int64_t, count);
    const char **texts = QL_NEW(arena, const char *, count);
    for (size_t i = 0; i < count; i++) {
        texts[i] = runs[i].file;
        inputs[i] = runs[i].input_fingerprint;
        data[i] = runs[i].data.fingerprint;
        for (size_t s = 0; s < sources; s++)
            times[i * sources + s] = s < runs[i].source_count ? runs[i].sources[s] : -1;
    }
    for (size_t c = 0; c < configurations->count; c++)
        QL_EACH (const uint32_t, run, &configurations->items[c].runs)
            positions[*run] = (int64_t)c;
    hid_t group = ql_writer_group(w, w->file, GROUP), variables = ql_writer_group(w, group, "variables");
    ql_writer_close(w, ql_writer_texts(w, arena, group, "files", length[0], texts));
    ql_writer_array(w, group, "positions", H5T_NATIVE_INT64, 1, length, positions);
    ql_writer_array(w, group, "input_fingerprints", H5T_NATIVE_UINT64, 1, length, inputs);
    ql_writer_array(w, group, "data_fingerprints", H5T_NATIVE_UINT64, 1, length, data);
    ql_writer_array(w, group, "source_times", H5T_NATIVE_INT64, 2, length, times);
    write_digests(arena, w, group, table);
    for (size_t v = 0; v < table->variables.count; v++) {
        for (size_t i = 0; i < count; i++)
            texts[i] = runs[i].values[v];
        if (configurations->varies[v])
            ql_writer_close(w, ql_writer_texts(w, arena, variables, table->variables.items[v].name, length[0], texts));
    }
    ql_writer_close(w, variables);
    ql_writer_close(w, group);
}
