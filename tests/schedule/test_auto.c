#include "schedule/schedule.h"
#include "tests/schedule/dags.h"

#include "schedule/order/walk.h"

static int64_t cost_of(ql_arena *arena, const ql_dag *dag, ql_schedule_options options)
{
    ql_nodes order = ql_schedule(arena, dag, &options);
    require_valid_order(arena, dag, order);
    if (options.capacity)
        return ql_order_simulate(arena, dag, order, options.capacity, options.eviction).bytes_moved;
    return ql_order_peak(arena, dag, order, NULL);
}

/* Without a budget, then under each eviction. */
ARENA_TEST(auto_is_never_worse_than_a_published_scheduler)
{
    int64_t ours = 0, theirs = 0;
    for (uint64_t seed = 0; seed < 60; seed++) {
        ql_dag dag = random_dag(arena, seed, 1 + 2 * seed);
        ql_schedule_options options = {0};
        if (loop)
            options = (ql_schedule_options){.capacity = ql_min_capacity(&dag) + 1, .eviction = loop - 1};
        int64_t cost = cost_of(arena, &dag, options), best = INT64_MAX;
        for (options.scheduler = QL_SCHEDULER_AUTO + 1; options.scheduler < QL_SCHEDULER_COUNT; options.scheduler++) {
            int64_t other = cost_of(arena, &dag, options);
            best = QL_MIN(best, other);
        }
        require(cost <= best, "seed %d", (int)seed);
        ours += cost;
        theirs += best;
    }
    ck_assert_double_lt((double)ours, 0.85 * (double)theirs);
}

ARENA_TEST(any_effort_gives_a_valid_order_and_always_the_same)
{
    for (uint64_t seed = 0; seed < 120; seed++) {
        ql_dag dag = random_dag(arena, seed, (uint32_t)(seed * 7 % 200));
        int64_t capacity = seed % 2 ? ql_min_capacity(&dag) + (int64_t)seed : 0;
        ql_schedule_options options = {.capacity = capacity, .effort = (int64_t)1 << seed % 23};
        ql_nodes first = ql_schedule(arena, &dag, &options), second = ql_schedule(arena, &dag, &options);
        require_valid_order(arena, &dag, first);
        ck_assert_mem_eq(first.items, second.items, first.count * sizeof *first.items);
    }
}

static int64_t lowest_peak(const ql_dag *dag, bool *done, int64_t so_far, int64_t bound)
{
    bool finished = true;
    for (uint32_t node = 0; node < dag->node_count && so_far < bound; node++) {
        bool ready = !done[node] && !ql_dag_is_leaf(dag, node);
        finished = finished && !ready;
        QL_FOR_NODES (child, ql_dag_children(dag, node))
            ready = ready && (done[child] || ql_dag_is_leaf(dag, child));
        if (!ready)
            continue;
        done[node] = true;
        int64_t in_use = memory_in_use(dag, done);
        bound = lowest_peak(dag, done, QL_MAX(so_far, in_use), bound);
        done[node] = false;
    }
    return finished ? QL_MIN(so_far, bound) : bound;
}

ARENA_TEST(auto_comes_near_the_optimum_of_small_dags)
{
    int64_t ours = 0, optimal = 0;
    for (uint64_t seed = 0; seed < 100; seed++) {
        ql_dag dag = random_dag(arena, seed, 9);
        ours += cost_of(arena, &dag, (ql_schedule_options){0});
        optimal += lowest_peak(&dag, QL_NEW(arena, bool, dag.node_count), 0, INT64_MAX);
    }
    ck_assert_int_ge(ours, optimal);
    ck_assert_double_le((double)ours, 1.03 * (double)optimal);
}

ARENA_TEST(a_matrix_holds_only_its_shorter_side)
{
    ql_dag dag = matrix_dag(arena, 12, 40);
    ck_assert_int_le(cost_of(arena, &dag, (ql_schedule_options){0}), (12 + 1) * 100);
}

/* With room for 11 tensors, four passes hold 10 rows each and stream 40 columns. Allow a tenth more. */
ARENA_TEST(a_matrix_that_does_not_fit_is_tiled)
{
    ql_dag dag = matrix_dag(arena, 40, 40);
    ql_schedule_options options = {.capacity = 11 * 100 + 1, .effort = ql_effort_for(0.2)};
    ck_assert_int_le(cost_of(arena, &dag, options), (40 + 4 * 40) * 110);
}

/* Tree by tree, all 400 terms would be held for the next sum. */
ARENA_TEST(sums_of_the_same_terms_advance_together)
{
    ql_dag dag = factored_dag(arena, 8, 400);
    ck_assert_int_le(cost_of(arena, &dag, (ql_schedule_options){.effort = 1}), (8 + 8) * 100);
}

ARENA_TEST(the_eager_walk_runs_what_frees_memory_and_nothing_else)
{
    ql_dag dag = dag_from_text(arena, "x 10 0\ny 10 0\nz 1 0\nw 1 0\n"
                                      "small 4 1 x\nsmaller 3 1 x\nlarge 11 1 y\n"
                                      "first 1 1 x y\nfree 1 1 y\nlast 1 1 small smaller large z\nother 1 1 z w\n");
    ql_nodes order = ql_eager_order(arena, &dag, (ql_nodes){(uint32_t[]){7, 10, 9, 8}, 4});
    require_valid_order(arena, &dag, order);
    ck_assert_str_eq(dag.names[order.items[0]], "first");
    ck_assert_str_eq(dag.names[order.items[4]], "other");
    ck_assert_str_eq(dag.names[order.items[5]], "large");
}

TCase *auto_tests(void)
{
    TCase *tests = tcase_create("auto");
    tcase_add_loop_test(tests, auto_is_never_worse_than_a_published_scheduler, 0, 1 + QL_EVICTION_COUNT);
    tcase_add_test(tests, any_effort_gives_a_valid_order_and_always_the_same);
    tcase_add_test(tests, auto_comes_near_the_optimum_of_small_dags);
    tcase_add_test(tests, a_matrix_holds_only_its_shorter_side);
    tcase_add_test(tests, a_matrix_that_does_not_fit_is_tiled);
    tcase_add_test(tests, sums_of_the_same_terms_advance_together);
    tcase_add_test(tests, the_eager_walk_runs_what_frees_memory_and_nothing_else);
    return tests;
}
