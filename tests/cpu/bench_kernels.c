/* The rate of our kernels on the shapes of real jobs, beside OpenBLAS at its best: one call for a whole batch, on
 * contiguous matrices, with or without a transposition, by gemm or gemm3m.
 *
 *     bench_kernels [double|single [KERNELS [WORDS]]]     the table, or its rows with those words
 *     bench_kernels zgemm SECONDS                         the Gflop/s of large zgemm calls, by wall time */
#include "base/clock.h"
#include "base/hash.h"
#include "cpu/cpu.h"
#include "device/grid.h"
#include "lower/lower.h"

#include <cblas.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

/* out = a b for each of `as` times `bs` pairs of tensors. Axes are letters, the slowest first. */
typedef struct shape {
    const char *name, *a, *b, *out;
    int64_t lengths[5]; /* Of i, j, k, l and m. */
    uint32_t as, bs;
} shape;

static const shape shapes[] = {
    {"large matrices", "ik", "kj", "ij", {1024, 1024, 1024}, 1, 1},
    {"meson on a line, left", "ik", "lkj", "lij", {256, 256, 256, 16}, 1, 1},
    {"meson on a line, right", "lik", "kj", "lij", {256, 256, 256, 16}, 1, 1},
    {"the same, 48 vectors", "ik", "lkj", "lij", {48, 192, 48, 4}, 1, 1},
    {"the same, 48, right", "lik", "kj", "lij", {192, 48, 48, 4}, 1, 1},
    {"192 cubed", "ik", "kj", "ij", {192, 192, 192}, 1, 1},
    {"baryon, first axis", "ik", "kjl", "ijl", {32, 32, 32, 32}, 1, 1},
    {"baryon, middle axis", "ik", "jkl", "jil", {32, 32, 32, 32}, 1, 1},
    {"baryon, last axis", "ik", "jlk", "jli", {32, 32, 32, 32}, 1, 1},
    {"8 x 24 baryon pairs", "ikl", "jkl", "ij", {32, 32, 32, 32}, 8, 24},
    {"the same, crossed axes", "kli", "ljk", "ij", {32, 32, 32, 32}, 8, 24},
    {"24 x 24 traces of 512", "ij", "ij", "", {512, 512}, 24, 24},
    {"23 x 23 of 192, turned", "ij", "ji", "", {192, 192}, 23, 23},
};

enum { ROUNDS = 16 };
static const double round_flops = 2e8;

static int64_t stride_in(const shape *s, const char *axes, char letter)
{
    const char *at = letter ? strchr(axes, letter) : NULL;
    if (letter && !at)
        return 0;
    int64_t stride = 1;
    for (at = at ? at + 1 : axes; *at; at++)
        stride *= s->lengths[*at - 'i'];
    return stride;
}

static ql_plan plan_of(ql_arena *arena, const shape *s)
{
    ql_loop *loops = QL_NEW(arena, ql_loop, QL_COUNT(s->lengths));
    uint32_t loop_count = 0;
    for (char letter = 'i'; s->lengths[loop_count]; letter++, loop_count++)
        loops[loop_count] = (ql_loop){s->lengths[loop_count], stride_in(s, s->out, letter), stride_in(s, s->a, letter),
                                      stride_in(s, s->b, letter)};
    uint32_t leaves = s->as + s->bs;
    uint32_t products = s->as * s->bs;
    ql_node *nodes = QL_NEW(arena, ql_node, leaves + products);
    ql_term *terms = QL_NEW(arena, ql_term, products);
    for (uint32_t i = 0; i < leaves; i++)
        nodes[i] = (ql_node){QL_NODE_STORED, .elements = stride_in(s, i < s->as ? s->a : s->b, 0), .base = QL_NONE};
    for (uint32_t i = 0; i < products; i++) {
        terms[i] = (ql_term){1, {.node = i / s->bs}, {.node = s->as + i % s->bs}, 0, 0, loop_count, true};
        nodes[leaves + i] =
            (ql_node){QL_NODE_COMPUTED, .elements = stride_in(s, s->out, 0), .first = i, .count = 1, .base = QL_NONE};
    }
    return (ql_plan){.loops = loops, .terms = terms, .nodes = nodes, .node_count = leaves + products};
}

