/* Scales a tile of the product kernel, and writes or adds it to the output. */
#ifndef QL_CPU_SIMD_STORE_H
#define QL_CPU_SIMD_STORE_H

#include "cpu/simd/vector.h"

/* A tile's accumulators and operands fill the 16 registers of AVX2, and 28 of the 32 of AVX-512. */
enum { TILE_COLUMNS = LANES / PER_UNIT };

/* Where a tile goes. */
typedef struct tile_place {
    const ql_strip *strips;
    const int64_t *columns;
    int strip_count, column_count;
    bool is_regular; /* It has all its columns, and its strips are alike. */
} tile_place;

/* The lines that one strip of a tile will write, if its rows or its columns lie in runs. */
INLINE void prefetch_output(const ql_strip *strip, const int64_t *columns, int column_count)
{
    const element *out = strip->out;
    if (column_count > 1 && columns[1] == columns[0] + 1) {
        for (int i = 0; i < strip->row_count; i++) {
            __builtin_prefetch(out + strip->rows[i] + columns[0], 1);
            __builtin_prefetch(out + strip->rows[i] + columns[column_count - 1], 1);
        }
        return;
    }
    for (int i = 0; i < strip->row_count; i += PER_LINE) {
        const element *row = out + strip->rows[i];
        for (int j = 0; j < column_count; j++)
            __builtin_prefetch(row + columns[j], 1);
    }
}

/* What the real and the imaginary part of a product are multiplied by. */
typedef struct scaling {
    element of_re, of_im;
} scaling;

INLINE scaling scaling_of(const ql_strip *strip)
{
    real re = (real)creal(*strip->coefficient);
    real im = (real)cimag(*strip->coefficient);
    return (scaling){{re, im}, strip->conjugated ? (element){im, -re} : (element){-im, re}};
}

INLINE interleaved scaled(vector re, vector im, scaling by)
{
    return join_parts((split){re * by.of_re.re + im * by.of_im.re, re * by.of_re.im + im * by.of_im.im});
}

INLINE void put(element *to, vector x, bool overwrites)
{
    store(to, overwrites ? x : load(to) + x);
}

INLINE void store_contiguous(const ql_strip *strip, const vector *re, const vector *im, const int64_t *columns,
                             int column_count, bool is_scaled, bool overwrites)
{
    const scaling scale = scaling_of(strip);
    element *const first = (element *)strip->out + strip->rows[0];
    UNROLLED
    for (int j = 0; j < TILE_COLUMNS; j++) {
        if (j >= column_count)
            continue;
        interleaved x = is_scaled ? scaled(re[j], im[j], scale) : join_parts((split){re[j], im[j]});
        element *to = first + columns[j];
        put(to, x.low, overwrites);
        put(to + HALF, x.high, overwrites);
    }
}

INLINE void store_regular(const tile_place *place, int strips, const vector *re, const vector *im, bool is_complex,
                          bool overwrites)
{
    const ql_strip *strip = place->strips;
    const scaling scale = scaling_of(strip);
    const vector factors = alternate(scale.of_re.re, scale.of_im.im);
    element *columns[TILE_COLUMNS];
    UNROLLED
    for (int j = 0; j < TILE_COLUMNS; j++)
        columns[j] = (element *)strip->out + place->columns[j];
    UNROLLED
    for (int s = 0; s < strips; s++, re += TILE_COLUMNS, im += TILE_COLUMNS) {
        const int64_t row = strip[s].rows[0];
        UNROLLED
        for (int j = 0; j < TILE_COLUMNS; j++) {
            interleaved x = is_complex ? scaled(re[j], im[j], scale) : join_parts((split){re[j], im[j]});
            put(columns[j] + row, is_complex ? x.low : x.low * factors, overwrites);
            put(columns[j] + row + HALF, is_complex ? x.high : x.high * factors, overwrites);
        }
    }
}

