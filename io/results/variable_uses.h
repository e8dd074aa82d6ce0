/* Where a job uses its variables. That decides which runs are one configuration, and which may resume each other.
 * It needs only the job's text, so it serves outputs of any format. Call it under ql_arena_run. */
#ifndef QL_IO_RESULTS_VARIABLE_USES_H
#define QL_IO_RESULTS_VARIABLE_USES_H

#include "io/results/output.h"

enum {
    QL_USED_IN_SOURCES = 1,
    QL_USED_IN_PATHS = 2,   /* A tensor's `file` or `dataset`. */
    QL_USED_IN_TENSORS = 4, /* Its other fields, but for `take`. */
    QL_USED_IN_TAKE = 8,
    QL_USED_IN_KEYS = 16, /* Between the parentheses that follow a name in a formula, in `sets` or in `include`. */
    QL_USED_ELSEWHERE = 32,
    QL_USED_IN_SHIFT = 64 /* And somewhere else. One that only shifts the sources counts as used in them. */
};

/* Those flags for each of the record's variables, from its job and includes. */
const unsigned *ql_variable_uses(ql_arena *arena, const ql_run_record *run);

#endif
