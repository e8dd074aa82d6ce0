#include "io/formats/array.h"

#include "io/common/file.h"
#include "io/common/phrase.h"
#include "io/formats/sbt.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SIGNATURE_SIZE = 8 };

static bool starts_with(const char *head, const char *signature)
{
    return memcmp(head, signature, strlen(signature)) == 0;
}

/* HDF5's signature may follow a user block, whose size is a power of two. */
static ql_status find_hdf5(const ql_input *input, ql_format *out, ql_error *err)
{
    for (int64_t offset = 0; offset <= input->size - SIGNATURE_SIZE; offset = offset ? 2 * offset : 512) {
        char head[SIGNATURE_SIZE];
        QL_TRY(ql_input_read(input, offset, sizeof head, head, err));
        if (starts_with(head, "\x89HDF\r\n\x1a\n")) {
            *out = QL_FORMAT_HDF5;
            break;
        }
    }
    return QL_OK;
}

static ql_status recognise(const ql_input *input, ql_format *out, ql_error *err)
{
    static const struct {
        const char *signature, *what;
    } strangers[] = {{"PK\x03\x04", "a zip or .npz archive; unpack it"},
                     {"\x1f\x8b\x08", "compressed with gzip; unpack it"},
                     {"\xce\xce\x34\x34", "a FILEDB (.sdb) file, which is not read; convert it to .sbt or HDF5"},
                     {"version https://git-lfs", "a Git LFS pointer; fetch the data with `git lfs pull`"}};
    char head[32] = {0};
    if (!input->size)
        return ql_fail(err, QL_ERR_INPUT, "%s is empty", input->path);
    QL_TRY(ql_input_read(input, 0, (size_t)QL_MIN(input->size, (int64_t)sizeof head), head, err));
    for (size_t i = 0; i < QL_COUNT(strangers); i++)
        if (starts_with(head, strangers[i].signature))
            return ql_fail(err, QL_ERR_INPUT, "%s is %s", input->path, strangers[i].what);
    if (starts_with(head, "\x93NUMPY"))
        *out = QL_FORMAT_NPY;
    else if (ql_sbt_has_signature(head))
        *out = QL_FORMAT_SBT;
    else
        return find_hdf5(input, out, err);
    return QL_OK;
}

ql_status ql_format_of(const char *path, ql_format *out, ql_error *err)
{
    *out = QL_FORMAT_UNKNOWN;
    ql_input input;
    ql_status status = ql_input_open(path, &input, err);
    if (status == QL_OK) {
        status = recognise(&input, out, err);
    } else if (ql_sbt_is_in_parts(path)) {
        *out = QL_FORMAT_SBT;
        status = QL_OK;
    }
    ql_input_close(&input);
    return status;
}

static ql_status open_by_content(const char *path, const char *dataset, ql_array **out, ql_error *err)
{
    ql_format format;
    QL_TRY(ql_format_of(path, &format, err));
    if (format == QL_FORMAT_HDF5 && !dataset)
        return ql_fail(err, QL_ERR_INPUT, "%s is an HDF5 file, so it needs a `dataset`; `quarkloom inspect` lists them",
                       path);
    if (format == QL_FORMAT_HDF5)
        return ql_array_open_hdf5(path, dataset, NULL, out, err);
    if (dataset && format != QL_FORMAT_UNKNOWN)
        return ql_fail(err, QL_ERR_INPUT, "%s is a %s file, not HDF5; leave out `dataset`", path,
                       format == QL_FORMAT_NPY ? ".npy" : ".sbt");
    if (dataset)
        return ql_fail(err, QL_ERR_INPUT, "%s is not an HDF5 file", path);
    if (format == QL_FORMAT_UNKNOWN)
        return ql_fail(err, QL_ERR_INPUT, "%s is not an HDF5, .npy or .sbt file; a raw one needs `dtype` and `shape`",
                       path);
    return format == QL_FORMAT_NPY ? ql_array_open_npy(path, out, err) : ql_array_open_sbt(path, out, err);
}

ql_status ql_array_open(const ql_entry *entry, const char *path, const char *dataset, const ql_array *sibling,
                        ql_array **out, ql_error *err)
{
    *out = NULL;
    ql_status status;
    if (entry->kind == QL_ENTRY_VALUES)
        status = ql_array_open_values(entry, out, err);
    else if (entry->dtype)
        status = ql_array_open_raw(entry, path, out, err);
    else if (dataset && sibling && sibling->ops->format == QL_FORMAT_HDF5)
        status = ql_array_open_hdf5(path, dataset, sibling, out, err);
    else
        status = open_by_content(path, dataset, out, err);
    if (status != QL_OK) {
        ql_array_close(*out);
        *out = NULL;
    }
    return status;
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
