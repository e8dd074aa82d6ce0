#include "schedule/search/greedy.h"

#include "schedule/order/tournament.h"

#include <math.h>

/* Scores are whole numbers, so that taking one back is exact. This is the largest tensor's size in their unit. */
static const double FULL_SCORE = 0x1p30;

enum { UPDATE_STEPS = 3, MAX_UPDATES_PER_WORK = 64 };

typedef struct tensor {
    int64_t score; /* Of each use, as the trees now count it. */
    uint32_t uses_left;
    uint32_t scored_at; /* The uses that were left then; 0 while it is not in memory. */
    uint32_t last_use;  /* Its last place in the history. */
} tensor;

typedef struct greedy {
    const ql_tree_index *tree_index;
    ql_greed greed;
    double score_per_byte;
    tensor *tensors;
    bool *group_done;
    ql_tournament trees;
    uint32_t *history, oldest, newest; /* Of the uses. */
    int64_t in_memory, updates;
} greedy;

static void add_to_trees(greedy *g, uint32_t group, int64_t change)
{
    ql_nodes trees = ql_list(&g->tree_index->trees_of, group);
    QL_FOR_NODES (tree, trees)
        ql_tournament_add(&g->trees, tree, change);
    g->updates += (int64_t)trees.count;
}

static void rescore(greedy *g, uint32_t node, double share_of_size)
{
    int64_t score = (int64_t)((double)g->tree_index->dag->size[node] * g->score_per_byte * share_of_size);
    int64_t change = score - g->tensors[node].score;
    if (!change)
        return;
    g->tensors[node].score = score;
    ql_nodes users = ql_list(&g->tree_index->users_of, node);
    QL_FOR_NODES (group, users)
        if (!g->group_done[group])
            add_to_trees(g, group, change);
    g->updates += (int64_t)users.count / 4;
}

static void use(greedy *g, uint32_t node)
{
    tensor *t = &g->tensors[node];
    g->history[t->last_use = g->newest++] = node;
    g->in_memory += t->scored_at ? 0 : g->tree_index->dag->size[node];
    if (--t->uses_left == 0) {
        g->in_memory -= g->tree_index->dag->size[node];
        return;
    }
    /* Rescoring only when a quarter of the uses have gone bounds the visits to each by a logarithm. */
    if (!t->scored_at || 4 * (uint64_t)t->uses_left <= 3 * (uint64_t)t->scored_at) {
        t->scored_at = t->uses_left;
        rescore(g, node, pow(t->uses_left, -g->greed.urgency));
    }
}

static void forget(greedy *g)
{
    for (; (double)g->in_memory > g->greed.memory; g->oldest++) {
        uint32_t node = g->history[g->oldest];
        tensor *t = &g->tensors[node];
        if (t->last_use != g->oldest || !t->uses_left)
            continue;
        g->in_memory -= g->tree_index->dag->size[node];
        t->scored_at = 0;
        rescore(g, node, -g->greed.reluctance);
    }
}

static int64_t group_score(const greedy *g, uint32_t group)
{
    int64_t score = 0;
    QL_FOR_NODES (node, ql_list(&g->tree_index->operands_of, group))
        score += g->tensors[node].score;
    return score;
}

static void run_tree(greedy *g, uint32_t tree)
{
    QL_FOR_NODES (group, ql_list(&g->tree_index->groups_of, tree)) {
        if (g->group_done[group])
            continue;
        g->group_done[group] = true;
        add_to_trees(g, group, -group_score(g, group));
        QL_FOR_NODES (node, ql_list(&g->tree_index->operands_of, group))
            use(g, node);
    }
}

static void score_trees(ql_arena *arena, greedy *g)
{
    const ql_tree_index *tree_index = g->tree_index;
    const ql_dag *dag = tree_index->dag;
    for (uint32_t node = 0; node < dag->node_count; node++) {
        uint32_t uses = (uint32_t)ql_list(&tree_index->users_of, node).count;
        double size = (double)dag->size[node] * g->score_per_byte;
        if (uses)
            g->tensors[node] =
                (tensor){.score = (int64_t)(-g->greed.reluctance * size * (1 - 1.0 / uses)), .uses_left = uses};
    }
    int64_t *scores = QL_NEW(arena, int64_t, tree_index->tree_count);
    for (uint32_t group = 0; group < tree_index->group_count; group++) {
        int64_t score = group_score(g, group);
        QL_FOR_NODES (tree, ql_list(&tree_index->trees_of, group))
            scores[tree] += score;
    }
    g->trees = ql_tournament_create(arena, scores, tree_index->tree_count);
}

ql_nodes ql_greedy_roots(ql_arena *arena, const ql_tree_index *tree_index, ql_greed greed, int64_t *steps_left)
{
    const ql_dag *dag = tree_index->dag;
    int64_t largest = 1;
    for (uint32_t node = 0; node < dag->node_count; node++)
        largest = QL_MAX(largest, dag->size[node]);
    greedy g = {.tree_index = tree_index,
                .greed = greed,
                .score_per_byte = FULL_SCORE / (double)largest,
                .tensors = QL_NEW(arena, tensor, dag->node_count),
                .group_done = QL_NEW(arena, bool, tree_index->group_count),
                .history = QL_NEW(arena, uint32_t, tree_index->users_of.items.count)};
    score_trees(arena, &g);
    uint32_t *roots = QL_NEW(arena, uint32_t, tree_index->tree_count);
    for (uint32_t i = 0; i < tree_index->tree_count; i++) {
        uint32_t tree = ql_tournament_take(&g.trees);
        roots[i] = dag->roots.items[tree];
        run_tree(&g, tree);
        if (greed.memory > 0 && g.updates < MAX_UPDATES_PER_WORK * tree_index->work)
            forget(&g);
    }
    *steps_left -= UPDATE_STEPS * (g.updates + 2 * tree_index->work + 4 * (int64_t)tree_index->tree_count);
    return (ql_nodes){roots, tree_index->tree_count};
}
