/* Steps against plain loops, by every method. */
#include "tests/gpu/fixture.h"
#include "tests/memory/arena_test.h"

static const plan_recipe recipes[] = {
    {.rows = {2}, .columns = {3}, .depth = {2, 2}, .operands = 3, .products = 20, .sums = 20, .traces = 20},
    {.rows = {13, 3}, .columns = {9}, .depth = {7, 3}, .operands = 3, .products = 12, .sums = 12, .traces = 20},
    {.rows = {35}, .columns = {33}, .depth = {9}, .operands = 2, .products = 5, .sums = 5, .traces = 5},
    {.rows = {25, 5}, .columns = {60}, .depth = {12, 4}, .operands = 2, .products = 3},
    {.rows = {3, 4}, .columns = {5, 2}, .depth = {6}, .operands = 2, .products = 12, .sums = 3},
    {.rows = {5}, .columns = {4}, .depth = {3}, .batch = {3, 2}, .operands = 3, .products = 9, .sums = 5},
    {.rows = {3}, .columns = {2}, .depth = {40, 26}, .batch = {2}, .operands = 3, .products = 8, .sums = 3},
    {.rows = {2}, .columns = {2}, .depth = {1024}, .operands = 2, .products = 8},
    {.depth = {97, 93}, .operands = 2, .products = 5, .sums = 2},
    {.depth = {25000}, .operands = 2, .products = 4},
    {.depth = {6, 6}, .operands = 30, .products = 60},
    {.rows = {20, 9}, .depth = {11}, .operands = 2, .products = 6, .sums = 4, .traces = 4},
    {.rows = {9}, .columns = {11}, .operands = 2, .products = 5, .sums = 5, .traces = 5},
    {.batch = {17, 9}, .operands = 2, .products = 5, .sums = 5, .traces = 5},
};

enum { RECIPES = QL_COUNT(recipes) };

ARENA_TEST(every_method_agrees_with_plain_loops_in_any_work_space)
{
    static const int64_t work_bytes[] = {1 << 20, 6000, 0};
    plan_recipe recipe = recipes[round % RECIPES];
    recipe.seed = (uint64_t)round + (uint64_t)round / RECIPES;
    ql_precision precision = round / RECIPES % 2 ? QL_SINGLE : QL_DOUBLE;
    ql_device *device = open_gpu(precision, false);
    for (size_t i = 0; i < QL_COUNT(work_bytes); i++) {
        exercise e = exercise_of(arena, &recipe, precision, work_bytes[i]);
        for (ql_gpu_method method = QL_GPU_FASTEST; method < QL_GPU_METHOD_COUNT; method++) {
            ((ql_gpu *)device)->recipes.method = method;
            bool right;
            ql_error err;
            assert_ok(run_exercise(device, &e, i == 0 ? 2 : 1, &right, &err), err); /* The second run is a graph. */
            ck_assert_msg(right, "method %d is wrong in %lld bytes", (int)method, (long long)work_bytes[i]);
        }
    }
    ql_device_destroy(device);
}

/* Longer than one call of cuBLAS may be. In single precision, every other matrix is at an odd position too. */
ARENA_TEST(a_very_long_batch_is_done_in_several_calls)
{
    plan_recipe recipe = {.rows = {3}, .batch = {QL_GPU_LONGEST_BATCH + 10}, .operands = 1, .products = 2};
    ql_precision precision = round ? QL_SINGLE : QL_DOUBLE;
    ql_device *device = open_gpu(precision, false);
    ((ql_gpu *)device)->recipes.method = QL_GPU_WHOLE;
    exercise e = exercise_of(arena, &recipe, precision, 16 << 20);
    bool right;
    ql_error err;
    assert_ok(run_exercise(device, &e, 1, &right, &err), err);
    ck_assert(right);
    ql_device_destroy(device);
}

/* A step of products out[i] = left[i] right[i], whose operands are the distinct tensors `lefts` x `rights`. With
 * `jumbled`, every third one has them the other way round, and each conjugates its second. */
