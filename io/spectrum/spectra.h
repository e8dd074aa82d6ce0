/* The levels of a file's correlators. Call these under ql_arena_run, from one thread, which is the only one in HDF5. */
#ifndef QL_IO_SPECTRUM_SPECTRA_H
#define QL_IO_SPECTRUM_SPECTRA_H

#include "analysis/spectrum/spectrum.h"
#include "base/vec.h"
#include "io/results/read.h"

typedef struct ql_spectra_options {
    const char *const *patterns; /* Of the correlators; none takes all. */
    size_t pattern_count;
    ql_spectrum_options analysis;
    bool keep_vacuum;
    int length;        /* In sites, or 0 if it is not known. */
    double anisotropy; /* The spatial lattice spacing over the temporal one. */
    int threads;       /* The most, or 0 for one on each core. */
} ql_spectra_options;

/* The energy of some hadrons that do not interact, such as "pi(1) pi(0)". */
typedef struct ql_free_level {
    const char *name;
    ql_estimate energy; /* In the frame of its matrix. */
} ql_free_level;

typedef QL_VEC(ql_free_level) ql_free_levels;

enum { QL_MOST_NOTES = 8 };

typedef struct ql_matrix_levels {
    const ql_correlator *correlator;
    bool is_wanted;      /* If not, it only gives a single hadron's energy to the others. */
    const char *refusal; /* Why it has no spectrum at all, or NULL. */
    const char *const *operators;
    ql_spectrum spectrum;
    size_t lost_count; /* Levels after the spectrum's, whose directions had no signal at t0. */
    bool is_subtracted;
    const char *notes[QL_MOST_NOTES]; /* What the reader of its levels should know. */
    size_t note_count;

    /* For a matrix of a channel. */
    double momentum_squared;                /* In the units of the energy; NaN if that is not known. */
    ql_free_levels free_levels, thresholds; /* The second are at rest. */
} ql_matrix_levels;

/* Zero it first, and close it whatever happens. */
typedef struct ql_spectra {
    ql_reader reader;
    ql_matrix_levels *items;
    size_t count;
    const int64_t *configurations; /* Their numbers in the order of the analysis; NULL for the output of one run. */
    size_t configuration_count, bin_size;
    double autocorrelation_time; /* The longest of any. */

    ql_arena **arenas; /* One for each thread. */
    size_t arena_count;
} ql_spectra;

/* Fails if no wanted correlator is square. `path` must outlive the result. */
ql_status ql_spectra_find(ql_arena *arena, const char *path, const ql_spectra_options *options, ql_spectra *out,
                          ql_error *err);
void ql_spectra_close(ql_spectra *spectra);

/* sqrt(E^2 - P^2). NaN if the momentum is not known, or is the larger. */
ql_estimate ql_centre_of_mass(const ql_matrix_levels *matrix, ql_estimate energy);

static inline ql_estimate ql_level_energy(const ql_level *level)
{
    return (ql_estimate){level->energy.value, level->error};
}

static inline bool ql_is_shown(const ql_matrix_levels *matrix)
{
    return matrix->is_wanted && !matrix->refusal;
}

#endif
