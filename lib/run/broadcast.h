/* All that a rank needs to compute any unit of a job, and its form as one message. Ranks run the same build, so
 * structures travel as they are. Call these under ql_arena_run. */
#ifndef QL_RUN_BROADCAST_H
#define QL_RUN_BROADCAST_H

#include "distribute/split.h"
#include "ir/source.h"
#include "mpi/messages.h"

typedef struct ql_run_broadcast {
    ql_plan plan;
    const ql_entry *entries;
    const ql_shape *shapes; /* Of each entry, as it was planned for. */
    size_t entry_count;
    const ql_costed_part *parts;
    size_t part_count;
    ql_compile_options compile; /* Its `work_bytes` is each rank's to set. */
} ql_run_broadcast;

ql_bytes ql_broadcast_pack(ql_arena *arena, const ql_run_broadcast *broadcast); /* The arena owns the bytes. */

/* The broadcast points into `bytes`, which it changes, and to itself. */
const ql_run_broadcast *ql_broadcast_unpack(void *bytes);

#endif
