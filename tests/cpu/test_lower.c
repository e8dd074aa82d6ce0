#include "../support/suite.h"
#include "base/hash.h"
#include "cpu/cpu.h"
#include "device/grid.h"
#include "random_plan.h"
#include "runner.h"

static const plan_recipe mixed = {
    .rows = {8}, .columns = {8}, .depth = {8, 8}, .operands = 30, .products = 150, .sums = 40, .traces = 60};

static int64_t bytes_of(const ql_plan *plan, uint32_t node)
{
    return (plan->nodes[node].elements * 16 + QL_ALIGNMENT - 1) / QL_ALIGNMENT * QL_ALIGNMENT;
}

static int64_t bytes_of_step(const ql_plan *plan, const ql_step *step)
{
    int64_t bytes = step->work_bytes;
    for (size_t i = 0; i < step->input_count; i++)
        bytes += bytes_of(plan, step->inputs[i]);
    for (size_t i = 0; i < step->output_count; i++)
        bytes += bytes_of(plan, step->outputs[i].node);
    return bytes;
}

/* The most that is alive between two steps, if each tensor lives from its first step to its last. */
static int64_t peak_between(ql_arena *arena, const ql_plan *plan, ql_steps steps)
{
    size_t *first = QL_NEW(arena, size_t, plan->node_count); /* Counted from 1. */
    size_t *last = QL_NEW(arena, size_t, plan->node_count);
    for (size_t s = 1; s <= steps.count; s++) {
        const ql_step *step = &steps.items[s - 1];
        for (size_t i = 0; i < step->input_count + step->output_count; i++) {
            const ql_step_output *output = i < step->input_count ? NULL : &step->outputs[i - step->input_count];
            uint32_t node = output ? output->node : step->inputs[i];
            first[node] = first[node] ? first[node] : s;
            last[node] = s;
            if (output && output->base != QL_NONE)
                last[output->base] = s;
        }
    }
    int64_t peak = 0;
    for (size_t s = 1; s < steps.count; s++) {
        int64_t alive = 0;
        for (uint32_t node = 0; node < plan->node_count; node++)
            alive += first[node] <= s && s < last[node] ? bytes_of(plan, node) : 0;
        peak = QL_MAX(peak, alive);
    }
    return peak;
}

static void assert_inputs_are_ready(ql_arena *arena, const ql_plan *plan, ql_steps steps)
{
    bool *made = QL_NEW(arena, bool, plan->node_count);
    bool ready = true;
    for (const ql_step *step = steps.items; step < steps.items + steps.count; step++) {
        for (size_t i = 0; i < step->input_count; i++)
            ready &= made[step->inputs[i]] || plan->nodes[step->inputs[i]].kind != QL_NODE_COMPUTED;
        for (size_t i = 0; i < step->output_count; i++) {
            ready &= !made[step->outputs[i].node] && (step->outputs[i].base == QL_NONE || made[step->outputs[i].base]);
            made[step->outputs[i].node] = true;
        }
    }
    ck_assert(ready);
}

static ql_plan mixed_plan(ql_arena *arena, int seed)
{
    plan_recipe recipe = mixed;
    recipe.seed = (uint64_t)seed;
    return random_plan(arena, &recipe);
}

static void check_limits(ql_arena *arena, int seed)
{
    ql_plan plan = mixed_plan(arena, seed);
    ql_steps plain = lower_all(arena, &plan, &(ql_lower_options){QL_DOUBLE, 0, 0, .work_bytes = ql_cpu_work_bytes});
    int64_t largest = 0;
    double flops = 0;
    for (size_t i = 0; i < plain.count; i++) {
        largest = QL_MAX(largest, bytes_of_step(&plan, &plain.items[i]));
        flops += plain.items[i].flops;
    }
    ql_lower_options options = {QL_DOUBLE, largest * (1 + seed % 5), (int64_t)20000 << seed % 7,
                                .work_bytes = ql_cpu_work_bytes};
    ql_steps steps = lower_all(arena, &plan, &options);
    ck_assert_uint_lt(steps.count, plain.count);
    assert_inputs_are_ready(arena, &plan, steps);
    for (size_t i = 0; i < steps.count; i++) {
        ck_assert_int_le(bytes_of_step(&plan, &steps.items[i]), options.step_bytes);
        flops -= steps.items[i].flops;
    }
    ck_assert_double_eq(flops, 0);
    ck_assert_int_le(peak_between(arena, &plan, steps), peak_between(arena, &plan, plain) + options.extra_bytes);
}

START_TEST(steps_keep_within_their_limits)
{
    with_arena(check_limits, _i);
}
END_TEST

static void check_order_is_kept(ql_arena *arena, int seed)
{
    ql_plan plan = mixed_plan(arena, seed);
    ql_steps steps = lower_all(arena, &plan, &(ql_lower_options){QL_DOUBLE, INT64_MAX, 0, .work_bytes = NULL});
    bool in_order = true;
    for (size_t i = 0; i < steps.count; i++)
        in_order &= steps.items[i].output_count == 1 &&
                    (i == 0 || steps.items[i].outputs->node > steps.items[i - 1].outputs->node);
    ck_assert(in_order);
}

START_TEST(without_extra_memory_the_order_is_kept)
{
    with_arena(check_order_is_kept, _i);
}
END_TEST

/* Each right is made, and then traced with every left: the order in which the least is alive. Some traces name their
 * right first. */
