/* What the levels of a channel are compared with: the energies that its hadrons would have without interaction. They
 * come from the matrices of single hadrons in the same file. Call these under ql_arena_run. */
#ifndef QL_IO_SPECTRUM_FRAMES_H
#define QL_IO_SPECTRUM_FRAMES_H

#include "io/spectrum/spectra.h"

/* Whether it is the matrix of a single hadron that a product in one of the others has. */
bool ql_is_constituent(const ql_correlator *correlator, const ql_matrix_levels *others, size_t count);

/* Gives each matrix of a channel its momentum, free levels and thresholds. `length` is in the units of the inverse
 * energy, or 0 if it is not known. */
void ql_set_frames(ql_arena *arena, ql_spectra *spectra, double length);

#endif
