#include "base/hash.h"
#include "compile/stripes.h"
#include "poison.h"
#include "rig.h"
#include "tests/memory/arena_test.h"

#include <pthread.h>
#include <time.h>

static const int64_t COUNTING[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19};
static const int64_t FAR_APART[] = {28, 60}, SCATTERED[] = {7, 2, 5}, BOTH_WAYS[] = {-3, 0, 2, 10};

static const ql_times TIMES[] = {
    {8, true, SCATTERED, BOTH_WAYS, 3, 4},     {8, true, SCATTERED, BOTH_WAYS, 1, 1},
    {8, true, SCATTERED, COUNTING, 1, 3},      {8, true, SCATTERED, COUNTING, 3, 1},
    {64, true, FAR_APART, COUNTING + 3, 2, 3}, {4, true, COUNTING, COUNTING, 4, 3},
    {1, true, COUNTING, COUNTING, 1, 3},
};

static rig *small_rig(ql_arena *arena, uint64_t seed, ql_times times)
{
    ql_plan *plan = QL_NEW(arena, ql_plan, 1);
    *plan = timed_plan(arena, &(timed_recipe){seed, times, 24, 90, {2, 5}});
    return rig_of(arena, plan);
}

static void run_and_verify(ql_arena *arena, rig *r, ql_pairs pairs)
{
    rig_start(r);
    rig_verify(arena, r, pairs, rig_run(arena, r, pairs));
    rig_end(r);
}

/* ---- Right answers ---- */

ARENA_TEST(every_scheduler_eviction_budget_and_thread_count_gives_the_plain_result)
{
    uint64_t random = (uint64_t)round;
    rig *r = small_rig(arena, random, TIMES[round % QL_COUNT(TIMES)]);
    r->options.scheduler = (ql_scheduler)(round % QL_SCHEDULER_COUNT);
    r->options.eviction = (ql_eviction)(round / 4 % QL_EVICTION_COUNT);
    r->options.is_gpu = round / 8 % 2;
    r->options.precision = ql_random(&random) % 4 ? QL_DOUBLE : QL_SINGLE;
    int64_t smallest = rig_smallest_budget(r), peak = rig_predict(r).peak_bytes;
    const int64_t budgets[] = {0, smallest, smallest + (peak - smallest) / 4, smallest + (peak - smallest) / 4 * 3};
    for (size_t i = 0; i < QL_COUNT(budgets); i++) {
        r->options.memory = budgets[i];
        r->options.host_memory = (int64_t)(ql_random(&random) % 3) * peak / 3;
        r->threads = 1U << ql_random(&random) % 4;
        run_and_verify(arena, r, r->part.pairs);
    }
}

ARENA_TEST(tiles_on_the_cpu_give_the_plain_result_and_the_same_bits_again)
{
    ql_plan plan = timed_plan(arena, &(timed_recipe){(uint64_t)round, TIMES[2], 16, 30, {3, 100}});
    rig *r = rig_of(arena, &plan);
    ql_pairs pairs = r->part.pairs;
    r->on_cpu = true;
    r->threads = 3;
    if (round % 2) {
        int64_t smallest = rig_smallest_budget(r), peak = rig_predict(r).peak_bytes;
        r->options.memory = smallest + (peak - smallest) / 4;
    }
    rig_start(r);
    const ql_complex *first = rig_run(arena, r, pairs);
    rig_end(r);
    rig_start(r);
    ck_assert(memcmp(first, rig_run(arena, r, pairs), pairs.count * (size_t)plan.slot_count * sizeof *first) == 0);
    rig_verify(arena, r, (ql_pairs){pairs.items, 1}, first);
    rig_end(r);
}

