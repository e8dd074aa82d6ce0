/* What check.sh needs on a node without Python.
 *
 *     gpu_probe rate SIDE             the flop/s of cublasZgemm on square matrices and the card's name, and then
 *                                     the rates of batches shaped like those of mesons and of baryons
 *     gpu_probe difference A.h5 B.h5  the largest error of A's correlators, each relative to the largest value in B's
 */
#include "gpu/runtime/state.h"
#include "io/results/read.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { LONGEST_SIDE = 1 << 16, REPEATS = 12, LIST_BYTES = 1 << 16 };

typedef struct probe {
    char **arguments;
    ql_reader found, expected;
    ql_device *device;
} probe;

static ql_status print_difference(ql_arena *arena, void *context, ql_error *err)
{
    probe *p = context;
    QL_TRY(ql_reader_open(arena, p->arguments[0], &p->found, err));
    QL_TRY(ql_reader_open(arena, p->arguments[1], &p->expected, err));
    QL_TRY(ql_reader_list(&p->expected, NULL, 0, err));
    const ql_contents *contents = &p->expected.contents;
    double worst = contents->correlator_count ? 0 : INFINITY;
    for (size_t c = 0; c < contents->correlator_count; c++) {
        const ql_correlator *correlator = &contents->correlators[c];
        size_t count = ql_contents_values(contents, correlator);
        ql_complex *found = QL_NEW(arena, ql_complex, count), *expected = QL_NEW(arena, ql_complex, count);
        QL_TRY(ql_reader_values(&p->found, correlator, found, err));
        QL_TRY(ql_reader_values(&p->expected, correlator, expected, err));
        double error = 0, scale = 0;
        for (size_t i = 0; i < count; i++) {
            double off = cabs(found[i] - expected[i]);
            error = isnan(off) ? INFINITY : fmax(error, off);
            scale = fmax(scale, cabs(expected[i]));
        }
        worst = fmax(worst, error / (scale > 0 ? scale : 1));
    }
    printf("%.1e\n", fmin(worst, 1e99)); /* Not every awk reads "inf". */
    return QL_OK;
}

/* `count` products of matrices that lie one after another in the pool, which holds 3 side^2 numbers and then a list. */
typedef struct trial {
    int64_t side, m, n, k, count;
} trial;

/* A batch goes through a list of pointers, as most of a job's products do. */
static ql_status bind_trial(ql_arena *arena, ql_gpu *gpu, trial t, ql_gpu_bound_gemm *bound, ql_error *err)
{
    ql_gpu_gemm gemm = {.m = t.m, .n = t.n, .k = t.k, .alpha = 1, .overwrites = true, .leading = {t.m, t.m, t.k}};
    const int64_t sizes[] = {t.m * t.n, t.m * t.k, t.k * t.n}, thirds[] = {2, 0, 1}, third = t.side * t.side;
    ql_complex *pool = gpu->pool;
    void **list = QL_NEW(arena, void *, QL_GPU_OPERANDS *(size_t)t.count), **on_device = (void **)(pool + 3 * third);
    *bound = (ql_gpu_bound_gemm){QL_COPY(arena, &gemm, 1), QL_DOUBLE, .count = t.count, .listed = t.count > 1};
    for (int operand = 0; operand < QL_GPU_OPERANDS; operand++) {
        for (int64_t i = 0; i < t.count; i++) /* Operands are shared where they would not fit. */
            list[operand * t.count + i] =
                pool + thirds[operand] * third + i % (third / sizes[operand]) * sizes[operand];
        bound->at[operand] = bound->listed ? on_device + operand * t.count : list[operand];
    }
    return ql_gpu_upload(&gpu->staging, gpu->streams.stream[0].stream, (char *)on_device, (const char *)list,
                         QL_GPU_OPERANDS * (size_t)t.count * sizeof *list, err);
}

