#include "io/common/hdf5_read.h"

#include "base/vec.h"

enum { MOST_VALUES = 1 << 30 }; /* More than any list that we write; a damaged file may claim anything. */

typedef struct opened {
    ql_holder holder;
    hid_t id, type;
    size_t count;
} opened;

static opened open_holder(hid_t parent, ql_holder holder, const char *name)
{
    bool dataset = holder == QL_DATASET;
    hid_t id = dataset ? H5Dopen2(parent, name, H5P_DEFAULT) : H5Aopen(parent, name, H5P_DEFAULT);
    hid_t space = dataset ? H5Dget_space(id) : H5Aget_space(id);
    hssize_t count = H5Sget_simple_extent_npoints(space);
    ql_hdf5_release(space);
    return (opened){holder, id, dataset ? H5Dget_type(id) : H5Aget_type(id),
                    count > 0 && count <= MOST_VALUES ? (size_t)count : 0};
}

static void *read_as(ql_arena *arena, const opened *from, hid_t type)
{
    if (!from->count)
        return NULL;
    void *values = ql_arena_alloc(arena, from->count, H5Tget_size(type));
    herr_t result = from->holder == QL_DATASET ? H5Dread(from->id, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values)
                                               : H5Aread(from->id, type, values);
    return result < 0 ? NULL : values;
}

static void *close_holder(const opened *from, void *values, size_t *count)
{
    ql_hdf5_release(from->type);
    ql_hdf5_release(from->id);
    *count = values ? from->count : 0;
    return values;
}

void *ql_fetch_numbers(ql_arena *arena, hid_t parent, ql_holder holder, const char *name, hid_t type, size_t *count)
{
    opened from = open_holder(parent, holder, name);
    return close_holder(&from, read_as(arena, &from, type), count);
}

static const char **read_texts(ql_arena *arena, const opened *from)
{
    void *stored = H5Tget_class(from->type) == H5T_STRING ? read_as(arena, from, from->type) : NULL;
    if (!stored)
        return NULL;
    const char **texts = QL_NEW(arena, const char *, from->count);
    bool variable = H5Tis_variable_str(from->type) > 0;
    size_t size = H5Tget_size(from->type);
    for (size_t i = 0; i < from->count; i++) {
        char *text = variable ? ((char **)stored)[i] : (char *)stored + i * size;
        texts[i] = ql_arena_printf(arena, "%.*s", variable ? -1 : (int)size, text ? text : "");
        if (variable)
            H5free_memory(text);
    }
    return texts;
}

const char **ql_fetch_texts(ql_arena *arena, hid_t parent, ql_holder holder, const char *name, size_t *count)
{
    opened from = open_holder(parent, holder, name);
    return close_holder(&from, read_texts(arena, &from), count);
}

const char **ql_fetch_attribute_names(ql_arena *arena, hid_t object, size_t *count)
{
    QL_VEC(const char *) names = {0};
    for (;;) {
        hid_t attribute =
            H5Aopen_by_idx(object, ".", H5_INDEX_CRT_ORDER, H5_ITER_INC, names.count, H5P_DEFAULT, H5P_DEFAULT);
        if (attribute < 0)
            attribute = H5Aopen_by_idx(object, ".", H5_INDEX_NAME, H5_ITER_INC, names.count, H5P_DEFAULT, H5P_DEFAULT);
        ssize_t length = H5Aget_name(attribute, 0, NULL);
        if (length < 0)
            break;
        char *name = QL_NEW(arena, char, (size_t)length + 1);
        H5Aget_name(attribute, (size_t)length + 1, name);
        ql_hdf5_release(attribute);
        QL_PUSH(arena, &names, name);
    }
    *count = names.count;
    return names.items;
}

int ql_fetch_shape(hid_t dataset, int64_t *length)
{
    hsize_t extent[H5S_MAX_RANK];
    hid_t space = H5Dget_space(dataset);
    int rank = H5Sget_simple_extent_dims(space, extent, NULL);
    ql_hdf5_release(space);
    for (int axis = 0; axis < rank; axis++)
        length[axis] = (int64_t)extent[axis];
    return rank;
}