static ql_gpu_recipe recipe_on(ql_arena *arena, ql_gpu_chip chip, const ql_loop *loops, uint32_t loop_count,
                               uint32_t lefts, uint32_t rights, bool jumbled)
{
    uint32_t count = lefts * rights;
    ql_step_term *terms = QL_NEW(arena, ql_step_term, count);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t left = i % lefts, right = lefts + i / lefts;
        bool swapped = jumbled && i / lefts % 3 == 0;
        terms[i] = (ql_step_term){{.coefficient = 1,
                                   .a.node = swapped ? right : left,
                                   .b = {.node = swapped ? left : right, .conjugated = jumbled},
                                   .loop_count = loop_count,
                                   .overwrites = true},
                                  lefts + rights + i};
    }
    ql_op op = {QL_OP_PRODUCTS, terms, count};
    ql_step step = {.ops = &op, .input_count = lefts + rights, .output_count = count, .op_count = 1, .loops = loops};
    return ql_gpu_recipe_of(arena, &step, &(ql_gpu_recipe_options){.work_bytes = QL_GPU_MOST_WORK_BYTES, .chip = chip});
}

static ql_gpu_recipe recipe_for(ql_arena *arena, const ql_loop *loops, uint32_t loop_count, uint32_t lefts,
                                uint32_t rights, bool jumbled)
{
    return recipe_on(arena, (ql_gpu_chip){0}, loops, loop_count, lefts, rights, jumbled);
}

ARENA_TEST(large_products_go_to_cublas_where_they_lie)
{
    const int64_t n = 70000; /* n^2 does not fit in 32 bits. */
    const ql_loop matrices[] = {{n, n, n, 0}, {n, 1, 0, 1}, {n, 0, 1, n}};
    ql_gpu_recipe recipe = recipe_for(arena, matrices, 3, 1, 3, false);
    ck_assert(recipe.launches.count == 1 && recipe.work_bytes == 0);
    const ql_gpu_gemm *gemm = recipe.launches.items[0].gemm;
    ck_assert(gemm && gemm->m == n && gemm->n == n && gemm->k == n && gemm->count == 3);
    ck_assert_int_eq(recipe.extents[0].end, 16 * n * n);

    const int64_t v = 512; /* A matrix on the middle axis of a baryon. */
    const ql_loop middle[] = {{v, v * v, v * v, 0}, {v, 1, 1, 0}, {v, v, 0, v}, {v, 0, v, 1}};
    recipe = recipe_for(arena, middle, 4, 1, 1, false);
    ck_assert(recipe.launches.count == 1 && recipe.work_bytes == 0);
    gemm = recipe.launches.items[0].gemm;
    ck_assert(gemm && gemm->strided && gemm->count == v);

    const ql_loop spins[] = {{v, v, v, 0}, {v, 1, 0, v}, {4, 0, v * v, v * v}, {v, 0, 1, 1}}; /* Summed apart. */
    recipe = recipe_for(arena, spins, 4, 1, 8, false);
    ck_assert(recipe.launches.count == 1 && recipe.launches.items[0].kernel == QL_GPU_PRODUCT_64);
    recipe = recipe_on(arena, (ql_gpu_chip){.lacks_tensor_cores = true}, spins, 4, 1, 8, false);
    ck_assert(recipe.launches.count == 4 && recipe.work_bytes == 0 && recipe.launches.items[0].gemm);
}