static void check_traces_are_fused(ql_arena *arena, int side)
{
    enum { ELEMENTS = 1 << 16 };
    static const ql_loop loops[] = {{ELEMENTS, 1, 1, 0}, {ELEMENTS, 0, 1, 1}};
    QL_VEC(ql_node) nodes = {0};
    QL_VEC(ql_term) terms = {0};
    for (int i = 0; i < side; i++)
        QL_PUSH(arena, &nodes, (ql_node){QL_NODE_STORED, .elements = ELEMENTS, .base = QL_NONE, .slot = -1});
    for (uint32_t j = 0; j < (uint32_t)side; j++) {
        uint32_t right = (uint32_t)nodes.count;
        for (uint32_t i = 0; i <= (uint32_t)side; i++) {
            ql_term copy = {2, {.node = j}, {.node = QL_NONE}, .loop_count = 1, .overwrites = true};
            ql_term trace = {1, {.node = i - 1}, {.node = right}, .first_loop = 1, .loop_count = 1, .overwrites = true};
            if ((i + j) % 3 == 0)
                trace = (ql_term){1, trace.b, trace.a, .first_loop = 1, .loop_count = 1, .overwrites = true};
            trace.b.conjugated = true;
            QL_PUSH(arena, &nodes,
                    (ql_node){QL_NODE_COMPUTED, .elements = i ? 1 : ELEMENTS, .first = (uint32_t)terms.count,
                              .count = 1, .base = QL_NONE, .slot = i ? (int64_t)terms.count : -1});
            QL_PUSH(arena, &terms, i ? trace : copy);
        }
    }
    ql_plan plan = {.loops = loops, .terms = terms.items, .nodes = nodes.items, .node_count = nodes.count};
    ql_steps steps = lower_all(arena, &plan, &(ql_lower_options){QL_DOUBLE, INT64_MAX, INT64_MAX, .work_bytes = NULL});
    const ql_step *last = &steps.items[steps.count - 1];
    ck_assert_uint_eq(last->op_count, 1);
    ql_grid grid = ql_grid_of(arena, last->ops, loops);
    ck_assert_uint_eq(grid.left_count, (size_t)side);
    ck_assert_uint_eq(grid.right_count, (size_t)side);
    ck_assert_uint_eq(grid.cell_count, (size_t)side * (size_t)side);
}

START_TEST(traces_that_share_operands_become_one_grid)
{
    with_arena(check_traces_are_fused, 12);
}
END_TEST

static void check_tiny_nodes(ql_arena *arena, int count)
{
    plan_recipe tiny = {.rows = {2}, .columns = {2}, .depth = {2}, .operands = 9, .products = count, .sums = count};
    ql_plan plan = random_plan(arena, &tiny);
    ql_steps steps = lower_all(arena, &plan, &(ql_lower_options){QL_DOUBLE, INT64_MAX, INT64_MAX, .work_bytes = NULL});
    assert_inputs_are_ready(arena, &plan, steps);
    ck_assert_uint_lt(steps.count, (size_t)count / 100);
}

START_TEST(tiny_nodes_share_steps)
{
    with_arena(check_tiny_nodes, 5000);
}
END_TEST

static void check_footprint(ql_arena *arena, int seed)
{
    enum { AXES = 3, ROOM = 1024 };
    uint64_t random = (uint64_t)seed;
    int doubts = 0;
    for (int trial = 0; trial < 300; trial++) {
        ql_dimension axes[AXES];
        ql_footprint footprint = {0};
        int64_t count = 1;
        for (int64_t i = 0, stride = 1; i < AXES; i++) { /* A slice of a row-major array. */
            stride *= 1 + (int64_t)(ql_random(&random) % 2);
            axes[i] = (ql_dimension){2 + (int64_t)(ql_random(&random) % 3), stride};
            stride *= axes[i].length;
            count *= axes[i].length;
        }
        for (int i = 0; i < AXES; i++)
            ql_footprint_add(&footprint, axes[(i + trial) % AXES]);
        int64_t *offsets = QL_NEW(arena, int64_t, (size_t)count);
        bool *meets = QL_NEW(arena, bool, ROOM);
        ql_offsets_of((ql_dimensions){axes, AXES}, 0, count, offsets);
        for (int64_t i = 0; i < count * count; i++)
            meets[llabs(offsets[i / count] - offsets[i % count])] = true;
        for (int distance = 0; distance < ROOM; distance++) {
            if (meets[distance] && !ql_footprint_may_meet(&footprint, trial % 2 ? distance : -distance))
                ck_abort_msg("trial %d: views %d apart meet", trial, distance);
            doubts += !meets[distance] && ql_footprint_may_meet(&footprint, distance);
        }
    }
    ck_assert_int_lt(doubts, 300 * ROOM / 100);
}

START_TEST(views_that_meet_are_never_called_disjoint)
{
    with_arena(check_footprint, 1);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("lower");
    TCase *tests = tcase_create("steps");
    tcase_add_loop_test(tests, steps_keep_within_their_limits, 0, 35);
    tcase_add_loop_test(tests, without_extra_memory_the_order_is_kept, 0, 3);
    tcase_add_test(tests, traces_that_share_operands_become_one_grid);
    tcase_add_test(tests, tiny_nodes_share_steps);
    tcase_add_test(tests, views_that_meet_are_never_called_disjoint);
    suite_add_tcase(suite, tests);
    return suite;
}
