#include "io/formats/formats.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

/* The first that recognises a file has it. HDF5 is last, since it may follow a block of anything. */
static const ql_format *const formats[] = {&ql_npy_format, &ql_npz_format, &ql_sbt_format, &ql_filedb_format,
                                           &ql_hdf5_format};

/* What users mistake for data. */
static const struct stranger {
    const char *signature;
    size_t size;
    const char *what;
} strangers[] = {
    {"\x1f\x8b\x08", 3, "compressed with gzip; unpack it"},
    {"version https://git-lfs", 23, "a Git LFS pointer; fetch the data with `git lfs pull`"},
    {"\x0e\x0e\x0e\0\0\0\0\0", 8, "a database of Redstar's correlators, which has no tensors"},
    {"\0\x0e\x0e\x0e\0\0\0\0", 8, "a database of Redstar's correlators, which has no tensors"},
};

static ql_status recognise(const ql_input *input, const ql_format **out, ql_error *err)
{
    char head[QL_HEAD_SIZE] = {0};
    if (!input->size)
        return ql_fail(err, QL_ERR_INPUT, "%s is empty", input->path);
    QL_TRY(ql_input_read(input, 0, (size_t)QL_MIN(input->size, (int64_t)sizeof head), head, err));
    for (size_t i = 0; i < QL_COUNT(strangers); i++)
        if (memcmp(head, strangers[i].signature, strangers[i].size) == 0)
            return ql_fail(err, QL_ERR_INPUT, "%s is %s", input->path, strangers[i].what);
    for (size_t i = 0; i < QL_COUNT(formats) && !*out; i++)
        if (formats[i]->recognises(input, head))
            *out = formats[i];
    return QL_OK;
}

static const ql_format *format_of_parts(const char *path)
{
    for (size_t i = 0; i < QL_COUNT(formats); i++)
        if (formats[i]->is_in_parts && formats[i]->is_in_parts(path))
            return formats[i];
    return NULL;
}

ql_status ql_format_of(const char *path, const ql_format **out, ql_error *err)
{
    *out = NULL;
    ql_input input;
    ql_status status = ql_input_open(path, &input, err);
    if (status == QL_OK)
        status = recognise(&input, out, err);
    else if ((*out = format_of_parts(path)))
        status = QL_OK;
    ql_input_close(&input);
    return status;
}

bool ql_file_is_absent(const char *path)
{
    return access(path, F_OK) != 0 && errno == ENOENT && !format_of_parts(path);
}

static ql_phrase names_of(bool only_with_datasets)
{
    const char *names[QL_COUNT(formats)];
    size_t count = 0;
    for (size_t i = QL_COUNT(formats); i-- > 0;)
        if (formats[i]->has_datasets || !only_with_datasets)
            names[count++] = formats[i]->name;
    ql_phrase text = {0};
    for (size_t i = 0; i < count; i++)
        ql_phrase_add(&text, "%s%s", !i ? "" : i + 1 < count ? ", " : " or ", names[i]);
    return text;
}

ql_phrase ql_format_names(void)
{
    return names_of(false);
}

static ql_status close_if_failed(ql_status status, ql_array **array)
{
    if (status != QL_OK) {
        ql_array_close(*array);
        *array = NULL;
    }
    return status;
}

ql_status ql_format_open(const ql_format *format, const char *path, const char *dataset, const ql_array *sibling,
                         ql_array **out, ql_error *err)
{
    *out = NULL;
    QL_TRY(close_if_failed(format->open(path, dataset, sibling, out, err), out));
    (*out)->format = format;
    return QL_OK;
}

ql_status ql_array_open(const ql_entry *entry, const char *path, const char *dataset, const ql_array *sibling,
                        ql_array **out, ql_error *err)
{
    *out = NULL;
    if (entry->kind == QL_ENTRY_VALUES)
        return close_if_failed(ql_array_open_values(entry, out, err), out);
    if (entry->dtype)
        return close_if_failed(ql_array_open_raw(entry, path, out, err), out);
    const ql_format *format = sibling ? sibling->format : NULL;
    if (!format)
        QL_TRY(ql_format_of(path, &format, err));
    if (!format && dataset)
        return ql_fail(err, QL_ERR_INPUT, "%s is not an HDF5 file, nor any other with datasets", path);
    if (!format)
        return ql_fail(err, QL_ERR_INPUT, "%s is not an %s file; a raw one needs `dtype` and `shape`", path,
                       ql_format_names().text);
    if (format->has_datasets && !dataset)
        return ql_fail(err, QL_ERR_INPUT, "%s is an %s file, so it needs a `dataset`; `quarkloom inspect` lists them",
                       path, format->name);
    if (dataset && !format->has_datasets)
        return ql_fail(err, QL_ERR_INPUT, "%s is a %s file, not %s; leave out `dataset`", path, format->name,
                       names_of(true).text);
    return ql_format_open(format, path, dataset, sibling, out, err);
}
