/* What a scheduler is asked for. Plain values. */
#ifndef QL_SCHEDULE_ORDER_OPTIONS_H
#define QL_SCHEDULE_ORDER_OPTIONS_H

#include "dag/dag.h"

typedef enum ql_scheduler {
    QL_SCHEDULER_AUTO,    /* Our own. */
    QL_SCHEDULER_RS_GS,   /* Redstar's: similar trees follow each other. */
    QL_SCHEDULER_SIBLING, /* Depth first, from each tensor to its siblings. */
    QL_SCHEDULER_TREE,    /* The tree that frees the most memory goes next. */
    QL_SCHEDULER_COUNT
} ql_scheduler;

typedef enum ql_eviction {
    QL_EVICT_PLANNED, /* The tensor whose next use is furthest. */
    QL_EVICT_LRU,     /* The least recently used. */
    QL_EVICTION_COUNT
} ql_eviction;

/* As the command line spells them. */
extern const char *const ql_scheduler_names[QL_SCHEDULER_COUNT];
extern const char *const ql_eviction_names[QL_EVICTION_COUNT];

/* Searches count steps and never read a clock, so they are repeatable. A core takes about this many in a second. */
#define QL_STEPS_PER_SECOND 2e8
#define QL_MAX_EFFORT ((int64_t)(8 * QL_STEPS_PER_SECOND))

/* All zero asks for the lowest peak that `auto` can find. Only `auto` looks beyond the first field. */
typedef struct ql_schedule_options {
    ql_scheduler scheduler;
    int64_t capacity;     /* Minimise the bytes moved under this budget; with 0, the peak. */
    ql_eviction eviction; /* Under which those bytes are counted. */
    /* Steps to spend, or 0 for as many as still pay, up to QL_MAX_EFFORT. Unless they are few, `auto` is never
     * worse than the other three. However few are given, it does a little more than `tree`, in linear time. */
    int64_t effort;
} ql_schedule_options;

/* The effort that takes about that long: at least 1, and never more than still pays. */
int64_t ql_effort_for(double seconds);

#endif
