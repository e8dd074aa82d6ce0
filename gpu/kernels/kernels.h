/* What the host and our kernels share: plain values, in C and in CUDA C++.
 *
 * A kernel works on a list of disjoint targets of one shape, and adds a list of terms into each. Its lists lie in a
 * table in device memory, and name tensors by their position in the step's addresses. So one table serves a step
 * wherever its tensors lie. Offsets and strides count elements. */
#ifndef QL_GPU_KERNELS_KERNELS_H
#define QL_GPU_KERNELS_KERNELS_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    QL_GPU_THREADS = 256,         /* Of a block, */
    QL_GPU_PRODUCT_THREADS = 128, /* but for these kernels. */
    QL_GPU_SHARE = 4,             /* Elements for each thread of a sum. */
    QL_GPU_TILE = 32              /* The side of a tile that is transposed. */
};

typedef enum ql_gpu_kernel {
    /* out += coefficient a. Index 0 runs over the target. */
    QL_GPU_ADD,
    /* The same through shared memory. Index 0 is fast in the target, index 1 in the terms, and index 2 is the rest. */
    QL_GPU_TRANSPOSE,
    /* out += coefficient a b. Index 0 runs over the target, and index 1 is summed. */
    QL_GPU_CONTRACT,
    /* The same as matrix products, in tiles with a side of 16, 32 or 64. Each index has its role's number. */
    QL_GPU_PRODUCT_16,
    QL_GPU_PRODUCT_32,
    QL_GPU_PRODUCT_64,
    QL_GPU_KERNEL_COUNT
} ql_gpu_kernel;

enum { QL_GPU_OUT, QL_GPU_A, QL_GPU_B, QL_GPU_OPERANDS };
typedef enum ql_gpu_role { QL_GPU_BATCH, QL_GPU_ROWS, QL_GPU_COLUMNS, QL_GPU_DEPTH, QL_GPU_ROLES } ql_gpu_role;

typedef struct ql_gpu_axis {
    int64_t length, stride[QL_GPU_OPERANDS];
} ql_gpu_axis;

/* It has no padding, so its bytes may be compared. */
typedef struct ql_gpu_place {
    int64_t offset;
    uint32_t tensor, conjugated;
} ql_gpu_place;

typedef struct ql_gpu_term {
    double real, imaginary;
    ql_gpu_place a, b;
} ql_gpu_term;

typedef struct ql_gpu_target {
    ql_gpu_place out;
    int64_t first_term;
    uint32_t term_count, overwrites;
} ql_gpu_target;

/* An index that runs over several axes, the fastest first. */
typedef struct ql_gpu_index {
    int64_t length;
    int64_t axes; /* Like `targets`, `terms` and `places` below, a byte offset into the table. */
    int64_t axis_count;
} ql_gpu_index;

typedef struct ql_gpu_kernel_launch {
    ql_gpu_index index[QL_GPU_ROLES];
    int64_t targets, terms, target_count;
    /* The rows and the columns of a matrix product. With a `count`, they belong to that many operands, one after
     * another, and the term's own places are not used. */
    struct {
        int64_t places, count, lines_each;
        int64_t is_along_depth; /* The operand is faster along the depth. */
    } sides[2];
    /* A long sum is cut into parts, whose results lie `part_stride` apart. A contraction writes each part of its
     * summed index by itself; a sum reads all the parts of each term. */
    int64_t parts, part_stride;
    int64_t team;   /* The threads that share a piece of a sum, or one element of a contraction (a power of two). */
    int64_t blocks; /* Of work. The grid may have fewer. */
} ql_gpu_kernel_launch;

/* The one argument of every kernel. */
typedef struct ql_gpu_arguments {
    char *pool;
    const int64_t *addresses;
    const char *table;
    ql_gpu_kernel_launch kernel_launch;
} ql_gpu_arguments;

/* What cudaLaunchKernel takes. */
typedef struct ql_gpu_entry {
    const void *function;
    unsigned threads, shared_bytes;
} ql_gpu_entry;

ql_gpu_entry ql_gpu_entry_of(ql_gpu_kernel kernel, bool single_precision);

#ifdef __cplusplus
}
#endif

#endif
