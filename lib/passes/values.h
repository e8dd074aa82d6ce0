/* A job's correlators, put together from its passes and from what is kept of an earlier output. It borrows all that it
 * points to, and copies one correlator at a time, so that no value is held twice. */
#ifndef QL_PASSES_VALUES_H
#define QL_PASSES_VALUES_H

#include "passes/gaps.h"

/* The values of a pass are [pair][value], and its rounding errors [separation][value]. Those of an earlier correlator
 * are laid out as if it were a pass of its own. */
typedef struct ql_value_block {
    const ql_complex *values;
    const int16_t *rounding; /* As in leaves/rounding.h; or NULL. */
} ql_value_block;

/* The caller sets the first fields, and calls ql_job_values_index. */
typedef struct ql_job_values {
    const ql_job *job;
    const ql_correlator *correlators;
    ql_passes passes;
    const ql_value_block *computed; /* For each pass. */
    const ql_kept *kept;            /* For each correlator; or NULL, as are these. */
    const ql_earlier_output *earlier;
    const ql_value_block *earlier_values; /* For each earlier correlator that is kept. */

    struct ql_rectangles *rectangles; /* For each correlator. */
} ql_job_values;

void ql_job_values_index(ql_arena *arena, ql_job_values *values); /* Under ql_arena_run. */

void ql_job_values_copy(const ql_job_values *values, size_t correlator,
                        ql_complex *out); /* [source][separation][...] */

/* For each correlator, [separation][element]. Under ql_arena_run. */
const int16_t *const *ql_job_values_rounding(ql_arena *arena, const ql_job_values *values);

#endif
