#include "schedule/order/sums.h"

#include "schedule/order/lists.h"

enum { LONG_SUM = 8 }; /* Links. */

ql_nodes ql_sums_abreast(ql_arena *arena, const ql_dag *dag)
{
    /* Each link's place in its chain, and then the chain's length. */
    uint32_t *place = QL_NEW(arena, uint32_t, dag->node_count), *length = QL_NEW(arena, uint32_t, dag->node_count);
    uint32_t longest = 0;
    for (uint32_t node = 0; node < dag->node_count; node++) {
        longest = QL_MAX(longest, place[node] + 1);
        if (!ql_is_partial_sum(dag, node))
            continue;
        uint32_t next = ql_dag_parents(dag, node).items[0];
        place[next] = QL_MAX(place[next], place[node] + 1);
    }
    if (longest < LONG_SUM)
        return (ql_nodes){0};
    for (uint32_t node = dag->node_count; node-- > 0;) {
        uint32_t next = ql_is_partial_sum(dag, node) ? ql_dag_parents(dag, node).items[0] : QL_NONE;
        length[node] = next != QL_NONE && place[next] == place[node] + 1 ? length[next] : place[node] + 1;
    }

    ql_ids goals = {0};
    for (uint32_t node = 0; node < dag->node_count; node++) {
        bool in_long_sum = length[node] >= LONG_SUM;
        place[node] = in_long_sum ? (uint32_t)((uint64_t)place[node] * longest / length[node]) : longest;
        if (in_long_sum || ql_dag_is_root(dag, node))
            QL_PUSH(arena, &goals, node);
    }
    ql_lists by_pace = ql_lists_by_key(arena, ql_nodes_of(&goals), place, longest + 1);
    return ql_nodes_of(&by_pace.items);
}
