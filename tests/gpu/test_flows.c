/* Flows as tasks, on the figures of the Taskflow paper. */
#include "gpu/runtime/task_cuda.h"
#include "tests/gpu/fixture.h"
#include "tests/memory/arena_test.h"

#include <stddef.h>

enum { LENGTH = 1000, ROUNDS = 4 };

/* y += 2 x, with all that our kernel needs for it. There is one in pinned memory, and one on the device. */
typedef struct axpy {
    ql_complex x[LENGTH], y[LENGTH];
    struct axpy_table {
        int64_t addresses[2];
        ql_gpu_axis axis;
        ql_gpu_target target;
        ql_gpu_term term;
    } table;
} axpy;

/* The memory of a test, and the kernel's launch. */
typedef struct rig {
    int card;
    axpy *host, *device;
    ql_gpu_arguments arguments;
    int calls;
} rig;

static const dim3 GRID = {1, 1, 1}, BLOCK = {QL_GPU_THREADS, 1, 1};

static const void *add_kernel(void)
{
    return ql_gpu_entry_of(QL_GPU_ADD, false).function;
}

/* On the last card, so that a worker which has not chosen its device is caught. */
static rig open_rig(void)
{
    rig r = {0};
    ck_assert(!cudaGetDeviceCount(&r.card) && !cudaSetDevice(--r.card));
    ck_assert(!cudaHostAlloc((void **)&r.host, sizeof(axpy), cudaHostAllocDefault));
    ck_assert(!cudaMalloc((void **)&r.device, sizeof(axpy)));
    r.host->table = (struct axpy_table){
        {offsetof(axpy, x), offsetof(axpy, y)}, {LENGTH, {1, 1}}, {.out.tensor = 1, .term_count = 1}, {.real = 2}};
    r.arguments = (ql_gpu_arguments){(char *)r.device,
                                     r.device->table.addresses,
                                     (const char *)&r.device->table,
                                     {.index = {{LENGTH, offsetof(struct axpy_table, axis), 1}},
                                      .targets = offsetof(struct axpy_table, target),
                                      .terms = offsetof(struct axpy_table, term),
                                      .target_count = 1,
                                      .parts = 1,
                                      .team = QL_GPU_THREADS,
                                      .blocks = 2}};
    return r;
}

static void close_rig(const rig *r)
{
    ck_assert(!cudaFreeHost(r->host) && !cudaFree(r->device));
}

static int launch_unseen(cudaStream_t stream, void *data)
{
    rig *r = data;
    r->calls++;
    return (int)cudaLaunchKernel(add_kernel(), GRID, BLOCK, (void *[]){&r->arguments}, 0, stream);
}

/* Appends uploads, the kernel and downloads, and returns the last node. `after` is an earlier node, or QL_NONE. */
static ql_task_flow_node append_axpy(ql_task_flow *flow, rig *r, bool as_library_call, ql_task_flow_node after)
{
    axpy *host = r->host, *device = r->device;
    ql_gpu_arguments copied = r->arguments;
    ql_task_flow_node uploads[] = {
        ql_task_flow_copy(flow, device->x, host->x, sizeof host->x, cudaMemcpyHostToDevice),
        ql_task_flow_copy(flow, device->y, host->y, sizeof host->y, cudaMemcpyHostToDevice),
        ql_task_flow_copy(flow, &device->table, &host->table, sizeof host->table, cudaMemcpyHostToDevice)};
    ql_task_flow_node kernel = as_library_call ? ql_task_flow_call(flow, launch_unseen, r)
                                               : ql_task_flow_kernel(flow, add_kernel(), GRID, BLOCK, 0,
                                                                     &(ql_task_argument)QL_TASK_ARGUMENT(copied), 1);
    explicit_bzero(&copied, sizeof copied);
    for (size_t i = 0; i < QL_COUNT(uploads); i++) {
        if (after != QL_NONE)
            ql_task_flow_precede(flow, after, uploads[i]);
        ql_task_flow_precede(flow, uploads[i], kernel);
    }
    ql_task_flow_node download = ql_task_flow_copy(flow, host->y, device->y, sizeof host->y, cudaMemcpyDeviceToHost);
    ql_task_flow_precede(flow, kernel, download);
    ql_task_flow_precede(flow, kernel, download); /* CUDA would refuse it twice. */
    return download;
}

static void fill(ql_task_context *context, void *data)
{
    (void)context;
    axpy *host = data;
    for (int i = 0; i < LENGTH; i++) {
        host->x[i] = ql_complex_of(1, i);
        host->y[i] = 0;
    }
}

static int repeat_until_converged(ql_task_context *context, void *host)
{
    (void)context;
    return creal(((axpy *)host)->y[0]) < 2 * ROUNDS ? 0 : -1;
}

/* Destroys the graph. */
static ql_task_status execute(ql_task_graph *graph, ql_task_error *error)
{
    ql_task_executor *executor;
    ck_assert_int_eq(ql_task_executor_create(&(ql_task_options){.workers = {1, 2}}, &executor, NULL), QL_TASK_OK);
    ql_task_status status = ql_task_execute(executor, graph, error);
    ql_task_executor_destroy(executor);
    ql_task_graph_destroy(graph);
    return status;
}

/* As `count` tasks with no edges. */
static ql_task_status run_flow(ql_task_flow *flow, int count, ql_task_error *error)
{
    ql_task_graph *graph = ql_task_graph_create();
    for (int i = 0; i < count; i++)
        ql_task_add_flow(graph, flow);
    return execute(graph, error);
}

