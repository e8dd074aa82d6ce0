/* Where stored tensors come from: a job's declarations, and the interface through which the library reads them. */
#ifndef QL_IR_SOURCE_H
#define QL_IR_SOURCE_H

#include "base/error.h"
#include "ir/key.h"
#include "ir/shape.h"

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

    /* How files hold the tensors, if not as plain arrays. */
    const struct ql_chroma_entry *chroma; /* Or NULL. */
    bool last_axis_is_complex;            /* It has the real and the imaginary part. */
    bool is_packed;                       /* One axis has the elements i < j < k of an antisymmetric tensor. */

    /* The whole array of a raw file or of `values`, keys' axes included; one tensor if random. */
    int array_rank;
    int64_t array_length[QL_MAX_KEYS + QL_MAX_RANK];
    const ql_complex *values;
    uint64_t seed;

    bool has_take;
    ql_shape take;
    ql_symmetry symmetry; /* As declared; every tensor that is read is checked against it. */
    bool is_in_line;      /* A quark's line is made of it: with a time among its keys, it is a perambulator. */
    bool allows_zeros;

    /* `adjoint`, if it has terms: see ir/adjoint.h. */
    const struct ql_adjoint_term *adjoint;
    const ql_key_step *adjoint_steps;
    size_t adjoint_count, adjoint_step_count;
    /* With `hermitian: g5`, the job's g5, which is spins x spins. Otherwise NULL. */
    const ql_complex *g5;
    int spins;
} ql_entry;

/* `entry` is a position in the job's entries, and `keys` has one value for each of its keys. Errors name the tensor
 * and the file. Any number of threads may call a source at once. */
typedef struct ql_source {
    /* Reads no numbers. Fails if the tensor is missing, or differs in shape from an earlier one of its entry. */
    ql_status (*shape)(void *context, uint32_t entry, const ql_key_value *keys, ql_shape *out, ql_error *err);
    /* Fills `out` with the whole tensor, row-major, after the same checks and those on its numbers. In single
     * precision it is divided by 2^exponent, which may differ between two reads of one tensor; in double that is 0. */
    ql_status (*read)(void *context, uint32_t entry, const ql_key_value *keys, ql_precision precision, int exponent,
                      void *out, ql_error *err);
    void *context;

    /* The rest may be NULL in a source of made-up tensors. */
    const ql_entry *entries;
    /* log2 of the root mean square of the whole tensor, or of a few thousand of its elements; -INFINITY for zeros.
     * It does not check the numbers. */
    ql_status (*measure)(void *context, uint32_t entry, const ql_key_value *keys, bool whole, double *log_size,
                         ql_error *err);
    /* For a tensor with a time, that was read from a file as zeros. If the file holds floating-point numbers, fails if
     * it is a perambulator, or if it is not zero at `other_time`, which may be NULL. */
    ql_status (*check_zero)(void *context, uint32_t entry, const ql_key_value *keys, const ql_key_value *other_time,
                            ql_error *err);
} ql_source;

#endif
