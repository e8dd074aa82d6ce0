#include "schedule/schedule.h"
#include "tests/schedule/dags.h"

#include "schedule/order/walk.h"
#include "schedule/published/published.h"

static int64_t gain_by_definition(const ql_dag *dag, const bool *done, uint32_t root, bool *after)
{
    memcpy(after, done, dag->node_count * sizeof *after);
    mark_tree(dag, root, after);
    return memory_in_use(dag, done) - memory_in_use(dag, after);
}

ARENA_TEST(tree_gains_follow_their_definition_at_every_step)
{
    for (uint64_t seed = 0; seed < 200; seed++) {
        ql_dag dag = random_dag(arena, seed, 5 + seed % 70);
        ql_tree_index tree_index = ql_tree_index_create(arena, &dag, ql_tree_index_default_work(&dag));
        ql_tree_scheduler *scheduler = ql_tree_scheduler_create(arena, &tree_index);
        bool *done = QL_NEW(arena, bool, dag.node_count), *after = QL_NEW(arena, bool, dag.node_count);
        for (size_t step = 0; step < dag.roots.count; step++) {
            uint32_t best = QL_NONE;
            for (uint32_t tree = 0; tree < dag.roots.count; tree++) {
                if (done[dag.roots.items[tree]])
                    continue;
                int64_t gain = ql_tree_scheduler_gain(scheduler, tree);
                require(gain == gain_by_definition(&dag, done, dag.roots.items[tree], after),
                        "seed %d, step %zu, tree %u", (int)seed, step, tree);
                best = best == QL_NONE || gain > ql_tree_scheduler_gain(scheduler, best) ? tree : best;
            }
            require(ql_tree_scheduler_next(scheduler) == best, "seed %d, step %zu", (int)seed, step);
            mark_tree(&dag, dag.roots.items[best], done);
        }
        ck_assert_uint_eq(ql_tree_scheduler_next(scheduler), QL_NONE);
    }
}

static bool contains(ql_nodes list, uint32_t wanted)
{
    QL_FOR_NODES (item, list)
        if (item == wanted)
            return true;
    return false;
}

ARENA_TEST(a_tree_index_lists_exactly_the_trees_of_each_node_that_is_not_common)
{
    int inexact = 0;
    for (uint64_t seed = 0; seed < 100; seed++) {
        ql_dag dag = random_dag(arena, seed, 80);
        ql_tree_index tree_index = ql_tree_index_create(arena, &dag, seed % 2 ? 0 : ql_tree_index_default_work(&dag));
        inexact += !tree_index.exact;
        for (uint32_t tree = 0; tree < tree_index.tree_count; tree++) {
            bool *in_tree = QL_NEW(arena, bool, dag.node_count);
            mark_tree(&dag, dag.roots.items[tree], in_tree);
            for (uint32_t node = 0; node < dag.node_count; node++) {
                uint32_t group = tree_index.group_of[node];
                require(group == QL_COMMON ? !tree_index.exact || !in_tree[node]
                                           : contains(ql_list(&tree_index.trees_of, group), tree) == in_tree[node],
                        "seed %d, tree %u, node %u", (int)seed, tree, node);
            }
        }
        require_valid_order(arena, &dag, ql_depth_first(arena, &dag, ql_tree_roots(arena, &tree_index)));
        require_valid_order(arena, &dag, ql_depth_first(arena, &dag, ql_rs_gs_roots(arena, &tree_index)));
    }
    ck_assert(inexact > 10 && inexact <= 50);
}

static void assert_order(ql_arena *arena, const char *dag_text, ql_scheduler scheduler, const char *order_text)
{
    ql_dag dag = dag_from_text(arena, dag_text);
    ql_nodes order = ql_schedule(arena, &dag, &(ql_schedule_options){.scheduler = scheduler});
    ck_assert_uint_eq(order.count, dag.contraction_count);
    ck_assert_mem_eq(order.items, order_from_text(arena, &dag, order_text).items, order.count * sizeof *order.items);
}

/* By hand: a asks for its sibling b, b for c, and e is queued before f. Rank 2 goes before rank 1. */
ARENA_TEST(sibling_takes_the_highest_rank_first)
{
    assert_order(arena, FIGURE_1, QL_SCHEDULER_SIBLING, "e g h f");
}

ARENA_TEST(rs_gs_sorts_by_shared_contractions_then_by_larger_leaves)
{
    assert_order(arena,
                 "small 1 0\nlarge 9 0\nx 1 0\nt 1 1 x\n"
                 "r1 1 1 small\nr2 1 1 large\nr3 1 1 t small\nr4 1 1 large small\nr5 1 1 t large\n",
                 QL_SCHEDULER_RS_GS, "t r5 r3 r2 r4 r1");
}

/* Its trees hold some 170 million nodes in all. */
ARENA_TEST(a_factored_plan_takes_linear_room)
{
    ql_dag dag = factored_dag(arena, 200, 2000);
    ql_tree_index tree_index = ql_tree_index_create(arena, &dag, ql_tree_index_default_work(&dag));
    ck_assert_int_le(tree_index.work, ql_tree_index_default_work(&dag));
    ck_assert_uint_le(tree_index.trees_of.items.count, (size_t)tree_index.work + tree_index.tree_count);
    ql_schedule_options options = {.scheduler = loop, .effort = ql_effort_for(0.3)};
    require_valid_order(arena, &dag, ql_schedule(arena, &dag, &options));
}

ARENA_TEST(a_very_deep_dag_needs_no_deep_stack)
{
    ql_dag_builder builder = {0};
    uint32_t leaf = ql_dag_add(arena, &builder, 1, 0, (ql_nodes){0}, QL_NONE), last = leaf;
    for (int depth = 0; depth < 300000; depth++)
        last = ql_dag_add(arena, &builder, 1, 1, (ql_nodes){(uint32_t[]){last, leaf}, 2}, QL_NONE);
    ql_dag dag = ql_dag_finish_unchecked(arena, &builder);
    ql_schedule_options options = {.scheduler = loop, .effort = ql_effort_for(0.3)};
    require_valid_order(arena, &dag, ql_schedule(arena, &dag, &options));
}

TCase *published_tests(void)
{
    TCase *tests = tcase_create("published");
    tcase_add_test(tests, tree_gains_follow_their_definition_at_every_step);
    tcase_add_test(tests, a_tree_index_lists_exactly_the_trees_of_each_node_that_is_not_common);
    tcase_add_test(tests, sibling_takes_the_highest_rank_first);
    tcase_add_test(tests, rs_gs_sorts_by_shared_contractions_then_by_larger_leaves);
    tcase_add_loop_test(tests, a_factored_plan_takes_linear_room, 0, QL_SCHEDULER_COUNT);
    tcase_add_loop_test(tests, a_very_deep_dag_needs_no_deep_stack, 0, QL_SCHEDULER_COUNT);
    return tests;
}
