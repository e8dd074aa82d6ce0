/* What identifies the stored tensors that a run has read. Plain values, which checkpoints and outputs store. */
#ifndef QL_TENSOR_DIGEST_H
#define QL_TENSOR_DIGEST_H

#include "base/hash.h"

enum {
    QL_DIGEST_UNIFORM = 1, /* Zero, or with one modulus in all elements that are not: a unit matrix, say. */
    QL_DIGEST_SINGLE = 2,  /* Stored in single precision. */
    QL_DIGEST_SUSPECT = 4  /* Floating-point zeros, which its entry does not expressly allow. */
};

typedef struct ql_digest {
    uint64_t hash;   /* XXH3 of the shape and the numbers. Only those of runs in one precision compare. */
    uint64_t traits; /* The flags above. */
    double size;     /* About the root mean square of the elements. */
} ql_digest;

typedef struct ql_digest_row {
    ql_digest digest;
    uint64_t entry;
    int64_t keys[]; /* As many as any entry of the job has, padded with zeros. */
} ql_digest_row;

enum { QL_DIGEST_ROW_WORDS = sizeof(ql_digest_row) / sizeof(uint64_t) };

/* Rows one after another, each of `width` words. */
typedef struct ql_digest_rows {
    const uint64_t *words;
    size_t count, width;
} ql_digest_rows;

static inline const ql_digest_row *ql_digest_row_at(ql_digest_rows rows, size_t position)
{
    return (const void *)(rows.words + position * rows.width);
}

/* Equal for the rows of one tensor of a job, whatever its numbers. */
static inline uint64_t ql_digest_row_id(const ql_digest_row *row, size_t width)
{
    uint64_t id = ql_mix(row->entry);
    for (size_t k = 0; k + QL_DIGEST_ROW_WORDS < width; k++)
        id = ql_hash_step(id, (uint64_t)row->keys[k]);
    return id;
}

#endif
