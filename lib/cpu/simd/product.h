/* Complex matrix products in three real ones, after Gauss:
 *
 *     shared = Re a (Re b + Im b),   Re ab = shared - (Re a + Im a) Im b,   Im ab = shared + (Im a - Re a) Re b.
 *
 * Packing forms the three factors of each side while it gathers and conjugates them. A tile of the result is then
 * three passes of the real micro-kernel of tile.h, so the sums cost nothing in the inner loop. */
#ifndef QL_CPU_SIMD_PRODUCT_H
#define QL_CPU_SIMD_PRODUCT_H

#if defined(__AVX2__) && QL_VECTOR_BYTES == 32
#include "cpu/simd/tile_avx2.h"
#define find_parts find_parts_in_assembly
#else
#include "cpu/simd/tile.h"
#define find_parts find_parts_in_c
#endif

INLINE void multiply_tile(const ql_multiply_task *task, tile_size size, const real *packed, const tile_place *place,
                          const tile_place *next)
{
    tile parts[QL_PACKED_PARTS];
    find_parts(parts, task, size, packed, place, next);
    if (size.columns == TILE_COLUMNS && place->is_regular)
        store_regular_tile(place, size.strips, parts[1].at, parts[2].at);
    else
        store_tile(place, parts[1].at, parts[2].at);
}

INLINE void multiply_columns(const ql_multiply_task *task, int columns, const real *packed, const tile_place *place,
                             const tile_place *next)
{
    if (place->strip_count == 3)
        multiply_tile(task, (tile_size){3, columns}, packed, place, next);
    else if (place->strip_count == 2)
        multiply_tile(task, (tile_size){2, columns}, packed, place, next);
    else
        multiply_tile(task, (tile_size){1, columns}, packed, place, next);
}

/* Past the last column it has no strips. One strip alone would wait on its own sums, so four go as two pairs. */
INLINE tile_place tile_at(const ql_multiply_task *task, int64_t strip, int64_t column)
{
    int64_t strips = task->strip_count - strip;
    if (column >= task->column_count)
        return (tile_place){0};
    tile_place place = {.strips = task->strips + strip,
                        .columns = task->columns + column,
                        .strip_count = strips == 4 ? 2 : (int)QL_MIN(strips, QL_TILE_STRIPS),
                        .column_count = (int)QL_MIN(task->column_count - column, TILE_COLUMNS)};
    place.is_regular = place.column_count == TILE_COLUMNS && place.strips->alike >= place.strip_count;
    return place;
}

static void multiply(const ql_multiply_task *task)
{
    tile_place next = tile_at(task, 0, 0);
    for (int s = 0; s < next.strip_count; s++)
        prefetch_output(&next.strips[s], next.columns, next.column_count);
    for (int64_t column = 0; column < task->column_count; column += TILE_COLUMNS) {
        const vector *first = (const vector *)task->packed_columns + column / LANES * QL_PACKED_PARTS * task->depth;
        const real *packed = (const real *)first + LANE_OF(column % LANES);
        for (int64_t strip = 0; strip < task->strip_count;) {
            const tile_place place = next;
            strip += place.strip_count;
            next = strip < task->strip_count ? tile_at(task, strip, column) : tile_at(task, 0, column + TILE_COLUMNS);
            if (place.column_count > TILE_COLUMNS / 2)
                multiply_columns(task, TILE_COLUMNS, packed, &place, &next);
            else
                multiply_columns(task, TILE_COLUMNS / 2, packed, &place, &next);
        }
    }
}

#endif