static void fill(void *numbers, int64_t count, ql_precision precision)
{
    uint64_t seed = 1;
    for (int64_t i = 0; i < 2 * count; i++) {
        double number = ql_unit_interval(ql_random(&seed)) - 0.5;
        if (precision == QL_SINGLE)
            ((float *)numbers)[i] = (float)number;
        else
            ((double *)numbers)[i] = number;
    }
}

enum { TRANSPOSED = 1, THREE_PRODUCTS = 2, BLAS_FORMS = 4 };

static void call_blas(ql_precision precision, int form, ql_product_size size, const void *a, const void *b, void *out)
{
    static const double double_factors[] = {1, 0, 0, 0};
    static const float single_factors[] = {1, 0, 0, 0};
    int rows = (int)size.rows;
    int columns = (int)size.columns;
    int depth = (int)size.depth;
    CBLAS_TRANSPOSE reading = form & TRANSPOSED ? CblasTrans : CblasNoTrans;
    int leading = form & TRANSPOSED ? depth : rows;
    if (precision == QL_SINGLE)
        (form & THREE_PRODUCTS ? cblas_cgemm3m : cblas_cgemm)(CblasColMajor, reading, CblasNoTrans, rows, columns,
                                                              depth, single_factors, a, leading, b, depth,
                                                              single_factors + 2, out, rows);
    else
        (form & THREE_PRODUCTS ? cblas_zgemm3m : cblas_zgemm)(CblasColMajor, reading, CblasNoTrans, rows, columns,
                                                              depth, double_factors, a, leading, b, depth,
                                                              double_factors + 2, out, rows);
}

typedef struct trial {
    const shape *shape;
    ql_device *device;
    ql_plan plan;
    ql_address *homes; /* By node. */
} trial;

/* The operands of each side lie one after another, and so make one matrix. */
static void run_blas(const trial *t, int form)
{
    const ql_plan *plan = &t->plan;
    const shape *s = t->shape;
    char *pool = t->device->ops->map(t->device, 0, 0);
    ql_product_size size = ql_product_size_of(plan->terms, plan->loops);
    bool swapped = plan->nodes[0].elements < plan->nodes[s->as].elements;
    size.rows *= swapped ? s->bs : s->as;
    size.columns *= swapped ? s->as : s->bs;
    call_blas(t->device->precision, form, size, pool + t->homes[swapped ? s->as : 0],
              pool + t->homes[swapped ? 0 : s->as], pool + t->homes[s->as + s->bs]);
}

static double thread_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Alternates the two, and keeps the best round of each. */
static ql_status compare(const trial *t, const ql_kernel *kernel, const ql_address *addresses, ql_error *err)
{
    int repeats = (int)(round_flops / kernel->step->flops) + 1;
    double ours = 0;
    double theirs = 0;
    for (int round = 0; round < ROUNDS; round++) {
        double start = thread_seconds();
        for (int i = 0; i < repeats; i++)
            QL_TRY(ql_device_run(t->device, 0, kernel, addresses, err));
        double middle = thread_seconds();
        for (int i = 0; i < repeats; i++)
            run_blas(t, round % BLAS_FORMS);
        double end = thread_seconds();
        ours = QL_MAX(ours, 1e-9 * repeats * kernel->step->flops / (middle - start));
        theirs = QL_MAX(theirs, 1e-9 * repeats * kernel->step->flops / (end - middle));
    }
    ql_product_size size = ql_product_size_of(t->plan.terms, t->plan.loops);
    printf("%-24s %5lld x %4lld x %6lld %8.1f %9.1f %6.2f\n", t->shape->name, (long long)size.rows,
           (long long)size.columns, (long long)size.depth, ours, theirs, ours / theirs);
    return QL_OK;
}

