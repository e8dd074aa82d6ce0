/* Time, and keys as formulas in it. Plain values: a table of keys is an array that its maker owns. */
#ifndef QL_IR_KEY_H
#define QL_IR_KEY_H

#include "base/number.h"

#include <stddef.h>

/* Which correlator values a job wants: one for each source and separation. */
typedef struct ql_times {
    int64_t extent;
    bool antiperiodic;
    const int64_t *sources, *separations;
    size_t source_count, separation_count;
} ql_times;

bool ql_have_same_separations(const ql_times *a, const ql_times *b); /* In the same order. */

typedef struct ql_pair {
    int64_t source, separation; /* t0 and dt */
} ql_pair;

/* Pairs are numbered as the output is laid out: by source, then by separation. */
static inline ql_pair ql_pair_at(const ql_times *times, size_t number)
{
    return (ql_pair){times->sources[number / times->separation_count],
                     times->separations[number % times->separation_count]};
}

/* What a value changes with. `|` gives the dependence of something made of two values. */
typedef enum ql_dependence {
    QL_ON_NOTHING = 0,
    QL_ON_SOURCE = 1, /* t0 alone. */
    QL_ON_SINK = 2,   /* t = t0 + dt alone, and only modulo the extent. */
    QL_ON_PAIR = 3
} ql_dependence;

/* constant + source t0 + separation dt + weight floor(keys[dividend] / divisor) + keys[rest].
 * Its maker checks that it overflows for no pair of the job. */
typedef struct ql_key {
    int64_t constant, source, separation;
    int64_t weight, divisor;
    uint32_t dividend, rest; /* Earlier keys of the same table, or QL_NONE. */
    bool is_time;
} ql_key;

/* A key as a job writes it: a program for a stack machine. */
typedef struct ql_key_step {
    int64_t operation; /* '#' pushes `operand`, '$' the key at that place of the scope; else + - * / %, or ~ for -x. */
    int64_t operand;
} ql_key_step;

/* A key as it reaches a stored tensor: a time is already taken modulo the extent. */
typedef struct ql_key_value {
    int64_t value;
    bool is_time;
} ql_key_value;

int64_t ql_key_evaluate(const ql_key *keys, uint32_t key, ql_pair pair);
ql_key_value ql_key_select(const ql_key *keys, uint32_t key, ql_pair pair, int64_t extent);

/* The product of the antiperiodic boundary signs of `count` keys: 1 or -1. */
int ql_keys_sign(const ql_key *keys, const uint32_t *chosen, size_t count, ql_pair pair, int64_t extent);

#endif
