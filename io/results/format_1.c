#include "io/results/format_1.h"

#include "base/hash.h"
#include "io/common/file.h"
#include "io/common/hdf5_read.h"

#include <math.h>
#include <string.h>

/* A global heap collection, as the HDF5 file format specification lays it out: "GCOL", the version 1, three spare bytes
 * and its size. Each object has its number, six other bytes and its size, and is padded to 8 bytes. The object 0 is the
 * free space, whose size counts its header. Numbers are little-endian. */
static const char heap_signature[5] = {'G', 'C', 'O', 'L', 1};
enum { HEAP_HEADER = 16, OBJECT_HEADER = 16, SMALLEST_HEAP = 4096, WINDOW = 1 << 18 };

static uint64_t little_endian(const unsigned char *bytes, int count)
{
    uint64_t value = 0;
    while (count--)
        value = value << 8 | bytes[count];
    return value;
}

/* Objects are numbered as they are made. */
static bool is_sound_heap(const unsigned char *heap, uint64_t size)
{
    for (uint64_t at = HEAP_HEADER, last = 0; size - at >= OBJECT_HEADER;) {
        uint64_t number = little_endian(heap + at, 2), bytes = little_endian(heap + at + 8, 8);
        if (number == 0)
            return bytes == size - at;
        if (number <= last || bytes > (size - at - OBJECT_HEADER) / 8 * 8)
            return false;
        at += OBJECT_HEADER + (bytes + 7) / 8 * 8;
        last = number;
    }
    return true;
}

/* One whose size goes past the file's end HDF5 refuses by itself, and the signature may be a chance among numbers. */
static ql_status check_heap_at(const ql_reader *r, const ql_input *input, int64_t offset, uint64_t size, ql_error *err)
{
    if (size > (uint64_t)(input->size - offset))
        return QL_OK;
    ql_arena *scratch = ql_arena_child(r->arena);
    unsigned char *heap = QL_NEW(scratch, unsigned char, size);
    QL_TRY(ql_input_read(input, offset, size, heap, err));
    bool sound = size >= SMALLEST_HEAP && is_sound_heap(heap, size);
    ql_arena_destroy(scratch);
    return sound ? QL_OK : ql_reader_lacks(r, "heap of texts", err);
}

typedef struct search {
    const ql_reader *reader;
    ql_input input;
} search;

static ql_status search_for_heaps(ql_arena *arena, void *context, ql_error *err)
{
    const search *s = context;
    unsigned char *window = QL_NEW(arena, unsigned char, WINDOW);
    for (int64_t start = 0; start + HEAP_HEADER <= s->input.size; start += WINDOW - HEAP_HEADER) {
        size_t size = (size_t)QL_MIN(s->input.size - start, WINDOW);
        QL_TRY(ql_input_read(&s->input, start, size, window, err));
        const unsigned char *at = window, *end = window + size;
        for (; (at = memmem(at, (size_t)(end - at), heap_signature, sizeof heap_signature)); at++)
            if (end - at >= HEAP_HEADER)
                QL_TRY(check_heap_at(s->reader, &s->input, start + (at - window), little_endian(at + 8, 8), err));
    }
    return QL_OK;
}

ql_status ql_format_1_check_heaps(const ql_reader *reader, ql_error *err)
{
    search s = {.reader = reader};
    QL_TRY(ql_input_open(reader->path, &s.input, err));
    ql_status status = ql_arena_run(reader->arena, search_for_heaps, &s, err);
    ql_input_close(&s.input);
    return status;
}

static const char *one_text(const ql_reader *r, hid_t parent, ql_holder holder, const char *name)
{
    size_t count;
    const char **texts = ql_fetch_texts(r->arena, parent, holder, name, &count);
    return texts ? texts[0] : "";
}

static ql_settings read_settings(const ql_reader *r, const char *name)
{
    size_t count;
    hid_t group = H5Gopen2(r->file, name, H5P_DEFAULT);
    const char **names = ql_fetch_attribute_names(r->arena, group, &count);
    ql_setting *items = QL_NEW(r->arena, ql_setting, count);
    for (size_t i = 0; i < count; i++)
        items[i] = (ql_setting){names[i], one_text(r, group, QL_ATTRIBUTE, names[i])};
    ql_hdf5_release(group);
    return (ql_settings){items, count};
}

static ql_named_figures read_figures(const ql_reader *r, const char *name)
{
    size_t count, values;
    hid_t group = H5Gopen2(r->file, name, H5P_DEFAULT);
    const char **names = ql_fetch_attribute_names(r->arena, group, &count);
    ql_figure *items = QL_NEW(r->arena, ql_figure, count);
    for (size_t i = 0; i < count; i++) {
        const double *value = ql_fetch_numbers(r->arena, group, QL_ATTRIBUTE, names[i], H5T_NATIVE_DOUBLE, &values);
        items[i] = (ql_figure){names[i], value ? *value : NAN};
    }
    ql_hdf5_release(group);
    return (ql_named_figures){items, count};
}

