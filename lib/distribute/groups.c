#include "distribute/groups.h"

enum { MOST_TRIALS = 8 };
static const double worthwhile_gain = 0.02; /* Larger groups must save this share of the time. */
static const double seconds_for_files = 0.01, bytes_written_in_a_second = 300e6;

double ql_configuration_seconds(const ql_plan *plans, size_t pass_count)
{
    double values = 0;
    for (const ql_plan *plan = plans; plan < plans + pass_count; plan++)
        values += (double)(plan->times.source_count * plan->times.separation_count) * (double)plan->value_count;
    return seconds_for_files + values * sizeof(ql_complex) / bytes_written_in_a_second;
}

static double rounds_for(size_t configurations, int groups)
{
    return ceil((double)configurations / groups);
}

ql_status ql_choose_groups(ql_arena *arena, const ql_plan *plans, size_t pass_count, ql_split_options options,
                           size_t configurations, double flop_rate, int *groups, ql_error *err)
{
    const int ranks = options.ranks;
    const double fixed = ql_configuration_seconds(plans, pass_count);
    double best = INFINITY, least_work = 0; /* The second is that of all a group's ranks together. */
    *groups = 1;
    options.weighs_spill = true;
    for (int size = 1, trials = 0; ranks > 1 && size <= ranks && trials < MOST_TRIALS; size++) {
        /* Of the sizes that take equally many rounds, only the first and the last are worth a trial. */
        double rounds = rounds_for(configurations, ranks / size);
        bool is_last = size == ranks || rounds_for(configurations, ranks / (size + 1)) > rounds;
        if (size > 1 && !(is_last && rounds * (fixed + least_work / size / flop_rate) < (1 - worthwhile_gain) * best))
            continue;
        ql_arena *scratch = ql_arena_child(arena);
        ql_split split;
        options.ranks = size;
        QL_TRY(ql_split_passes(scratch, plans, NULL, pass_count, &options, &split, err));
        ql_arena_destroy(scratch);
        trials++;
        least_work = size == 1 ? split.work : least_work;
        double seconds = rounds * (fixed + (split.work + split.spill_work) / flop_rate);
        if (seconds < (1 - worthwhile_gain) * best) {
            best = seconds;
            *groups = (int)QL_MIN((size_t)(ranks / size), configurations);
        }
    }
    return QL_OK;
}

void ql_forecast_ensemble(ql_arena *arena, const ql_outcome *one, ql_ensemble_forecast *e)
{
    ql_rank_outcome *ranks = QL_NEW(arena, ql_rank_outcome, (size_t)e->ranks);
    for (size_t i = 0; i < e->configurations; i++) {
        int first = ql_first_rank_of((int)(i % (size_t)e->groups), e->ranks, e->groups);
        for (int rank = 0; rank < one->rank_count; rank++)
            ql_rank_figures_add(&ranks[first + rank].figures, &one->ranks[rank].figures);
    }
    e->rounds = (int64_t)rounds_for(e->configurations, e->groups);
    e->total = *one;
    e->total.pairs *= e->configurations;
    e->total.ranks = ranks;
    e->total.rank_count = e->ranks;
    e->total.run_seconds = (double)e->rounds * (one->run_seconds + e->file_seconds);
    e->efficiency =
        (double)e->configurations * (e->alone_seconds + e->file_seconds) / (e->ranks * e->total.run_seconds);
}
