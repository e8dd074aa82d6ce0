/* How ranks share an ensemble: they form groups, and each group computes one configuration at a time.
 *
 * n configurations on G groups take ceil(n / G) rounds. Small groups repeat no work and no reads, but may leave ranks
 * idle in the last round, or be short of memory. */
#ifndef QL_DISTRIBUTE_GROUPS_H
#define QL_DISTRIBUTE_GROUPS_H

#include "distribute/outcome.h"
#include "distribute/split.h"

/* Groups are runs of neighbouring ranks, whose sizes differ by one at most. */
static inline int ql_group_of(int rank, int ranks, int groups)
{
    return (int)((int64_t)rank * groups / ranks);
}

static inline int ql_first_rank_of(int group, int ranks, int groups)
{
    return (int)(((int64_t)group * ranks + groups - 1) / groups);
}

/* What a group spends on a configuration beside its contractions: finding its data, and writing its output. */
double ql_configuration_seconds(const ql_plan *plans, size_t pass_count);

/* The number of groups that the cost model finds fastest, for ranks that do `flop_rate`. Call it under ql_arena_run; it
 * keeps nothing in the arena. */
ql_status ql_choose_groups(ql_arena *arena, const ql_plan *plans, size_t pass_count, ql_split_options options,
                           size_t configurations, double flop_rate, int *groups, ql_error *err);

/* The caller sets all but the last three. */
typedef struct ql_ensemble_forecast {
    size_t configurations;
    int ranks, groups;
    double alone_seconds, file_seconds; /* For one configuration: its contractions on one rank, and all else. */
    int64_t rounds;
    double efficiency; /* The time on one rank, over the time of all ranks together; both without planning. */
    ql_outcome total;
} ql_ensemble_forecast;

/* From the forecast of one configuration on the smallest group. Call it under ql_arena_run. */
void ql_forecast_ensemble(ql_arena *arena, const ql_outcome *one, ql_ensemble_forecast *ensemble);

#endif
