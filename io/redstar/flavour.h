/* The flavour of Redstar's operators: multiplets of SU(2) and SU(3), and their couplings. Plain values. */
#ifndef QL_IO_REDSTAR_FLAVOUR_H
#define QL_IO_REDSTAR_FLAVOUR_H

#include "base/number.h"

/* The quark fields, in the order of all tables here. `e` is a second charm quark. */
#define QL_REDSTAR_FIELDS "udsce"
enum { QL_REDSTAR_FIELD_COUNT = sizeof QL_REDSTAR_FIELDS - 1 };

typedef struct ql_redstar_flavour {
    int two_i, three_y, two_iz;
} ql_redstar_flavour;

typedef struct ql_redstar_flavours {
    int su3;               /* The dimension in SU(3): 1, 8 or 27. 0 for a multiplet of isospin alone. */
    int two_i, three_y;    /* Unless `su3` is above 1. */
    int embedding;         /* Of a coupling. */
    int baryons, charm[2]; /* The net numbers, of c and e for the second. */
} ql_redstar_flavours;

bool ql_redstar_has_flavour(const ql_redstar_flavours *multiplet, ql_redstar_flavour flavour);

/* `label` is a dimension with an optional embedding, as in "3" or "8,2". Returns NULL, or why it cannot be done. */
const char *ql_redstar_couple_flavours(const ql_redstar_flavours *left, const ql_redstar_flavours *right,
                                       const char *label, ql_redstar_flavours *out);

typedef struct ql_redstar_flavour_term {
    ql_redstar_flavour factors[2];
    double coefficient;
} ql_redstar_flavour_term;

enum { QL_REDSTAR_MAX_FLAVOUR_TERMS = 65 }; /* 64 quark fields have no larger multiplet. */

/* Lists the terms of one member of a coupled multiplet, and returns how many there are. */
int ql_redstar_flavour_terms(const ql_redstar_flavours *left, const ql_redstar_flavours *right,
                             const ql_redstar_flavours *target, ql_redstar_flavour member,
                             ql_redstar_flavour_term out[QL_REDSTAR_MAX_FLAVOUR_TERMS]);

/* A meson is created by the sum of at[f][g] fbar g. */
typedef struct ql_redstar_content {
    double at[QL_REDSTAR_FIELD_COUNT][QL_REDSTAR_FIELD_COUNT];
} ql_redstar_content;

/* Of unit norm. Its isospin multiplets have Condon and Shortley's signs, so the positive pion is -ubar d. */
ql_redstar_content ql_redstar_octet_content(ql_redstar_flavour member);

#endif
