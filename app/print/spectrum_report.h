/* The report of `spectrum`. docs/reference/spectrum.md gives its keys. No state. */
#ifndef QL_APP_PRINT_SPECTRUM_REPORT_H
#define QL_APP_PRINT_SPECTRUM_REPORT_H

#include "io/spectrum/spectra.h"

#include <jansson.h>

json_t *ql_spectra_report(const ql_spectra *spectra); /* A new reference, or NULL without memory. */

#endif
