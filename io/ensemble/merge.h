/* Joins the outputs of one job on many configurations. See docs/reference/output.md for the layouts.
 * Only one thread at a time should be in HDF5. */
#ifndef QL_IO_ENSEMBLE_MERGE_H
#define QL_IO_ENSEMBLE_MERGE_H

#include "io/ensemble/export.h"

/* All but the first average over the sources. */
typedef enum ql_merge_format { QL_MERGE_QUARKLOOM, QL_MERGE_GVAR, QL_MERGE_PYERRORS, QL_MERGE_REDSTAR } ql_merge_format;

typedef struct ql_merge_options {
    ql_ensemble_options inputs;
    const char *output; /* For pyerrors, the stem of a file for each configuration; for Redstar, a folder. */
    ql_merge_format format;
    ql_export_part part;
    bool replace;
    size_t memory; /* For the values that are held at once, which are never fewer than one configuration's. */
} ql_merge_options;

/* Each file appears whole or not at all. */
ql_status ql_merge(const ql_merge_options *options, ql_error *err);

#endif
