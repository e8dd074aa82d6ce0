/* A launch group of products as matrix products: out[rows, columns] += a[rows, depth] b[columns, depth], over a batch.
 * Private to this folder; call everything under ql_arena_run. */
#ifndef QL_GPU_RECIPE_MATRICES_H
#define QL_GPU_RECIPE_MATRICES_H

#include "gpu/recipe/group.h"

ql_gpu_role ql_gpu_role_of(const ql_gpu_axis *axis);

/* The distinct operands on one side of a launch group. */
typedef struct ql_gpu_operands {
    ql_gpu_place *places;
    size_t count, conjugated_count;
    uint32_t *of_cell;
} ql_gpu_operands;

/* A cell, and how many cells of its target come before it. */
typedef struct ql_gpu_turn {
    const ql_gpu_cell *cell;
    size_t turn;
} ql_gpu_turn;

/* What every method needs to know of a launch group. */
typedef struct ql_gpu_operand_table {
    const ql_gpu_group *group;
    ql_gpu_chip chip;
    ql_gpu_operands operands[QL_GPU_OPERANDS]; /* For A and B. */
    /* The same with a cell's conj(a) b taken as conj(a conj(b)), which leaves fewer. A stack's results can be
     * conjugated. */
    ql_gpu_operands stacked[QL_GPU_OPERANDS];
    size_t target_count;
    bool is_misaligned; /* Some matrix may start where cuBLAS cannot take it from a list. */
    double spread;      /* The largest coefficient over the smallest that is not 0. */
    ql_gpu_turn *turns; /* Sorted so that cells which can share a call that writes in place are adjacent. */
    size_t call_count;
} ql_gpu_operand_table;

ql_gpu_operand_table ql_gpu_operand_table_of(const ql_gpu_writer *writer, const ql_gpu_group *group);
bool ql_gpu_share_call(const ql_gpu_turn *first, const ql_gpu_turn *second);

static inline bool ql_gpu_stacks(ql_gpu_method method)
{
    return method == QL_GPU_STACKED || method == QL_GPU_GATHERED;
}

static inline const ql_gpu_operands *ql_gpu_operands_for(const ql_gpu_operand_table *operand_table,
                                                         ql_gpu_method method, int operand)
{
    return ql_gpu_stacks(method) ? &operand_table->stacked[operand] : &operand_table->operands[operand];
}

/* One way to do a launch group. */
typedef struct ql_gpu_estimate {
    ql_gpu_method method;
    ql_gpu_kernel kernel;          /* For QL_GPU_TILED and QL_GPU_GATHERED. */
    double seconds;                /* Estimated; INFINITY if the method cannot be used. */
    int64_t parts;                 /* Into which the depth is cut. */
    int64_t work[QL_GPU_OPERANDS]; /* Elements of work space for each operand; 0 if it stays in place. */
    ql_gpu_axes role[QL_GPU_ROLES];
} ql_gpu_estimate;

static inline int64_t ql_gpu_work_of(const ql_gpu_estimate *estimate)
{
    return estimate->work[QL_GPU_OUT] + estimate->work[QL_GPU_A] + estimate->work[QL_GPU_B];
}

/* estimate.c. The depth is cut into no more parts than `work` elements can take. */
ql_gpu_estimate ql_gpu_estimate_of(const ql_gpu_operand_table *operand_table, ql_gpu_method method, int64_t work);
double ql_gpu_launch_seconds(void);

/* The fastest estimate by the methods before `end` that needs at most `work`. Our own kernel can do without any. */
ql_gpu_estimate ql_gpu_fastest(const ql_gpu_operand_table *operand_table, ql_gpu_method end, int64_t work);

/* How cuBLAS reads or writes an operand where it lies, if it can. With `conjugated` it must conjugate too. */
bool ql_gpu_as_matrix(const ql_gpu_axes role[QL_GPU_ROLES], int operand, bool conjugated, ql_gpu_reading *reading,
                      int64_t *leading);

/* gemms.c, for every method but QL_GPU_OWN_KERNEL and QL_GPU_TILED. */
void ql_gpu_write_gemms(ql_gpu_writer *writer, const ql_gpu_operand_table *operand_table,
                        const ql_gpu_estimate *estimate);

#endif