ARENA_TEST(a_partition_fills_only_its_own_slots_for_any_pairs_in_any_order)
{
    uint64_t random = (uint64_t)round;
    rig *r = small_rig(arena, random, TIMES[0]);
    const ql_plan *plan = r->part.plan;
    ql_ids roots = {0};
    for (uint32_t node = (uint32_t)plan->node_count; node-- > 0;)
        if (plan->nodes[node].slot >= 0 && ql_random(&random) % 8 < (uint64_t)round)
            QL_PUSH(arena, &roots, node);
    r->part.all_roots = false;
    r->part.roots = ql_nodes_of(&roots);
    r->options.memory = round % 2 ? 2 * rig_smallest_budget(r) : 0;
    r->threads = 2;
    size_t pairs[20];
    for (size_t i = 0; i < QL_COUNT(pairs); i++)
        pairs[i] = ql_random(&random) % r->part.pairs.count;
    run_and_verify(arena, r, (ql_pairs){pairs, QL_COUNT(pairs)});
}

ARENA_TEST(a_plan_without_nodes_runs_in_any_budget)
{
    rig *r = rig_of(arena, &(ql_plan){.times = TIMES[0]});
    r->options.memory = round;
    run_and_verify(arena, r, r->part.pairs);
    ck_assert_int_eq(rig_predict(r).peak_bytes, 0);
}

/* ---- Hoisting ---- */

static double flops_if_run(const ql_plan *plan, const double *runs)
{
    double flops = 0;
    for (uint32_t node = 0; node < plan->node_count; node++)
        flops += runs[plan->nodes[node].dependence] * ql_node_flops(plan, node);
    return flops;
}

ARENA_TEST(with_ample_memory_each_node_runs_once_for_each_of_its_times)
{
    rig *r = small_rig(arena, (uint64_t)round, (ql_times){64, true, COUNTING, COUNTING + 2, 8, 8});
    const ql_plan *plan = r->part.plan;
    const double runs[] = {[QL_ON_NOTHING] = 1, [QL_ON_SOURCE] = 8, [QL_ON_SINK] = 15, [QL_ON_PAIR] = 64};
    double reads = 0;
    for (uint32_t node = 0; node < plan->node_count; node++)
        reads += plan->nodes[node].kind == QL_NODE_STORED ? runs[plan->nodes[node].dependence] : 0;
    r->options.memory = round % 2 ? rig_predict(r).peak_bytes : 0;
    run_and_verify(arena, r, r->part.pairs);
    ck_assert_double_eq(rig_predict(r).flops, flops_if_run(plan, runs));
    ck_assert_int_eq(rig_predict(r).evictions, 0);
    ck_assert_double_eq((double)r->store.reads, reads);
}

ARENA_TEST(more_separations_take_no_more_memory_when_no_sink_recurs)
{
    ql_figures few = rig_predict(small_rig(arena, 1, (ql_times){64, true, FAR_APART, COUNTING, 2, 2}));
    ql_figures many = rig_predict(small_rig(arena, 1, (ql_times){64, true, FAR_APART, COUNTING, 2, 20}));
    ck_assert_int_eq(many.peak_bytes, few.peak_bytes);
}

ARENA_TEST(large_tensors_are_kept_for_sinks_that_often_recur_but_not_for_a_few)
{
    const int64_t sources[] = {0, round ? 18 : 8};
    ql_plan plan = timed_plan(arena, &(timed_recipe){1, {64, true, sources, COUNTING, 2, 20}, 24, 90, {200, 400}});
    double sink_runs = round ? 40 : 28;
    ck_assert_double_eq(rig_predict(rig_of(arena, &plan)).flops, flops_if_run(&plan, (double[]){1, 2, sink_runs, 40}));
}

ARENA_TEST(with_few_sources_the_sink_is_the_outer_loop)
{
    rig *some = small_rig(arena, 1, (ql_times){64, true, COUNTING, COUNTING, 2, 8});
    rig *many = small_rig(arena, 1, (ql_times){64, true, COUNTING, COUNTING, 2, 20});
    ck_assert_int_eq(rig_predict(many).peak_bytes, rig_predict(some).peak_bytes);
    ck_assert_double_eq(rig_predict(many).flops, flops_if_run(many->part.plan, (double[]){1, 2, 21, 40}));
}

