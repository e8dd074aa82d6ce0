/* The principal correlators, eigenvectors and jackknife samples of spectra, as an HDF5 file that appears whole or not
 * at all. docs/reference/spectrum.md gives the layout. Only one thread at a time should be in HDF5. */
#ifndef QL_IO_SPECTRUM_WRITE_H
#define QL_IO_SPECTRUM_WRITE_H

#include "io/spectrum/spectra.h"

ql_status ql_spectra_write(const char *path, const ql_spectra *spectra, bool replace, ql_error *err);

#endif
