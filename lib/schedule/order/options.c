#include "schedule/order/options.h"

const char *const ql_scheduler_names[QL_SCHEDULER_COUNT] = {"auto", "rs-gs", "sibling", "tree"};
const char *const ql_eviction_names[QL_EVICTION_COUNT] = {"planned", "lru"};

int64_t ql_effort_for(double seconds)
{
    double steps = seconds * QL_STEPS_PER_SECOND;
    return steps > 1 ? (int64_t)QL_MIN(steps, (double)QL_MAX_EFFORT) : 1;
}