ARENA_TEST(short_of_memory_dear_work_is_kept_below_and_cheap_work_is_repeated)
{
    const double hoisted[] = {1, 2, 6, 6}, never[] = {6, 6, 6, 6};
    ql_plan plan = timed_plan(arena, &(timed_recipe){3, TIMES[4], 24, 90, {4, 500}});
    rig *r = rig_of(arena, &plan);
    r->options.memory = rig_smallest_budget(r);
    ql_figures figures = rig_predict(r);
    ck_assert_int_gt(figures.scratch_bytes, 0);
    ck_assert_double_gt(figures.flops, flops_if_run(&plan, hoisted));
    ck_assert_double_lt(figures.flops, 0.9 * flops_if_run(&plan, hoisted) + 0.1 * flops_if_run(&plan, never));
}

ARENA_TEST(one_byte_below_the_smallest_budget_is_refused)
{
    rig *r = small_rig(arena, (uint64_t)round, TIMES[round % QL_COUNT(TIMES)]);
    r->on_cpu = true;
    r->options.memory = rig_smallest_budget(r);
    ck_assert_int_le(rig_predict(r).peak_bytes, r->options.memory);
    r->options.memory--;
    ql_compiled *none;
    ql_error err;
    ck_assert_int_eq(ql_compile(&r->part, &r->options, &none, &err), QL_ERR_INPUT);
}

/* ---- Stripes ---- */

ARENA_TEST(a_plan_in_stripes_gives_the_slots_of_the_whole_one)
{
    ql_plan whole = timed_plan(arena, &(timed_recipe){(uint64_t)round, TIMES[0], 16, 60, {6, 12}});
    ql_ids roots = {0};
    for (uint32_t node = 0; node < whole.node_count; node++)
        if (whole.nodes[node].slot >= 0)
            QL_PUSH(arena, &roots, node);
    ql_striped_plan striped;
    ck_assert(ql_stripe_plan(arena, &whole, ql_nodes_of(&roots), (ql_striping){.count = 2 + round % 2}, &striped));
    rig *r = rig_of(arena, &striped.plan);
    r->threads = 2;
    r->options.memory = round / 2 % 2 ? 2 * rig_smallest_budget(r) : 0;
    rig_start(r);
    const ql_complex *slots = rig_run(arena, r, r->part.pairs);
    rig_end(r);
    r->part.plan = &whole;
    rig_verify(arena, r, r->part.pairs, slots);
}

/* Tr[A_i A_j] for i < 6 <= j, where A_i = L_i R_i is N x N and its factors are thin. */
static ql_plan matrix_of_traces(ql_arena *arena)
{
    enum { N = 192, DEPTH = 12, SIDE = 6, PRODUCTS = 2 * SIDE, LEAVES = 2 * PRODUCTS, TRACES = SIDE * SIDE };
    static const ql_loop LOOPS[] = {{N, N, DEPTH, 0}, {N, 1, 0, 1}, {DEPTH, 0, 1, N}, {N, 0, N, 1}, {N, 0, 1, N}};
    ql_node *nodes = QL_NEW(arena, ql_node, LEAVES + PRODUCTS + TRACES), *node = nodes;
    ql_term *terms = QL_NEW(arena, ql_term, PRODUCTS + TRACES);
    for (uint32_t i = 0; i < LEAVES; i++)
        *node++ = (ql_node){QL_NODE_STORED, .elements = (int64_t)N * DEPTH, .entry = i, .base = QL_NONE, .slot = -1};
    for (uint32_t i = 0; i < PRODUCTS; i++) {
        terms[i] = (ql_term){0.1, {.node = 2 * i}, {.node = 2 * i + 1}, .loop_count = 3, .overwrites = true};
        *node++ = (ql_node){QL_NODE_COMPUTED, .elements = (int64_t)N * N, i, 1, .base = QL_NONE, .slot = -1};
    }
    for (uint32_t i = 0; i < TRACES; i++) {
        terms[PRODUCTS + i] =
            (ql_term){0.1, {.node = LEAVES + i / SIDE}, {.node = LEAVES + SIDE + i % SIDE}, 0, 3, 2, true};
        *node++ = (ql_node){QL_NODE_COMPUTED, .elements = 1, PRODUCTS + i, 1, .base = QL_NONE, .slot = i};
    }
    return (ql_plan){.times = TIMES[1],
                     .loops = LOOPS,
                     .terms = terms,
                     .nodes = nodes,
                     .loop_count = QL_COUNT(LOOPS),
                     .term_count = PRODUCTS + TRACES,
                     .node_count = (size_t)(node - nodes),
                     .slot_count = TRACES};
}

