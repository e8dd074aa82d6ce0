/* How the sizes of tensors change from pair to pair. A falloff has an integer for each pair: the power of two by which
 * a tensor has fallen there, or -INFINITY where it is zero. Number 0 is flat. Tensors that fall nearly alike share one,
 * and so can be added as they are. The arena owns the table and sets its threading; use it under ql_arena_run. */
#ifndef QL_LEAVES_FALLOFFS_H
#define QL_LEAVES_FALLOFFS_H

#include "base/hash.h"
#include "ir/key.h"

/* log2 of a tensor's typical element is about constant + falloff[pair]. A constant of -INFINITY is a zero tensor. */
typedef struct ql_size {
    double constant;
    uint32_t falloff;
} ql_size;

typedef struct ql_falloffs {
    ql_arena *arena;
    size_t pairs;
    ql_interner tables;
    QL_VEC(ql_dependence) dependences;
    ql_numbering combined; /* Pairs of falloffs, */
    ql_ids products;       /* and the sum of each. */
    float *work;
} ql_falloffs;

ql_falloffs ql_falloffs_create(ql_arena *arena, size_t pairs);

static inline const float *ql_falloff_at(const ql_falloffs *falloffs, uint32_t falloff)
{
    return falloffs->tables.strings.items[falloff].bytes;
}

/* A size within `slack` of `log_sizes`, which has a number for each pair. Its falloff depends on no more than they do.
 */
ql_size ql_falloff_fit(ql_falloffs *falloffs, const double *log_sizes, ql_dependence dependence, double slack);

uint32_t ql_falloff_product(ql_falloffs *falloffs, uint32_t a, uint32_t b); /* a + b */

/* a - b, as a constant that is an integer and a falloff whose largest value is 0. Where b is zero, so must a be. */
ql_size ql_falloff_ratio(ql_falloffs *falloffs, uint32_t a, uint32_t b);

/* All but the flat one, one after another. */
const float *ql_falloffs_export(const ql_falloffs *falloffs, ql_arena *arena, size_t *count);

#endif
