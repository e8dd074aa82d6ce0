#include "arena_test.h"
#include "base/hash.h"
#include "replay.h"

#include <ctype.h>

enum { UNIT = 1 << 20 };
static const ql_machine MACHINE = {.load_bytes = 1e9, .store_bytes = 1e9, .transfer_seconds = 2e-6};
static const ql_grain FINE = {0};

typedef struct draft {
    QL_VEC(ql_managed_tensor) tensors;
    QL_VEC(ql_demand) demands;
} draft;

static ql_memory_workload workload_of(const draft *d)
{
    return (ql_memory_workload){d->tensors.items, d->demands.items, (uint32_t)d->tensors.count,
                                (uint32_t)d->demands.count};
}

static void add_step(ql_arena *arena, draft *d, const ql_tensor_use *uses, uint32_t count, double seconds)
{
    QL_PUSH(arena, &d->demands, (ql_demand){QL_COPY(arena, uses, count), count, (uint32_t)d->demands.count, seconds});
}

static ql_program place_and_replay(ql_arena *arena, const ql_memory_workload *workload, ql_memory_options options)
{
    options.machine = MACHINE;
    ql_program program = ql_program_create(arena, workload, &options);
    ck_assert_int_le(program.bytes[QL_TIER_POOL], options.capacity);
    ck_assert_int_le(program.bytes[QL_TIER_HOST], options.host_capacity);
    const ql_grain grains[] = {FINE, {4e-6, 500, 5}, {1, 1000, 20}};
    for (size_t i = 0; i < QL_COUNT(grains); i++) {
        if (i == 2)
            ql_gather_steps(arena, &program, 20);
        ql_precedence order = ql_precedence_of(arena, &program, grains[i]);
        const char *fault = replay(arena, workload, &program, &order, i);
        ck_assert_msg(!fault, "%s, with grain %zu", fault, i);
    }
    return program;
}

/* ---- Small cases ---- */

/* A word is a step. A small letter reads that tensor and a capital creates it; one that is never created is a leaf. */
static draft spelt(ql_arena *arena, const char *words, double seconds)
{
    draft d = {0};
    for (int letter = 'A'; letter <= 'Z'; letter++)
        QL_PUSH(arena, &d.tensors, (ql_managed_tensor){UNIT, .is_leaf = !strchr(words, letter)});
    for (const char *next = words; *next; next += *next == ' ') {
        ql_tensor_use uses[26];
        uint32_t count = 0;
        for (; isalpha(*next); next++)
            uses[count++] =
                (ql_tensor_use){(uint32_t)(tolower(*next) - 'a'), isupper(*next) ? QL_ACCESS_CREATE : QL_ACCESS_READ};
        add_step(arena, &d, uses, count, seconds);
    }
    return d;
}

static ql_program placed(ql_arena *arena, draft d, ql_memory_options options)
{
    ql_memory_workload workload = workload_of(&d);
    return place_and_replay(arena, &workload, options);
}

static int count_actions(const ql_program *program, ql_action_kind kind)
{
    int count = 0;
    for (uint32_t i = 0; i < program->action_count; i++)
        count += program->actions[i].kind == kind;
    return count;
}

/* Belady's string, which takes 7 loads at best when three of its pages fit. */
ARENA_TEST(evictions_match_the_textbook)
{
    draft d = spelt(arena, "a b c d a b e a b c d e", 1);
    ck_assert_int_eq(placed(arena, d, (ql_memory_options){3 * UNIT, .eviction = QL_EVICT_PLANNED}).transfers, 7);
    draft cycle = spelt(arena, "a b c d a b c d a b c d", 1);
    ck_assert_int_eq(placed(arena, cycle, (ql_memory_options){3 * UNIT, .eviction = QL_EVICT_PLANNED}).transfers, 6);
    /* It would be 12, but a tensor is freed after its last use. */
    ck_assert_int_eq(placed(arena, cycle, (ql_memory_options){3 * UNIT, .eviction = QL_EVICT_LRU}).transfers, 10);
}

