/* Spectra as an SVG picture. Each channel has two panels with a column for each of its matrices: the levels, and under
 * them the effective energies with their fits. Call it under ql_arena_run. */
#ifndef QL_IO_SPECTRUM_PICTURE_H
#define QL_IO_SPECTRUM_PICTURE_H

#include "io/spectrum/spectra.h"

ql_status ql_spectra_draw(ql_arena *arena, const char *path, const ql_spectra *spectra, ql_error *err);

#endif
