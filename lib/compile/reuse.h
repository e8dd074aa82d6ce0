/* When each source and sink time comes round, and which of them have their hoisted tensors at hand.
 *
 * Call what takes an arena under ql_arena_run; the arena owns the result. A reuse schedule is read-only once made, and
 * one thread at a time uses a buffer cache. */
#ifndef QL_COMPILE_REUSE_H
#define QL_COMPILE_REUSE_H

#include "base/hash.h"
#include "compile/compile.h"

/* A phase is the work of one ql_dependence. All but the last can be hoisted out of the loop over pairs. */
enum { QL_PHASES = QL_ON_PAIR + 1, QL_HOISTED_PHASES = QL_ON_PAIR };

typedef struct ql_reuse_schedule {
    ql_times times;
    ql_numbering pairs; /* Their positions in the expected order. */
    struct ql_recurrence {
        uint32_t *next;    /* For each position, the next one with the same time, or QL_NONE. */
        uint32_t distinct; /* Times. */
        uint32_t overlap;  /* With this many buffers, no time is computed twice. */
    } recurrence[QL_HOISTED_PHASES];
} ql_reuse_schedule;

ql_reuse_schedule ql_reuse_schedule_create(ql_arena *arena, const ql_times *times, ql_pairs pairs);

/* Fails unless the reuse schedule has every one of the pairs. */
ql_status ql_reuse_schedule_check(const ql_reuse_schedule *reuse, ql_pairs pairs, ql_error *err);

/* A buffer holds what one phase has hoisted for one time. A buffer cache is the buffers of a phase. */
typedef struct ql_buffer_cache {
    const ql_reuse_schedule *reuse;
    ql_dependence phase;
    uint32_t count, filled;
    struct ql_buffer {
        int64_t time;
        uint32_t position; /* Of a pair with that time. */
    } * buffers;
} ql_buffer_cache;

ql_buffer_cache ql_buffer_cache_create(ql_arena *arena, const ql_reuse_schedule *reuse, ql_dependence phase,
                                       uint32_t count);

/* Finds the pair's buffer, and says whether the phase must run to fill it. The time that is expected again last gives
 * way. A buffer cache without buffers never runs. */
bool ql_buffer_cache_visit(ql_buffer_cache *buffer_cache, size_t pair, uint32_t *buffer);

/* How often a phase runs over these pairs. Keeps nothing in the arena. */
int64_t ql_count_runs(ql_arena *arena, const ql_reuse_schedule *reuse, ql_dependence phase, uint32_t buffers,
                      ql_pairs pairs);

/* By source or by sink, and otherwise by number. With n passes, each takes every nth source. */
typedef struct ql_pair_order {
    ql_dependence by;
    size_t passes;
} ql_pair_order;

/* Keeps nothing in the arena. */
void ql_sort_pairs(ql_arena *arena, const ql_times *times, ql_pair_order order, size_t *pairs, size_t count);

#endif
