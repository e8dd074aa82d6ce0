/* Stored arrays of any format, behind one interface. Errors name the file.
 * One thread at a time opens, checks and closes arrays. Others may meanwhile read those that are not `serial`. */
#ifndef QL_IO_FORMATS_ARRAY_H
#define QL_IO_FORMATS_ARRAY_H

#include "io/common/phrase.h"
#include "io/formats/element.h"
#include "ir/source.h"

enum { QL_MAX_ARRAY_AXES = QL_MAX_KEYS + QL_MAX_RANK };

/* A file up to this size has all its checksums verified; a larger one, only those of what is read. */
enum { QL_VERIFY_ALL_BYTES = 16 << 20 };

/* A rectangular part of an array, which lies inside it. */
typedef struct ql_box {
    int64_t start[QL_MAX_ARRAY_AXES], count[QL_MAX_ARRAY_AXES];
} ql_box;

typedef struct ql_array ql_array;

typedef struct ql_array_ops {
    /* Fails if some of the box was never written. Reads no numbers. NULL if the format has no holes. */
    ql_status (*check)(ql_array *array, const ql_box *box, ql_error *err);
    /* Copies the elements of a box as stored, in row-major order. Those that fail `check` get no meaningful value. */
    ql_status (*read)(ql_array *array, const ql_box *box, void *out, ql_error *err);
    /* Has the system start to read the box into its cache, and returns the bytes that it asked for. May be NULL. */
    int64_t (*prefetch)(ql_array *array, const ql_box *box);
    /* Adds, for people, what the shape and the type do not tell. May be NULL. */
    ql_status (*describe)(ql_array *array, ql_phrase *text, ql_error *err);
    void (*close)(ql_array *array);
} ql_array_ops;

/* Each format's own struct starts with this. */
struct ql_array {
    const ql_array_ops *ops;
    const struct ql_format *format; /* NULL unless its file describes itself. */
    char *name;                     /* For messages: "a.npy", "dataset /x of a.h5". */
    int rank;
    int64_t length[QL_MAX_ARRAY_AXES]; /* None is 0, and the array's bytes as complex doubles fit in an int64_t. */
    ql_element element;
    bool column_major;

    /* An array in chunks is read only in boxes of whole chunks, which its edges may cut. A chunk is the least that is
     * worth reading: what is compressed together, or in Fortran order what lies together. */
    bool is_in_chunks;
    int64_t chunk[QL_MAX_ARRAY_AXES];
    bool serial;         /* It is read through a library that takes one thread at a time. */
    bool reads_are_dear; /* A box is best read in few calls. */
    bool reads_whole;    /* A part costs as much as the whole. */

    int sharers;          /* How many others have to close it too. */
    uint64_t stamp;       /* Of its files' names, sizes and modification times. */
    const char *metadata; /* What the file says of itself, or NULL. */
    char *other_files;    /* Paths that it depends on besides its own, each with its NUL: parts, or targets of links. */
    size_t other_files_size;
};

void ql_array_close(ql_array *array); /* Accepts NULL. */

/* Keeps an array open until one more call of ql_array_close. Accepts NULL. */
void ql_array_share(ql_array *array);

static inline ql_status ql_array_check(ql_array *array, const ql_box *box, ql_error *err)
{
    return array->ops->check ? array->ops->check(array, box, err) : QL_OK;
}

ql_box ql_whole_box(const ql_array *array);

static inline int64_t ql_box_cells(const ql_box *box, int rank)
{
    int64_t cells = 1;
    for (int axis = 0; axis < rank; axis++)
        cells *= box->count[axis];
    return cells;
}

/* Arrays whose shape the job or the caller gives. After a failure *out may be half made, and the caller closes it. */
ql_status ql_array_open_values(const ql_entry *entry, ql_array **out, ql_error *err);
ql_status ql_array_open_memory(const ql_array *layout, const void *data, ql_array **out, ql_error *err);
ql_status ql_array_open_raw(const ql_entry *entry, const char *path, ql_array **out, ql_error *err);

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