ARENA_TEST(a_tensor_with_a_copy_below_is_not_written_again)
{
    ql_program program = placed(arena, spelt(arena, "aX bc x bc x bc x", 1), (ql_memory_options){.capacity = 2 * UNIT});
    ck_assert_int_eq(count_actions(&program, QL_ACTION_STORE), 1);
    ck_assert_int_eq(count_actions(&program, QL_ACTION_LOAD), 3);
    ck_assert_int_eq(program.bytes[QL_TIER_SCRATCH], UNIT);
}

ARENA_TEST(a_cheap_intermediate_is_computed_again_and_a_dear_one_is_spilled)
{
    const char *words = "aX bc x";
    ql_program cheap = placed(arena, spelt(arena, words, 1e-5), (ql_memory_options){.capacity = 2 * UNIT});
    ck_assert_int_eq(count_actions(&cheap, QL_ACTION_STEP), 4);
    ck_assert_int_eq(cheap.bytes[QL_TIER_SCRATCH], 0);
    ql_program dear = placed(arena, spelt(arena, words, 1), (ql_memory_options){.capacity = 2 * UNIT});
    ck_assert_int_eq(count_actions(&dear, QL_ACTION_STEP), 3);
    ck_assert_int_eq(dear.bytes[QL_TIER_SCRATCH], UNIT);
}

ARENA_TEST(the_host_tier_fills_before_the_scratch_file_and_spares_second_reads)
{
    ql_program spills =
        placed(arena, spelt(arena, "XY ab xy", 1), (ql_memory_options){2 * UNIT, .host_capacity = UNIT});
    ck_assert_int_eq(spills.bytes[QL_TIER_HOST], UNIT);
    ck_assert_int_eq(spills.bytes[QL_TIER_SCRATCH], UNIT);
    ql_program reads = placed(arena, spelt(arena, "a b a b", 1), (ql_memory_options){UNIT, .host_capacity = UNIT});
    ck_assert_int_eq(count_actions(&reads, QL_ACTION_READ), 3);
    ck_assert_int_eq(count_actions(&reads, QL_ACTION_LOAD), 1);
}

ARENA_TEST(the_next_leaf_is_read_while_a_step_runs)
{
    draft d = spelt(arena, "aX bxY cyZ", 1);
    ql_program program = placed(arena, d, (ql_memory_options){.capacity = INT64_MAX});
    ck_assert_int_eq(program.evictions, 0);
    ql_precedence order = ql_precedence_of(arena, &program, FINE);
    int steps_done = 0;
    for (uint32_t task = 0; task < order.task_count; task++) {
        const ql_action *action = &program.actions[order.first_action[task]];
        steps_done += action->kind == QL_ACTION_STEP;
        if (action->kind == QL_ACTION_READ)
            ck_assert_int_eq(steps_done, QL_MAX((int)action->tensor - 1, 0));
    }
}

ARENA_TEST(tiny_steps_share_tasks_and_gather_across_loads)
{
    draft d = spelt(arena, "aQ bR cS dT eU fV gW hX qrstuvwx", 1e-6);
    ql_memory_workload workload = workload_of(&d);
    ql_program program = ql_program_create(arena, &workload, &(ql_memory_options){INT64_MAX, .machine = MACHINE});
    ql_grain coarse = {1, INT64_MAX, 100};
    uint32_t before = ql_precedence_of(arena, &program, coarse).task_count;
    ql_gather_steps(arena, &program, 100);
    ck_assert_uint_lt(ql_precedence_of(arena, &program, coarse).task_count, before);
}

/* ---- Random workloads ---- */

static uint32_t add_random_tensor(ql_arena *arena, draft *d, uint64_t *random, bool is_given)
{
    ql_managed_tensor tensor = {.bytes = 1 + (int64_t)(ql_random(random) % (64U << ql_random(random) % 7))};
    tensor.is_leaf = is_given && ql_random(random) % 4;
    if (ql_random(random) % 6 == 0 || (is_given && !tensor.is_leaf)) {
        tensor.home = (ql_tier)(QL_TIER_POOL + ql_random(random) % (tensor.is_leaf ? 2 : 3));
        tensor.delivered = !is_given || (tensor.is_leaf && ql_random(random) % 2);
    }
    QL_PUSH(arena, &d->tensors, tensor);
    return (uint32_t)d->tensors.count - 1;
}

