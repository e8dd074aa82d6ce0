/* Where stored tensors come from: a job's declarations, and the interface through which the library reads them. */
#ifndef QL_TENSOR_SOURCE_H
#define QL_TENSOR_SOURCE_H

#include "base/error.h"
#include "tensor/key.h"
#include "tensor/shape.h"

enum { QL_MAX_KEYS = 16 };

/* One entry of a job's `tensors`. The job owns what it points to. */
typedef struct ql_entry {
    const char *name;
    ql_place place;
    int key_count;
    const char *key_names[QL_MAX_KEYS];
    enum { QL_ENTRY_FILE, QL_ENTRY_VALUES, QL_ENTRY_RANDOM, QL_ENTRY_SUPPLIED } kind;

    /* Patterns, with the variables filled in and the job's folder in front of a relative file. `{0}` or `{0:03d}`
     * stands for the key of that number, and `{{` for a brace. `dataset` may be NULL. The `file` of a supplied
     * entry names arrays in the caller's memory, and is NULL until there is one. */
    const char *file, *dataset;
    const char *dtype; /* Of a raw file; otherwise NULL. */
    int64_t offset;    /* Of a raw file; -1 if the job gives none. */

    /* The whole array of a raw file or of `values`, keys' axes included; one tensor if random. */
    int array_rank;
    int64_t array_length[QL_MAX_KEYS + QL_MAX_RANK];
    const ql_complex *values;
    uint64_t seed;

    bool has_take;
    ql_shape take;
    ql_symmetry symmetry; /* As declared; every tensor that is read is checked against it. */
} ql_entry;

/* `entry` is a position in the job's entries, and `keys` has one value for each of its keys. Errors name the tensor
 * and the file. Any number of threads may call a source at once. */
typedef struct ql_source {
    /* Reads no numbers. Fails if the tensor is missing, or differs in shape from an earlier one of its entry. */
    ql_status (*shape)(void *context, uint32_t entry, const ql_key_value *keys, ql_shape *out, ql_error *err);
    /* Fills `out` with the whole tensor, row-major, after the same checks and those on its numbers. */
    ql_status (*read)(void *context, uint32_t entry, const ql_key_value *keys, ql_precision precision, void *out,
                      ql_error *err);
    void *context;
} ql_source;

#endif
