/* The manifest of an output file: its run's record and the names and axes of its correlators, as one block of bytes.
 *
 * HDF5 keeps text attributes and the references to dimension scales in a heap that has no checksum, and it can hang or
 * crash on a damaged one. They are written for h5py and xarray, and quarkloom reads this copy in their place.
 * Call these under ql_arena_run. */
#ifndef QL_IO_RESULTS_MANIFEST_H
#define QL_IO_RESULTS_MANIFEST_H

#include "io/results/contents.h"

const char *ql_manifest_pack(ql_arena *arena, const ql_contents *contents, size_t *size);

/* Fills in the boundary, the correlators and the record's texts and figures, which point into `bytes`. False if that is
 * no manifest. */
bool ql_manifest_unpack(ql_arena *arena, const char *bytes, size_t size, ql_contents *contents);

#endif