ARENA_TEST(a_matrix_of_traces_runs_in_a_third_of_its_memory_without_a_scratch_file)
{
    ql_plan plan = matrix_of_traces(arena);
    rig *r = rig_of(arena, &plan);
    r->on_cpu = true;
    ql_figures ample = rig_predict(r);
    r->options.memory = ample.peak_bytes / 3;
    ql_figures tight = rig_predict(r);
    ck_assert_double_eq(tight.flops, ample.flops);
    ck_assert_int_eq(tight.scratch_bytes, 0);
    ck_assert_int_le(tight.bytes_moved, 2 * ample.bytes_moved);
    run_and_verify(arena, r, r->part.pairs);

    r->options.scheduler = QL_SCHEDULER_TREE; /* Which takes the plan as it is. */
    ck_assert_int_gt(rig_predict(r).bytes_moved, 4 * ample.bytes_moved);
}

/* ---- Reading ahead ---- */

typedef struct watch {
    pthread_t reader;
    int reads;
    bool one_reader;
    atomic_int choices;           /* Of a phase, so far. */
    int choices_at_first_read[3]; /* By the sink time. */
} watch;

static void watch_read(void *context, const ql_key_value *keys, int key_count)
{
    watch *w = context;
    if (w->reads++ == 0)
        w->reader = pthread_self();
    w->one_reader &= pthread_equal(w->reader, pthread_self()) != 0;
    if (key_count > 0 && !w->choices_at_first_read[keys[key_count - 1].value])
        w->choices_at_first_read[keys[key_count - 1].value] = w->choices;
}

static void watch_task(void *data, const ql_task_context *context)
{
    const char *name = ql_task_name(context);
    ((watch *)data)->choices += name && strcmp(name, "next") == 0;
}

ARENA_TEST(one_worker_reads_and_begins_on_the_next_pair_before_this_one_ends)
{
    rig *r = small_rig(arena, 5, (ql_times){8, true, COUNTING, COUNTING, 1, 3});
    watch w = {.one_reader = true};
    r->store.before_read = watch_read;
    r->store.context = &w;
    r->observer = (ql_task_observer){.task_begin = watch_task, .data = &w};
    r->threads = 4;
    rig_start(r);
    ql_error err;
    ql_finished_pair finished;
    assert_ok(ql_engine_submit(r->engine, r->part.pairs, &err), err);
    while (ql_engine_pending(r->engine) > 0)
        assert_ok(ql_engine_poll(r->engine, 100, &finished, &err), err);
    rig_end(r);
    ck_assert(w.one_reader && !pthread_equal(w.reader, pthread_self()));
    /* The first choice is of the constant phase, and the next three are of the pairs. */
    ck_assert_int_eq(w.choices_at_first_read[1], 2);
    ck_assert_int_eq(w.choices_at_first_read[2], 3);
}

/* ---- Failing and stopping ---- */

/* Polls until that fails, and returns how many pairs came back first. */
static size_t drain(rig *r, ql_status expected, ql_error *err)
{
    size_t done = 0;
    ql_finished_pair finished;
    for (; ql_engine_poll(r->engine, 100, &finished, err) == QL_OK; done++)
        ck_assert_ptr_nonnull(finished.slots);
    ck_assert_int_eq(err->status, expected);
    ck_assert_int_eq(ql_engine_poll(r->engine, 100, &finished, err), expected);
    return done;
}

ARENA_TEST(a_missing_tensor_loses_no_earlier_pair_and_keeps_its_message)
{
    rig *r = small_rig(arena, 2, (ql_times){64, true, COUNTING, COUNTING, 1, 6});
    r->store.missing_time = 4;
    r->options.is_gpu = round;
    r->threads = 2;
    rig_start(r);
    ql_error err;
    assert_ok(ql_engine_submit(r->engine, r->part.pairs, &err), err);
    ck_assert_uint_eq(drain(r, QL_ERR_INPUT, &err), 4);
    ck_assert_str_eq(err.message, "no tensor at time 4");
    ck_assert_str_eq(err.place, "job.yaml:3:5");
    rig_end(r);
}