static bool has_use(const ql_tensor_use *uses, uint32_t count, uint32_t tensor)
{
    for (uint32_t i = 0; i < count; i++)
        if (uses[i].tensor == tensor)
            return true;
    return false;
}

static draft random_draft(ql_arena *arena, uint64_t random)
{
    enum { GIVEN = 20 };
    draft d = {0};
    for (int i = 0; i < GIVEN; i++)
        add_random_tensor(arena, &d, &random, true);
    for (int step = 0; step < 150; step++) {
        ql_tensor_use uses[8];
        uint32_t count = 0;
        for (uint64_t tries = 1 + ql_random(&random) % 4; tries > 0; tries--) {
            size_t reach = ql_random(&random) % 2 ? d.tensors.count : GIVEN;
            uint32_t tensor =
                (uint32_t)(ql_random(&random) % reach + (ql_random(&random) % 2 ? d.tensors.count - reach : 0));
            bool updates = tensor >= GIVEN && ql_random(&random) % 8 == 0;
            if (!has_use(uses, count, tensor))
                uses[count++] = (ql_tensor_use){tensor, updates ? QL_ACCESS_UPDATE : QL_ACCESS_READ};
        }
        for (uint64_t outputs = 1 + ql_random(&random) % 6 / 4; outputs > 0; outputs--)
            uses[count++] = (ql_tensor_use){add_random_tensor(arena, &d, &random, false), QL_ACCESS_CREATE};
        add_step(arena, &d, uses, count, ql_random(&random) % 2 ? 1e-7 : 1e-5);
    }
    return d;
}

ARENA_TEST(any_order_of_the_tasks_is_right_at_every_capacity)
{
    int repeats = 0;
    for (uint64_t seed = 20 * (uint64_t)round; seed < 20 * (uint64_t)round + 20; seed++) {
        ql_arena *work = ql_arena_child(arena);
        draft d = random_draft(work, seed);
        ql_memory_workload workload = workload_of(&d);
        ql_memory_options options = {INT64_MAX, (int64_t)(seed % 3) * 4000, (ql_eviction)(seed % 2), MACHINE};
        int64_t smallest = ql_smallest_capacity(&workload);
        int64_t ample = place_and_replay(work, &workload, options).bytes[QL_TIER_POOL];
        const int64_t capacities[] = {smallest, smallest + 100, smallest + (ample - smallest) / 3, ample};
        for (size_t i = 0; i < QL_COUNT(capacities); i++) {
            options.capacity = capacities[i];
            ql_program program = place_and_replay(work, &workload, options);
            repeats += count_actions(&program, QL_ACTION_STEP) > (int)workload.demand_count;
        }
        ql_arena_destroy(work);
    }
    ck_assert_int_gt(repeats, 0);
}

ARENA_TEST(the_replay_notices_missing_edges)
{
    draft d = random_draft(arena, 1);
    ql_memory_workload workload = workload_of(&d);
    ql_program program = placed(arena, d, (ql_memory_options){.capacity = 2 * ql_smallest_capacity(&workload)});
    ql_precedence order = ql_precedence_of(arena, &program, FINE);
    order.edge_count -= 10;
    ck_assert_ptr_nonnull(replay(arena, &workload, &program, &order, 0));
}

Suite *test_suite(void)
{
    TCase *tests = tcase_create("program");
    tcase_add_test(tests, evictions_match_the_textbook);
    tcase_add_test(tests, a_tensor_with_a_copy_below_is_not_written_again);
    tcase_add_test(tests, a_cheap_intermediate_is_computed_again_and_a_dear_one_is_spilled);
    tcase_add_test(tests, the_host_tier_fills_before_the_scratch_file_and_spares_second_reads);
    tcase_add_test(tests, the_next_leaf_is_read_while_a_step_runs);
    tcase_add_test(tests, tiny_steps_share_tasks_and_gather_across_loads);
    tcase_add_loop_test(tests, any_order_of_the_tasks_is_right_at_every_capacity, 0, 8);
    tcase_add_test(tests, the_replay_notices_missing_edges);
    Suite *suite = suite_create("program");
    suite_add_tcase(suite, tests);
    return suite;
}
