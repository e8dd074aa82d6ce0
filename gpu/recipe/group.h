/* The parts of making a recipe. Private to this folder; call everything under ql_arena_run. */
#ifndef QL_GPU_RECIPE_GROUP_H
#define QL_GPU_RECIPE_GROUP_H

#include "gpu/recipe/recipe.h"

typedef struct ql_gpu_axes {
    int count;
    ql_gpu_axis axis[QL_MAX_LOOPS + 1]; /* One more for the parts of a sum. */
} ql_gpu_axes;

int64_t ql_gpu_length(const ql_gpu_axes *axes);
void ql_gpu_append_axis(ql_gpu_axes *axes, ql_gpu_axis axis); /* Leaves out one of length 1. */
void ql_gpu_sort_axes(ql_gpu_axes *axes, int operand);        /* The fastest first; a stride of 0 comes last. */
void ql_gpu_merge_axes(ql_gpu_axes *axes);                    /* Those that continue each other for every operand. */

/* Gives an operand dense strides that begin with `stride`, and returns the next one. */
int64_t ql_gpu_lay_out(ql_gpu_axes *axes, int operand, int64_t stride);

/* Where A and B are fastest along different axes, as in Tr[a b] = a[i,j] b[j,i], cuts a few steps off both and puts
 * those first. Neighbouring values of the index then lie close together in both operands. */
void ql_gpu_interleave_axes(ql_gpu_axes *axes);

int64_t ql_gpu_offset_at(const ql_gpu_axes *axes, int operand, int64_t index); /* The first axis is the fastest. */

typedef struct ql_gpu_cell {
    ql_complex coefficient;
    ql_gpu_place at[QL_GPU_OPERANDS];
    bool overwrites;
} ql_gpu_cell;

/* Terms with the same axes that can run in one launch. The cells of one target are adjacent, and only the first of
 * them may overwrite. Different targets share no element. */
typedef struct ql_gpu_group {
    ql_gpu_axes axes;
    ql_gpu_cell *cells;
    size_t count;
} ql_gpu_group;

static inline bool ql_gpu_starts_target(const ql_gpu_group *group, size_t cell)
{
    if (cell == 0)
        return true;
    const ql_gpu_place *out = &group->cells[cell].at[QL_GPU_OUT], *last = &group->cells[cell - 1].at[QL_GPU_OUT];
    return out->tensor != last->tensor || out->offset != last->offset;
}

typedef struct ql_gpu_writer {
    ql_arena *arena, *scratch;
    ql_gpu_recipe recipe;
    ql_gpu_method method;
    ql_gpu_chip chip;
    ql_precision precision;
    uint32_t work;                 /* The work space's position in the addresses. */
    int64_t work_limit, work_used; /* In elements. */
} ql_gpu_writer;

/* A sum that was cut into `count` parts, which lie `stride` apart. */
typedef struct ql_gpu_parts {
    int64_t count, stride;
} ql_gpu_parts;

enum { QL_GPU_FOLDED_PARTS = 16 }; /* Many parts are added up fastest if this divides their count. */

/* groups.c: cuts an op into launch groups, and hands them to `write` in an order in which they may run. */
void ql_gpu_write_groups(ql_gpu_writer *writer, const ql_op *op, const ql_loop *loops,
                         void (*write)(ql_gpu_writer *writer, const ql_gpu_group *group));

/* own_kernels.c: launches of our own kernels. */
void ql_gpu_write_sum(ql_gpu_writer *writer, const ql_gpu_group *group);
void ql_gpu_write_contraction(ql_gpu_writer *writer, const ql_gpu_group *group, int64_t parts);
int64_t ql_gpu_team_for(int64_t depth);

typedef struct ql_gpu_places {
    const ql_gpu_place *items;
    size_t count;
} ql_gpu_places;

/* A launch group as matrix products for a kernel of ours. */
typedef struct ql_gpu_tiles {
    ql_gpu_kernel kernel;
    const ql_gpu_axes *role; /* For each of them. */
    /* Empty, or else the left and the right operands of one stacked product. The last axis of the rows and of the
     * columns then counts those, if there are several. */
    ql_gpu_places stacks[2];
} ql_gpu_tiles;

static inline int64_t ql_gpu_tile_side(ql_gpu_kernel kernel)
{
    return (int64_t)16 << (kernel - QL_GPU_PRODUCT_16);
}

bool ql_gpu_is_along_depth(const ql_gpu_axes *role, int operand); /* Its fastest axis is summed. */

/* The launch group's own axes are not used. With several parts, its targets are those of the first part. */
void ql_gpu_write_tiles(ql_gpu_writer *writer, const ql_gpu_group *group, const ql_gpu_tiles *tiles,
                        ql_gpu_parts parts);

/* The same into the launch group's own targets, through the work space if there are several parts. */
void ql_gpu_write_tiled(ql_gpu_writer *writer, const ql_gpu_group *group, const ql_gpu_tiles *tiles, int64_t parts);

/* A sum whose terms are in parts, which fill the start of the work space. It may overwrite them. */
void ql_gpu_write_sum_of_parts(ql_gpu_writer *writer, const ql_gpu_group *group, ql_gpu_parts parts);

/* sub_batches.c: chooses a method, and cuts the launch group until it fits in the work space. */
void ql_gpu_write_sub_batch(ql_gpu_writer *writer, const ql_gpu_group *group);

/* products.c: splits a launch group of products into sub-batches. */
void ql_gpu_write_products(ql_gpu_writer *writer, const ql_gpu_group *group);

static inline int64_t ql_gpu_divide_up(int64_t value, int64_t divisor)
{
    return (value + divisor - 1) / divisor;
}

#endif
