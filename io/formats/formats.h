/* The formats of files that describe themselves. A new one is a ql_format in a file of its own, and a row of the table
 * in formats.c. Threading is as for arrays. */
#ifndef QL_IO_FORMATS_FORMATS_H
#define QL_IO_FORMATS_FORMATS_H

#include "base/vec.h"
#include "io/common/file.h"
#include "io/formats/array.h"

enum { QL_HEAD_SIZE = 32 };

typedef QL_VEC(const char *) ql_dataset_names;

typedef struct ql_format {
    const char *name;  /* ".npy" */
    bool has_datasets; /* A file has several arrays, and an entry names one. */
    /* `head` is the start of the file, filled up with zeros. */
    bool (*recognises)(const ql_input *input, const char head[QL_HEAD_SIZE]);
    /* Whether other files stand for the one at `path`, which does not exist. May be NULL. */
    bool (*is_in_parts)(const char *path);
    /* `sibling` is NULL, or an open array of the same file. After a failure *out may be half made, and the caller
     * closes it. */
    ql_status (*open)(const char *path, const char *dataset, const ql_array *sibling, ql_array **out, ql_error *err);
    /* The names of the datasets, for `inspect`. Call it under ql_arena_run. May be NULL. */
    ql_status (*list)(ql_arena *arena, const char *path, ql_dataset_names *out, ql_error *err);
} ql_format;

/* Those that other folders ask for by name. */
extern const ql_format ql_hdf5_format, ql_npy_format, ql_npz_format, ql_sbt_format, ql_filedb_format;

/* By the file's content; NULL for a raw file. Fails if there is no such file, nor parts of one. */
ql_status ql_format_of(const char *path, const ql_format **out, ql_error *err);

bool ql_file_is_absent(const char *path); /* There is no such file, nor parts of one. */
ql_phrase ql_format_names(void);          /* "HDF5, .npy or .sbt" */

/* As `open` of a format, but on failure *out is NULL. */
ql_status ql_format_open(const ql_format *format, const char *path, const char *dataset, const ql_array *sibling,
                         ql_array **out, ql_error *err);

/* The array that an entry names, given its `file` and `dataset` with the keys filled in. `sibling` is NULL, or an open
 * array of the same file, which saves opening that again. On failure *out is NULL. */
ql_status ql_array_open(const ql_entry *entry, const char *path, const char *dataset, const ql_array *sibling,
                        ql_array **out, ql_error *err);

#endif
