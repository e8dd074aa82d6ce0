#include "distribute/outcome.h"

void ql_counters_add(ql_counters *total, const ql_counters *more)
{
    ql_figures_add(&total->figures, &more->figures);
    for (int activity = 0; activity < QL_ACTIVITY_COUNT; activity++)
        total->seconds[activity] += more->seconds[activity];
}

void ql_rank_figures_add(ql_rank_figures *total, const ql_rank_figures *more)
{
    ql_counters_add(&total->counters, &more->counters);
    total->pairs += more->pairs;
    total->compilations += more->compilations;
    total->plan_seconds += more->plan_seconds;
    total->run_seconds += more->run_seconds;
    total->kernel_seconds += more->kernel_seconds;
    total->threads = more->threads;
}
