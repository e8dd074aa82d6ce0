/* Numbers and names as a job file spells them. Call these under ql_arena_run; the arena owns all text. */
#ifndef QL_IO_REDSTAR_SCALARS_H
#define QL_IO_REDSTAR_SCALARS_H

#include "base/number.h"
#include "base/vec.h"

/* Text that grows at its end. A zeroed one is empty, and `items` ends in a zero once it has been added to. */
typedef QL_VEC(char) ql_redstar_lines;

void ql_redstar_add(ql_arena *arena, ql_redstar_lines *lines, const char *format, ...) QL_PRINTF(3, 4);

/* Whether a coefficient is rounding error. The least real ones are above 1e-4. */
static inline bool ql_redstar_vanishes(ql_complex coefficient)
{
    return cabs(coefficient) < 1e-9;
}

/* As a formula: "-1/2", "1i sqrt(2/3)", "(1/2 - 1i/2)". A part that is no root of a simple fraction has 17 digits. */
const char *ql_redstar_number(ql_arena *arena, ql_complex value);

/* The same before a term: "" for 1, "-" for -1, and otherwise with a space after it. */
const char *ql_redstar_factor(ql_arena *arena, ql_complex value);

/* As a YAML scalar, with quotes and escapes if it needs them. NULL if it is not UTF-8. */
const char *ql_redstar_quoted(ql_arena *arena, const char *text);

#endif
