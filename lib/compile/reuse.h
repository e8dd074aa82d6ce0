/* When each source and sink time comes round, and which of them have their hoisted tensors at hand.
 *
 * Call what takes an arena under ql_arena_run; the arena owns the result. A calendar is read-only once made, and one
 * thread at a time uses a rack. */
#ifndef QL_COMPILE_REUSE_H
#define QL_COMPILE_REUSE_H

#include "base/hash.h"
#include "compile/compile.h"

/* A phase is the work of one ql_dependence. All but the last can be hoisted out of the loop over pairs. */
enum { QL_PHASES = QL_ON_PAIR + 1, QL_HOISTED_PHASES = QL_ON_PAIR };

typedef struct ql_calendar {
    ql_times times;
    ql_numbering pairs; /* Their positions in the expected order. */
    struct ql_recurrence {
        uint32_t *next;    /* For each position, the next one with the same time, or QL_NONE. */
        uint32_t distinct; /* Times. */
        uint32_t overlap;  /* With this many shelves, no time is computed twice. */
    } recurrence[QL_HOISTED_PHASES];
} ql_calendar;

ql_calendar ql_calendar_create(ql_arena *arena, const ql_times *times, ql_pairs pairs);

/* Fails unless the calendar has every one of the pairs. */
ql_status ql_calendar_check(const ql_calendar *calendar, ql_pairs pairs, ql_error *err);

/* A shelf holds what one phase has hoisted for one time. A rack is the shelves of a phase. */
typedef struct ql_rack {
    const ql_calendar *calendar;
    ql_dependence phase;
    uint32_t count, filled;
    struct ql_shelf {
        int64_t time;
        uint32_t position; /* Of a pair with that time. */
    } * shelves;
} ql_rack;

ql_rack ql_rack_create(ql_arena *arena, const ql_calendar *calendar, ql_dependence phase, uint32_t count);

/* Finds the pair's shelf, and says whether the phase must run to fill it. The time that is expected again last gives
 * way. A rack without shelves never runs. */
bool ql_rack_visit(ql_rack *rack, size_t pair, uint32_t *shelf);

/* How often a phase runs over these pairs. Keeps nothing in the arena. */
int64_t ql_count_runs(ql_arena *arena, const ql_calendar *calendar, ql_dependence phase, uint32_t shelves,
                      ql_pairs pairs);

/* Sorts pairs by their source or their sink, and otherwise by number. Keeps nothing in the arena. */
void ql_sort_pairs(ql_arena *arena, const ql_times *times, ql_dependence by, size_t *pairs, size_t count);

#endif
