#include "schedule/schedule.h"
#include "tests/schedule/dags.h"

/* The paper prints {a} for what S2 holds after g. It is {e}, which has the same size. */
ARENA_TEST(table_1_of_the_paper_is_reproduced)
{
    ql_dag dag = dag_from_text(arena, FIGURE_1);
    int64_t profile[4];
    ck_assert_int_eq(ql_order_peak(arena, &dag, order_from_text(arena, &dag, "e\ng\nh\nf\n"), profile), 3);
    ck_assert_mem_eq(profile, ((int64_t[]){2, 3, 2, 0}), sizeof profile);
    ck_assert_int_eq(ql_order_peak(arena, &dag, order_from_text(arena, &dag, "f\ne\ng\nh\n"), profile), 2);
    ck_assert_mem_eq(profile, ((int64_t[]){2, 2, 1, 0}), sizeof profile);
}

ARENA_TEST(the_profile_follows_its_definition)
{
    for (uint64_t seed = 0; seed < 100; seed++) {
        ql_dag dag = random_dag(arena, seed, 60);
        ql_nodes order = ql_schedule(arena, &dag, &(ql_schedule_options){.scheduler = QL_SCHEDULER_SIBLING});
        int64_t *profile = QL_NEW(arena, int64_t, order.count);
        bool *done = QL_NEW(arena, bool, dag.node_count);
        ql_order_peak(arena, &dag, order, profile);
        for (size_t step = 0; step < order.count; step++) {
            done[order.items[step]] = true;
            require(profile[step] == memory_in_use(&dag, done), "seed %d, step %zu", (int)seed, step);
        }
    }
}

/* A memory that searches the order anew for every decision. */
typedef struct plain_memory {
    const ql_dag *dag;
    ql_nodes order;
    bool *resident, *saved;
    ql_order_traffic traffic;
} plain_memory;

/* Where in a step the node is used, with the result last, or -1. */
static int64_t place_in(const plain_memory *m, size_t step, uint32_t node)
{
    ql_nodes children = ql_dag_children(m->dag, m->order.items[step]);
    for (size_t i = 0; i < children.count; i++)
        if (children.items[i] == node)
            return (int64_t)i;
    return m->order.items[step] == node ? (int64_t)children.count : -1;
}

/* How far from `step` the next use is, or the last one, with ties broken by the place in that step. -1 for none. */
static int64_t distance(const plain_memory *m, size_t step, uint32_t node, int direction)
{
    for (size_t away = 1, at = step + direction; at < m->order.count; away++, at += direction)
        if (place_in(m, at, node) >= 0)
            return 100 * (int64_t)away + direction * place_in(m, at, node);
    return -1;
}

static void move_tensor(plain_memory *m, uint32_t node)
{
    m->saved[node] = true;
    m->traffic.transfers++;
    m->traffic.bytes_moved += m->dag->size[node];
}

static void make_room(plain_memory *m, size_t step, int64_t capacity, int direction)
{
    for (;;) {
        int64_t in_use = 0, furthest = -1;
        uint32_t victim = QL_NONE;
        for (uint32_t node = 0; node < m->dag->node_count; node++) {
            in_use += m->resident[node] && node != m->dag->base[m->order.items[step]] ? m->dag->size[node] : 0;
            if (m->resident[node] && place_in(m, step, node) < 0 && distance(m, step, node, direction) > furthest) {
                furthest = distance(m, step, node, direction);
                victim = node;
            }
        }
        if (in_use <= capacity) {
            m->traffic.peak_bytes = QL_MAX(m->traffic.peak_bytes, in_use);
            return;
        }
        require(victim != QL_NONE, "the least capacity is not enough");
        m->resident[victim] = false;
        m->traffic.evictions++;
        if (!m->saved[victim])
            move_tensor(m, victim);
    }
}

static ql_order_traffic simulate_plainly(ql_arena *arena, const ql_dag *dag, ql_nodes order, int64_t capacity,
                                         ql_eviction eviction)
{
    plain_memory m = {dag, order, QL_NEW(arena, bool, dag->node_count), QL_NEW(arena, bool, dag->node_count), {0}};
    for (size_t step = 0; step < order.count; step++) {
        QL_FOR_NODES (child, ql_dag_children(dag, order.items[step])) {
            if (!m.resident[child])
                move_tensor(&m, child);
            m.resident[child] = true;
        }
        m.resident[order.items[step]] = true;
        make_room(&m, step, capacity, eviction == QL_EVICT_LRU ? -1 : 1);
        for (uint32_t node = 0; node < dag->node_count; node++)
            m.resident[node] = m.resident[node] && distance(&m, step, node, 1) >= 0;
    }
    return m.traffic;
}

ARENA_TEST(traffic_agrees_with_a_plain_simulation)
{
    int64_t evictions = 0;
    for (uint64_t seed = 0; seed < 100; seed++) {
        ql_dag dag = random_dag(arena, seed, 60);
        ql_nodes order = ql_schedule(arena, &dag, &(ql_schedule_options){.scheduler = QL_SCHEDULER_RS_GS});
        int64_t capacity = ql_min_capacity(&dag) + (int64_t)(seed % 3) * 50;
        ql_order_traffic fast = ql_order_simulate(arena, &dag, order, capacity, loop);
        ql_order_traffic plain = simulate_plainly(arena, &dag, order, capacity, loop);
        ck_assert_mem_eq(&fast, &plain, sizeof fast);
        evictions += fast.evictions;
    }
    ck_assert_int_gt(evictions, 500);
}

ARENA_TEST(an_intermediate_is_written_once_and_a_leaf_never)
{
    ql_dag dag = dag_from_text(arena, "a 10 0\nb 100 0\nt 20 1 a\n"
                                      "r1 1 1 b\nr2 1 1 t\nr3 1 1 b\nr4 1 1 t\n");
    ck_assert_int_eq(ql_min_capacity(&dag), 101);
    ql_order_traffic traffic =
        ql_order_simulate(arena, &dag, order_from_text(arena, &dag, "t r1 r2 r3 r4"), 101, QL_EVICT_PLANNED);
    ck_assert_int_eq(traffic.evictions, 3);
    ck_assert_int_eq(traffic.bytes_moved, 10 + 2 * 100 + 20 + 2 * 20);
}

TCase *measure_tests(void)
{
    TCase *tests = tcase_create("measure");
    tcase_add_test(tests, table_1_of_the_paper_is_reproduced);
    tcase_add_test(tests, the_profile_follows_its_definition);
    tcase_add_loop_test(tests, traffic_agrees_with_a_plain_simulation, 0, QL_EVICTION_COUNT);
    tcase_add_test(tests, an_intermediate_is_written_once_and_a_leaf_never);
    return tests;
}
