/* The outputs of one job on many configurations, or files merged from them, checked to belong together. Call these
 * under ql_arena_run; the arena owns the ensemble. Only one thread at a time should be in HDF5. */
#ifndef QL_IO_ENSEMBLE_ENSEMBLE_H
#define QL_IO_ENSEMBLE_ENSEMBLE_H

#include "io/ensemble/members.h"

typedef struct ql_ensemble_options {
    const char *const *paths;
    size_t count;
    /* The variables that may differ, of which the first numbers the configurations. With none, any one may. */
    const char *const *varying;
    size_t varying_count;
    const char *const *staging; /* Variables that only say where the data lay, and tell no configurations apart. */
    size_t staging_count;
    const char *const *patterns; /* Of the correlators to keep; none keeps all. */
    size_t pattern_count;
    const char *const *shared; /* Entries of `tensors` that configurations may share. */
    size_t shared_count;
    bool average_sources, leaves_one_points;
    const ql_warnings *warnings;
} ql_ensemble_options;

typedef struct ql_ensemble_vacuum ql_ensemble_vacuum;

/* Zero it first, and close it whatever happens. */
typedef struct ql_ensemble {
    ql_contents contents; /* Of the merged whole. Its variables are those that all runs share. */
    const ql_ensemble_options *options;
    ql_members_table members; /* Of all inputs. */
    ql_configurations configurations;

    ql_arena *arena;
    ql_reader reader;
    bool was_read;
    const ql_ensemble_vacuum *vacuum; /* Or NULL: see vacuum.h. */
} ql_ensemble;

/* `options` must outlive the ensemble. */
ql_status ql_ensemble_open(ql_arena *arena, const ql_ensemble_options *options, ql_ensemble *out, ql_error *err);
void ql_ensemble_close(ql_ensemble *ensemble);

/* The values of some consecutive configurations. */
typedef struct ql_ensemble_batch {
    size_t first, count;
    ql_complex *const *values; /* For each correlator: [configuration][the rest of its shape in `contents`]. */
} ql_ensemble_batch;

typedef ql_status ql_batch_taker(void *context, const ql_ensemble_batch *batch, ql_error *err);

/* Reads all configurations in order, as many at once as fit in `bytes` and at least one. With 0 they come one by one.
 */
ql_status ql_ensemble_read(ql_ensemble *ensemble, size_t bytes, ql_batch_taker *take, void *context, ql_error *err);

#endif
