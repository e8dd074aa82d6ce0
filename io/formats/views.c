#include "io/formats/views.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Its first `shared` axes are those of `stored`, and it reads that one's last axis whole. */
typedef struct view {
    ql_array base;
    ql_array *stored;
    int shared;
} view;

static ql_box stored_box(const view *self, const ql_box *box)
{
    ql_box stored = *box;
    stored.start[self->shared] = 0;
    stored.count[self->shared] = self->stored->length[self->shared];
    return stored;
}

static ql_status view_check(ql_array *array, const ql_box *box, ql_error *err)
{
    const view *self = (const view *)array;
    ql_box stored = stored_box(self, box);
    return ql_array_check(self->stored, &stored, err);
}

static ql_status view_read(ql_array *array, const ql_box *box, void *out, ql_error *err)
{
    const view *self = (const view *)array;
    ql_box stored = stored_box(self, box);
    return self->stored->ops->read(self->stored, &stored, out, err);
}

static int64_t view_prefetch(ql_array *array, const ql_box *box)
{
    const view *self = (const view *)array;
    ql_box stored = stored_box(self, box);
    return self->stored->ops->prefetch ? self->stored->ops->prefetch(self->stored, &stored) : 0;
}

static void view_close(ql_array *array)
{
    ql_array_close(((view *)array)->stored);
}

/* The triples i < j < k are in lexicographic order. */
#define DEFINE_UNPACK(name, type)                                                                                      \
    static void name(const type *packed, int64_t n, type *out)                                                         \
    {                                                                                                                  \
        memset(out, 0, (size_t)(2 * n * n * n) * sizeof *out);                                                         \
        for (int64_t i = 0; i < n; i++)                                                                                \
            for (int64_t j = i + 1; j < n; j++)                                                                        \
                for (int64_t k = j + 1; k < n; k++, packed += 2)                                                       \
                    for (int part = 0; part < 2; part++) {                                                             \
                        out[2 * ((i * n + j) * n + k) + part] = out[2 * ((j * n + k) * n + i) + part] =                \
                            out[2 * ((k * n + i) * n + j) + part] = packed[part];                                      \
                        out[2 * ((j * n + i) * n + k) + part] = out[2 * ((i * n + k) * n + j) + part] =                \
                            out[2 * ((k * n + j) * n + i) + part] = -packed[part];                                     \
                    }                                                                                                  \
    }
DEFINE_UNPACK(unpack_doubles, double)
DEFINE_UNPACK(unpack_floats, float)

static ql_status packed_read(ql_array *array, const ql_box *box, void *out, ql_error *err)
{
    const view *self = (const view *)array;
    const ql_element element = self->stored->element;
    const int64_t n = array->length[self->shared];
    size_t tensors = (size_t)ql_box_cells(box, self->shared), triples = (size_t)self->stored->length[self->shared];
    char *converted = malloc(triples * (array->element.bytes + tensors * element.bytes));
    if (!converted)
        return ql_fail(err, QL_ERR_MEMORY, "no memory to read %s", array->name);
    char *stored = converted + triples * array->element.bytes;
    ql_precision precision = array->element.bytes == sizeof(ql_complex) ? QL_DOUBLE : QL_SINGLE;
    ql_status status = view_read(array, box, stored, err);
    for (size_t i = 0; status == QL_OK && i < tensors; i++) {
        void *tensor = (char *)out + i * (size_t)(n * n * n) * array->element.bytes;
        ql_element_convert(element, stored + i * triples * element.bytes, triples, precision, converted);
        if (precision == QL_DOUBLE)
            unpack_doubles((void *)converted, n, tensor);
        else
            unpack_floats((void *)converted, n, tensor);
    }
    free(converted);
    return status;
}

static const ql_array_ops complex_ops = {
    .check = view_check, .read = view_read, .prefetch = view_prefetch, .close = view_close};
static const ql_array_ops packed_ops = {
    .check = view_check, .read = packed_read, .prefetch = view_prefetch, .close = view_close};

/* A view without the last axis. It takes over the list of other files. */
static ql_status wrap(const ql_array_ops *ops, const char *suffix, ql_array **array, ql_error *err)
{
    ql_array *stored = *array, *made;
    QL_TRY(ql_array_create(sizeof(view), ops, &made, err, "%s%s", stored->name, suffix));
    view self = {*stored, stored, stored->rank - 1};
    self.base.ops = ops;
    self.base.name = made->name;
    self.base.format = NULL;
    self.base.rank--;
    stored->other_files = NULL;
    *(view *)made = self;
    *array = made;
    return QL_OK;
}

static ql_status view_as_complex(ql_array **array, ql_error *err)
{
    const ql_array *stored = *array;
    char type[QL_ELEMENT_NAME_SIZE];
    if (!stored->rank || stored->length[stored->rank - 1] != 2 || stored->element.kind != 'f')
        return ql_fail(err, QL_ERR_INPUT,
                       "`complex: last_axis` needs floating-point reals and a last axis of length 2, but %s is %s %s",
                       stored->name, ql_list_phrase(stored->length, stored->rank).text,
                       ql_element_name(stored->element, type));
    QL_TRY(wrap(&complex_ops, " (as complex)", array, err));
    (*array)->element.kind = 'c';
    (*array)->element.bytes *= 2;
    return QL_OK;
}

static ql_status view_as_unpacked(ql_array **array, ql_error *err)
{
    enum { MOST_VECTORS = 1 << 16 };
    const ql_array *stored = *array;
    int64_t triples = stored->rank ? stored->length[stored->rank - 1] : 0;
    int64_t n = QL_MIN((int64_t)cbrt(6 * (double)triples) + 2, MOST_VECTORS); /* n (n-1) (n-2) = (n-1)^3 - (n-1) */
    if (!triples || n * (n - 1) * (n - 2) / 6 != triples || stored->rank + 2 > QL_MAX_ARRAY_AXES)
        return ql_fail(err, QL_ERR_INPUT,
                       "`packed: i<j<k` needs a last axis of length N (N-1) (N-2) / 6, but %s has the shape %s",
                       stored->name, ql_list_phrase(stored->length, stored->rank).text);
    QL_TRY(wrap(&packed_ops, " (unpacked)", array, err));
    ql_array *made = *array;
    for (int axis = 0; !made->is_in_chunks && axis < made->rank; axis++)
        made->chunk[axis] = 1;
    for (int i = 0; i < 3; i++, made->rank++)
        made->chunk[made->rank] = made->length[made->rank] = n;
    made->is_in_chunks = true;
    bool is_single = strchr("fc", stored->element.kind) && ql_element_part_bytes(stored->element) == sizeof(float);
    made->element = (ql_element){.kind = 'c', .bytes = ql_element_bytes(is_single ? QL_SINGLE : QL_DOUBLE)};
    int64_t elements;
    return ql_array_count(made, &elements, err);
}

ql_status ql_array_view(const ql_entry *entry, ql_array **array, ql_error *err)
{
    if (entry->last_axis_is_complex)
        QL_TRY(view_as_complex(array, err));
    return entry->is_packed ? view_as_unpacked(array, err) : QL_OK;
}
