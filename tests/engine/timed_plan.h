/* Seeded random plans whose leaves change with the source and the sink, a source for them, and their slots by plain
 * loops. Call what takes an arena under ql_arena_run. */
#ifndef QL_TESTS_TIMED_PLAN_H
#define QL_TESTS_TIMED_PLAN_H

#include "base/arena.h"
#include "ir/plan.h"
#include "ir/source.h"

#include <stdatomic.h>

typedef struct timed_recipe {
    uint64_t seed;
    ql_times times;
    int leaves, nodes;  /* About. */
    int64_t lengths[2]; /* Every tensor is a matrix whose sides have these lengths, or a number. */
} timed_recipe;

ql_plan timed_plan(ql_arena *arena, const timed_recipe *recipe);

typedef struct timed_store {
    const ql_plan *plan;
    int64_t missing_time; /* Reading a tensor at this time fails. -1 for none. */
    /* If set, it is called before each read. */
    void (*before_read)(void *context, const ql_key_value *keys, int key_count);
    void *context;
    atomic_int_least64_t reads;
} timed_store;

ql_source timed_source(timed_store *store);

const ql_complex *slots_by_plain_loops(ql_arena *arena, const ql_plan *plan, size_t pair);

#endif
