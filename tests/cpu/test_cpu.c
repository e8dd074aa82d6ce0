#include "../support/suite.h"
#include "base/hash.h"
#include "cpu/choice.h"
#include "random_plan.h"
#include "runner.h"

#include <dlfcn.h>
#include <math.h>
#include <stdio.h>

/* The AVX-512 kernels' source and vector width, compiled for any CPU. */
extern const ql_simd ql_simd_wide_double, ql_simd_wide_float;

/* Each reaches a different path, or the edge of a block. */
static const plan_recipe recipes[] = {
    {.rows = {2}, .columns = {3}, .depth = {2, 2}, .operands = 3, .products = 20, .sums = 20, .traces = 20},
    {.rows = {16}, .columns = {16}, .depth = {8, 20}, .operands = 9, .products = 60, .sums = 10, .traces = 200},
    {.rows = {13, 5}, .columns = {13}, .depth = {7, 3}, .operands = 3, .products = 12, .sums = 12, .traces = 30},
    {.rows = {32, 32}, .columns = {32}, .depth = {32}, .operands = 2, .products = 4, .sums = 8, .traces = 12},
    {.rows = {270}, .columns = {13}, .depth = {3, 100}, .operands = 2, .products = 4, .sums = 2, .traces = 3},
    {.rows = {130}, .columns = {70}, .depth = {131}, .operands = 2, .products = 4, .sums = 2, .traces = 3},
    {.rows = {48, 48}, .columns = {20}, .depth = {5}, .operands = 1, .products = 5, .sums = 3, .traces = 3},
    {.rows = {10}, .columns = {10}, .depth = {9}, .batch = {3, 2}, .operands = 3, .products = 9, .sums = 5},
    {.rows = {3}, .columns = {3}, .depth = {37, 19}, .batch = {2}, .operands = 12, .products = 80, .sums = 5},
    {.depth = {190, 190}, .operands = 7, .products = 50, .sums = 9, .traces = 4},
    {.depth = {6, 6}, .operands = 70, .products = 900},
    {.rows = {50, 9}, .depth = {33}, .operands = 2, .products = 6, .sums = 4, .traces = 4},
    {.rows = {33}, .columns = {33}, .operands = 2, .products = 5, .sums = 5, .traces = 5},
    {.batch = {17, 17}, .operands = 2, .products = 5, .sums = 5, .traces = 5},
};

static void assert_close(const ql_plan *plan, ql_complex *const *found, ql_complex *const *expected, double tolerance,
                         const char *kernels)
{
    for (size_t node = 0; node < plan->node_count; node++) {
        if (!found[node])
            continue;
        /* Rounding is relative to the terms, which may cancel. */
        double scale = 1;
        const ql_node *n = &plan->nodes[node];
        for (int64_t i = 0; i < n->elements; i++)
            scale = fmax(scale, fabs(creal(expected[node][i])));
        if (n->elements <= 2)
            scale *= 100;
        for (int64_t i = 0; i < n->elements; i++) {
            ql_complex error = found[node][i] - expected[node][i];
            if (!(fabs(creal(error)) + fabs(cimag(error)) <= tolerance * scale))
                ck_abort_msg("%s: element %lld of node %zu is off by %g of %g", kernels, (long long)i, node,
                             cabs(error), scale);
        }
    }
}

static void check_on(ql_arena *arena, const ql_kernel_set *set, const ql_cpu_options *options, const ql_plan *plan,
                     ql_complex *const *expected)
{
    ql_arena *scratch = ql_arena_child(arena);
    ql_device *device;
    ql_error err;
    assert_ok(ql_cpu_create_with(set, options, &device, &err), err);
    ql_lower_options limits = {options->precision, INT64_MAX, options->workers == 2 ? 0 : INT64_MAX,
                               .work_bytes = ql_cpu_work_bytes};
    ql_steps steps = lower_all(scratch, plan, &limits);
    ql_complex **found = run_steps(scratch, device, plan, steps, 1);
    assert_close(plan, found, expected, options->precision == QL_SINGLE ? 1e-4 : 1e-12, set->name);

    double flops = 0;
    for (uint32_t node = 0; node < plan->node_count; node++)
        flops += ql_node_flops(plan, node);
    ck_assert_double_eq(device->ops->flops(device), flops);

    ql_complex **again = options->workers > 2 ? run_steps(scratch, device, plan, steps, 2) : found;
    for (size_t node = 0; node < plan->node_count; node++)
        if (found[node] && memcmp(found[node], again[node], (size_t)plan->nodes[node].elements * sizeof **found) != 0)
            ck_abort_msg("%s: node %zu depends on the order of the tiles", set->name, node);
    ql_device_destroy(device);
    ql_arena_destroy(scratch);
}

