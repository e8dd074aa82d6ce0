/* One block of dot products: every cell pairs a left line with a right one. Private to this folder. */
#ifndef QL_CPU_DOT_BLOCK_H
#define QL_CPU_DOT_BLOCK_H

#include "cpu/blocks.h"

enum { QL_MOST_LINES = 48 }; /* On each side. */

/* A line is a view's `second` index. The lines of one side have the same layout and conjugation. */
typedef struct ql_dot_block {
    const ql_grid *grid;
    const ql_cpu_panel *panel;
    const ql_cpu_block *block;
} ql_dot_block;

/* Sets sums[cell] to each cell's sum over part `part` of `parts` of the depth. Returns the flops. */
double ql_sum_dot_block(const ql_dot_block *dots, int64_t part, int64_t parts, ql_complex *sums, const ql_site *site);

#endif
