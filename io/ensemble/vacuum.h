/* Takes the vacuum's part out of an ensemble's correlators as they are read; analysis/vacuum.h gives the formula. The
 * ensemble's arena owns what this keeps. Call these under ql_arena_run. */
#ifndef QL_IO_ENSEMBLE_VACUUM_H
#define QL_IO_ENSEMBLE_VACUUM_H

#include "io/ensemble/ensemble.h"

/* For an ensemble that is averaged over its sources. If it has one-point functions, this reads it once for their means,
 * and later reads give subtracted values. */
ql_status ql_ensemble_subtract_vacuum(ql_ensemble *ensemble, ql_error *err);

void ql_subtract_from_batch(const ql_ensemble_vacuum *vacuum, const ql_ensemble_batch *batch); /* For those reads. */

#endif
