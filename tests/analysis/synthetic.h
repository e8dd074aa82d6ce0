/* Ensembles of correlator matrices with known levels. Call these under ql_arena_run. */
#ifndef QL_TESTS_ANALYSIS_SYNTHETIC_H
#define QL_TESTS_ANALYSIS_SYNTHETIC_H

#include "analysis/spectrum/spectrum.h"

enum { MOST_STATES = 48 };

typedef enum noise_kind {
    ELEMENT_NOISE, /* Each element's is a share of sqrt(C_ii C_jj), which grows with time. */
    STATE_NOISE,   /* Each state's amplitude and mixing fluctuate. */
    FIELD_NOISE    /* The operators are Gaussian fields on a periodic lattice, whose products are averaged. */
} noise_kind;

typedef struct recipe {
    const char *name;
    noise_kind kind;
    size_t operators, states, configurations, separations;
    double extent;
    int quarks;
    double ground, gap; /* Each ensemble has its own levels, near these. */
    double noise, growth;
    double correlation; /* Of the noise at neighbouring separations. */
    double time;        /* Of the autocorrelation, or 0. */
    bool has_phases, has_duplicate;
    double vacuum; /* For fields: the vacuum's term over the signal. */
} recipe;

typedef struct synthetic {
    ql_matrix_samples samples;
    double energies[MOST_STATES];
    const ql_complex *overlaps; /* [operator][state] */
} synthetic;

synthetic make_synthetic(ql_arena *arena, const recipe *r, uint64_t seed);

/* How often the true energy is within one error and within three, of the levels that were given a number. */
typedef struct coverage {
    double levels, determined, within_one, within_three, pull, relative_error;
} coverage;

/* Adds the ground states to by_level[0], the next to [1] and all others to [2]. */
ql_status add_coverage(ql_arena *arena, const recipe *r, uint64_t seed, coverage by_level[3], ql_error *err);

extern const recipe recipes[];
extern const size_t recipe_count;

#endif