static void assert_rounds(const axpy *host, int rounds)
{
    int wrong = 0;
    for (int i = 0; i < LENGTH; i++)
        wrong += host->y[i] != 2 * rounds * ql_complex_of(1, i);
    ck_assert_int_eq(wrong, 0);
}

/* As a cudaFlow and as a capturer. */
START_TEST(figures_7_and_8_a_flow_is_a_gpu_task_in_a_loop)
{
    rig r = open_rig();
    ql_task_flow *flow = ql_task_flow_create(r.card);
    append_axpy(flow, &r, _i, QL_NONE);
    ql_task_graph *graph = ql_task_graph_create();
    ql_task start = ql_task_add(graph, fill, r.host), update = ql_task_add_flow(graph, flow);
    ql_task condition = ql_task_add_condition(graph, repeat_until_converged, r.host);
    ql_task_precede(graph, start, update);
    ql_task_precede(graph, update, condition);
    ql_task_precede(graph, condition, update);
    ql_task_error error;
    ck_assert_msg(execute(graph, &error) == QL_TASK_OK, "%s", error.message);
    assert_rounds(r.host, ROUNDS);
    ck_assert_int_eq(r.calls, _i);
    ql_task_flow_destroy(flow);
    close_rig(&r);
}
END_TEST

START_TEST(a_flow_grows_between_runs_and_its_tasks_take_turns)
{
    rig r = open_rig();
    fill(NULL, r.host);
    ql_task_flow *flow = ql_task_flow_create(r.card);
    ql_task_flow_node last = QL_NONE;
    ql_task_error error;
    for (int parts = 0, rounds = 0; parts <= 2; rounds += 3 * ++parts) {
        ck_assert_msg(run_flow(flow, 3, &error) == QL_TASK_OK, "%s", error.message);
        assert_rounds(r.host, rounds);
        last = append_axpy(flow, &r, _i, last);
    }
    ql_task_flow_destroy(flow);
    close_rig(&r);
}
END_TEST

static int fail_with_7(cudaStream_t stream, void *data)
{
    (void)stream, (void)data;
    return 7;
}

static void assert_fails(ql_task_flow *flow, const char *cause)
{
    ql_task_error error;
    ck_assert_int_eq(run_flow(flow, 1, &error), QL_TASK_FAILED);
    assert_mentions(error.message, cause);
    ql_task_flow_destroy(flow);
}

START_TEST(a_faulty_flow_fails_the_run_with_the_cause)
{
    rig r = open_rig();
    ql_task_flow *flows[5];
    for (size_t i = 0; i < QL_COUNT(flows); i++) {
        flows[i] = ql_task_flow_create(r.card);
        append_axpy(flows[i], &r, false, QL_NONE);
    }
    ql_task_flow_precede(flows[0], 2, 1);
    ql_task_flow_precede(flows[0], 1, 2);
    assert_fails(flows[0], "from node 2 to 1");
    ql_task_flow_precede(flows[1], 0, 5);
    assert_fails(flows[1], "from node 0 to 5");
    ql_task_flow_call(flows[2], NULL, NULL);
    assert_fails(flows[2], "without a function");
    ql_task_flow_call(flows[3], fail_with_7, NULL);
    assert_fails(flows[3], "node 5 of a flow returned 7");
    ql_task_flow_kernel(flows[4], add_kernel(), (dim3){0}, BLOCK, 0, &(ql_task_argument)QL_TASK_ARGUMENT(r.arguments),
                        1);
    assert_fails(flows[4], "cudaGraphAddKernelNode");
    assert_fails(ql_task_flow_create(r.card + 1), "cudaSetDevice");
    append_axpy(NULL, &r, false, QL_NONE);
    assert_fails(NULL, "no memory");
    close_rig(&r);
}
END_TEST

ARENA_TEST(algorithm_1_deals_each_level_round_the_streams)
{
    static const uint32_t edges[][2] = {{0, 2}, {0, 3}, {1, 4}, {0, 5}, {1, 6}, {3, 7}, {1, 7}};
    ql_gpu_flow flow = {0};
    for (int node = 0; node < 8; node++)
        ql_gpu_flow_add(arena, &flow, (ql_gpu_node){0});
    for (size_t i = 0; i < QL_COUNT(edges); i++)
        ql_gpu_flow_precede(arena, &flow, edges[i][0], edges[i][1]);
    ql_gpu_flow_finish(arena, &flow);

    /* Each stream's nodes, with r for a record and w for a wait. Stream 0 forks three streams, and joins them. */
    char streams[QL_GPU_STREAMS][32] = {0};
    QL_EACH (const ql_gpu_order, order, &flow.orders) {
        char *end = strchr(streams[order->stream], '\0');
        *end =
            order->verb == QL_GPU_RUN_NODE ? (char)('A' + order->object) : "rw"[order->verb == QL_GPU_WAIT_FOR_EVENT];
    }
    ck_assert_str_eq(streams[0], "rrrArCwGwHwww");
    ck_assert_str_eq(streams[1], "wBrwDrr");
    ck_assert_str_eq(streams[2], "wwEr");
    ck_assert_str_eq(streams[3], "wwFr");
}

void add_flow_tests(Suite *suite)
{
    TCase *tests = tcase_create("flows");
    tcase_add_loop_test(tests, figures_7_and_8_a_flow_is_a_gpu_task_in_a_loop, 0, 2);
    tcase_add_loop_test(tests, a_flow_grows_between_runs_and_its_tasks_take_turns, 0, 2);
    tcase_add_test(tests, a_faulty_flow_fails_the_run_with_the_cause);
    tcase_add_test(tests, algorithm_1_deals_each_level_round_the_streams);
    suite_add_tcase(suite, tests);
}
