/* An entry of a job's `hadrons`, and the multiplets that it stands for. docs/reference/operators.md has the
 * conventions. Plain values; their maker owns what they point to.
 *
 * Every label is that of the state that the source creates. Only lib/operators/sinks conjugates. */
#ifndef QL_OPERATORS_HADRONS_HADRON_H
#define QL_OPERATORS_HADRONS_HADRON_H

#include "formula/job.h"
#include "operators/algebra/polynomial.h"
#include "operators/hadrons/derivatives.h"

/* The first two have isospin. Any other is QL_OTHER_FLAVOURS plus its position among the job's quarks. */
typedef int ql_quark_flavour;
enum { QL_UP, QL_DOWN, QL_OTHER_FLAVOURS };

ql_quark_flavour ql_flavour_of_quark(const ql_job *job, uint32_t quark);
const char *ql_flavour_name(const ql_job *job, ql_quark_flavour flavour);

static inline int ql_flavour_twice_i3(ql_quark_flavour flavour)
{
    return (flavour == QL_UP) - (flavour == QL_DOWN);
}

typedef struct ql_spin_parity {
    int j2, parity;
} ql_spin_parity;

typedef struct ql_short_label {
    char text[16];
} ql_short_label;

ql_short_label ql_half_integer_text(int doubled); /* "1", "-3/2" */

/* The keys of a formula hadron, in the order of its scope. The last is `mu` or `m`, from spin 1 on. */
enum { QL_SINK_T, QL_SINK_X, QL_SINK_Y, QL_SINK_Z, QL_SINK_COMPONENT };

typedef enum ql_hadron_kind { QL_MESON, QL_BARYON, QL_FORMULA_HADRON } ql_hadron_kind;

typedef struct ql_hadron {
    const char *name;
    ql_place place;
    ql_hadron_kind kind;
    ql_quark_flavour flavours[3]; /* Of the sink with I3 = I. A meson has an antiquark and a quark. */
    int i2;

    /* The filters. A formula has one spin. */
    const ql_spin_parity *spins; /* None for all. */
    size_t spin_count;
    unsigned derivatives, gammas; /* A bit for each number, and for each of ql_gamma_families. */
    int c;                        /* 0 for both; in a formula, for none. */
    bool is_upper;

    const ql_formula *formula;
    int phase;
} ql_hadron;

/* Members turn with Wigner's D at any momentum, times the parity under inversion. */
typedef struct ql_multiplet {
    const ql_hadron *entry; /* The first that has it, or that has its image under G. */
    const char *label;      /* For the names of its members. */
    ql_spin_parity spin;
    int c;
    ql_quark_flavour flavours[3]; /* As in its entry; but a baryon's are sorted, and `dbar d` is `ubar u`. */

    int gamma;          /* Meson: among ql_gamma_families. */
    ql_orbital orbital; /* A baryon has only the number of derivatives. */
    ql_polynomial top;  /* Baryon: the member with m = J and I3 = I, in its quarks. */
} ql_multiplet;

typedef QL_VEC(ql_multiplet) ql_multiplets;

static inline bool ql_hadron_has_spin(const ql_hadron *hadron, ql_spin_parity spin)
{
    for (size_t i = 0; i < hadron->spin_count; i++)
        if (hadron->spins[i].j2 == spin.j2 && hadron->spins[i].parity == spin.parity)
            return true;
    return !hadron->spin_count;
}

#endif
