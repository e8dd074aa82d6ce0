/* Cuts a grid, which may be sparse, into blocks whose operands fit a cache. Private to this folder.
 * Call it under ql_arena_run. */
#ifndef QL_CPU_BLOCKS_H
#define QL_CPU_BLOCKS_H

#include "cpu/jobs.h"

/* A cell, with `left` and `right` counted within its block and its panel. */
typedef struct ql_cpu_block_cell {
    uint32_t cell, left, right;
} ql_cpu_block_cell;

/* Some lefts, and their cells in one panel, by right and then by left. */
typedef struct ql_cpu_block {
    const uint32_t *lefts;
    const ql_cpu_block_cell *cells;
    size_t left_count, cell_count;
} ql_cpu_block;

/* Some rights, and all their cells. */
typedef struct ql_cpu_panel {
    const uint32_t *rights;
    const ql_cpu_block *blocks;
    size_t right_count, block_count;
} ql_cpu_panel;

typedef struct ql_cpu_panels {
    const ql_cpu_panel *items;
    size_t count;
} ql_cpu_panels;

/* Takes `count` of the grid's cells. The list's arena owns the result. */
ql_cpu_panels ql_cut_grid(const ql_cpu_job_list *list, const ql_grid *grid, const uint32_t *cells, size_t count,
                          size_t most_lefts, size_t most_rights);

/* The same products, with the sides exchanged. The list's arena owns the result. */
ql_grid ql_transposed_grid(const ql_cpu_job_list *list, const ql_grid *grid);

#endif
