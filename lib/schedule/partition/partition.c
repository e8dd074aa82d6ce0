/* Cuts orders of the trees into consecutive runs of equal flops: trees that follow each other in a good order share
 * tensors, so such runs make good parts, and those of a tiled order need little memory too. Many such starts are
 * refined briefly, and the better half goes on to each longer stage. */
#include "schedule/partition/partition.h"

#include "schedule/order/effort.h"
#include "schedule/order/measure.h"
#include "schedule/order/walk.h"
#include "schedule/partition/hypergraph.h"
#include "schedule/published/published.h"
#include "schedule/schedule.h"
#include "schedule/search/greedy.h"
#include "schedule/search/tile.h"

enum { MAX_STARTS = 12 };
enum { STEPS_PER_PIN = 200 }; /* For a start and its first refinement. */

static const ql_refinement STAGES[] = {
    {.squarings = 3, .hot = 0.5, .cold = 0.02},
    {.squarings = 3, .hot = 0.7, .cold = 0.02},
    {.squarings = 3, .hot = 0.7, .cold = 0.02},
    {.squarings = 4, .hot = 0.5, .cold = 0.02},
};

typedef struct partitioner {
    ql_arena *arena, *scratch;
    ql_hypergraph sharing;
    uint32_t part_count;
    int64_t peak, steps_left;
    ql_tree_split splits[MAX_STARTS];
    size_t split_count;
    uint64_t random;
} partitioner;

/* Tiles the order for that share of its peak first, unless the share is 1. */
static void add_start(partitioner *p, ql_nodes order, double share)
{
    const ql_tree_index *tree_index = &p->sharing.tree_index;
    int64_t steps = 0;
    if (share < 1) {
        ql_tiling tiling = ql_plain_tiling((int64_t)(share * (double)p->peak), 0.5);
        order = ql_tile_order(p->scratch, tree_index->dag, order, &tiling, p->steps_left / 16, &steps);
    }
    ql_tree_split split = ql_split_runs(p->scratch, &p->sharing, order, p->part_count);
    split.part_of = QL_COPY(p->arena, split.part_of, tree_index->tree_count);
    p->splits[p->split_count++] = split;
    p->steps_left -= steps + 10 * (int64_t)tree_index->groups_of.items.count;
    ql_arena_reset(p->scratch);
}

static void add_greedy_start(partitioner *p, double share)
{
    const ql_tree_index *tree_index = &p->sharing.tree_index;
    ql_greed greed = share < 1 ? ql_greed_for_traffic((int64_t)(share * (double)p->peak)) : (ql_greed){0.5, 0.1, 0};
    add_start(p, ql_greedy_roots(p->scratch, tree_index, greed, &p->steps_left), 1);
}

typedef struct start {
    enum { GIVEN, BY_GAIN, BY_SIMILARITY, BY_GREED } source;
    double share;
} start;

/* By their worth, since a small effort takes only the first. */
static const start STARTS[MAX_STARTS - 1] = {
    {BY_GAIN, 1},  {BY_GREED, 0.25}, {GIVEN, 0.2},  {GIVEN, 0.5},    {BY_GREED, 0.12}, {BY_SIMILARITY, 1},
    {BY_GREED, 1}, {BY_GAIN, 0.35},  {GIVEN, 0.35}, {BY_GREED, 0.4}, {GIVEN, 0.12},
};

static void add_other_start(partitioner *p, ql_nodes order, start how)
{
    const ql_tree_index *tree_index = &p->sharing.tree_index;
    if (how.source == GIVEN) {
        add_start(p, order, how.share);
    } else if (how.source == BY_GREED) {
        add_greedy_start(p, how.share);
    } else {
        ql_nodes roots = (how.source == BY_GAIN ? ql_tree_roots : ql_rs_gs_roots)(p->scratch, tree_index);
        p->steps_left -= QL_TREE_STEPS * tree_index->work;
        add_start(p, ql_depth_first(p->scratch, tree_index->dag, roots), how.share);
    }
}