/* The best of a few. 0 if no time passes. */
static ql_status measure(ql_arena *arena, ql_gpu *gpu, trial t, double *rate, ql_error *err)
{
    const ql_gpu_stream *stream = gpu->streams.stream;
    ql_gpu_bound_gemm bound;
    QL_TRY(bind_trial(arena, gpu, t, &bound, err));
    double best = INFINITY;
    for (int i = 0; i < REPEATS; i++) {
        double before = gpu->watch.seconds, after;
        QL_TRY(ql_gpu_stopwatch_start(&gpu->watch, stream->stream, err));
        QL_TRY(ql_gpu_multiply(&gpu->streams.blas, stream->handle, &bound, err));
        QL_TRY(ql_gpu_stopwatch_stop(&gpu->watch, stream->stream, err));
        QL_TRY(ql_gpu_stopwatch_read(&gpu->watch, &after, err));
        best = fmin(best, after - before);
    }
    *rate = best > 0 ? 8 * (double)(t.m * t.n) * (double)(t.k * t.count) / best : 0;
    return QL_OK;
}

/* Random numbers, because zeros draw less power and so run faster. */
static ql_status fill_pool(ql_arena *arena, ql_gpu *gpu, int64_t side, ql_error *err)
{
    int64_t bytes = side * side * (int64_t)sizeof(ql_complex);
    size_t count = 2 * (size_t)bytes / sizeof(double);
    double *operands = QL_NEW(arena, double, count);
    uint64_t seed = 1;
    for (size_t i = 0; i < count; i++)
        operands[i] = ql_unit_interval(ql_random(&seed)) - 0.5;
    QL_TRY(gpu->device.ops->reserve(&gpu->device, 3 * bytes + LIST_BYTES, err));
    return ql_gpu_upload(&gpu->staging, gpu->streams.stream[0].stream, gpu->pool, (const char *)operands,
                         2 * (size_t)bytes, err);
}

static ql_status print_rates(ql_arena *arena, void *context, ql_error *err)
{
    probe *p = context;
    int64_t side = strtoll(p->arguments[0], NULL, 10), meson = QL_MAX(side / 8, 1), baryon = QL_MAX(side / 64, 1);
    if (side < 1 || side > LONGEST_SIDE)
        return ql_fail(err, QL_ERR_INPUT, "the side must be from 1 to %d", LONGEST_SIDE);
    ql_gpu_card card;
    QL_TRY(ql_gpu_find(0, &card, err));
    QL_TRY(ql_gpu_open(&card, &(ql_gpu_options){.queue_count = 1}, &p->device, err));
    QL_TRY(fill_pool(arena, (ql_gpu *)p->device, side, err));
    const trial trials[] = {{side, side, side, side, 1},
                            {side, meson, meson, meson, QL_MIN(side, 64)},
                            {side, baryon, baryon, side, QL_MIN(side, 4 * card.processors)}};
    for (const trial *t = trials; t < trials + QL_COUNT(trials); t++) {
        double rate;
        QL_TRY(measure(arena, (ql_gpu *)p->device, *t, &rate, err));
        if (t == trials)
            printf("%.4e %s\n", rate, card.name);
        printf("cuBLAS does %lld of %lld x %lld x %lld at %.1f Tflop/s\n", (long long)t->count, (long long)t->m,
               (long long)t->n, (long long)t->k, rate / 1e12);
    }
    return QL_OK;
}

int main(int argc, char **argv)
{
    bool rate = argc == 3 && strcmp(argv[1], "rate") == 0;
    if (!rate && (argc != 4 || strcmp(argv[1], "difference") != 0)) {
        fputs("usage: gpu_probe rate SIDE | difference A.h5 B.h5\n", stderr);
        return 2;
    }
    probe p = {.arguments = argv + 2};
    ql_arena *arena = ql_arena_create();
    ql_error err = {.message = "out of memory"};
    bool done = arena && ql_arena_run(arena, rate ? print_rates : print_difference, &p, &err) == QL_OK;
    if (!done)
        fprintf(stderr, "%s\n", err.message);
    ql_reader_close(&p.found);
    ql_reader_close(&p.expected);
    ql_device_destroy(p.device);
    ql_arena_destroy(arena);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
