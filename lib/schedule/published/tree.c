/* A tree *closes* a tensor if it holds all the tensor's remaining consumers. Then
 *
 *     gain(tree) = sizes of the tensors that it closes - sizes of its tensors that are not yet made,
 *
 * which is the paper's sum of individual and coarse gains. The paper counts each tensor's consumers inside and outside
 * every tree, and so visits all of a tensor's trees at each use. But only a tree of the consumer that has the fewest
 * can close the tensor, so we look at those alone. */
#include "schedule/order/tournament.h"
#include "schedule/published/published.h"

struct ql_tree_scheduler {
    const ql_tree_index *tree_index;
    ql_tournament gains;
    int64_t *group_size; /* Of the nodes that may outlive a tree. */
    bool *group_done;
    uint32_t *skip;          /* For each entry of users_of, how many from there on are known to be done. */
    uint32_t *tree_of_group; /* The last finished group that held each tree, plus one. */
};

static bool holds(ql_nodes ascending, uint32_t wanted)
{
    const uint32_t *low = ascending.items;
    for (size_t count = ascending.count; count > 1; count -= count / 2)
        low += low[count / 2] <= wanted ? count / 2 : 0;
    return *low == wanted;
}

/* The first entry of users_of from `entry` on that is not done, or `end`. */
static uint32_t next_user(ql_tree_scheduler *s, uint32_t entry, uint32_t end)
{
    uint32_t found = entry;
    while (found < end && s->group_done[s->tree_index->users_of.items.items[found]])
        found += QL_MAX(s->skip[found], 1);
    while (entry < found) {
        uint32_t next = entry + QL_MAX(s->skip[entry], 1);
        s->skip[entry] = found - entry;
        entry = next;
    }
    return found;
}

static ql_nodes trees_of_entry(const ql_tree_index *tree_index, uint32_t entry)
{
    return ql_list(&tree_index->trees_of, tree_index->users_of.items.items[entry]);
}

static bool holds_users_after(ql_tree_scheduler *s, uint32_t tree, uint32_t entry, uint32_t end)
{
    while ((entry = next_user(s, entry + 1, end)) < end)
        if (!holds(trees_of_entry(s->tree_index, entry), tree))
            return false;
    return true;
}

/* Credits the trees that close `node` now that the group `finished` is done, and did not before; with QL_NONE, all that
 * close it. Returns false if the node has no users left. */
static bool credit_closers(ql_tree_scheduler *s, uint32_t node, uint32_t finished)
{
    const ql_tree_index *tree_index = s->tree_index;
    uint32_t end = tree_index->users_of.first.items[node + 1];
    uint32_t narrowest = next_user(s, tree_index->users_of.first.items[node], end);
    if (narrowest == end)
        return false;
    ql_nodes candidates = trees_of_entry(tree_index, narrowest);
    QL_FOR_NODES (tree, candidates) {
        bool unchanged = finished != QL_NONE && s->tree_of_group[tree] == finished + 1;
        if (!unchanged && holds_users_after(s, tree, narrowest, end))
            ql_tournament_add(&s->gains, tree, tree_index->dag->size[node]);
    }
    return true;
}

static void finish_group(ql_tree_scheduler *s, uint32_t group)
{
    const ql_tree_index *tree_index = s->tree_index;
    ql_nodes trees = ql_list(&tree_index->trees_of, group);
    s->group_done[group] = true;
    QL_FOR_NODES (tree, trees)
        s->tree_of_group[tree] = group + 1;
    int64_t change = s->group_size[group];
    QL_FOR_NODES (node, ql_list(&tree_index->operands_of, group))
        if (!credit_closers(s, node, group))
            change -= tree_index->dag->size[node]; /* It is released, and exactly these trees closed it. */
    if (change)
        QL_FOR_NODES (tree, trees)
            ql_tournament_add(&s->gains, tree, change);
}

ql_tree_scheduler *ql_tree_scheduler_create(ql_arena *arena, const ql_tree_index *tree_index)
{
    const ql_dag *dag = tree_index->dag;
    ql_tree_scheduler *s = QL_NEW(arena, ql_tree_scheduler, 1);
    *s = (ql_tree_scheduler){.tree_index = tree_index,
                             .group_size = QL_NEW(arena, int64_t, tree_index->group_count),
                             .group_done = QL_NEW(arena, bool, tree_index->group_count),
                             .skip = QL_NEW(arena, uint32_t, tree_index->users_of.items.count),
                             .tree_of_group = QL_NEW(arena, uint32_t, tree_index->tree_count)};
    for (uint32_t node = 0; node < dag->node_count; node++)
        if (ql_list(&tree_index->users_of, node).count)
            s->group_size[tree_index->group_of[node]] += dag->size[node];
    int64_t *gains = QL_NEW(arena, int64_t, tree_index->tree_count);
    for (uint32_t tree = 0; tree < tree_index->tree_count; tree++)
        QL_FOR_NODES (group, ql_list(&tree_index->groups_of, tree))
            gains[tree] -= s->group_size[group];
    s->gains = ql_tournament_create(arena, gains, tree_index->tree_count);
    for (uint32_t node = 0; node < dag->node_count; node++)
        credit_closers(s, node, QL_NONE);
    return s;
}

uint32_t ql_tree_scheduler_next(ql_tree_scheduler *scheduler)
{
    uint32_t tree = ql_tournament_take(&scheduler->gains);
    if (tree != QL_NONE)
        QL_FOR_NODES (group, ql_list(&scheduler->tree_index->groups_of, tree))
            if (!scheduler->group_done[group])
                finish_group(scheduler, group);
    return tree;
}

int64_t ql_tree_scheduler_gain(const ql_tree_scheduler *scheduler, uint32_t tree)
{
    return ql_tournament_score(&scheduler->gains, tree);
}

ql_nodes ql_tree_roots(ql_arena *arena, const ql_tree_index *tree_index)
{
    ql_tree_scheduler *scheduler = ql_tree_scheduler_create(arena, tree_index);
    uint32_t *roots = QL_NEW(arena, uint32_t, tree_index->tree_count);
    for (uint32_t i = 0; i < tree_index->tree_count; i++)
        roots[i] = tree_index->dag->roots.items[ql_tree_scheduler_next(scheduler)];
    return (ql_nodes){roots, tree_index->tree_count};
}
