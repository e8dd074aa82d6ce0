#include "io/results/read.h"

#include "base/text.h"
#include "io/common/file.h"
#include "io/common/hdf5_read.h"
#include "io/common/phrase.h"
#include "io/results/format_1.h"
#include "io/results/manifest.h"

#include <inttypes.h>
#include <string.h>

ql_status ql_reader_lacks(const ql_reader *reader, const char *what, ql_error *err)
{
    return ql_fail(err, QL_ERR_INPUT, "%s is not an output of quarkloom, or is damaged: it has no proper %s",
                   reader->path, what);
}

static uint64_t whole_attribute(const ql_reader *r, hid_t object, const char *name)
{
    size_t count;
    const uint64_t *values = ql_fetch_numbers(r->arena, object, QL_ATTRIBUTE, name, H5T_NATIVE_UINT64, &count);
    return values ? values[0] : 0;
}

static const int64_t *integers(const ql_reader *r, const char *name, size_t *count)
{
    return ql_fetch_numbers(r->arena, r->file, QL_DATASET, name, H5T_NATIVE_INT64, count);
}

static ql_status read_manifest(ql_reader *r, ql_error *err)
{
    size_t size;
    ql_contents *contents = &r->contents;
    const char *bytes = ql_fetch_numbers(r->arena, r->file, QL_DATASET, "run/manifest", H5T_NATIVE_UCHAR, &size);
    if (!bytes || !ql_manifest_unpack(r->arena, bytes, size, contents))
        return ql_reader_lacks(r, "/run/manifest", err);
    r->all = contents->correlators;
    r->all_count = contents->correlator_count;
    contents->correlator_count = 0;
    return QL_OK;
}

static ql_status read_record(ql_reader *r, ql_error *err)
{
    hid_t run = H5Gopen2(r->file, "run", H5P_DEFAULT);
    if (run < 0)
        return ql_reader_lacks(r, "/run", err);
    r->contents.run.job_fingerprint = whole_attribute(r, run, "job_fingerprint");
    r->contents.run.input_fingerprint = whole_attribute(r, run, "input_fingerprint");
    ql_hdf5_release(run);
    if (r->format > 1)
        return read_manifest(r, err);
    QL_TRY(ql_format_1_check_heaps(r, err));
    return ql_format_1_read_record(r, err);
}

static ql_status read_times(ql_reader *r, ql_error *err)
{
    ql_contents *contents = &r->contents;
    ql_times *times = &contents->times;
    times->extent = (int64_t)whole_attribute(r, r->file, "time_extent");
    size_t count;
    const int64_t *counts =
        ql_fetch_numbers(r->arena, r->file, QL_ATTRIBUTE, "sources_averaged", H5T_NATIVE_INT64, &count);
    times->source_count = counts && *counts > 0 ? (size_t)*counts : 0;
    contents->averaged = times->source_count > 0;
    if (!contents->averaged)
        times->sources = integers(r, "sources", &times->source_count);
    times->separations = integers(r, "separations", &times->separation_count);
    contents->configurations = integers(r, "configurations", &contents->configuration_count);
    contents->source_counts = count > 1 && count == contents->configuration_count ? counts : NULL;
    contents->shifts = integers(r, "shifts", &count);
    if (contents->shifts && count != contents->configuration_count)
        return ql_reader_lacks(r, "/shifts", err);
    if (times->extent <= 0 || !times->source_count || !times->separation_count)
        return ql_reader_lacks(r, "time extent, /sources or /separations", err);
    if (!contents->configurations && H5Lexists(r->file, "configurations", H5P_DEFAULT) != 0)
        return ql_reader_lacks(r, "/configurations", err);
    return QL_OK;
}

ql_status ql_reader_open(ql_arena *arena, const char *path, ql_reader *out, ql_error *err)
{
    *out = (ql_reader){.path = path, .arena = arena};
    ql_input input; /* It has the better words for a file that is not there. */
    QL_TRY(ql_input_open(path, &input, err));
    ql_input_close(&input);
    QL_TRY(ql_hdf5_open(path, &out->file, err));
    uint64_t format = out->format = whole_attribute(out, out->file, "format");
    if (format > QL_OUTPUT_FORMAT)
        return ql_fail(err, QL_ERR_INPUT, "%s has format %" PRIu64 ", which needs a newer quarkloom", path, format);
    out->complex_type = ql_hdf5_complex_type();
    out->group = H5Gopen2(out->file, "correlators", H5P_DEFAULT);
    if (!format || out->group < 0)
        return ql_reader_lacks(out, out->group < 0 ? "/correlators" : "attribute `format`", err);
    QL_TRY(read_times(out, err));
    return read_record(out, err);
}

