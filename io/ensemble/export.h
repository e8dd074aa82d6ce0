/* Correlators, averaged over the sources, in the layouts that analysis packages read. Both load real numbers.
 * Call these under ql_arena_run. Failures go to the writer, which sets the threading. */
#ifndef QL_IO_ENSEMBLE_EXPORT_H
#define QL_IO_ENSEMBLE_EXPORT_H

#include "analysis/phases.h"
#include "io/common/hdf5_write.h"
#include "io/ensemble/ensemble.h"

/* By default the real part, of a Hermitian matrix once its operators' phases are turned. */
typedef enum ql_export_part { QL_EXPORT_REAL, QL_EXPORT_IMAGINARY, QL_EXPORT_DEFAULT } ql_export_part;

typedef struct ql_export {
    const ql_contents *contents;
    ql_export_part part;
    ql_signal *signals;        /* For each correlator, */
    const ql_complex **phases; /* and its operators' phases or NULL. */
} ql_export;

/* Of an element, by its row-major position: "two_pions[0,1]". A `/` becomes `.`. */
const char *ql_export_name(ql_arena *arena, const ql_correlator *correlator, size_t number);

/* Fails if two elements get the same name. */
ql_status ql_export_check_names(ql_arena *arena, const ql_contents *contents, ql_error *err);

/* Reads the whole ensemble, and has its vacuum part subtracted from then on. Fails if two names would fall together,
 * or if the default part would drop a correlator's signal. */
ql_status ql_export_prepare(ql_arena *arena, ql_ensemble *ensemble, ql_export_part part, ql_export *out, ql_error *err);

/* Adds a batch to a file for gvar.dataset.Dataset. Batches come in order. */
void ql_export_gvar(ql_arena *arena, ql_writer *writer, const ql_export *prepared, const ql_ensemble_batch *batch);

/* Writes a batch of one configuration as a file for pyerrors.input.hadrons.read_hd5. */
void ql_export_pyerrors(ql_arena *arena, ql_writer *writer, const ql_export *prepared, const ql_ensemble_batch *batch);

#endif
