/* An entry of a job's `channels`, and the operators that it stands for. Plain values; their maker owns what they point
 * to. */
#ifndef QL_OPERATORS_CHANNELS_CHANNEL_H
#define QL_OPERATORS_CHANNELS_CHANNEL_H

#include "ir/quantum_numbers.h"
#include "operators/group/irreps.h"
#include "operators/hadrons/hadron.h"

enum { QL_MAX_SHELL = 1000 }; /* Of a hadron's p^2 in a product. */

typedef struct ql_hadron_product {
    const char *text; /* "pi pi" */
    ql_place place;
    int count;
    uint32_t hadrons[QL_MAX_DEGREE]; /* Among the job's. */
} ql_hadron_product;

/* The p^2 of each hadron of a product. */
typedef struct ql_shell {
    int count;
    int p2[QL_MAX_DEGREE];
} ql_shell;

/* An irrep by its name, or all those that a spin subduces to. */
typedef struct ql_irrep_choice {
    const char *name; /* Or NULL. */
    ql_spin_parity spin;
    ql_place place;
} ql_irrep_choice;

typedef enum ql_partner_choice { QL_PARTNERS_MEAN, QL_PARTNERS_FIRST, QL_PARTNERS_ALL } ql_partner_choice;

typedef struct ql_channel {
    const char *name;
    ql_place place, g_place;
    int i2, twice_i3;
    int g_parity; /* 0 for no projection. */
    ql_partner_choice partners;
    const ql_hadron_product *products;
    const ql_momentum *frames;
    const ql_irrep_choice *irreps; /* None for all. */
    const ql_shell *shells;        /* Or NULL, and then the two limits hold. */
    size_t product_count, frame_count, irrep_count, shell_count;
    int most_each, most_sum;
} ql_channel;

/* One row of an irrep, at one of the momenta that are equivalent to a frame. */
typedef struct ql_irrep_partner {
    ql_momentum momentum;
    int row; /* From 0. */
} ql_irrep_partner;

typedef struct ql_channel_operator {
    const char *name; /* "pi(2).pi(0)#1" */
    ql_row_hadrons hadrons;
    const ql_polynomial *states; /* One for each partner, in the variables of states.h. */
} ql_channel_operator;

/* The operators of one frame and irrep. */
typedef struct ql_irrep_operators {
    ql_momentum frame;
    const ql_irrep *irrep;
    const ql_irrep_partner *partners; /* The first is the irrep's first row in `frame`. */
    size_t partner_count;
    QL_VEC(ql_channel_operator) operators;
} ql_irrep_operators;

typedef struct ql_channel_operators {
    const char *flavour; /* As in ql_quantum_numbers. */
    int baryon_number;
    QL_VEC(ql_irrep_operators) irreps;
} ql_channel_operators;

#endif
