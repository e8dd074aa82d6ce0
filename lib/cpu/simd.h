/* The innermost loops. One source, in simd/, is compiled for each instruction set and precision; everything above it
 * knows neither. Pointers are to complex elements, and offsets and strides count elements. No state. */
#ifndef QL_CPU_SIMD_H
#define QL_CPU_SIMD_H

#include "cpu/ahead.h"
#include "ir/plan.h"

enum {
    QL_MOST_DEPTH = 256, /* Of a packed strip. */
    QL_TILE_STRIPS = 3,  /* How many the product kernel takes at once. */
    QL_TURN_DEPTH = 4,   /* The steps of the depth in one of its turns: see ahead.h. */
    QL_MOST_SOURCES = 4, /* Of one call to `combine` or `dots`. */
    QL_PACKED_PARTS = 3  /* The vectors that a packed strip holds for each step of the depth. */
};

/* A strip is `lanes` rows (or columns) of an operand. */
typedef struct ql_pack {
    void *to; /* Aligned to a vector. */
    const void *from;
    const int64_t *rows, *depths; /* Offsets. The last strip may be short. */
    int64_t row_count, depth;
    bool conjugated, as_columns;
} ql_pack;

/* A packed strip of rows, and where its products go. */
typedef struct ql_strip {
    const void *packed;
    void *out;
    const int64_t *rows; /* Offsets into `out`. */
    const ql_complex *coefficient;
    int row_count;
    /* How many strips from this one on are whole, with their rows adjacent in `out`, and differ only in `packed` and
     * `rows`. */
    int alike;
    bool conjugated; /* Before it is scaled. */
    bool overwrites;
} ql_strip;

/* Every strip of rows times every packed column. */
typedef struct ql_multiply_task {
    const ql_strip *strips;
    const void *packed_columns;
    const int64_t *columns; /* Offsets into each strip's `out`. */
    int64_t strip_count, column_count, depth;
    ql_ahead *ahead;
} ql_multiply_task;

typedef struct ql_scaled {
    const void *from;
    ql_complex coefficient;
    bool conjugated;
} ql_scaled;

typedef struct ql_simd {
    int lanes, tile_columns;
    int element_bytes;
    void (*pack)(const ql_pack *pack);
    void (*multiply)(const ql_multiply_task *task);
    /* out[i, j] += the sum of the sources' [i, j], for `inner` and `outer` as loops of a term. inner->out is 1. */
    void (*combine)(void *out, const ql_scaled *sources, int count, const ql_loop *inner, const ql_loop *outer,
                    bool overwrites);
    /* Adds to sums[i] the dot product of `left` with rights[i], all contiguous. Coefficients are ignored. */
    void (*dots)(const ql_scaled *left, const ql_scaled *rights, int count, int64_t length, ql_complex *sums);
    void (*gather)(void *to, const void *from, const int64_t *offsets, int64_t count);
    /* Two loops of any term, in plain arithmetic. `b` may be NULL. */
    void (*plain)(const ql_term *term, void *out, const void *a, const void *b, const ql_loop *kept,
                  const ql_loop *summed, bool overwrites);
    ql_complex (*read)(const void *from);
    void (*deliver)(void *out, ql_complex value, bool overwrites);
} ql_simd;

#endif
