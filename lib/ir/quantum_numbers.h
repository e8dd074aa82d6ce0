/* What a matrix of a job's `channels` stands for. Plain values; their maker owns what they point to. */
#ifndef QL_IR_QUANTUM_NUMBERS_H
#define QL_IR_QUANTUM_NUMBERS_H

#include <stddef.h>
#include <stdint.h>

typedef struct ql_hadron_shell {
    const char *hadron; /* Its entry in `hadrons`. */
    int64_t p2;         /* In units of (2 pi / L)^2. */
} ql_hadron_shell;

/* The row "pi(2).pi(0)#1" has {"pi", 2} and {"pi", 0}. */
typedef struct ql_row_hadrons {
    const ql_hadron_shell *items;
    size_t count;
} ql_row_hadrons;

typedef struct ql_quantum_numbers {
    const char *channel, *irrep;
    const char *flavour; /* The net number of each quark but u and d, as in "s=-1 c=1"; or empty. */
    int64_t momentum[3]; /* The total, in units of 2 pi / L. */
    int64_t irrep_row;   /* From 1; or 0 for the mean over the irrep's rows and the equivalent momenta. */
    int64_t twice_isospin, twice_i3;
    int64_t g_parity; /* 0 without a projection. */
    int64_t baryon_number;
    const ql_row_hadrons *rows; /* One for each row, which is also a column. */
} ql_quantum_numbers;

#endif
