/* An entry of a job's `elementals`: how a momentum and derivatives become its keys, and which ones the data lack.
 * Call these under ql_arena_run; the arena owns the results. One thread at a time may use a finder. */
#ifndef QL_OPERATORS_SINKS_ELEMENTALS_H
#define QL_OPERATORS_SINKS_ELEMENTALS_H

#include "operators/group/cubic.h"
#include "operators/hadrons/hadron.h"

/* The derivatives on each of a baryon's quarks. A meson's are the first. */
typedef struct ql_derivative_pattern {
    ql_derivative_axes on[3];
} ql_derivative_pattern;

typedef struct ql_elemental {
    ql_place place; /* Without a file if the job has no such entry. */
    int phase;
    bool uses_axis[3], uses_p, uses_d; /* Of the keys x, y, z, p and d, those that its formula has. */
    const ql_momentum *momenta;        /* None for any. */
    const ql_derivative_pattern *derivatives;
    size_t momentum_count, derivative_count;
} ql_elemental;

/* "x,y,z,t", "p,t": the keys that stand for the momentum and the time. With `d`, that comes before them. */
const char *ql_elemental_key_names(ql_arena *arena, const ql_elemental *elemental);

typedef struct ql_elemental_finder {
    ql_arena *arena;
    const ql_elemental *elemental;
    ql_hadron_kind kind;
    ql_interner momenta, derivatives; /* The stored ones, and then those that were asked for in vain. */
} ql_elemental_finder;

void ql_elemental_finder_init(ql_elemental_finder *finder, ql_arena *arena, const ql_elemental *elemental,
                              ql_hadron_kind kind);

/* "0,-1,0,t": the values of those keys in the sink for the momentum `p`. */
const char *ql_find_momentum(ql_elemental_finder *finder, ql_arena *arena, ql_momentum p);

/* A baryon's derivatives may be stored on other quarks: stored quark n is the wanted quark order[n]. */
typedef struct ql_stored_derivatives {
    uint32_t d;
    int order[3], sign;
} ql_stored_derivatives;

ql_stored_derivatives ql_find_derivatives(ql_elemental_finder *finder, ql_derivative_pattern wanted);

/* Fails with one list of all that the two finders, for mesons and for baryons, were asked for and lack. */
ql_status ql_check_all_stored(const ql_elemental_finder finders[2], ql_error *err);

#endif
