/* A step as a list of launches: our kernels, and batches of matrix products for cuBLAS. A recipe holds no address and
 * needs no GPU. Its arena owns it; it is read-only once made. */
#ifndef QL_GPU_RECIPE_RECIPE_H
#define QL_GPU_RECIPE_RECIPE_H

#include "base/vec.h"
#include "gpu/kernels/kernels.h"
#include "ir/step.h"

typedef enum ql_gpu_reading { QL_GPU_AS_STORED, QL_GPU_TRANSPOSED, QL_GPU_ADJOINT } ql_gpu_reading;

/* `count` times out[m, n] = alpha a[m, k] b[k, n] + beta out[m, n], all column-major. Arrays go by operand. */
typedef struct ql_gpu_gemm {
    int64_t m, n, k, count;
    ql_complex alpha;
    bool overwrites; /* beta is 0, not 1. */
    ql_gpu_reading reading[QL_GPU_OPERANDS];
    int64_t leading[QL_GPU_OPERANDS];
    bool strided; /* Each operand has one place, and its matrices lie `stride` apart. Otherwise it has `count`. */
    int64_t stride[QL_GPU_OPERANDS];
    const ql_gpu_place *places[QL_GPU_OPERANDS];
} ql_gpu_gemm;

typedef struct ql_gpu_launch {
    const ql_gpu_gemm *gemm; /* Or NULL for a kernel of ours. */
    ql_gpu_kernel kernel;
    ql_gpu_kernel_launch kernel_launch;
} ql_gpu_launch;

/* The bytes of one tensor that a step touches, from its address on. */
typedef struct ql_gpu_extent {
    int64_t begin, end;
    bool written;
} ql_gpu_extent;

typedef struct ql_gpu_recipe {
    QL_VEC(ql_gpu_launch) launches; /* One after another. */
    QL_VEC(char) table;
    ql_gpu_extent *extents; /* For each of the step's addresses. */
    int64_t work_bytes;
} ql_gpu_recipe;

/* The ways to do a batch of products. */
typedef enum ql_gpu_method {
    QL_GPU_FASTEST, /* By a model of the machine. */
    QL_GPU_OWN_KERNEL,
    QL_GPU_WHOLE,    /* A matrix product for each term. Only what cuBLAS cannot reach goes through the work space. */
    QL_GPU_SLICED,   /* The same over slices, which more often lie as matrices. */
    QL_GPU_BUFFERED, /* The results go to the work space, so that terms share one call and long sums can be cut. */
    QL_GPU_TILED, /* Matrix products by a kernel of ours, which takes any layout and adds a target's terms in one go. */
    QL_GPU_STACKED,  /* One product of all the left operands with all the right ones. */
    QL_GPU_GATHERED, /* The same by that kernel, which reads them where they lie. */
    QL_GPU_METHOD_COUNT
} ql_gpu_method;

/* Work space beyond this gains little: cutting the work costs a few launches for each sub-batch of this size. */
#define QL_GPU_MOST_WORK_BYTES ((int64_t)256 << 20)

/* What the choice of methods and grids takes from a card. All zero stands for an H100. */
typedef struct ql_gpu_chip {
    int processors;
    bool lacks_tensor_cores; /* For double precision. */
} ql_gpu_chip;

typedef struct ql_gpu_recipe_options {
    ql_precision precision;
    int64_t work_bytes;   /* The most that it may use. Any amount will do, 0 too. */
    ql_gpu_method method; /* Used wherever it fits in that. */
    ql_gpu_chip chip;
} ql_gpu_recipe_options;

/* Call it under ql_arena_run. */
ql_gpu_recipe ql_gpu_recipe_of(ql_arena *arena, const ql_step *step, const ql_gpu_recipe_options *options);

/* The device's `work_bytes`. */
int64_t ql_gpu_work_bytes(const ql_step *step, ql_precision precision);

#endif
