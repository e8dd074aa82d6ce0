/* Many lists of numbers in one array. The arena that they grow in owns them and sets their threading. */
#ifndef QL_SCHEDULE_ORDER_LISTS_H
#define QL_SCHEDULE_ORDER_LISTS_H

#include "dag/dag.h"

/* A zeroed ql_lists has none. Push a list's numbers on `items`, then close it. */
typedef struct ql_lists {
    ql_ids first, items;
    uint32_t count;
} ql_lists;

static inline void ql_lists_close(ql_arena *arena, ql_lists *lists)
{
    if (!lists->count++) {
        QL_PUSH(arena, &lists->first, 0);
        QL_RESERVE(arena, &lists->items, 1);
    }
    QL_PUSH(arena, &lists->first, (uint32_t)lists->items.count);
}

static inline ql_nodes ql_list(const ql_lists *lists, uint32_t which)
{
    const uint32_t *first = lists->first.items + which;
    return (ql_nodes){lists->items.items + first[0], first[1] - first[0]};
}

/* For each number below `count`, the lists that hold it: ascending, or in the sequence of `order` if that is
 * not NULL. */
ql_lists ql_lists_transpose(ql_arena *arena, const ql_lists *lists, uint32_t count, const uint32_t *order);

/* Sorts `items` by their keys, which are below `count`, into one list for each key. Keeps the order of equals. */
ql_lists ql_lists_by_key(ql_arena *arena, ql_nodes items, const uint32_t *key_of_item, uint32_t count);

ql_nodes ql_nodes_copy(ql_arena *arena, ql_nodes nodes);
ql_nodes ql_nodes_below(ql_arena *arena, uint32_t count); /* 0, 1, 2, ... */
void ql_reverse(uint32_t *items, size_t count);

#endif
