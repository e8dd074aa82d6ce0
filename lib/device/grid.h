/* A batch of products seen as matrices: the distinct operands of each side, and the cells that pair them.
 * A back end can then prepare each operand once. The arena owns a grid, which is read-only once made. */
#ifndef QL_DEVICE_GRID_H
#define QL_DEVICE_GRID_H

#include "base/arena.h"
#include "device/strides.h"
#include "ir/step.h"

/* `batch` times over, out[rows, columns] += left[rows, depth] right[columns, depth]. Always rows >= columns. */
typedef struct ql_product_size {
    int64_t batch, rows, columns, depth;
} ql_product_size;

ql_product_size ql_product_size_of(const ql_term *term, const ql_loop *loops);

/* For an operand, `first` is its rows or columns and `second` the depth. For an output they are rows and columns. */
typedef struct ql_grid_layout {
    ql_dimensions batch, first, second;
} ql_grid_layout;

typedef struct ql_view {
    uint32_t tensor; /* A position in the step's addresses. */
    bool conjugated;
    int64_t offset;
    const ql_grid_layout *layout; /* Equal layouts of one grid have one address. */
} ql_view;

/* outs[out] += coefficient lefts[left] rights[right], or the conjugate of that product of matrices. */
typedef struct ql_cell {
    ql_complex coefficient;
    uint32_t left, right, out;
    bool conjugated, overwrites;
} ql_cell;

typedef struct ql_grid {
    ql_product_size size;
    const ql_view *lefts, *rights, *outs; /* The outs of one tensor are adjacent. */
    const ql_cell *cells;                 /* One for each term, in their order. */
    size_t left_count, right_count, out_count, cell_count;
    bool disjoint; /* No two outs share an element. False if in doubt. */
} ql_grid;

/* For an op of kind QL_OP_PRODUCTS. Call it under ql_arena_run. */
ql_grid ql_grid_of(ql_arena *arena, const ql_op *op, const ql_loop *loops);

#endif
