#include "schedule/schedule.h"
#include "tests/schedule/dags.h"

#include "schedule/partition/partition.h"

/* Checks that the two views of the partition agree, and that the flops are the parts' own. Returns the most. */
static double check_partition(ql_arena *arena, const ql_dag *dag, ql_partition partition)
{
    uint32_t *listed = QL_NEW(arena, uint32_t, partition.part_count);
    for (size_t tree = 0; tree < dag->roots.count; tree++) {
        uint32_t part = partition.part_of_root[tree];
        require(part < partition.part_count && listed[part] < partition.parts[part].roots.count, "tree %zu", tree);
        require(partition.parts[part].roots.items[listed[part]++] == dag->roots.items[tree], "tree %zu", tree);
    }
    double most = 0;
    for (uint32_t part = 0; part < partition.part_count; part++) {
        ql_dag own;
        ql_dag_restrict(arena, dag, partition.parts[part].roots, &own);
        require(listed[part] == own.roots.count && partition.parts[part].flops == ql_dag_flops(&own), "part %u", part);
        most = QL_MAX(most, partition.parts[part].flops);
    }
    return most;
}

ARENA_TEST(every_root_is_in_one_part_and_always_the_same)
{
    static const uint32_t COUNTS[] = {1, 2, 3, 7, 70, 500};
    for (uint64_t seed = 0; seed < 90; seed++) {
        ql_dag dag = random_dag(arena, seed, (uint32_t)(seed * 13 % 300));
        uint32_t count = COUNTS[seed % QL_COUNT(COUNTS)];
        int64_t effort = (int64_t)1 << seed % 23;
        ql_partition first = ql_partition_trees(arena, &dag, count, effort);
        ql_partition second = ql_partition_trees(arena, &dag, count, effort);
        ck_assert_uint_eq(first.part_count, count);
        check_partition(arena, &dag, first);
        ck_assert_mem_eq(first.part_of_root, second.part_of_root, dag.roots.count * sizeof(uint32_t));
    }
}

/* Twelve families of roots, interleaved, that share a costly intermediate within each and a leaf across all. */
ARENA_TEST(trees_that_share_costly_work_stay_together)
{
    enum { FAMILIES = 12, MEMBERS = 10 };
    ql_dag_builder builder = {0};
    uint32_t leaf = ql_dag_add(arena, &builder, 1, 0, (ql_nodes){0}, QL_NONE);
    for (int family = 0; family < FAMILIES; family++)
        ql_dag_add(arena, &builder, 1, 100 * (1 + family % 3), (ql_nodes){&leaf, 1}, QL_NONE);
    for (uint32_t i = 0; i < FAMILIES * MEMBERS; i++)
        ql_dag_add(arena, &builder, 1, 1, (ql_nodes){(uint32_t[]){leaf, 1 + i % FAMILIES}, 2}, QL_NONE);
    ql_dag dag = ql_dag_finish_unchecked(arena, &builder);
    ck_assert_double_le(check_partition(arena, &dag, ql_partition_trees(arena, &dag, 4, 0)), 600 + 4 * MEMBERS);
}

/* Strips of the matrix would balance too, but each would need one whole side. */
ARENA_TEST(a_matrix_is_split_into_even_blocks_that_need_less_memory)
{
    ql_dag dag = matrix_dag(arena, 48, 48);
    ql_partition partition = ql_partition_trees(arena, &dag, 16, ql_effort_for(0.4));
    ck_assert_double_le(check_partition(arena, &dag, partition), 1.1 * 48 * 48 / 16);
    for (uint32_t part = 0; part < partition.part_count; part++) {
        ql_dag own;
        ql_dag_restrict(arena, &dag, partition.parts[part].roots, &own);
        ql_nodes order = ql_schedule(arena, &own, &(ql_schedule_options){.effort = ql_effort_for(0.002)});
        ck_assert_int_le(ql_order_peak(arena, &own, order, NULL), 48 * 100 / 2);
    }
}

ARENA_TEST(trees_without_costs_are_spread_too)
{
    ql_dag dag = dag_from_text(arena, "a 0 0\nr1 0 0 a\nr2 0 0 a\nr3 0 0 a\nr4 0 0 a\n");
    ql_partition partition = ql_partition_trees(arena, &dag, 2, 0);
    check_partition(arena, &dag, partition);
    ck_assert_uint_eq(partition.parts[0].roots.count, 2);
}

/* A part that holds a block of the pairs needs under half of the sums. */
ARENA_TEST(a_factored_plan_is_split_by_its_sums)
{
    ql_dag dag = factored_dag(arena, 100, 500);
    double most = check_partition(arena, &dag, ql_partition_trees(arena, &dag, 16, ql_effort_for(0.5)));
    ck_assert_double_le(most, 0.5 * ql_dag_flops(&dag));
}

TCase *partition_tests(void)
{
    TCase *tests = tcase_create("partition");
    tcase_add_test(tests, every_root_is_in_one_part_and_always_the_same);
    tcase_add_test(tests, trees_that_share_costly_work_stay_together);
    tcase_add_test(tests, a_matrix_is_split_into_even_blocks_that_need_less_memory);
    tcase_add_test(tests, trees_without_costs_are_spread_too);
    tcase_add_test(tests, a_factored_plan_is_split_by_its_sums);
    return tests;
}
