/* What only the stand-in can show: that it is strict, and that gpu/ survives every failure. */
#include "tests/engine/timed_plan.h"
#include "tests/gpu/fixture.h"
#include "tests/gpu/stand_in/stand_in.h"
#include "tests/memory/arena_test.h"

#include <signal.h>
#include <stdio.h>

static const plan_recipe small = {
    .seed = 3, .rows = {9}, .columns = {10}, .depth = {4}, .operands = 2, .products = 5, .sums = 3, .traces = 2};

static void reset(void)
{
    stand_in_reset(stand_in_defaults());
}

/* From opening to closing. *calls_before_closing may be NULL. */
static ql_status session(const exercise *e, stand_in_settings settings, bool *right, int64_t *calls_before_closing,
                         ql_error *err)
{
    stand_in_reset(settings);
    ql_device *device;
    ql_status status = try_to_open(QL_DOUBLE, false, &device, err);
    if (status == QL_OK) {
        ((ql_gpu *)device)->recipes.method = QL_GPU_WHOLE;
        status = run_exercise(device, e, 2, right, err);
    }
    if (calls_before_closing)
        *calls_before_closing = stand_in_count().calls;
    ql_device_destroy(device);
    ck_assert_int_eq(stand_in_count().live_objects, 0);
    return status;
}

ARENA_TEST(every_call_that_fails_is_reported_and_nothing_leaks)
{
    exercise e = exercise_of(arena, &small, QL_DOUBLE, 4096);
    stand_in_settings settings = stand_in_defaults();
    bool right;
    int64_t calls;
    ql_error err;
    assert_ok(session(&e, settings, &right, &calls, &err), err);
    ck_assert(right && stand_in_count().captures == 1);
    int64_t work = stand_in_count().work;

    /* The last three calls before closing only free the graph and the pinned memory. */
    for (settings.failing_call = 1; settings.failing_call < calls - 2; settings.failing_call++) {
        ck_assert_msg(session(&e, settings, &right, NULL, &err) == QL_ERR_DEVICE, "call %lld went unnoticed",
                      (long long)settings.failing_call);
        assert_mentions(err.message, " failed: ");
    }
    settings.failing_call = 0;
    for (settings.failing_work = 1; settings.failing_work <= work; settings.failing_work++) {
        ck_assert_int_eq(session(&e, settings, &right, NULL, &err), QL_ERR_DEVICE);
        assert_mentions(err.message, "illegal memory access");
    }
}

/* Waits that others imply can be dropped without harm, so this asks only that a good share of them is missed. */
ARENA_TEST(dropping_one_event_wait_gives_wrong_numbers_or_an_error)
{
    enum { SEEDS = 3 };
    exercise e = exercise_of(arena, &small, QL_DOUBLE, 4096);
    stand_in_settings settings = stand_in_defaults();
    bool right;
    ql_error err;
    for (settings.seed = 0; settings.seed < SEEDS; settings.seed++) {
        assert_ok(session(&e, settings, &right, NULL, &err), err);
        ck_assert(right);
    }
    int64_t waits = stand_in_count().waits, wrong = 0, refused = 0;
    for (settings.dropped_wait = 1; settings.dropped_wait <= waits; settings.dropped_wait++) {
        ql_status status = QL_OK;
        right = true;
        for (settings.seed = 0; settings.seed < SEEDS && status == QL_OK && right; settings.seed++)
            status = session(&e, settings, &right, NULL, &err);
        refused += status != QL_OK;
        wrong += status == QL_OK && !right;
    }
    printf("of %lld waits, dropping %lld gave wrong numbers and %lld an error\n", (long long)waits, (long long)wrong,
           (long long)refused);
    ck_assert(wrong > 0 && refused > 0 && 2 * (wrong + refused) >= waits);
}

/* From source 5 of 8 times, the sink crosses the boundary at separation 3, and the signs change under the graph. */
ARENA_TEST(one_captured_graph_replays_across_the_time_boundary)
{
    static const int64_t source = 5, separations[] = {0, 1, 2, 3, 4, 5, 6, 7};
    ql_times times = {8, true, &source, separations, 1, QL_COUNT(separations)};
    ql_plan plan = timed_plan(arena, &(timed_recipe){1, times, 24, 90, {2, 9}});
    bool has_moving_sign = false;
    for (const ql_node *node = plan.nodes; node < plan.nodes + plan.node_count; node++)
        has_moving_sign |=
            node->kind == QL_NODE_SIGN &&
            ql_keys_sign(plan.keys, plan.leaf_keys + node->first, node->count, ql_pair_at(&times, 2), 8) !=
                ql_keys_sign(plan.keys, plan.leaf_keys + node->first, node->count, ql_pair_at(&times, 3), 8);
    ck_assert(has_moving_sign);

    ql_device *device = open_gpu(QL_DOUBLE, false);
    ((ql_gpu *)device)->recipes.method = QL_GPU_WHOLE;
    run_on_engine(arena, device, &plan, 100, 0);
    stand_in_counts counts = stand_in_count();
    ck_assert_int_gt(counts.captures, 0);
    ck_assert_int_eq(counts.graph_launches,
                     (counts.captures + counts.built_graphs) * (int64_t)(QL_COUNT(separations) - 1));
}

