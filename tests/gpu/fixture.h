/* What the GPU's tests share. Every call fails the test if it cannot do its part. */
#ifndef QL_TESTS_GPU_FIXTURE_H
#define QL_TESTS_GPU_FIXTURE_H

#include "gpu/runtime/state.h"
#include "lower/lower.h"
#include "tests/cpu/random_plan.h"
#include "tests/support/suite.h"

enum { QUEUES = 6 };

/* Card 1 where there are two, so that a thread which has not chosen its device is caught. */
ql_status try_to_open(ql_precision precision, bool plain_streams, ql_device **device, ql_error *err);
ql_device *open_gpu(ql_precision precision, bool plain_streams);

/* A random plan as one stretch. Each node has memory of its own, and the steps share two work spaces. */
typedef struct exercise {
    ql_plan plan;
    ql_complex **expected;
    ql_precision precision;
    ql_step *steps;
    size_t step_count;
    ql_address *homes; /* By node. */
    ql_address **addresses;
    int64_t pool_bytes;
    unsigned char *before, *after; /* The whole pool. */
} exercise;

/* Every step gets `work_bytes`. Every fourth seed, from 3 on, gives a step for each node. Call it under ql_arena_run.
 */
exercise exercise_of(ql_arena *arena, const plan_recipe *recipe, ql_precision precision, int64_t work_bytes);

/* Fills the pool, runs the stretch and fetches the pool, each on another queue, `runs` times over. *right says whether
 * every run gave the values of plain loops and left the gaps between tensors alone. */
ql_status run_exercise(ql_device *device, const exercise *e, int runs, bool *right, ql_error *err);

void add_step_tests(Suite *suite);
void add_flow_tests(Suite *suite);
void add_engine_tests(Suite *suite);
void add_rule_tests(Suite *suite); /* For the stand-in alone. */

/* Runs all pairs of a plan on the engine, holds the result to plain loops, and destroys the device. The budgets are
 * shares of the way from the smallest that will do to the peak, and of the peak. */
void run_on_engine(ql_arena *arena, ql_device *device, const ql_plan *plan, int64_t memory_percent,
                   int64_t host_percent);

#endif