static const uint32_t *best_split(partitioner *p, ql_nodes order)
{
    const ql_tree_index *tree_index = &p->sharing.tree_index;
    int64_t trial = STEPS_PER_PIN * (int64_t)tree_index->groups_of.items.count + 10 * tree_index->work;
    size_t count = 1, wanted = QL_MIN((size_t)(p->steps_left / 3 / trial), MAX_STARTS - 1) + 1;
    add_start(p, order, 1);
    for (; count < wanted; count++)
        add_other_start(p, order, STARTS[count - 1]);
    for (size_t done = 0; done < QL_COUNT(STAGES) && (p->steps_left > trial / 8 || count > 1); done++) {
        ql_refinement stage = STAGES[done];
        stage.steps = QL_MAX(p->steps_left, 0) / (int64_t)((QL_COUNT(STAGES) - done) * count);
        for (size_t i = 0; i < count; i++) {
            stage.seed = ql_random(&p->random);
            ql_split_refine(p->scratch, &p->sharing, &p->splits[i], &stage);
            p->steps_left -= stage.steps;
            ql_arena_reset(p->scratch);
        }
        ql_rank(p->splits, count, sizeof *p->splits);
        count = (count + 2) / 3;
    }
    return p->splits[0].part_of;
}

/* Counts 64 parts at a time, with one bit for each on every node. */
static void count_flops(ql_arena *arena, const ql_dag *dag, const uint32_t *part_of_root, ql_dag_part *parts,
                        uint32_t count)
{
    uint64_t *needed_by = QL_NEW(arena, uint64_t, dag->node_count);
    for (uint32_t first = 0; first < count; first += 64) {
        for (size_t tree = 0; tree < dag->roots.count; tree++)
            if (part_of_root[tree] / 64 == first / 64)
                needed_by[dag->roots.items[tree]] = (uint64_t)1 << part_of_root[tree] % 64;
        for (uint32_t node = dag->node_count; node-- > 0;) {
            uint64_t bits = needed_by[node];
            if (!bits)
                continue;
            needed_by[node] = 0;
            QL_FOR_NODES (child, ql_dag_children(dag, node))
                needed_by[child] |= bits;
            for (; bits; bits &= bits - 1)
                parts[first + (uint32_t)__builtin_ctzll(bits)].flops += dag->cost[node];
        }
    }
}

ql_partition ql_partition_order(ql_arena *arena, const ql_dag *dag, ql_nodes order, uint32_t part_count, int64_t effort)
{
    ql_arena *scratch = ql_arena_child(arena);
    uint32_t tree_count = (uint32_t)dag->roots.count, used = QL_MIN(part_count, tree_count);
    const uint32_t *part_of_root;
    if (used == tree_count) {
        part_of_root = ql_nodes_below(arena, tree_count).items;
    } else if (used == 1) {
        part_of_root = QL_NEW(arena, uint32_t, tree_count);
    } else {
        int64_t steps = ql_useful_steps(dag, effort), work = QL_MIN(steps / 32, ql_tree_index_default_work(dag));
        partitioner p = {.arena = scratch,
                         .scratch = ql_arena_child(scratch),
                         .sharing = ql_hypergraph_create(scratch, dag, order, work),
                         .part_count = used,
                         .peak = ql_order_peak(scratch, dag, order, NULL),
                         .steps_left = steps};
        part_of_root = ql_arena_copy(arena, best_split(&p, order), tree_count, sizeof *part_of_root);
    }

    ql_lists members = ql_lists_by_key(arena, ql_nodes_below(scratch, tree_count), part_of_root, used);
    QL_EACH (uint32_t, tree, &members.items)
        *tree = dag->roots.items[*tree];
    ql_dag_part *parts = QL_NEW(arena, ql_dag_part, part_count);
    for (uint32_t part = 0; part < used; part++)
        parts[part].roots = ql_list(&members, part);
    count_flops(scratch, dag, part_of_root, parts, used);
    ql_arena_destroy(scratch);
    return (ql_partition){part_count, parts, part_of_root};
}

ql_partition ql_partition_trees(ql_arena *arena, const ql_dag *dag, uint32_t part_count, int64_t effort)
{
    ql_arena *scratch = ql_arena_child(arena);
    int64_t steps = effort ? effort : QL_MAX_EFFORT;
    bool has_choice = part_count > 1 && part_count < dag->roots.count;
    ql_nodes order = ql_schedule(scratch, dag, &(ql_schedule_options){.effort = has_choice ? steps / 4 + 1 : 1});
    ql_partition partition = ql_partition_order(arena, dag, order, part_count, steps - steps / 4);
    ql_arena_destroy(scratch);
    return partition;
}