void ql_reader_close(ql_reader *reader)
{
    ql_hdf5_release(reader->complex_type);
    ql_hdf5_release(reader->group);
    ql_hdf5_release(reader->file);
    reader->complex_type = reader->group = reader->file = H5I_INVALID_HID;
}

static bool has_sound_size(const ql_reader *r, const ql_correlator *correlator)
{
    int64_t length[QL_MAX_OUTPUT_RANK], bytes = sizeof(ql_complex);
    int rank = ql_contents_shape(&r->contents, correlator, length);
    for (int axis = 0; axis < rank; axis++)
        if (length[axis] <= 0 || !ql_multiply(bytes, length[axis], &bytes))
            return false;
    return true;
}

static ql_status choose(const ql_reader *r, const char *pattern, bool *chosen, ql_error *err)
{
    ql_nearest nearest = {.word = pattern};
    bool found = false;
    for (size_t i = 0; i < r->all_count; i++)
        if (!ql_is_one_point(r->all[i].name) && ql_name_matches(pattern, r->all[i].name))
            found = chosen[i] = true;
    for (size_t i = 0; !found && i < r->all_count; i++)
        ql_nearest_offer(&nearest, r->all[i].name);
    if (nearest.best)
        return ql_fail(err, QL_ERR_INPUT, "%s has no correlator `%s`; did you mean `%s`?", r->path, pattern,
                       nearest.best);
    return found ? QL_OK : ql_fail(err, QL_ERR_INPUT, "%s has no correlator `%s`", r->path, pattern);
}

static ql_status read_rounding(ql_reader *r, const bool *chosen, ql_error *err)
{
    if (H5Lexists(r->file, "run/rounding", H5P_DEFAULT) == 0)
        return QL_OK;
    size_t left, kept = 0;
    const int16_t *next = ql_fetch_numbers(r->arena, r->file, QL_DATASET, "run/rounding", H5T_NATIVE_INT16, &left);
    const int16_t **blocks = QL_NEW(r->arena, const int16_t *, r->all_count);
    for (size_t i = 0; i < r->all_count; i++) {
        size_t points = ql_contents_points(&r->contents, &r->all[i]);
        if (points > left)
            return ql_reader_lacks(r, "/run/rounding", err);
        if (chosen[i])
            blocks[kept++] = next;
        next += points;
        left -= points;
    }
    r->contents.rounding = blocks;
    return QL_OK;
}

ql_status ql_reader_list(ql_reader *reader, const char *const *patterns, size_t pattern_count, ql_error *err)
{
    if (reader->format == 1)
        QL_TRY(ql_format_1_read_correlators(reader, err));
    size_t count = reader->all_count, kept = 0;
    bool *chosen = QL_NEW(reader->arena, bool, count);
    for (size_t i = 0; i < pattern_count; i++)
        QL_TRY(choose(reader, patterns[i], chosen, err));
    ql_correlator *correlators = QL_NEW(reader->arena, ql_correlator, count);
    for (size_t i = 0; i < count; i++) {
        if (!has_sound_size(reader, &reader->all[i]))
            return ql_reader_lacks(reader, ql_arena_printf(reader->arena, "/correlators/%s", reader->all[i].name), err);
        if (ql_is_one_point(reader->all[i].name))
            chosen[i] = i > 0 && chosen[i - 1] && !reader->leaves_one_points;
        else
            chosen[i] |= !pattern_count;
        if (chosen[i])
            correlators[kept++] = reader->all[i];
    }
    reader->contents.correlators = correlators;
    reader->contents.correlator_count = kept;
    return read_rounding(reader, chosen, err);
}

