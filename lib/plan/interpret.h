/* Computes a small plan on the calling thread, one element at a time and with every node in memory. It is for checks
 * that come before a run, not for a job's own work. */
#ifndef QL_PLAN_INTERPRET_H
#define QL_PLAN_INTERPRET_H

#include "base/arena.h"
#include "leaves/read.h"

/* The values of the first pair, in double precision. The arena owns them; call it under ql_arena_run. */
ql_status ql_plan_interpret(ql_arena *arena, const ql_plan *plan, const ql_source *source, const ql_complex **values,
                            ql_error *err);

#endif
