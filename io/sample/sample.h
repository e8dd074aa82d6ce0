/* A folder of free-field tensors, with a job for them and that job's exact answers. See docs/guide/data.md for the
 * files. Only one thread at a time should be in HDF5. */
#ifndef QL_IO_SAMPLE_SAMPLE_H
#define QL_IO_SAMPLE_SAMPLE_H

#include "sample/free_field.h"

typedef struct ql_sample_options {
    ql_lattice lattice;
    double strange_mass;
    int64_t meson_derivatives, baryon_derivatives; /* The most that an elemental has. */
    int64_t baryon_p2;                             /* The largest p^2 of baryons, or -1 for none. */
    bool minimal;                                  /* Write little more than the sample's own job needs. */
    bool force;
    /* If not 0, it writes only perambulators.C.h5 and elementals.C.h5 for C from 1 to this, with noise on the mesons.
     */
    int configurations;
} ql_sample_options;

/* Makes the folder if need be, and replaces the unchanged files of an earlier sample; any other needs `force`. */
ql_status ql_sample_write(const char *folder, const ql_sample_options *options, ql_error *err);

#endif
