/* Wick contraction: a job in, its diagrams out. Deterministic, and without shared state. */
#ifndef QL_WICK_WICK_H
#define QL_WICK_WICK_H

#include "formula/job.h"
#include "ir/correlator.h"
#include "ir/diagrams.h"

typedef struct ql_expansion {
    ql_diagrams diagrams;
    const ql_correlator *correlators; /* In the order of their values. */
    size_t correlator_count;
    double pairings; /* For one pair, if every term were multiplied out and nothing merged. */
    struct ql_largest_entry {
        const char *name; /* NULL if there are no pairings. */
        ql_place place;
        double pairings;
    } largest;
    const bool *has_quark; /* For each of the job's quarks: some correlator has its fields. */
    bool has_open_loops;   /* It uses a current that can pair with itself and gives no `loop`. */

    /* Set with a failure when the source has no tensor at all of an entry that the job needs. `diagrams` then has only
     * its times, keys and tensors, without shapes: enough to list everything that is missing. */
    bool lacks_data;
} ql_expansion;

/* Asks `source` for one shape of each entry, and for the numbers of inline values. It may ask about tensors that turn
 * out not to be needed, and does not check that all the needed ones exist. `warnings` may be NULL.
 * Runs the arena itself, which owns the result. That points into `job`. */
ql_status ql_wick_contract(ql_arena *arena, const ql_job *job, const ql_source *source, const ql_warnings *warnings,
                           ql_expansion *out, ql_error *err);

/* The same for just the diagrams that ql_wick_contract leaves out for want of a `loop`. Currents with one forward line,
 * whose quarks have one too, share their unknown loop, so the diagrams of u - d are equal and opposite. */
ql_status ql_wick_open_loops(ql_arena *arena, const ql_job *job, const ql_source *source, ql_expansion *out,
                             ql_error *err);

/* The same for a tensor or definition, with `t` and `t0` for its keys. A line [4, 4, N, N] gives the values
 * [i][j][a][b] for up to 8 evenly spaced vectors, a 4 x 4 matrix gives [a][b], and anything else none. */
ql_status ql_wick_sample(ql_arena *arena, const ql_job *job, const ql_source *source, uint32_t symbol,
                         ql_expansion *out, ql_error *err);

#endif
