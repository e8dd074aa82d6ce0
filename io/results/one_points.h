/* The one-point functions that follow a correlator in a file's list, as ir/correlator.h describes them. No state. */
#ifndef QL_IO_RESULTS_ONE_POINTS_H
#define QL_IO_RESULTS_ONE_POINTS_H

#include "analysis/vacuum.h"
#include "io/results/contents.h"

/* For a correlator of `contents` that has them. Fails if they do not fit it, which only damage can cause. */
ql_status ql_vacuum_shape_of(const ql_contents *contents, size_t correlator, ql_vacuum_shape *out, ql_error *err);

#endif
