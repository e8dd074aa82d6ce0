/* From the measurements of one square correlator to its levels. Call it under ql_arena_run; any thread may. */
#ifndef QL_IO_SPECTRUM_MATRIX_H
#define QL_IO_SPECTRUM_MATRIX_H

#include "io/results/measurements.h"
#include "io/spectrum/spectra.h"

/* Reorders the measurements in place. Leaves the errors unset. */
ql_status ql_analyse_matrix(ql_arena *arena, const ql_measurements *measurements, int64_t extent,
                            const ql_spectrum_options *options, ql_matrix_levels *matrix, ql_error *err);

#endif
