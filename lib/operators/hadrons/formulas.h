/* A user's formula as a hadron. To find its flavour and to lower its isospin, it is written out as products of quark
 * fields and tensors: parentheses, sums and the definitions that hold fields are multiplied out.
 * Call these under ql_arena_run; the arena owns the results. */
#ifndef QL_OPERATORS_HADRONS_FORMULAS_H
#define QL_OPERATORS_HADRONS_FORMULAS_H

#include "operators/group/cubic.h"
#include "operators/hadrons/hadron.h"

/* A field, or anything without fields. Its keys may hold the time `t`. */
typedef struct ql_written_factor {
    const char *name;      /* NULL for a field. */
    const char *arguments; /* "(t+1)[a_0,2]" */
    ql_quark_flavour flavour;
    bool is_bar;  /* Before the adjoints. */
    int adjoints; /* Of a field; for a tensor, conjugations. */
} ql_written_factor;

typedef struct ql_written_term {
    ql_complex coefficient;
    const ql_written_factor *items;
    size_t count;
} ql_written_term;

typedef QL_VEC(ql_written_term) ql_written_terms;

/* The formula with these values of x, y, z and of `mu` or `m`. Its open index, if it has one, is named `s`. */
ql_status ql_write_out_hadron(ql_arena *arena, const ql_job *job, const ql_hadron *hadron, ql_momentum stored,
                              int component, ql_written_terms *terms, ql_error *err);

/* Adds the term's quarks less its antiquarks to `net`, which has an entry for each flavour. */
void ql_count_flavours(const ql_written_term *term, int *net);

/* One step of u to d and dbar to -ubar, by Leibniz' rule, times `weight`. */
ql_status ql_lower_written(ql_arena *arena, const ql_hadron *hadron, double weight, ql_written_terms *terms,
                           ql_error *err);

#endif