START_TEST(a_rank_takes_the_card_of_its_place_on_the_node_or_hears_why_not)
{
    ql_gpu_card cards[3];
    ql_error err;
    for (int rank = 0; rank < 3; rank++) {
        assert_ok(ql_gpu_find(rank, &cards[rank], &err), err);
        ck_assert_int_eq(cards[rank].ordinal, rank % 2);
    }
    ck_assert(cards[0].identity == cards[2].identity && cards[0].identity != cards[1].identity);

    const struct {
        int64_t cards, driver;
        const char *reason;
    } machines[] = {{1, 0, "no NVIDIA driver"}, {1, 11040, "supports CUDA 11.4"}, {0, CUDART_VERSION, "no NVIDIA GPU"}};
    for (size_t i = 0; i < QL_COUNT(machines); i++) {
        stand_in_reset((stand_in_settings){.cards = machines[i].cards, .driver = machines[i].driver});
        ck_assert_int_eq(ql_gpu_find(0, cards, &err), QL_ERR_INPUT);
        assert_mentions(err.message, machines[i].reason);
    }
}
END_TEST

START_TEST(the_stand_in_holds_the_rules_of_capture_and_of_cublas)
{
    ql_device *device = open_gpu(QL_DOUBLE, false);
    ql_gpu *gpu = (ql_gpu *)device;
    ql_error err;
    assert_ok(device->ops->reserve(device, 1024, &err), err);
    const ql_gpu_blas *blas = &gpu->streams.blas;
    const ql_gpu_stream *stream = gpu->streams.stream;
    cuDoubleComplex one = {1, 0}, *x = gpu->pool;
    ck_assert(blas->zgemm(stream->handle, CUBLAS_OP_CONJG, CUBLAS_OP_N, 2, 2, 2, &one, x, 2, x, 2, &one, x + 4, 2));
    ck_assert(blas->zgemm(stream->handle, CUBLAS_OP_T, CUBLAS_OP_N, 2, 2, 3, &one, x, 2, x, 3, &one, x + 8, 2));
    ck_assert(blas->zgemm(stream->handle, CUBLAS_OP_N, CUBLAS_OP_N, 1, 1, 1, &one, &one, 1, x, 1, &one, x + 4, 1));
    ck_assert(cudaMemcpyAsync(x, &one, sizeof one, cudaMemcpyHostToDevice, stream->stream));

    cudaGraph_t graph;
    void *more;
    ck_assert(!cudaStreamBeginCapture(stream->stream, cudaStreamCaptureModeThreadLocal));
    ck_assert_int_eq(cudaMalloc(&more, 16), cudaErrorStreamCaptureUnsupported);
    ck_assert_int_eq(cudaStreamEndCapture(stream->stream, &graph), cudaErrorStreamCaptureInvalidated);

    ck_assert(!cudaEventRecord(gpu->handover, stream[1].stream) && !blas->set_stream(stream->handle, stream->stream));
    ck_assert(!cudaStreamBeginCapture(stream->stream, cudaStreamCaptureModeThreadLocal));
    ck_assert(blas->zgemm(stream->handle, CUBLAS_OP_N, CUBLAS_OP_N, 1, 1, 1, &one, x, 1, x, 1, &one, x + 4, 1));
    ck_assert_int_eq(cudaStreamWaitEvent(stream->stream, gpu->handover, 0), cudaErrorStreamCaptureIsolation);
    ck_assert(cudaStreamEndCapture(stream->stream, &graph));

    ck_assert(!cudaSetDevice(0));
    ck_assert_int_eq(cudaEventRecord(gpu->handover, stream->stream), cudaErrorInvalidResourceHandle);
    ql_device_destroy(device);
}
END_TEST

START_TEST(the_host_cannot_touch_device_memory)
{
    void *pointer;
    ck_assert(!cudaMalloc(&pointer, 16));
    signal(SIGSEGV, SIG_DFL); /* Not a sanitizer's handler. */
    *(volatile char *)pointer = 0;
}
END_TEST

void add_rule_tests(Suite *suite)
{
    TCase *tests = tcase_create("rules");
    tcase_add_checked_fixture(tests, reset, NULL);
    tcase_add_test(tests, every_call_that_fails_is_reported_and_nothing_leaks);
    tcase_add_test(tests, dropping_one_event_wait_gives_wrong_numbers_or_an_error);
    tcase_add_test(tests, one_captured_graph_replays_across_the_time_boundary);
    tcase_add_test(tests, a_rank_takes_the_card_of_its_place_on_the_node_or_hears_why_not);
    tcase_add_test(tests, the_stand_in_holds_the_rules_of_capture_and_of_cublas);
    tcase_add_test_raise_signal(tests, the_host_cannot_touch_device_memory, SIGSEGV);
    suite_add_tcase(suite, tests);
}
