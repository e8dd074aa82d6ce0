/* The real micro-kernel (Goto and van de Geijn): a tile of sums stays in registers while the depth goes by. It runs
 * three times for a tile of complex numbers: see product.h. */
#ifndef QL_CPU_SIMD_TILE_H
#define QL_CPU_SIMD_TILE_H

#include "cpu/simd/store.h"

typedef struct tile {
    vector at[QL_TILE_STRIPS * TILE_COLUMNS];
} tile;

/* How many strips and columns a tile computes. They are constants wherever they are used. */
typedef struct tile_size {
    int strips, columns;
} tile_size;

INLINE void accumulate_step(tile *sums, tile_size size, const vector *const *rows, const real *columns, int64_t k)
{
    UNROLLED
    for (int j = 0; j < size.columns; j++) {
        real factor = columns[k * LANES + LANE_OF(j)];
        UNROLLED
        for (int s = 0; s < size.strips; s++)
            sums->at[s * TILE_COLUMNS + j] += rows[s][k] * factor;
    }
    __asm__ volatile("" ::: "memory"); /* Loads that moved up from the next step would not fit in the registers. */
}

/* One of the three real products. */
INLINE void accumulate(tile *sums, tile_size size, const vector *const *rows, const real *columns, int64_t depth,
                       int part, ql_ahead *ahead)
{
    ql_fetcher fetcher = ql_ahead_take(ahead, depth / QL_TURN_DEPTH);
    int64_t k = part * depth;
    int64_t end = k + depth;
    for (; k + QL_TURN_DEPTH <= end; k += QL_TURN_DEPTH) {
        ql_fetch(&fetcher);
        UNROLLED
        for (int i = 0; i < QL_TURN_DEPTH; i++)
            accumulate_step(sums, size, rows, columns, k + i);
    }
    for (; k < end; k++)
        accumulate_step(sums, size, rows, columns, k);
}

INLINE void copy_tile(tile *to, const tile *from, tile_size size)
{
    UNROLLED
    for (int s = 0; s < size.strips; s++) {
        UNROLLED
        for (int j = 0; j < size.columns; j++)
            to->at[s * TILE_COLUMNS + j] = from->at[s * TILE_COLUMNS + j];
    }
}

/* Sets `parts` to the shared product, the real part and the imaginary part. A thin product's tile is over before
 * memory could answer, so it fetches the output of the next one. */
INLINE void find_parts_in_c(tile *parts, const ql_multiply_task *task, tile_size size, const real *packed,
                            const tile_place *place, const tile_place *next)
{
    static const tile zeros;
    const vector *rows[QL_TILE_STRIPS];
    UNROLLED
    for (int s = 0; s < size.strips; s++)
        rows[s] = place->strips[s].packed;
    ROLLED
    for (int part = 0; part < QL_PACKED_PARTS; part++) {
        if (part < next->strip_count)
            prefetch_output(&next->strips[part], next->columns, next->column_count);
        tile sums;
        if (part == 0)
            copy_tile(&sums, &zeros, size);
        else
            copy_tile(&sums, &parts[0], size);
        accumulate(&sums, size, rows, packed, task->depth, part, task->ahead);
        copy_tile(&parts[part], &sums, size);
    }
}

#endif