ARENA_TEST(a_failing_device_ends_the_run)
{
    rig *r = small_rig(arena, 2, TIMES[0]);
    r->failing_launch = 1 + 61 * round;
    r->options.is_gpu = round % 2;
    r->threads = 3;
    rig_start(r);
    ql_error err;
    assert_ok(ql_engine_submit(r->engine, r->part.pairs, &err), err);
    ck_assert_uint_lt(drain(r, QL_ERR_DEVICE, &err), r->part.pairs.count);
    rig_end(r);
}

static void dawdle(void *context, const ql_key_value *keys, int key_count)
{
    (void)context, (void)keys, (void)key_count;
    nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
}

/* The first read does not return until other threads have gone on to the second pair. */
typedef struct overtaking {
    atomic_int reads;
    atomic_bool second_pair_is_read, was_overtaken;
} overtaking;

static void hold_first_read(void *context, const ql_key_value *keys, int key_count)
{
    overtaking *o = context;
    if (key_count > 0 && keys[key_count - 1].value == 1)
        o->second_pair_is_read = true;
    if (o->reads++ > 0)
        return;
    for (int naps = 0; naps < 3000 && !o->second_pair_is_read; naps++)
        dawdle(NULL, NULL, 0);
    o->was_overtaken = o->second_pair_is_read;
}

ARENA_TEST(for_a_gpu_several_threads_read_and_go_on_to_later_pairs)
{
    rig *r = small_rig(arena, 5, (ql_times){8, true, COUNTING, COUNTING, 1, 3});
    overtaking o = {0};
    r->store.before_read = hold_first_read;
    r->store.context = &o;
    r->options.is_gpu = true;
    r->threads = 2;
    rig_start(r);
    ql_error err;
    assert_ok(ql_engine_submit(r->engine, r->part.pairs, &err), err);
    for (ql_finished_pair finished; ql_engine_pending(r->engine) > 0;) {
        assert_ok(ql_engine_poll(r->engine, 100, &finished, &err), err);
        rig_verify(arena, r, (ql_pairs){&finished.pair, 1}, finished.slots);
    }
    rig_end(r);
    ck_assert(o.was_overtaken);
}

ARENA_TEST(a_stop_abandons_the_rest_and_what_came_back_is_right)
{
    rig *r = small_rig(arena, 2, (ql_times){64, true, COUNTING, COUNTING, 20, 20});
    r->store.before_read = dawdle;
    r->options.is_gpu = round;
    r->threads = 2;
    rig_start(r);
    ql_error err;
    ql_finished_pair finished;
    assert_ok(ql_engine_submit(r->engine, r->part.pairs, &err), err);
    assert_ok(ql_engine_poll(r->engine, 100, &finished, &err), err);
    ql_engine_stop(r->engine);
    int64_t reads = r->store.reads;
    do
        rig_verify(arena, r, (ql_pairs){&finished.pair, 1}, finished.slots);
    while (ql_engine_poll(r->engine, 0, &finished, &err) == QL_OK);
    ck_assert_int_eq(err.status, QL_STOPPED);
    ck_assert_uint_gt(ql_engine_pending(r->engine), 200);
    rig_end(r);
    ck_assert_int_eq(r->store.reads, reads);
}

ARENA_TEST(a_pair_that_was_not_planned_is_refused)
{
    rig *r = small_rig(arena, 2, TIMES[0]);
    r->part.pairs.count--;
    rig_start(r);
    ql_error err;
    ql_pairs other = {r->part.pairs.items + r->part.pairs.count, 1};
    ck_assert_int_eq(ql_engine_submit(r->engine, other, &err), QL_ERR_INTERNAL);
    ck_assert_uint_eq(ql_engine_pending(r->engine), 0);
    rig_end(r);
}

