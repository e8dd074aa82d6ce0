/* The vacuum's part <sink> <source> of a correlator, taken out of each configuration. No state.
 *
 * With the ensemble's means A and B of the one-point functions a and b, a configuration's C becomes
 *
 *     C - a B - A b + A B.
 *
 * The mean of that is <C> - A B, and its scatter is the error of that difference, in which the fluctuations of the
 * large terms cancel. So whatever follows may treat it as a plain correlator. */
#ifndef QL_ANALYSIS_VACUUM_H
#define QL_ANALYSIS_VACUUM_H

#include "base/number.h"

#include <stddef.h>

/* At one separation the correlator is [rows][columns][row_size][column_size], the sink [terms][rows][row_size] and the
 * source [terms][columns][column_size]. The vacuum's part is the mean over the terms. */
typedef struct ql_vacuum_shape {
    size_t terms, rows, columns, row_size, column_size;
} ql_vacuum_shape;

/* Each is [separation][as above], averaged over the same sources as the correlator. */
typedef struct ql_one_points {
    const ql_complex *sink, *source;
} ql_one_points;

void ql_subtract_vacuum(ql_vacuum_shape shape, size_t separations, ql_one_points own, ql_one_points mean,
                        ql_complex *correlator);

#endif
