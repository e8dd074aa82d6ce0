/* Shapes for data that do not exist yet, worked out from how a job's formulas join their indices. */
#ifndef QL_FORMULA_RESIZE_H
#define QL_FORMULA_RESIZE_H

#include "formula/job.h"

/* Makes every entry without inline values a random one. An axis gets the length `vectors` if it is joined to a quark
 * field's second index. Otherwise it has the length that the job gives it or an axis joined to it, and failing that
 * `vectors` too. An entry with four unknown axes is taken for a perambulator. Runs the arena itself. */
ql_status ql_resize_entries(ql_arena *arena, ql_job *job, int64_t vectors, ql_error *err);

#endif