ql_status ql_format_1_read_record(ql_reader *reader, ql_error *err)
{
    ql_run_record *run = &reader->contents.run;
    const char *boundary = one_text(reader, reader->file, QL_ATTRIBUTE, "boundary");
    if (strcmp(boundary, "periodic") != 0 && strcmp(boundary, "antiperiodic") != 0)
        return ql_reader_lacks(reader, "attribute `boundary`", err);
    reader->contents.times.antiperiodic = *boundary == 'a';
    run->job_text = one_text(reader, reader->file, QL_DATASET, "run/job");
    run->version = one_text(reader, reader->file, QL_DATASET, "run/version");
    run->report = one_text(reader, reader->file, QL_DATASET, "run/report");
    run->includes = read_settings(reader, "run/includes");
    run->variables = read_settings(reader, "run/variables");
    run->options = read_settings(reader, "run/options");
    run->figures = read_figures(reader, "run/figures");
    run->counters = read_figures(reader, "run/counters");
    run->profile = read_figures(reader, "run/profile");
    return QL_OK;
}

typedef struct listing {
    const ql_reader *reader;
    ql_numbering scales; /* By their addresses. */
    QL_VEC(ql_axis) axes;
} listing;

static ql_axis axis_of_scale(listing *l, hobj_ref_t reference)
{
    const ql_reader *r = l->reader;
    uint32_t number = ql_number(r->arena, &l->scales, reference);
    if (number == l->axes.count) {
        size_t count;
        hid_t scale = H5Rdereference2(r->file, H5P_DEFAULT, H5R_OBJECT, &reference);
        ql_axis axis = {.label = one_text(r, scale, QL_ATTRIBUTE, "NAME"),
                        .names = ql_fetch_texts(r->arena, scale, QL_DATASET, ".", &count)};
        axis.length = (int64_t)count;
        ql_hdf5_release(scale);
        QL_PUSH(r->arena, &l->axes, axis);
    }
    return l->axes.items[number];
}

/* Fills in the labels and names of the last axes, whose lengths are known. */
static void read_scales(listing *l, hid_t dataset, size_t rank, ql_axis *axes, size_t own)
{
    const ql_reader *r = l->reader;
    size_t count, leading = rank - own;
    hid_t type = H5Tvlen_create(H5T_STD_REF_OBJ);
    hvl_t *lists = ql_fetch_numbers(r->arena, dataset, QL_ATTRIBUTE, "DIMENSION_LIST", type, &count);
    ql_hdf5_release(type);
    for (size_t i = 0; i < count; i++) {
        if (count == rank && i >= leading && lists[i].len > 0) {
            ql_axis *axis = &axes[i - leading], found = axis_of_scale(l, *(const hobj_ref_t *)lists[i].p);
            axis->label = *found.label ? found.label : axis->label;
            axis->names = found.length == axis->length ? found.names : NULL;
        }
        H5free_memory(lists[i].p);
    }
}

static ql_status describe(listing *l, ql_correlator *correlator, ql_error *err)
{
    const ql_reader *r = l->reader;
    int64_t length[QL_MAX_OUTPUT_RANK];
    int leading = ql_contents_shape(&r->contents, correlator, length);
    hid_t dataset = H5Dopen2(r->group, correlator->name, H5P_DEFAULT);
    int rank = ql_fetch_shape(dataset, length);
    bool sound = rank >= leading && rank - leading <= QL_MAX_OUTPUT_RANK - 3;
    if (sound && rank > leading) {
        correlator->rank = rank - leading;
        ql_axis *axes = QL_NEW(r->arena, ql_axis, (size_t)correlator->rank);
        for (int axis = leading; axis < rank; axis++)
            axes[axis - leading] = (ql_axis){.label = "index", .length = length[axis]};
        read_scales(l, dataset, (size_t)rank, axes, (size_t)correlator->rank);
        correlator->axes = axes;
    }
    ql_hdf5_release(dataset);
    return sound ? QL_OK : ql_reader_lacks(r, ql_arena_printf(r->arena, "/correlators/%s", correlator->name), err);
}

ql_status ql_format_1_read_correlators(ql_reader *reader, ql_error *err)
{
    size_t count;
    const char **names = ql_fetch_texts(reader->arena, reader->file, QL_DATASET, "run/correlators", &count);
    if (!names)
        return ql_reader_lacks(reader, "/run/correlators", err);
    listing l = {.reader = reader};
    ql_correlator *correlators = QL_NEW(reader->arena, ql_correlator, count);
    for (size_t i = 0; i < count; i++) {
        correlators[i].name = names[i];
        QL_TRY(describe(&l, &correlators[i], err));
    }
    reader->all = correlators;
    reader->all_count = count;
    return QL_OK;
}