static ql_status run_trial(ql_arena *arena, void *context, ql_error *err)
{
    trial *t = context;
    ql_device *device = t->device;
    t->plan = plan_of(arena, t->shape);
    t->homes = QL_NEW(arena, ql_address, t->plan.node_count + 1);
    ql_ids order = {0};
    int64_t element_bytes = (int64_t)ql_element_bytes(device->precision);
    for (uint32_t i = 0; i < t->plan.node_count; i++) {
        int64_t bytes = t->plan.nodes[i].elements * element_bytes;
        t->homes[i + 1] = t->homes[i] + (bytes + QL_ALIGNMENT - 1) / QL_ALIGNMENT * QL_ALIGNMENT;
        if (t->plan.nodes[i].kind == QL_NODE_COMPUTED)
            QL_PUSH(arena, &order, i);
    }
    ql_steps steps;
    ql_lower_options options = {device->precision, INT64_MAX, INT64_MAX, .work_bytes = ql_cpu_work_bytes};
    QL_TRY(ql_lower(arena, &t->plan, order.items, order.count, &options, &steps, err));
    if (steps.count != 1)
        return ql_fail(err, QL_ERR_INTERNAL, "%s is not one step", t->shape->name);
    const ql_step *step = steps.items;
    ql_address *addresses = QL_NEW(arena, ql_address, ql_step_address_count(step));
    for (size_t i = 0; i < step->input_count; i++)
        addresses[i] = t->homes[step->inputs[i]];
    for (size_t i = 0; i < step->output_count; i++)
        addresses[step->input_count + i] = t->homes[step->outputs[i].node];
    int64_t work = addresses[ql_step_address_count(step) - 1] = t->homes[t->plan.node_count];
    QL_TRY(device->ops->reserve(device, work + step->work_bytes, err));
    fill(device->ops->map(device, 0, work), work / element_bytes, device->precision);

    ql_kernel *kernel;
    QL_TRY(device->ops->prepare(device, step, &kernel, err));
    ql_status status = compare(t, kernel, addresses, err);
    device->ops->release(device, kernel);
    return status;
}

static ql_status print_table(ql_arena *arena, const ql_cpu_options *options, const char *words, ql_error *err)
{
    ql_device *device;
    QL_TRY(ql_cpu_create(options, &device, err));
    printf("%-24s %21s %8s %9s %6s\n", "Gflop/s", "rows x columns x depth", "ours", "OpenBLAS", "ratio");
    ql_status status = QL_OK;
    for (size_t i = 0; i < QL_COUNT(shapes) && status == QL_OK; i++)
        if (strstr(shapes[i].name, words))
            status = ql_arena_run(arena, run_trial, &(trial){.shape = &shapes[i], .device = device}, err);
    ql_device_destroy(device);
    return status;
}

static ql_status print_zgemm_rate(ql_arena *arena, void *seconds, ql_error *err)
{
    (void)err;
    const int64_t side = 768;
    ql_complex *matrices = QL_NEW(arena, ql_complex, (size_t)(3 * side * side));
    fill(matrices, 3 * side * side, QL_DOUBLE);
    double start = ql_seconds();
    double flops = 0;
    do {
        call_blas(QL_DOUBLE, 0, (ql_product_size){1, side, side, side}, matrices, matrices + side * side,
                  matrices + 2 * side * side);
        flops += 8.0 * (double)(side * side * side);
    } while (ql_seconds() - start < strtod(seconds, NULL));
    printf("%.2f\n", 1e-9 * flops / (ql_seconds() - start));
    return QL_OK;
}

int main(int argc, char **argv)
{
    static ql_error err;
    ql_arena *arena = ql_arena_create();
    if (!arena)
        return EXIT_FAILURE;
    openblas_set_num_threads(1);
    ql_cpu_options options = {.precision = argc > 1 && strcmp(argv[1], "single") == 0 ? QL_SINGLE : QL_DOUBLE,
                              .queue_count = 1,
                              .kernels = argc > 2 ? argv[2] : NULL};
    ql_status status = argc > 2 && strcmp(argv[1], "zgemm") == 0
                           ? ql_arena_run(arena, print_zgemm_rate, argv[2], &err)
                           : print_table(arena, &options, argc > 3 ? argv[3] : "", &err);
    if (status != QL_OK)
        fprintf(stderr, "%s\n", err.message);
    ql_arena_destroy(arena);
    return status == QL_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
