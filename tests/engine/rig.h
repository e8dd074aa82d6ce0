/* An engine with all that it needs, for tests. Every call fails the test if it cannot do its part. */
#ifndef QL_TESTS_RIG_H
#define QL_TESTS_RIG_H

#include "engine/engine.h"
#include "timed_plan.h"

typedef struct rig {
    /* Set these, if the defaults of rig_of do not suit, before rig_start. */
    ql_part part;
    ql_compile_options options;
    unsigned threads;
    bool on_cpu; /* Otherwise on the poisoning device. */
    int64_t failing_launch;
    ql_task_observer observer;
    timed_store store;

    ql_source source;
    ql_compiled *compiled;
    ql_device *device;
    ql_task_executor *executor;
    ql_engine *engine;
} rig;

/* All roots and all pairs in the best order, on one thread. */
rig *rig_of(ql_arena *arena, const ql_plan *plan);
void rig_start(rig *r);
void rig_end(rig *r); /* It can then start again. */

/* The budget that the error for one byte names. */
int64_t rig_smallest_budget(const rig *r);

/* For all its pairs, on a compiled part of its own. */
ql_figures rig_predict(const rig *r);

/* Runs the pairs in units of a few, and holds the figures to the prediction. Returns their slots, pair after pair. */
const ql_complex *rig_run(ql_arena *arena, rig *r, ql_pairs pairs);

/* Holds those slots to plain loops, and to zero where the rig has no root. */
void rig_verify(ql_arena *arena, const rig *r, ql_pairs pairs, const ql_complex *slots);

#endif