/* Those of a trace may change places. Random plans never have one tensor on both sides of products of one shape. */
ARENA_TEST(the_operands_of_matrix_products_keep_their_sides)
{
    const int64_t n = 512;
    const ql_loop matrices[] = {{n, 1, 1, 0}, {n, n, 0, n}, {n, 0, n, 1}};
    ql_step_term terms[2]; /* Tensor 2 is tensor 0 times tensor 1, and tensor 3 is the reverse. */
    for (uint32_t i = 0; i < 2; i++)
        terms[i] = (ql_step_term){{.coefficient = 1, .a.node = i, .b.node = 1 - i, .loop_count = 3, .overwrites = true},
                                  2 + i};
    ql_op op = {QL_OP_PRODUCTS, terms, 2};
    ql_step step = {.ops = &op, .input_count = 2, .output_count = 2, .op_count = 1, .loops = matrices};
    ql_gpu_recipe recipe = ql_gpu_recipe_of(arena, &step, &(ql_gpu_recipe_options){.method = QL_GPU_WHOLE});
    const ql_gpu_gemm *gemm = recipe.launches.items[0].gemm;
    ck_assert(gemm && gemm->count == 2 && !gemm->strided);
    for (int i = 0; i < 2; i++)
        ck_assert_uint_eq(gemm->places[QL_GPU_A][i].tensor + 2, gemm->places[QL_GPU_OUT][i].tensor);
}

ARENA_TEST(fused_traces_of_one_layout_read_each_operand_once)
{
    const ql_loop trace[] = {{1 << 22, 0, 1, 1}};
    ql_gpu_recipe recipe = recipe_for(arena, trace, 1, 24, 20, true);
    const ql_gpu_launch *first = &recipe.launches.items[0];
    ck_assert(recipe.launches.count == 3 && !first->gemm && first->kernel == QL_GPU_PRODUCT_32);
    ck_assert_int_eq(first->kernel_launch.sides[0].count + first->kernel_launch.sides[1].count, 24 + 20);

    /* On any card there are at least four rounds of blocks, so that a last one which is half empty costs little. */
    for (int processors = 80; processors <= 148; processors += 17) {
        recipe = recipe_on(arena, (ql_gpu_chip){.processors = processors}, trace, 1, 24, 20, true);
        ck_assert_int_ge(recipe.launches.items[0].kernel_launch.blocks, (int64_t)4 * 3 * processors);
    }
}

ARENA_TEST(fused_traces_are_matrix_products_and_a_lone_one_is_not)
{
    const int64_t n = 2048;
    const ql_loop trace[] = {{n, 0, n, 1}, {n, 0, 1, n}};
    ql_gpu_recipe recipe = recipe_for(arena, trace, 2, 24, 20, false);
    ck_assert_int_le(recipe.work_bytes, QL_GPU_MOST_WORK_BYTES);
    const ql_gpu_kernel_launch *kernel_launch = &recipe.launches.items[0].kernel_launch;
    ck_assert(recipe.launches.items[0].kernel == QL_GPU_PRODUCT_32 &&
              kernel_launch->index[QL_GPU_DEPTH].length == n * n);
    ck_assert_int_eq(kernel_launch->sides[0].count * kernel_launch->sides[1].count, 24 * 20);

    recipe = recipe_for(arena, trace, 2, 1, 1, false);
    const ql_gpu_launch *first = &recipe.launches.items[0];
    ck_assert(!first->gemm && first->kernel == QL_GPU_CONTRACT && first->kernel_launch.blocks >= 256);
}

