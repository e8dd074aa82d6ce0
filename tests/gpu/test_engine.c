/* The engine on the GPU. */
#include "tests/engine/rig.h"
#include "tests/gpu/fixture.h"
#include "tests/memory/arena_test.h"

enum { READERS = 3 };

void run_on_engine(ql_arena *arena, ql_device *device, const ql_plan *plan, int64_t memory_percent,
                   int64_t host_percent)
{
    rig *r = rig_of(arena, plan);
    r->options = (ql_compile_options){.precision = device->precision, .is_gpu = true};
    int64_t smallest = rig_smallest_budget(r), peak = rig_predict(r).peak_bytes;
    r->options.memory = memory_percent == 100 ? 0 : smallest + (peak - smallest) * memory_percent / 100;
    r->options.host_memory = peak * host_percent / 100;
    r->options.work_bytes = device->ops->work_bytes;

    ql_error err;
    assert_ok(ql_compile(&r->part, &r->options, &r->compiled, &err), err);
    ql_task_options workers = ql_engine_workers(device, READERS);
    ck_assert_int_eq(ql_task_executor_create(&workers, &r->executor, NULL), QL_TASK_OK);
    r->device = device;
    r->source = timed_source(&r->store);
    ql_engine_resources resources = {
        .device = device, .executor = r->executor, .source = &r->source, .threads = READERS};
    assert_ok(ql_engine_create(r->compiled, &resources, &r->engine, &err), err);
    rig_verify(arena, r, r->part.pairs, rig_run(arena, r, r->part.pairs));
    rig_end(r);
}

ARENA_TEST(the_engine_gives_the_plain_result_under_any_budget)
{
    static const int64_t sources[] = {7, 2, 5}, separations[] = {-3, 0, 2, 10}, budgets[] = {100, 50, 20, 0};
    ql_times times = {8, true, sources, separations, QL_COUNT(sources), QL_COUNT(separations)};
    ql_plan plan = timed_plan(arena, &(timed_recipe){(uint64_t)round, times, 24, 90, {2, 9}});
    ql_device *device = open_gpu(round % 5 ? QL_DOUBLE : QL_SINGLE, round % 7 == 6);
    run_on_engine(arena, device, &plan, budgets[round % 4], round % 3 * 40);
}

void add_engine_tests(Suite *suite)
{
    TCase *tests = tcase_create("engine");
    tcase_add_loop_test(tests, the_engine_gives_the_plain_result_under_any_budget, 0, 12);
    suite_add_tcase(suite, tests);
}
