/* Arrays whose elements lie one after another: inline values, supplied memory, raw files and .npy files. */
#include "io/formats/formats.h"
#include "io/formats/npy.h"
#include "io/formats/strided.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct flat_array {
    ql_array base;
    const void *values; /* Or else: */
    ql_input input;
    int64_t offset;
} flat_array;

/* Adds the position of the box's first element to `offset`. */
static ql_transfer transfer_of_box(const ql_array *array, const ql_box *box, int64_t *offset)
{
    ql_transfer transfer = ql_transfer_of(array, box->count, array->length, box->count);
    for (int axis = 0; axis < array->rank; axis++)
        *offset += box->start[axis] * transfer.axes[axis].from;
    return transfer;
}

/* Reads the box in the file's order, which is row-major with the axes reversed, and turns it round in memory. */
static ql_status read_column_major(const ql_array *array, const ql_input *input, int64_t offset, const ql_box *box,
                                   void *out, ql_error *err)
{
    ql_transfer reading = transfer_of_box(array, box, &offset);
    ql_transfer turning = ql_transfer_of(array, box->count, box->count, box->count);
    for (int axis = 0; axis < array->rank; axis++)
        reading.axes[axis].to = turning.axes[axis].from;
    void *stored = malloc((size_t)ql_box_cells(box, array->rank) * array->element.bytes);
    if (!stored)
        return ql_fail(err, QL_ERR_MEMORY, "no memory to read %s", array->name);
    ql_status status = ql_input_transfer(input, offset, reading, stored, err);
    if (status == QL_OK)
        ql_memory_transfer(stored, turning, out);
    free(stored);
    return status;
}

ql_status ql_array_read_flat(const ql_array *array, const ql_input *input, int64_t offset, const ql_box *box, void *out,
                             ql_error *err)
{
    if (array->column_major)
        return read_column_major(array, input, offset, box, out, err);
    ql_transfer transfer = transfer_of_box(array, box, &offset);
    return ql_input_transfer(input, offset, transfer, out, err);
}

/* Not if the box is so scattered that most of what lies between its ends is something else. */
int64_t ql_array_prefetch_flat(const ql_array *array, const ql_input *input, int64_t offset, const ql_box *box)
{
    ql_transfer transfer = transfer_of_box(array, box, &offset);
    int64_t wanted = (int64_t)array->element.bytes, span = wanted;
    for (int axis = 0; axis < array->rank; axis++) {
        wanted *= box->count[axis];
        span += (box->count[axis] - 1) * transfer.axes[axis].from;
    }
    return span / 8 <= wanted ? ql_input_prefetch(input, offset, span) : 0;
}

static int64_t flat_prefetch(ql_array *array, const ql_box *box)
{
    const flat_array *flat = (const flat_array *)array;
    return flat->values ? 0 : ql_array_prefetch_flat(array, &flat->input, flat->offset, box);
}

static ql_status flat_read(ql_array *array, const ql_box *box, void *out, ql_error *err)
{
    const flat_array *flat = (const flat_array *)array;
    if (!flat->values)
        return ql_array_read_flat(array, &flat->input, flat->offset, box, out, err);
    int64_t offset = 0;
    ql_transfer transfer = transfer_of_box(array, box, &offset);
    ql_memory_transfer((const char *)flat->values + offset, transfer, out);
    return QL_OK;
}

static void flat_close(ql_array *array)
{
    ql_input_close(&((flat_array *)array)->input);
}

static const ql_array_ops flat_ops = {.read = flat_read, .prefetch = flat_prefetch, .close = flat_close};

static ql_status take_declared_shape(ql_array *array, const ql_entry *entry, int64_t *elements, ql_error *err)
{
    array->rank = entry->array_rank;
    memcpy(array->length, entry->array_length, sizeof array->length);
    return ql_array_count(array, elements, err);
}

