#include "compile/stripes.h"
#include "tests/cpu/random_plan.h"
#include "tests/memory/arena_test.h"

static ql_nodes roots_of(ql_arena *arena, const ql_plan *plan, uint32_t every)
{
    ql_ids roots = {0};
    for (uint32_t node = 0, seen = 0; node < plan->node_count; node++)
        if (plan->nodes[node].slot >= 0 && seen++ % every == 0)
            QL_PUSH(arena, &roots, node);
    return ql_nodes_of(&roots);
}

static const ql_complex *slots_of(ql_arena *arena, const ql_plan *plan, ql_nodes roots)
{
    ql_complex **values = evaluate_plainly(arena, plan), *slots = QL_NEW(arena, ql_complex, (size_t)plan->slot_count);
    QL_FOR_NODES (root, roots)
        memcpy(slots + plan->nodes[root].slot, values[root], (size_t)plan->nodes[root].elements * sizeof *slots);
    return slots;
}

static double flops_of(const ql_plan *plan)
{
    double flops = 0;
    for (uint32_t node = 0; node < plan->node_count; node++)
        flops += ql_node_flops(plan, node);
    return flops;
}

/* Two axes of one length now and then change places, which stops a cut part of the way down. */
ARENA_TEST(stripes_give_the_same_slots_for_the_same_flops)
{
    int found = 0;
    for (uint64_t seed = 0; seed < 60; seed++) {
        ql_arena *work = ql_arena_child(arena);
        plan_recipe recipe = {seed, {seed % 2 ? 2 : 0}, {6, 2}, {6}, {4}, 2, 4, (int)(seed % 5), 6};
        ql_plan plan = random_plan(work, &recipe);
        uint32_t every = seed % 4 ? 1 : 2;
        ql_nodes roots = roots_of(work, &plan, every);
        ql_striped_plan striped;
        if (ql_stripe_plan(work, &plan, roots, (ql_striping){.count = round}, &striped)) {
            found++;
            const ql_complex *wanted = slots_of(work, &plan, roots),
                             *got = slots_of(work, &striped.plan, striped.roots);
            for (int64_t slot = 0; slot < plan.slot_count; slot++)
                if (!(cabs(got[slot] - wanted[slot]) <= 1e-12 * (1 + cabs(wanted[slot]))))
                    ck_abort_msg("seed %d, slot %d", (int)seed, (int)slot);
            ck_assert_uint_eq(striped.roots.count, roots.count);
            ck_assert(every > 1 || flops_of(&striped.plan) == flops_of(&plan));
        }
        ql_arena_destroy(work);
    }
    ck_assert_int_ge(found, 20);
}

ARENA_TEST(there_are_no_stripes_that_are_too_small_or_divide_no_index)
{
    ql_plan plan = random_plan(arena, &(plan_recipe){1, {0}, {6}, {4}, {3}, 2, 3, 0, 40});
    ql_nodes roots = roots_of(arena, &plan, 1);
    ql_striped_plan striped;
    ck_assert(ql_stripe_plan(arena, &plan, roots, (ql_striping){3, 0.1, 8}, &striped));
    ck_assert(!ql_stripe_plan(arena, &plan, roots, (ql_striping){3, 0.1, 17}, &striped));
    ck_assert(!ql_stripe_plan(arena, &plan, roots, (ql_striping){.count = 5}, &striped));
}

Suite *test_suite(void)
{
    TCase *tests = tcase_create("stripes");
    tcase_add_loop_test(tests, stripes_give_the_same_slots_for_the_same_flops, 2, 4);
    tcase_add_test(tests, there_are_no_stripes_that_are_too_small_or_divide_no_index);
    Suite *suite = suite_create("stripes");
    suite_add_tcase(suite, tests);
    return suite;
}
