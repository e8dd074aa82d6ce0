/* A correlator as an analysis takes it: averaged over the sources, by rising separation, and without its vacuum part.
 * Call it under ql_arena_run; the arena owns the result. Only one thread at a time should be in HDF5. */
#ifndef QL_IO_RESULTS_MEASUREMENTS_H
#define QL_IO_RESULTS_MEASUREMENTS_H

#include "io/results/read.h"

typedef struct ql_measurements {
    ql_complex *values; /* [configuration][separation][element] */
    const double *separations;
    const int16_t *rounding; /* [separation][element], as in ql_contents; or NULL. */
    size_t configurations, count, elements;
    bool is_subtracted;
} ql_measurements;

/* `correlator` is a position in the reader's list. The vacuum's part stays in if that lacks the one-point functions.
 * `places` is NULL, or gives each of the file's configurations its position. */
ql_status ql_read_measurements(ql_arena *arena, const ql_reader *reader, size_t correlator, const size_t *places,
                               ql_measurements *out, ql_error *err);

/* A correlator is square if its axes pair up: the row with the column, and the first half of the rest with the second
 * half. It is then [rows][rows][inner][inner], and has rows x inner operators. */
typedef struct ql_square {
    size_t rows, inner; /* `rows` is 0 if it is not square, and 1 if it has no such axis. */
} ql_square;

ql_square ql_square_of(const ql_correlator *correlator);

#endif
