/* Which trees hold which nodes. Trees are numbered as dag->roots lists them.
 *
 * Listing that for each node can take quadratic room, so nodes that lie in the same trees form a group with one list.
 * Whoever runs whole trees runs whole groups. If the lists are still too long, the nodes that lie in the most trees are
 * called common and get none. A common node's children are common too.
 *
 * The arena owns a tree index, which is read-only once made. */
#ifndef QL_SCHEDULE_ORDER_TREE_INDEX_H
#define QL_SCHEDULE_ORDER_TREE_INDEX_H

#include "schedule/order/lists.h"

#define QL_COMMON QL_NONE /* Also the group of a leaf that nothing uses. */

typedef struct ql_tree_index {
    const ql_dag *dag;
    uint32_t tree_count, group_count;
    const uint32_t *group_of; /* For each node. */
    ql_lists trees_of;        /* For each group, ascending. */
    ql_lists groups_of;       /* For each tree. */
    /* For each node, the groups of its parents, those with the fewest trees first. Empty for a common node, and for
     * one that only its own group uses, which never stays in memory from one tree to the next. */
    ql_lists users_of;
    ql_lists operands_of; /* For each group, the nodes that have it as a user. */
    int64_t work;         /* List entries that one pass over all users' trees visits. */
    bool exact;           /* No node had to be called common. */
} ql_tree_index;

int64_t ql_tree_index_default_work(const ql_dag *dag); /* Linear in the size of the DAG. */

/* The time and memory that this takes follow the size of the DAG plus `max_work`. */
ql_tree_index ql_tree_index_create(ql_arena *arena, const ql_dag *dag, int64_t max_work);

#endif
