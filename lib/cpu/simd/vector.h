/* Vectors of QL_LANES numbers of type QL_REAL, both of which the build defines.
 *
 * They are the compiler's generic vectors, so the same code serves every instruction set. All shuffles stay within
 * 128-bit units, where they are cheap on every CPU. */
#ifndef QL_CPU_SIMD_VECTOR_H
#define QL_CPU_SIMD_VECTOR_H

#include "cpu/simd.h"

#include <string.h>

#define INLINE static inline __attribute__((always_inline))
#define ROLLED _Pragma("GCC unroll 1")

typedef QL_REAL real;
typedef struct element {
    real re, im;
} element;

enum {
    LANES = QL_LANES,
    HALF = LANES / 2,         /* Complex numbers in a vector. */
    UNIT = 16 / sizeof(real), /* Reals in a unit. */
    PER_UNIT = UNIT / 2,      /* Complex numbers in a unit. */
    UNITS = LANES / UNIT,
    PER_LINE = QL_LINE_BYTES / sizeof(element)
};

typedef real vector __attribute__((vector_size(LANES * sizeof(real))));
typedef real unit __attribute__((vector_size(16), may_alias, aligned(sizeof(real))));
typedef real loose_vector __attribute__((vector_size(sizeof(vector)), may_alias, aligned(sizeof(real))));

#define LANES_2(f, i) f(i), f((i) + 1)
#define LANES_4(f, i) LANES_2(f, i), LANES_2(f, (i) + 2)
#define LANES_8(f, i) LANES_4(f, i), LANES_4(f, (i) + 4)
#define LANES_16(f, i) LANES_8(f, i), LANES_8(f, (i) + 8)
#define JOIN(a, b) a##b
#define JOINED(a, b) JOIN(a, b)
#define EACH_LANE(f) JOINED(LANES_, QL_LANES)(f, 0)

/* Lane i of a SHUFFLE is lane f(i) of x followed by y. An UNROLLED loop has a constant count once it is inlined. */
#ifdef __clang__
#define UNROLLED _Pragma("clang loop unroll(full)")
#define SHUFFLE(x, y, f) __builtin_shufflevector(x, y, EACH_LANE(f))
#else
#define UNROLLED _Pragma("GCC unroll 32")
typedef __typeof__(_Generic((real)0, float : (int32_t)0, double : (int64_t)0)) lane_number;
typedef lane_number lane_numbers __attribute__((vector_size(sizeof(vector))));
#define SHUFFLE(x, y, f) __builtin_shuffle(x, y, (lane_numbers){EACH_LANE(f)})
#endif

#define UNIT_START(i) ((i) / UNIT * UNIT)
#define EVEN(i) (UNIT_START(i) + (i) % PER_UNIT * 2 + (i) % UNIT / PER_UNIT * LANES)
#define ODD(i) (EVEN(i) + 1)
#define LOW(i) (UNIT_START(i) + (i) % UNIT / 2 + (i) % 2 * LANES)
#define HIGH(i) (LOW(i) + PER_UNIT)
#define FIRST_ELEMENTS(i) (UNIT_START(i) + (i) % 2 + (i) % UNIT / 2 * LANES)
#define LAST_ELEMENTS(i) (FIRST_ELEMENTS(i) + UNIT - 2)
#define PARTNER(i) ((i) ^ 1)

/* LANES complex numbers as they lie in memory, and with their parts apart. Splitting reorders them: see LANE_OF. */
typedef struct interleaved {
    vector low, high;
} interleaved;

typedef struct split {
    vector re, im;
} split;

INLINE split split_parts(interleaved x)
{
    return (split){SHUFFLE(x.low, x.high, EVEN), SHUFFLE(x.low, x.high, ODD)};
}

INLINE interleaved join_parts(split x)
{
    return (interleaved){SHUFFLE(x.re, x.im, LOW), SHUFFLE(x.re, x.im, HIGH)};
}

#define LANE_OF(i) ((i) % HALF / PER_UNIT * UNIT + (i) / HALF * PER_UNIT + (i) % PER_UNIT)

INLINE vector swap_parts(vector x)
{
    return SHUFFLE(x, x, PARTNER);
}

INLINE vector alternate(real even, real odd)
{
#define ALTERNATE(i) ((i) % 2 ? odd : even)
    return (vector){EACH_LANE(ALTERNATE)};
}

INLINE vector load(const element *from)
{
    return *(const loose_vector *)from;
}

INLINE void store(element *to, vector x)
{
    *(loose_vector *)to = x;
}

/* Generic vectors cannot be put together from shorter ones, except number by number. */
#if defined(__AVX512F__) && QL_VECTOR_BYTES == 64
#include <immintrin.h>
INLINE vector join_units(const unit *units)
{
    __m512 x = _mm512_insertf32x4(_mm512_castps128_ps512((__m128)units[0]), (__m128)units[1], 1);
    return (vector)_mm512_insertf32x4(_mm512_insertf32x4(x, (__m128)units[2], 2), (__m128)units[3], 3);
}
#elif defined(__AVX2__) && QL_VECTOR_BYTES == 32
#include <immintrin.h>
INLINE vector join_units(const unit *units)
{
    return (vector)_mm256_insertf128_ps(_mm256_castps128_ps256((__m128)units[0]), (__m128)units[1], 1);
}
#else
INLINE vector join_units(const unit *units)
{
    vector x;
    memcpy(&x, units, sizeof x);
    return x;
}
#endif

/* Whether offsets come in runs of `run` adjacent elements. */
INLINE bool in_runs(const int64_t *offsets, int64_t count, int run)
{
    int64_t gaps = count % run;
    for (int64_t i = 0; i + run <= count; i += run) {
        UNROLLED
        for (int j = 1; j < run; j++)
            gaps |= offsets[i + j] - offsets[i] - j;
    }
    return gaps == 0;
}

/* Unit u comes from from[offsets[u * step]]. */
INLINE vector load_units(const element *from, const int64_t *offsets, int step)
{
    unit units[UNITS] = {0};
    UNROLLED
    for (int u = 0; u < UNITS; u++)
        units[u] = *(const unit *)(from + offsets[(ptrdiff_t)u * step]);
    return join_units(units);
}

/* HALF elements from anywhere. */
INLINE vector load_scattered(const element *from, const int64_t *offsets)
{
    if (PER_UNIT == 1)
        return load_units(from, offsets, 1);
    typedef double wholes __attribute__((vector_size(sizeof(vector)))); /* Each carries one element's bits. */
    wholes x = {0};
    UNROLLED
    for (size_t i = 0; i < sizeof x / sizeof(double); i++) {
        double bits;
        memcpy(&bits, from + offsets[i], sizeof bits);
        x[i] = bits;
    }
    return (vector)x;
}

#endif