ql_status ql_array_open_values(const ql_entry *entry, ql_array **out, ql_error *err)
{
    QL_TRY(ql_array_create(sizeof(flat_array), &flat_ops, out, err, "`values`"));
    ((flat_array *)*out)->values = entry->values;
    (*out)->element = (ql_element){.kind = 'c', .bytes = sizeof(ql_complex)};
    int64_t elements;
    return take_declared_shape(*out, entry, &elements, err);
}

ql_status ql_array_open_memory(const ql_array *layout, const void *data, ql_array **out, ql_error *err)
{
    QL_TRY(ql_array_create(sizeof(flat_array), &flat_ops, out, err, "the supplied array %s", layout->name));
    ((flat_array *)*out)->values = data;
    (*out)->element = layout->element;
    (*out)->rank = layout->rank;
    memcpy((*out)->length, layout->length, sizeof layout->length);
    return QL_OK;
}

static ql_status open_file(const char *path, ql_array **out, ql_error *err)
{
    QL_TRY(ql_array_create(sizeof(flat_array), &flat_ops, out, err, "%s", path));
    flat_array *flat = (flat_array *)*out;
    QL_TRY(ql_input_open(flat->base.name, &flat->input, err));
    flat->base.stamp = flat->input.stamp;
    return QL_OK;
}

static const char *size_advice(const flat_array *flat, int64_t needed)
{
    const ql_format *format;
    ql_error ignored;
    if (ql_format_of(flat->base.name, &format, &ignored) == QL_OK && format)
        return "the file describes itself, so leave out `dtype` and `shape`";
    int64_t size = flat->input.size - flat->offset;
    if (size % 2 == 0 && size / 2 == needed)
        return "that is twice as much: is the precision in `dtype` too low?";
    if (needed % 2 == 0 && needed / 2 == size)
        return "that is half as much: is the precision in `dtype` too high?";
    return size < needed ? "it is truncated, or `shape` is wrong"
                         : "mend `shape`, or give an `offset` (0 will do) to read a part of the file";
}

ql_status ql_array_open_raw(const ql_entry *entry, const char *path, ql_array **out, ql_error *err)
{
    ql_element element;
    if (!ql_element_parse(entry->dtype, &element))
        return ql_fail(err, QL_ERR_INPUT, "unknown `dtype` `%s`", entry->dtype);
    QL_TRY(open_file(path, out, err));
    flat_array *flat = (flat_array *)*out;
    flat->base.element = element;
    flat->offset = QL_MAX(entry->offset, 0);
    int64_t elements;
    QL_TRY(take_declared_shape(*out, entry, &elements, err));
    int64_t needed = elements * (int64_t)element.bytes, there = flat->input.size - flat->offset;
    if (there == needed || (there > needed && entry->offset >= 0))
        return QL_OK;
    return ql_fail(err, QL_ERR_INPUT,
                   "the shape %s of %s needs %" PRId64 " bytes, but %s is %s: it has %" PRId64 "%s; %s",
                   ql_list_phrase(entry->array_length, entry->array_rank).text, entry->dtype, needed, path,
                   there < needed ? "shorter" : "longer", QL_MAX(there, 0), flat->offset ? " after the offset" : "",
                   size_advice(flat, needed));
}

static ql_status open_npy(const char *path, const char *dataset, const ql_array *sibling, ql_array **out, ql_error *err)
{
    (void)dataset, (void)sibling;
    QL_TRY(open_file(path, out, err));
    flat_array *flat = (flat_array *)*out;
    char head[QL_NPY_HEADER_LIMIT];
    QL_TRY(ql_input_read(&flat->input, 0, (size_t)QL_MIN(flat->input.size, QL_NPY_HEADER_LIMIT), head, err));
    return ql_npy_parse(head, flat->input.size, *out, &flat->offset, err);
}

static bool recognises_npy(const ql_input *input, const char head[QL_HEAD_SIZE])
{
    (void)input;
    return ql_npy_has_signature(head);
}

const ql_format ql_npy_format = {.name = ".npy", .recognises = recognises_npy, .open = open_npy};
