/* What a run did, or what one would do. Plain values; their maker owns what they point to. */
#ifndef QL_DISTRIBUTE_OUTCOME_H
#define QL_DISTRIBUTE_OUTCOME_H

#include "engine/engine.h"
#include "profile/profile.h"

typedef struct ql_rank_figures {
    ql_counters counters;
    int64_t pairs; /* That it computed, whole or in part. */
    int64_t compilations;
    double plan_seconds, run_seconds;
    double kernel_seconds; /* By the device's own clock, or 0 if it has none. */
    int threads;
} ql_rank_figures;

void ql_counters_add(ql_counters *total, const ql_counters *more); /* As ql_figures_add. */

void ql_rank_figures_add(ql_rank_figures *total, const ql_rank_figures *more); /* Of one rank, over several runs. */

typedef struct ql_rank_outcome {
    ql_rank_figures figures;
    ql_profile_result profile;
} ql_rank_outcome;

typedef struct ql_outcome {
    int64_t diagrams;
    size_t pairs, pairs_resumed, pairs_finished;
    int parts, blocks;
    const char *device;
    int64_t memory; /* Each rank's budget. */
    double plan_seconds, run_seconds;
    double sum_bytes; /* In a forecast: what the sums and permutes of all ranks read and write. */
    const ql_rank_outcome *ranks;
    int rank_count;
} ql_outcome;

#endif
