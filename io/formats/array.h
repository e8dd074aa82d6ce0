/* Stored arrays of any format, behind one interface. Errors name the file.
 * One thread at a time opens, checks and closes arrays. Others may meanwhile read those that are not `serial`. */
#ifndef QL_IO_FORMATS_ARRAY_H
#define QL_IO_FORMATS_ARRAY_H

#include "io/common/phrase.h"
#include "io/formats/element.h"
#include "ir/source.h"

enum { QL_MAX_ARRAY_AXES = QL_MAX_KEYS + QL_MAX_RANK };

/* A rectangular part of an array, which lies inside it. */
typedef struct ql_box {
    int64_t start[QL_MAX_ARRAY_AXES], count[QL_MAX_ARRAY_AXES];
} ql_box;

typedef enum ql_format { QL_FORMAT_UNKNOWN, QL_FORMAT_HDF5, QL_FORMAT_NPY, QL_FORMAT_SBT } ql_format;

typedef struct ql_array ql_array;

typedef struct ql_array_ops {
    ql_format format;
    /* Fails if some of the box was never written. Reads no numbers. NULL if the format has no holes. */
    ql_status (*check)(ql_array *array, const ql_box *box, ql_error *err);
    /* Copies the elements of a box that has passed `check`, as stored, in row-major order. */
    ql_status (*read)(ql_array *array, const ql_box *box, void *out, ql_error *err);
    /* Has the system start to read the box into its cache, and returns the bytes that it asked for. May be NULL. */
    int64_t (*prefetch)(ql_array *array, const ql_box *box);
    void (*close)(ql_array *array);
} ql_array_ops;

/* Each format's own struct starts with this. */
struct ql_array {
    const ql_array_ops *ops;
    char *name; /* For messages: "a.npy", "dataset /x of a.h5". */
    int rank;
    int64_t length[QL_MAX_ARRAY_AXES]; /* None is 0, and the array's bytes as complex doubles fit in an int64_t. */
    ql_element element;
    bool column_major;
    bool serial;          /* It is read through a library that takes one thread at a time. */
    bool reads_are_dear;  /* A box is best read in one call. */
    int sharers;          /* How many others have to close it too. */
    uint64_t stamp;       /* Of its files' names, sizes and modification times. */
    size_t cache_bytes;   /* The memory that it may hold while open, where that is much. */
    const char *metadata; /* What the file says of itself, or NULL. */
    char *other_files;    /* Paths that it depends on besides its own, each with its NUL: parts, or targets of links. */
    size_t other_files_size;
};

/* By the file's content. Fails if there is no such file, nor parts of a .sbt file of that name. */
ql_status ql_format_of(const char *path, ql_format *out, ql_error *err);

/* The array that an entry names, given its `file` and `dataset` with the keys filled in. `sibling` is NULL, or an open
 * array of the same file, which saves opening that again. On failure *out is NULL. */
ql_status ql_array_open(const ql_entry *entry, const char *path, const char *dataset, const ql_array *sibling,
                        ql_array **out, ql_error *err);
void ql_array_close(ql_array *array); /* Accepts NULL. */

/* Keeps an array open until one more call of ql_array_close. Accepts NULL. */
void ql_array_share(ql_array *array);

/* The formats. After a failure *out may be a half-made array, which the caller closes. */
ql_status ql_array_open_values(const ql_entry *entry, ql_array **out, ql_error *err);
ql_status ql_array_open_memory(const ql_array *layout, const void *data, ql_array **out, ql_error *err);
ql_status ql_array_open_raw(const ql_entry *entry, const char *path, ql_array **out, ql_error *err);
ql_status ql_array_open_npy(const char *path, ql_array **out, ql_error *err);
ql_status ql_array_open_sbt(const char *path, ql_array **out, ql_error *err);
ql_status ql_array_open_hdf5(const char *path, const char *dataset, const ql_array *sibling, ql_array **out,
                             ql_error *err);

/* Adds how much of a .sbt array is there. Verifies a small one's checksums, as a first read would. */
ql_status ql_array_describe_sbt(ql_array *array, ql_phrase *text, ql_error *err);

/* For the formats: a zeroed struct of `size` bytes, with its ops and name set. */
ql_status ql_array_create(size_t size, const ql_array_ops *ops, ql_array **out, ql_error *err, const char *name_format,
                          ...) QL_PRINTF(5, 6);
/* For the formats: `read` of an array whose elements lie one after another in a file, from `offset` on. */
struct ql_input;
ql_status ql_array_read_flat(const ql_array *array, const struct ql_input *input, int64_t offset, const ql_box *box,
                             void *out, ql_error *err);
int64_t ql_array_prefetch_flat(const ql_array *array, const struct ql_input *input, int64_t offset, const ql_box *box);
/* For the formats: adds to `other_files`. */
ql_status ql_array_add_file(ql_array *array, const char *path, ql_error *err);
/* For the formats: checks what struct ql_array promises of `length`. */
ql_status ql_array_count(const ql_array *array, int64_t *elements, ql_error *err);

#endif
