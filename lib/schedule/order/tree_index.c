#include "schedule/order/tree_index.h"

#include "base/hash.h"

enum { WORK_FLOOR = 1 << 23, WORK_PER_EDGE = 8, MAX_WORK = 1 << 30, LIMIT_SHRINK = 4 };

typedef struct grouping {
    ql_arena *arena;
    const ql_dag *dag;
    uint32_t max_trees; /* A node in more is common. */
    uint32_t *group_of;
    ql_lists trees_of; /* In no order. */
    ql_lists users_of; /* From the last node to the first. */
    ql_index by_trees;
    uint32_t *group_seen_by, *tree_seen_by; /* A node's number plus one. */
    int64_t work;
    bool exact;
} grouping;

/* Lists the distinct groups of a node's parents. Returns whether any parent is common. */
static bool list_users(grouping *g, uint32_t node)
{
    bool common = false;
    QL_FOR_NODES (parent, ql_dag_parents(g->dag, node)) {
        uint32_t group = g->group_of[parent];
        if (group == QL_COMMON) {
            common = true;
        } else if (g->group_seen_by[group] != node + 1) {
            g->group_seen_by[group] = node + 1;
            QL_PUSH(g->arena, &g->users_of.items, group);
        }
    }
    return common;
}

static bool all_seen_by(const grouping *g, ql_nodes trees, uint32_t node)
{
    QL_FOR_NODES (tree, trees)
        if (g->tree_seen_by[tree] != node + 1)
            return false;
    return true;
}

/* Finds or makes the group that lies in all the trees of `users`. */
static uint32_t unite(grouping *g, uint32_t node, ql_nodes users)
{
    ql_ids *trees = &g->trees_of.items;
    size_t start = trees->count;
    uint64_t hash = 0; /* A sum, since the trees come in any order. */
    QL_FOR_NODES (user, users) {
        QL_RESERVE(g->arena, trees, trees->count + ql_list(&g->trees_of, user).count);
        ql_nodes of_user = ql_list(&g->trees_of, user);
        if (trees->count - start > g->max_trees)
            break;
        g->work += (int64_t)of_user.count;
        QL_FOR_NODES (tree, of_user) {
            if (g->tree_seen_by[tree] == node + 1)
                continue;
            g->tree_seen_by[tree] = node + 1;
            trees->items[trees->count++] = tree;
            hash += ql_mix(tree + 1);
        }
    }
    size_t count = trees->count - start;
    trees->count = start;
    if (count > g->max_trees)
        return QL_COMMON;
    if (count == 1)
        return trees->items[start];
    ql_probe probe = ql_index_probe(g->arena, &g->by_trees, hash);
    for (uint32_t group; (group = ql_index_next(&g->by_trees, &probe)) != QL_NONE;)
        if (ql_list(&g->trees_of, group).count == count && all_seen_by(g, ql_list(&g->trees_of, group), node))
            return group;
    ql_index_insert(&g->by_trees, &probe, g->trees_of.count);
    trees->count += count;
    ql_lists_close(g->arena, &g->trees_of);
    return g->trees_of.count - 1;
}

static void place_node(grouping *g, uint32_t node)
{
    ql_ids *listed = &g->users_of.items;
    size_t start = listed->count;
    bool common = list_users(g, node);
    size_t count = listed->count - start;
    if (!common && count == 1) {
        g->group_of[node] = listed->items[--listed->count];
    } else if (!ql_dag_is_root(g->dag, node)) {
        g->group_of[node] = common || !count ? QL_COMMON : unite(g, node, (ql_nodes){listed->items + start, count});
        if (g->group_of[node] == QL_COMMON && count) {
            listed->count = start;
            g->exact = false;
        }
    }
    ql_lists_close(g->arena, &g->users_of);
}

/* Gives up when the work passes `max_work`. Each root founds the group that has its tree's number. */
static bool group_nodes(grouping *g, int64_t max_work)
{
    const ql_dag *dag = g->dag;
    g->group_of = QL_NEW(g->arena, uint32_t, dag->node_count);
    g->group_seen_by = QL_NEW(g->arena, uint32_t, dag->node_count);
    g->tree_seen_by = QL_NEW(g->arena, uint32_t, dag->roots.count);
    for (uint32_t tree = 0; tree < dag->roots.count; tree++) {
        g->group_of[dag->roots.items[tree]] = tree;
        QL_PUSH(g->arena, &g->trees_of.items, tree);
        ql_lists_close(g->arena, &g->trees_of);
    }
    for (uint32_t node = dag->node_count; node-- > 0 && g->work <= max_work;)
        place_node(g, node);
    return g->work <= max_work;
}

/* Transposing twice sorts every list in linear time. */
static void sort_lists(ql_arena *arena, const grouping *g, ql_tree_index *tree_index)
{
    tree_index->groups_of = ql_lists_transpose(arena, &g->trees_of, tree_index->tree_count, NULL);
    tree_index->trees_of = ql_lists_transpose(arena, &tree_index->groups_of, tree_index->group_count, NULL);

    tree_index->operands_of = ql_lists_transpose(arena, &g->users_of, tree_index->group_count, NULL);
    QL_EACH (uint32_t, node, &tree_index->operands_of.items)
        *node = g->dag->node_count - 1 - *node;
    uint32_t *length = QL_NEW(g->arena, uint32_t, tree_index->group_count);
    for (uint32_t group = 0; group < tree_index->group_count; group++)
        length[group] = (uint32_t)ql_list(&g->trees_of, group).count;
    ql_nodes groups = ql_nodes_below(g->arena, tree_index->group_count);
    ql_lists by_length = ql_lists_by_key(g->arena, groups, length, tree_index->tree_count + 1);
    tree_index->users_of =
        ql_lists_transpose(arena, &tree_index->operands_of, g->dag->node_count, by_length.items.items);
}

int64_t ql_tree_index_default_work(const ql_dag *dag)
{
    return WORK_FLOOR + (int64_t)WORK_PER_EDGE * dag->first_child[dag->node_count];
}

ql_tree_index ql_tree_index_create(ql_arena *arena, const ql_dag *dag, int64_t max_work)
{
    ql_arena *scratch = ql_arena_child(arena);
    grouping g;
    /* With a limit of one tree, each edge takes at most one step. */
    max_work = QL_MAX(QL_MIN(max_work, MAX_WORK), dag->first_child[dag->node_count]);
    for (uint32_t max_trees = (uint32_t)dag->roots.count;; max_trees = QL_MAX(max_trees / LIMIT_SHRINK, 1)) {
        g = (grouping){.arena = scratch, .dag = dag, .max_trees = max_trees, .exact = true};
        if (group_nodes(&g, max_work))
            break;
        ql_arena_reset(scratch);
    }
    ql_tree_index tree_index = {.dag = dag,
                                .tree_count = (uint32_t)dag->roots.count,
                                .group_count = g.trees_of.count,
                                .group_of = QL_COPY(arena, g.group_of, dag->node_count),
                                .work = g.work,
                                .exact = g.exact};
    sort_lists(arena, &g, &tree_index);
    ql_arena_destroy(scratch);
    return tree_index;
}