ARENA_TEST(tables_longer_than_the_staging_buffers_arrive_whole_and_the_pool_has_bounds)
{
    enum { WORDS = (13 << 20) / sizeof(uint64_t) + 1, BYTES = WORDS * sizeof(uint64_t), ADDRESS = 48 };
    uint64_t *sent = QL_NEW(arena, uint64_t, WORDS);
    for (size_t i = 0; i < WORDS; i++)
        sent[i] = i;
    ql_device *device = open_gpu(QL_DOUBLE, false);
    ql_gpu *gpu = (ql_gpu *)device;
    ql_error err;
    void *received;
    assert_ok(device->ops->allocate_pinned(device, BYTES, &received, &err), err);
    assert_ok(device->ops->reserve(device, ADDRESS + BYTES, &err), err);
    assert_ok(
        ql_gpu_upload(&gpu->staging, gpu->queues[0].stream, (char *)gpu->pool + ADDRESS, (char *)sent, BYTES, &err),
        err);
    assert_ok(device->ops->copy_out(device, 0, received, ADDRESS, BYTES, &err), err);
    assert_ok(ql_device_finish(device, 0, &err), err);
    ck_assert(memcmp(sent, received, BYTES) == 0);
    device->ops->free_pinned(device, received);
    ck_assert_int_eq(device->ops->copy_in(device, 0, ADDRESS + 16, sent, BYTES, &err), QL_ERR_INTERNAL);

    ck_assert_int_eq(device->ops->reserve(device, (int64_t)1 << 50, &err), QL_ERR_INPUT);
    assert_mentions(err.message, "a smaller --memory");
    assert_ok(device->ops->reserve(device, BYTES, &err), err);
    ql_device_destroy(device);
}

/* Each size of tile, with several terms and parts. It is short enough to run under compute-sanitizer. */
ARENA_TEST(each_of_our_kernels_runs_and_is_right)
{
    static const plan_recipe shapes[] = {
        {.rows = {3}, .columns = {2}, .depth = {40, 28}, .operands = 2, .products = 4, .sums = 3, .traces = 2},
        {.rows = {30}, .columns = {29}, .depth = {20}, .operands = 2, .products = 3, .sums = 6, .traces = 2},
        {.rows = {25, 5}, .columns = {60}, .depth = {12, 4}, .operands = 2, .products = 3}};
    ql_precision precision = (ql_precision)round;
    ql_device *device = open_gpu(precision, false);
    ql_gpu_recipe_options *options = &((ql_gpu *)device)->recipes;
    options->chip.processors = 1; /* Small products then fill it, and get large tiles. */
    unsigned kernels = 0;
    for (size_t i = 0; i < 2 * QL_COUNT(shapes); i++) {
        options->method = i % 2 ? QL_GPU_TILED : QL_GPU_OWN_KERNEL;
        exercise e = exercise_of(arena, &shapes[i / 2], precision, 1 << 20);
        for (size_t step = 0; step < e.step_count; step++) {
            ql_gpu_recipe recipe = ql_gpu_recipe_of(arena, &e.steps[step], options);
            QL_EACH (const ql_gpu_launch, launch, &recipe.launches)
                kernels |= launch->gemm ? 0 : 1U << launch->kernel;
        }
        bool right;
        ql_error err;
        assert_ok(run_exercise(device, &e, 1, &right, &err), err);
        ck_assert_msg(right, "exercise %zu is wrong", i);
    }
    ck_assert_uint_eq(kernels, (1U << QL_GPU_KERNEL_COUNT) - 1);
    ql_device_destroy(device);
}

void add_step_tests(Suite *suite)
{
    TCase *kernels = tcase_create("kernels");
    tcase_add_loop_test(kernels, each_of_our_kernels_runs_and_is_right, QL_DOUBLE, QL_SINGLE + 1);
    suite_add_tcase(suite, kernels);

    TCase *tests = tcase_create("steps");
    tcase_add_loop_test(tests, every_method_agrees_with_plain_loops_in_any_work_space, 0, 2 * RECIPES);
    tcase_add_loop_test(tests, a_very_long_batch_is_done_in_several_calls, 0, 2);
    tcase_add_test(tests, the_operands_of_matrix_products_keep_their_sides);
    tcase_add_test(tests, fused_traces_of_one_layout_read_each_operand_once);
    tcase_add_test(tests, large_products_go_to_cublas_where_they_lie);
    tcase_add_test(tests, fused_traces_are_matrix_products_and_a_lone_one_is_not);
    tcase_add_test(tests, tables_longer_than_the_staging_buffers_arrive_whole_and_the_pool_has_bounds);
    tcase_set_timeout(tests, 60); /* The stand-in goes through every stream of the tensor cores. */
    suite_add_tcase(suite, tests);
}
