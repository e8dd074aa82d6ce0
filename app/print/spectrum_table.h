/* What `spectrum` prints on standard output. For the main thread. */
#ifndef QL_APP_PRINT_SPECTRUM_TABLE_H
#define QL_APP_PRINT_SPECTRUM_TABLE_H

#include "io/spectrum/spectra.h"

void ql_print_spectra(const ql_spectra *spectra);

/* "exp", "cosh + excited" and the like. */
const char *ql_model_name(ql_fit_model model);

#define QL_LOST_LEVEL "its direction has no signal at t0"

#endif
