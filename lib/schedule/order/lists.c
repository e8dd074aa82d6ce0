#include "schedule/order/lists.h"

/* Both sorts count each list's length two places ahead in `first`. After this, first[i + 1] is where list i starts,
 * and filling the list moves it to its end. */
static ql_lists lay_out(ql_arena *arena, uint32_t *first, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        first[i + 2] += first[i + 1];
    size_t total = first[count + 1];
    return (ql_lists){.first = {first, (size_t)count + 1, (size_t)count + 2},
                      .items = {QL_NEW(arena, uint32_t, total), total, total},
                      .count = count};
}

ql_lists ql_lists_transpose(ql_arena *arena, const ql_lists *lists, uint32_t count, const uint32_t *order)
{
    uint32_t *first = QL_NEW(arena, uint32_t, (size_t)count + 2);
    QL_FOR_NODES (item, lists->items)
        first[item + 2]++;
    ql_lists holders = lay_out(arena, first, count);
    for (uint32_t i = 0; i < lists->count; i++) {
        uint32_t which = order ? order[i] : i;
        QL_FOR_NODES (item, ql_list(lists, which))
            holders.items.items[first[item + 1]++] = which;
    }
    return holders;
}

ql_lists ql_lists_by_key(ql_arena *arena, ql_nodes items, const uint32_t *key_of_item, uint32_t count)
{
    uint32_t *first = QL_NEW(arena, uint32_t, (size_t)count + 2);
    QL_FOR_NODES (item, items)
        first[key_of_item[item] + 2]++;
    ql_lists sorted = lay_out(arena, first, count);
    QL_FOR_NODES (item, items)
        sorted.items.items[first[key_of_item[item] + 1]++] = item;
    return sorted;
}

ql_nodes ql_nodes_copy(ql_arena *arena, ql_nodes nodes)
{
    return (ql_nodes){QL_COPY(arena, nodes.items, nodes.count), nodes.count};
}

void ql_reverse(uint32_t *items, size_t count)
{
    for (size_t i = 0; i < count / 2; i++) {
        uint32_t item = items[i];
        items[i] = items[count - 1 - i];
        items[count - 1 - i] = item;
    }
}

ql_nodes ql_nodes_below(ql_arena *arena, uint32_t count)
{
    uint32_t *numbers = QL_NEW(arena, uint32_t, count);
    for (uint32_t i = 0; i < count; i++)
        numbers[i] = i;
    return (ql_nodes){numbers, count};
}