/* The usual case, with every choice made once for the tile. */
INLINE void store_regular_tile(const tile_place *place, int strips, const vector *re, const vector *im)
{
    const bool is_complex = cimag(*place->strips->coefficient) != 0, overwrites = place->strips->overwrites;
    if (is_complex && overwrites)
        store_regular(place, strips, re, im, true, true);
    else if (is_complex)
        store_regular(place, strips, re, im, true, false);
    else if (overwrites)
        store_regular(place, strips, re, im, false, true);
    else
        store_regular(place, strips, re, im, false, false);
}

/* A strip's numbers by column. */
typedef struct spread_strip {
    element at[TILE_COLUMNS][LANES];
} spread_strip;

/* For adjacent columns. */
INLINE void store_turned(element *out, const int64_t *rows, int row_count, const spread_strip *numbers, bool overwrites)
{
    int64_t across[HALF];
    UNROLLED
    for (int j = 0; j < HALF; j++)
        across[j] = (int64_t)j * LANES;
    for (int i = 0; i < row_count; i++) {
        element *row = out + rows[i];
        UNROLLED
        for (int j = 0; j < TILE_COLUMNS; j += HALF)
            put(row + j, load_scattered((const element *)numbers + (j * LANES + i), across), overwrites);
    }
}

INLINE void store_in_pieces(element *out, const int64_t *rows, int row_count, const int64_t *columns, int column_count,
                            const spread_strip *numbers, bool overwrites)
{
    typedef real pair __attribute__((vector_size(sizeof(element)), may_alias, aligned(sizeof(real))));
    for (int i = 0; i < row_count;) {
        element *row = out + rows[i];
        if (i + HALF <= row_count && in_runs(rows + i, HALF, HALF)) {
            for (int j = 0; j < column_count; j++)
                put(row + columns[j], load(&numbers->at[j][i]), overwrites);
            i += HALF;
            continue;
        }
        for (int j = 0; j < column_count; j++) {
            pair *to = (pair *)(row + columns[j]);
            pair x = *(const pair *)&numbers->at[j][i];
            if (!overwrites)
                x += *to;
            *to = x;
        }
        i++;
    }
}

INLINE void store_scattered(const ql_strip *strip, const vector *re, const vector *im, const int64_t *columns,
                            int column_count, bool overwrites)
{
    const scaling scale = scaling_of(strip);
    _Alignas(vector) spread_strip numbers;
    for (int j = 0; j < column_count; j++) {
        interleaved x = scaled(re[j], im[j], scale);
        store(numbers.at[j], x.low);
        store(numbers.at[j] + HALF, x.high);
    }
    if (column_count == TILE_COLUMNS && in_runs(columns, TILE_COLUMNS, TILE_COLUMNS))
        store_turned((element *)strip->out + columns[0], strip->rows, strip->row_count, &numbers, overwrites);
    else
        store_in_pieces(strip->out, strip->rows, strip->row_count, columns, column_count, &numbers, overwrites);
}

/* `re` and `im` hold TILE_COLUMNS vectors for each strip. */
static void store_tile(const tile_place *place, const vector *re, const vector *im)
{
    const int64_t *columns = place->columns;
    const int count = place->column_count;
    const ql_strip *end = place->strips + place->strip_count;
    for (const ql_strip *strip = place->strips; strip < end; strip++, re += TILE_COLUMNS, im += TILE_COLUMNS) {
        if (!strip->alike && strip->overwrites)
            store_scattered(strip, re, im, columns, count, true);
        else if (!strip->alike)
            store_scattered(strip, re, im, columns, count, false);
        else if (!strip->overwrites)
            store_contiguous(strip, re, im, columns, count, true, false);
        else if (*strip->coefficient != 1 || strip->conjugated)
            store_contiguous(strip, re, im, columns, count, true, true);
        else
            store_contiguous(strip, re, im, columns, count, false, true);
    }
}

#endif