static void check_recipe(ql_arena *arena, int index)
{
    plan_recipe recipe = recipes[(size_t)index % QL_COUNT(recipes)];
    recipe.seed = (uint64_t)index;
    ql_plan plan = random_plan(arena, &recipe);
    ql_complex **expected = evaluate_plainly(arena, &plan);
    ql_kernel_set sets[QL_MOST_KERNEL_SETS + 1];
    int count = ql_kernel_sets(sets);
    sets[count++] = (ql_kernel_set){"avx512's shapes", &ql_simd_wide_double, &ql_simd_wide_float, false};
    static const int workers[] = {1, 2, 7};
    static const ql_caches caches[] = {{0}, {128 << 10, 512 << 10}};
    for (int set = 0; set < count; set++)
        for (int single = 0; single < 2; single++) {
            ql_cpu_options options = {single ? QL_SINGLE : QL_DOUBLE, 2, workers[(index + set + single) % 3],
                                      .caches = caches[(index / 3 + set) % 2]};
            if (!sets[set].uses_blas || strcmp(QL_BLAS, "none") != 0)
                check_on(arena, &sets[set], &options, &plan, expected);
        }
}

START_TEST(every_kernel_set_agrees_with_plain_loops)
{
    with_arena(check_recipe, _i);
}
END_TEST

START_TEST(unknown_kernels_are_refused_by_name)
{
    ql_device *device;
    ql_error err;
    ql_cpu_options options = {.queue_count = 1, .kernels = "mmx"};
    ck_assert_int_eq(ql_cpu_create(&options, &device, &err), QL_ERR_INPUT);
    ck_assert_ptr_null(device);
    assert_mentions(err.message, "'mmx'");
}
END_TEST

START_TEST(a_pool_beyond_the_machine_is_refused_with_its_size)
{
    ql_device *device;
    ql_error err;
    assert_ok(ql_cpu_create(&(ql_cpu_options){.queue_count = 1}, &device, &err), err);
    ck_assert_int_eq(device->ops->reserve(device, (int64_t)1 << 60, &err), QL_ERR_MEMORY);
    assert_mentions(err.message, "1152921504606846976 bytes");
    ql_device_destroy(device);
}
END_TEST

START_TEST(openblas_gets_its_threads_back)
{
    void *addresses[] = {dlsym(RTLD_DEFAULT, "openblas_get_num_threads"),
                         dlsym(RTLD_DEFAULT, "openblas_set_num_threads")};
    if (!strstr(QL_BLAS, "openblas") || !addresses[0] || !addresses[1]) {
        puts("skipped: this build has no shared OpenBLAS");
        return;
    }
    int (*get_threads)(void);
    void (*set_threads)(int);
    memcpy(&get_threads, &addresses[0], sizeof get_threads);
    memcpy(&set_threads, &addresses[1], sizeof set_threads);
    set_threads(3);

    ql_device *device;
    ql_error err;
    assert_ok(ql_cpu_create(&(ql_cpu_options){.queue_count = 1, .kernels = "openblas"}, &device, &err), err);
    ck_assert_int_eq(get_threads(), 1);
    ql_device_destroy(device);
    ck_assert_int_eq(get_threads(), 3);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("cpu");
    TCase *tests = tcase_create("kernels");
    tcase_add_loop_test(tests, every_kernel_set_agrees_with_plain_loops, 0, 3 * QL_COUNT(recipes));
    tcase_add_test(tests, unknown_kernels_are_refused_by_name);
    tcase_add_test(tests, a_pool_beyond_the_machine_is_refused_with_its_size);
    tcase_add_test(tests, openblas_gets_its_threads_back);
    suite_add_tcase(suite, tests);
    return suite;
}
