/* What an earlier output has of a job, and the passes that compute the rest. Call these under ql_arena_run; the arena
 * owns the results. */
#ifndef QL_PASSES_GAPS_H
#define QL_PASSES_GAPS_H

#include "passes/formula_hash.h"
#include "passes/passes.h"

typedef struct ql_earlier_output {
    ql_times times;
    const ql_correlator *correlators;
    size_t correlator_count;
    const ql_entry_mask *changed; /* For each source of the job: the entries that now have other numbers there. */
} ql_earlier_output;

/* A rectangle of one earlier correlator. Each array has the earlier position of each present one, or QL_NONE. */
typedef struct ql_kept {
    uint32_t correlator; /* QL_NONE if nothing is kept; there are no arrays then. */
    const uint32_t *sources, *separations, *rows, *columns;
    bool is_whole; /* It has all the values of the earlier one. */
} ql_kept;

/* For each of the job's correlators, which have their formulas' hashes and use those `entries`. */
const ql_kept *ql_find_kept(ql_arena *arena, const ql_job *job, const ql_correlator *correlators,
                            const ql_entry_mask *entries, const ql_earlier_output *earlier);

/* A correlator lacks up to four rectangles: the new sources, the new separations at the old sources, and at the old
 * pairs the new rows and the new columns of the old rows. Those with the same pairs share a pass, and so their work. */
ql_passes ql_passes_for_gaps(ql_arena *arena, const ql_job *job, const ql_correlator *correlators, const ql_kept *kept);

#endif
