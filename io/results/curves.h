/* The elements of an output file's correlators as functions of the separation, averaged over sources and
 * configurations. Call these under ql_arena_run; the reader's arena owns the curves and sets their threading. */
#ifndef QL_IO_RESULTS_CURVES_H
#define QL_IO_RESULTS_CURVES_H

#include "analysis/estimate.h"
#include "base/vec.h"
#include "io/results/read.h"

typedef struct ql_curve_point {
    double separation;
    ql_estimate real, imaginary, mass;
} ql_curve_point;

typedef struct ql_curve {
    const ql_correlator *correlator;
    const char *element; /* "[0,1]", with names where the axes have them; empty if there are no axes. */
    ql_mass_kind mass;
    bool is_subtracted;           /* The vacuum's part is. */
    bool is_imaginary;            /* The mass is that of the imaginary part, which is the larger. */
    bool has_noise;               /* Some mass is left out, because its values may be only rounding error. */
    const ql_curve_point *points; /* By rising separation. */
    size_t count;
} ql_curve;

typedef QL_VEC(ql_curve) ql_curves;

typedef struct ql_curve_choice {
    bool has_mass; /* If not, the kind follows from the correlator. */
    ql_mass_kind mass;
    bool off_diagonal; /* Also the elements of a square correlator that are off its diagonal. */
    size_t most;       /* Curves in the list. */
} ql_curve_choice;

/* Appends the curves of the correlator at that position of the reader's list. `correlator` is that one, or one of its
 * shape from another file, whose labels and quarks then count. Sets *cut if some found no room. */
ql_status ql_curves_read(const ql_reader *reader, size_t position, const ql_correlator *correlator,
                         ql_curve_choice choice, ql_curves *curves, bool *cut, ql_error *err);

#endif
