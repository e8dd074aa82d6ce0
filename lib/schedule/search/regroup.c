#include "schedule/search/regroup.h"

#include "schedule/order/lists.h"

enum { MAX_OPERANDS = 8, REACH = 8 }; /* A contraction looks at so many stays to either side of its own. */
enum { SMALLER = 4 };                 /* A tensor is small beside one that is this many times its size. */

typedef struct regrouper {
    const ql_dag *dag;
    const ql_stay *stays;
    ql_lists stays_of; /* Each tensor's, in the order of time. */
    uint32_t *current; /* For each tensor, the place in that list that was last looked up. */
    bool late;
    uint32_t *place; /* Twice a step for what runs there, and one more for what has moved to just after it. */
} regrouper;

static ql_nodes nearby_stays(regrouper *r, uint32_t node, uint32_t step)
{
    ql_nodes all = ql_list(&r->stays_of, node);
    uint32_t at = r->current[node];
    while (r->stays[all.items[at]].last < step)
        at++;
    while (r->stays[all.items[at]].first > step)
        at--;
    r->current[node] = at;
    size_t first = at > REACH ? at - REACH : 0;
    return (ql_nodes){all.items + first, QL_MIN(all.count, at + REACH + 1) - first};
}

/* Lists the stays of the operands that matter, and returns how many those are, or 0 if the node is to stay put. */
static size_t list_stays(regrouper *r, uint32_t node, uint32_t step, ql_nodes stays[MAX_OPERANDS])
{
    const ql_dag *dag = r->dag;
    int64_t largest = 0;
    QL_FOR_NODES (child, ql_dag_children(dag, node))
        largest = QL_MAX(largest, dag->size[child]);
    if (!ql_dag_is_root(dag, node) && dag->base[node] == QL_NONE && dag->size[node] > largest / SMALLER)
        return 0;
    size_t count = 0;
    QL_FOR_NODES (child, ql_dag_children(dag, node)) {
        if (dag->size[child] <= largest / SMALLER)
            continue;
        if (count == MAX_OPERANDS)
            return 0;
        stays[count++] = nearby_stays(r, child, step);
    }
    return count;
}

/* The earliest or the latest place from `low` to `high` at which one stay of each list is under way. */
static uint32_t find_overlap(const regrouper *r, ql_nodes *stays, size_t count, uint32_t low, uint32_t high)
{
    for (uint32_t found = r->late ? low : high;;) {
        uint32_t first = low, last = UINT32_MAX;
        size_t ending = 0;
        for (size_t i = 0; i < count; i++) {
            const ql_stay *stay = &r->stays[stays[i].items[0]];
            first = QL_MAX(first, 2 * stay->first + 1);
            ending = 2 * stay->last + 1 < last ? i : ending;
            last = QL_MIN(last, 2 * stay->last + 1);
        }
        if (first > high)
            return found;
        if (first <= last && !r->late)
            return first;
        if (first <= last)
            found = QL_MIN(last, high);
        stays[ending].items++;
        if (!--stays[ending].count)
            return found;
    }
}

/* Its children have their new places if it goes earlier, and its parents if it goes later. */
static uint32_t new_place(regrouper *r, uint32_t node, uint32_t step)
{
    ql_nodes stays[MAX_OPERANDS];
    size_t count = list_stays(r, node, step, stays);
    if (!count)
        return 2 * step;
    uint32_t limit = r->late ? UINT32_MAX : 0;
    ql_nodes neighbours = r->late ? ql_dag_parents(r->dag, node) : ql_dag_children(r->dag, node);
    QL_FOR_NODES (neighbour, neighbours)
        limit = r->late ? QL_MIN(limit, r->place[neighbour]) : QL_MAX(limit, r->place[neighbour]);
    return find_overlap(r, stays, count, r->late ? 2 * step : limit, r->late ? limit : 2 * step);
}

ql_nodes ql_regroup(ql_arena *arena, const ql_dag *dag, ql_nodes order, const ql_stays *stays, bool late)
{
    uint32_t *node_of = QL_NEW(arena, uint32_t, stays->count);
    for (size_t i = 0; i < stays->count; i++)
        node_of[i] = stays->items[i].node;
    ql_nodes all_stays = ql_nodes_below(arena, (uint32_t)stays->count);
    regrouper r = {.dag = dag,
                   .stays = stays->items,
                   .stays_of = ql_lists_by_key(arena, all_stays, node_of, dag->node_count),
                   .current = QL_NEW(arena, uint32_t, dag->node_count),
                   .late = late,
                   .place = QL_NEW(arena, uint32_t, dag->node_count)};
    for (uint32_t i = 0; i < order.count; i++) {
        uint32_t step = late ? (uint32_t)order.count - 1 - i : i;
        r.place[order.items[step]] = new_place(&r, order.items[step], step);
    }
    /* The sort is stable, so a child that shares its parent's place still comes first. */
    ql_lists sorted = ql_lists_by_key(arena, order, r.place, 2 * (uint32_t)order.count);
    return ql_nodes_of(&sorted.items);
}
