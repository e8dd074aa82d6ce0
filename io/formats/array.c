#include "io/formats/array.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

ql_box ql_whole_box(const ql_array *array)
{
    ql_box box = {0};
    memcpy(box.count, array->length, sizeof box.count);
    return box;
}

void ql_array_share(ql_array *array)
{
    if (array)
        array->sharers++;
}

void ql_array_close(ql_array *array)
{
    if (!array || array->sharers-- > 0)
        return;
    array->ops->close(array);
    free(array->other_files);
    free(array->name);
    free(array);
}

ql_status ql_array_create(size_t size, const ql_array_ops *ops, ql_array **out, ql_error *err, const char *name_format,
                          ...)
{
    char *name;
    va_list arguments;
    va_start(arguments, name_format);
    int length = vasprintf(&name, name_format, arguments);
    va_end(arguments);
    *out = length < 0 ? NULL : calloc(1, size);
    if (!*out) {
        free(length < 0 ? NULL : name);
        return ql_fail(err, QL_ERR_MEMORY, "no memory to open an array");
    }
    (*out)->ops = ops;
    (*out)->name = name;
    return QL_OK;
}

ql_status ql_array_add_file(ql_array *array, const char *path, ql_error *err)
{
    size_t size = strlen(path) + 1;
    char *files = realloc(array->other_files, array->other_files_size + size);
    if (!files)
        return ql_fail(err, QL_ERR_MEMORY, "no memory to open %s", array->name);
    memcpy(files + array->other_files_size, path, size);
    array->other_files = files;
    array->other_files_size += size;
    return QL_OK;
}

ql_status ql_array_count(const ql_array *array, int64_t *elements, ql_error *err)
{
    int64_t bytes = sizeof(ql_complex);
    for (int axis = 0; axis < array->rank; axis++) {
        int64_t length = array->length[axis];
        if (length <= 0 || !ql_multiply(bytes, length, &bytes))
            return ql_fail(err, QL_ERR_INPUT, "%s has the shape %s, %s", array->name,
                           ql_list_phrase(array->length, array->rank).text,
                           length ? "whose size overflows 64 bits" : "with an axis of length 0");
    }
    *elements = bytes / (int64_t)sizeof(ql_complex);
    return QL_OK;
}
