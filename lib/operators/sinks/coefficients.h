/* Numbers as a job writes them, whatever the locale. Call these under ql_arena_run; the arena owns the texts. */
#ifndef QL_OPERATORS_SINKS_COEFFICIENTS_H
#define QL_OPERATORS_SINKS_COEFFICIENTS_H

#include "base/arena.h"
#include "base/number.h"

/* "-1/2", "1i*sqrt(2/3)", "(1/2 - 1i/2)". A part that is the root of a fraction, up to rounding, is written as one:
 * that can be read, and coefficients that should be equal then have the same bits. */
const char *ql_number_text(ql_arena *arena, ql_complex value);

/* The coefficient and then the factors; a 1 is left out. */
const char *ql_term_text(ql_arena *arena, ql_complex coefficient, const char *factors);

#endif
