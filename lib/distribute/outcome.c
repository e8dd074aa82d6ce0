#include "distribute/outcome.h"

void ql_counters_add(ql_counters *total, const ql_counters *more)
{
    ql_figures_add(&total->figures, &more->figures);
    for (int activity = 0; activity < QL_ACTIVITY_COUNT; activity++)
        total->seconds[activity] += more->seconds[activity];
}