/* ---- The debug device itself ---- */

ARENA_TEST(the_poisoning_device_finds_overwritten_and_contested_tensors)
{
    const ql_node nodes[] = {{.elements = 1}, {.elements = 1}, {.elements = 1}};
    const ql_step_term copy = {{1, {.node = 0}, {.node = QL_NONE}, .overwrites = true}, 1};
    const ql_op op = {QL_OP_SUMS, &copy, 1};
    const uint32_t input = 0;
    const ql_step step = {&input, &(ql_step_output){1, QL_NONE}, &op, 1, 1, 1, .loops = &(ql_loop){0}};
    ql_device *device = poison_create((poison_options){.plan = &(ql_plan){.nodes = nodes}, .queue_count = 2});
    ql_kernel *kernel;
    ql_error err;
    assert_ok(device->ops->reserve(device, 64, &err), err);
    assert_ok(device->ops->prepare(device, &step, &kernel, &err), err);
    assert_ok(device->ops->copy_in(device, 0, 0, QL_NEW(arena, ql_complex, 1), 16, &err), err);
    ck_assert_int_eq(ql_device_run(device, 1, kernel, (ql_address[]){0, 16, 0}, &err), QL_ERR_DEVICE);
    assert_mentions(err.message, "two queues");
    assert_ok(ql_device_run(device, 0, kernel, (ql_address[]){0, 16, 0}, &err), err);
    assert_ok(ql_device_run(device, 0, kernel, (ql_address[]){16, 32, 0}, &err), err);
    ck_assert_int_eq(ql_device_finish(device, 0, &err), QL_ERR_DEVICE);
    assert_mentions(err.message, "node 0 is not in its place");
    device->ops->release(device, kernel);
    ql_device_destroy(device);
}

Suite *test_suite(void)
{
    TCase *tests = tcase_create("engine");
    tcase_add_loop_test(tests, every_scheduler_eviction_budget_and_thread_count_gives_the_plain_result, 0, 16);
    tcase_add_loop_test(tests, tiles_on_the_cpu_give_the_plain_result_and_the_same_bits_again, 0, 2);
    tcase_add_loop_test(tests, a_partition_fills_only_its_own_slots_for_any_pairs_in_any_order, 0, 8);
    tcase_add_loop_test(tests, a_plan_without_nodes_runs_in_any_budget, 0, 2);
    tcase_add_loop_test(tests, with_ample_memory_each_node_runs_once_for_each_of_its_times, 0, 2);
    tcase_add_test(tests, more_separations_take_no_more_memory_when_no_sink_recurs);
    tcase_add_loop_test(tests, large_tensors_are_kept_for_sinks_that_often_recur_but_not_for_a_few, 0, 2);
    tcase_add_test(tests, with_few_sources_the_sink_is_the_outer_loop);
    tcase_add_test(tests, short_of_memory_dear_work_is_kept_below_and_cheap_work_is_repeated);
    tcase_add_loop_test(tests, one_byte_below_the_smallest_budget_is_refused, 0, 7);
    tcase_add_loop_test(tests, a_plan_in_stripes_gives_the_slots_of_the_whole_one, 0, 8);
    tcase_add_test(tests, a_matrix_of_traces_runs_in_a_third_of_its_memory_without_a_scratch_file);
    tcase_add_test(tests, one_worker_reads_and_begins_on_the_next_pair_before_this_one_ends);
    tcase_add_loop_test(tests, a_missing_tensor_loses_no_earlier_pair_and_keeps_its_message, 0, 2);
    tcase_add_test(tests, for_a_gpu_several_threads_read_and_go_on_to_later_pairs);
    tcase_add_loop_test(tests, a_failing_device_ends_the_run, 0, 6);
    tcase_add_loop_test(tests, a_stop_abandons_the_rest_and_what_came_back_is_right, 0, 2);
    tcase_add_test(tests, a_pair_that_was_not_planned_is_refused);
    tcase_add_test(tests, the_poisoning_device_finds_overwritten_and_contested_tensors);
    Suite *suite = suite_create("engine");
    suite_add_tcase(suite, tests);
    return suite;
}