ql_status ql_reader_digests(ql_reader *reader, ql_error *err)
{
    if (H5Lexists(reader->file, "run/digests", H5P_DEFAULT) == 0)
        return QL_OK;
    int64_t length[H5S_MAX_RANK] = {0};
    hid_t dataset = H5Dopen2(reader->file, "run/digests", H5P_DEFAULT);
    bool sound = ql_fetch_shape(dataset, length) == 2 && length[1] >= QL_DIGEST_ROW_WORDS;
    ql_hdf5_release(dataset);
    size_t words;
    ql_digest_rows rows = {
        ql_fetch_numbers(reader->arena, reader->file, QL_DATASET, "run/digests", H5T_NATIVE_UINT64, &words),
        (size_t)length[0], (size_t)length[1]};
    for (size_t i = 0; sound && i < rows.count; i++)
        sound = rows.words && ql_digest_row_at(rows, i)->entry < reader->contents.run.entries.count;
    if (!sound)
        return ql_reader_lacks(reader, "/run/digests", err);
    reader->contents.run.digests = rows;
    return QL_OK;
}

/* Keeps HDF5's cause of a failure, which any further call would forget. */
static bool read_slab(const ql_reader *reader, hid_t dataset, size_t first, size_t count, ql_complex *out,
                      ql_hdf5_cause *cause)
{
    hsize_t start[H5S_MAX_RANK] = {first}, extent[H5S_MAX_RANK];
    hid_t space = H5Dget_space(dataset);
    int rank = H5Sget_simple_extent_dims(space, extent, NULL);
    if (reader->contents.configuration_count)
        extent[0] = count;
    hid_t memory = H5Screate_simple(rank, extent, NULL);
    bool is_read = H5Sselect_hyperslab(space, H5S_SELECT_SET, start, NULL, extent, NULL) >= 0 &&
                   H5Dread(dataset, reader->complex_type, memory, space, H5P_DEFAULT, out) >= 0;
    if (!is_read)
        *cause = ql_hdf5_why();
    ql_hdf5_release(memory);
    ql_hdf5_release(space);
    return is_read;
}

ql_status ql_reader_values(const ql_reader *reader, const ql_correlator *correlator, ql_complex *out, ql_error *err)
{
    return ql_reader_configurations(reader, correlator, 0, reader->contents.configuration_count, out, err);
}

ql_status ql_reader_configurations(const ql_reader *reader, const ql_correlator *correlator, size_t first, size_t count,
                                   ql_complex *out, ql_error *err)
{
    ql_hdf5_cause cause;
    int64_t wanted[QL_MAX_OUTPUT_RANK], length[QL_MAX_OUTPUT_RANK];
    hid_t dataset = H5Dopen2(reader->group, correlator->name, H5P_DEFAULT), type = H5Dget_type(dataset);
    int rank = ql_fetch_shape(dataset, length), wanted_rank = ql_contents_shape(&reader->contents, correlator, wanted);
    ql_status status = QL_OK;
    if (rank < 0)
        status = ql_fail(err, QL_ERR_INPUT, "%s is damaged, or has no correlator `%s`", reader->path, correlator->name);
    else if (rank != wanted_rank || memcmp(length, wanted, (size_t)rank * sizeof *length) != 0)
        status = ql_fail(err, QL_ERR_INPUT, "`%s` has the shape %s in %s, where %s is expected", correlator->name,
                         ql_list_phrase(length, rank).text, reader->path, ql_list_phrase(wanted, wanted_rank).text);
    else if (H5Tget_member_index(type, "r") < 0 || H5Tget_member_index(type, "i") < 0)
        status = ql_fail(err, QL_ERR_INPUT, "`%s` in %s is not complex", correlator->name, reader->path);
    else if (!read_slab(reader, dataset, first, count, out, &cause))
        status = ql_fail(err, QL_ERR_INPUT, "cannot read `%s` in %s, which may be damaged: %s", correlator->name,
                         reader->path, cause.text);
    ql_hdf5_release(type);
    ql_hdf5_release(dataset);
    return status;
}

void ql_average_sources(ql_complex *values, size_t sources, size_t count)
{
    for (size_t source = 1; source < sources; source++)
        for (size_t i = 0; i < count; i++)
            values[i] += values[source * count + i];
    for (size_t i = 0; i < count; i++)
        values[i] /= (double)sources;
}
