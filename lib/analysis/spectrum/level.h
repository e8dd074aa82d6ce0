/* From a state of the generalised eigenvalue problem to its level. Call these under ql_arena_run. */
#ifndef QL_ANALYSIS_SPECTRUM_LEVEL_H
#define QL_ANALYSIS_SPECTRUM_LEVEL_H

#include "analysis/spectrum/average.h"
#include "analysis/spectrum/gevp.h"
#include "analysis/spectrum/spectrum.h"

/* What the levels of one matrix share. */
typedef struct ql_level_context {
    const ql_hermitian *matrix;
    const ql_spectrum_options *options;
    size_t t0, first, end; /* Positions of separations. Fits lie from `first` to before `end`. */
    const double *norms;   /* [operator]: the diagonal of H(t0). */
    ql_decay_choices choices;
    double time; /* Of the autocorrelation, between bins of this size if it is not 0: */
    size_t bin_size;
} ql_level_context;

/* The end of the points from `first` on at which the state has a signal, and falls. */
size_t ql_signal_end(const ql_level_context *context, const ql_principal *state);

/* Leaves the errors unset. */
ql_level ql_level_of(ql_arena *arena, const ql_level_context *context, const ql_principal *state);

#endif
