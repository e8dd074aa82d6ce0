/* What each method would cost for a launch group of products, in time and in work space.
 *
 * The rates are an H100's, in double precision. They only rank the methods, so other cards use them too; grids are
 * sized by the card's own count of processors. */
#include "gpu/recipe/matrices.h"
#include "ir/machine.h"

#include <math.h>

static ql_machine h100(void)
{
    return ql_machine_of(true, QL_DOUBLE);
}

double ql_gpu_launch_seconds(void)
{
    return h100().step_seconds;
}

/* To read or write one element. */
static double element_seconds(void)
{
    return (double)sizeof(ql_complex) / h100().memory_bytes;
}

static const double cache_seconds = 16 / 5e12;
static const double pointer_seconds = 2e-9; /* For each matrix of a batch. */

/* Our kernels for matrix products, from QL_GPU_PRODUCT_16 on. */
static const struct tile_model {
    double flops, plain_flops; /* A second, counting 8 for a multiply-add: with tensor cores, and without. */
    double overhead;           /* A tile takes as long as if its depth were greater by this. */
    int resident;              /* Blocks on one processor. */
} tile_models[] = {{30e12, 12e12, 128, 4}, {45e12, 20e12, 48, 3}, {50e12, 25e12, 20, 2}};

static const double WIDEST_SPREAD = 0x1p100; /* Of coefficients whose quotients single precision can still hold. */

enum {
    THREADS_TO_FILL = 512, /* One processor, with our plain kernel. */
    GEMM_TILE = 64,        /* The side of the result that one processor takes. */
    GEMM_OVERHEAD = 16,    /* A matrix product takes as long as if each side were longer by this. */
    SHORTEST_PART = 256,   /* Of the depth, for a matrix product. */
    SHORTEST_SHARE = 4096, /* The same for our plain kernel. */
    ROUNDS = 8,            /* Of blocks on each processor, so that the last round matters little. */
    COALESCED_RUN = 4,     /* Shorter runs of elements take as long as this one. */
    MOST_MATRICES = 1 << 18,
    WORK_ALIGNMENT = 16 /* In elements. */
};

/* The stride of the index that these axes make in this order, or -1 if they are no single run. */
static int64_t run_stride(const ql_gpu_axes *axes, int operand)
{
    for (int i = 1; i < axes->count; i++)
        if (axes->axis[i].stride[operand] != axes->axis[i - 1].stride[operand] * axes->axis[i - 1].length)
            return -1;
    return axes->count ? axes->axis[0].stride[operand] : 0;
}

static bool is_column_major(const ql_gpu_axes *fast, const ql_gpu_axes *slow, int operand, int64_t *leading)
{
    int64_t height = ql_gpu_length(fast);
    *leading = slow->count ? run_stride(slow, operand) : height;
    return (fast->count == 0 || run_stride(fast, operand) == 1) && *leading >= height;
}

/* cuBLAS cannot conjugate without transposing. */
bool ql_gpu_as_matrix(const ql_gpu_axes role[QL_GPU_ROLES], int operand, bool conjugated, ql_gpu_reading *reading,
                      int64_t *leading)
{
    const ql_gpu_axes *first = &role[operand == QL_GPU_B ? QL_GPU_DEPTH : QL_GPU_ROWS];
    const ql_gpu_axes *second = &role[operand == QL_GPU_A ? QL_GPU_DEPTH : QL_GPU_COLUMNS];
    *reading = QL_GPU_AS_STORED;
    if (!conjugated && is_column_major(first, second, operand, leading))
        return true;
    *reading = conjugated ? QL_GPU_ADJOINT : QL_GPU_TRANSPOSED;
    return operand != QL_GPU_OUT && is_column_major(second, first, operand, leading);
}

/* Two operands share each index. It runs in the first one's order if that lets the first one stay in place. */
static void order_index(ql_gpu_axes *axes, int first, int second)
{
    ql_gpu_sort_axes(axes, first);
    if (run_stride(axes, first) < 0)
        ql_gpu_sort_axes(axes, second);
}

/* Leaves one axis in `axes`, and makes the others part of the batch. */
static void slice(ql_gpu_axes *axes, ql_gpu_axes *batch, int operand)
{
    ql_gpu_sort_axes(axes, operand);
    int kept = 0;
    for (int i = 1; i < axes->count && axes->axis[0].stride[operand] != 1; i++)
        if (axes->axis[i].length > axes->axis[kept].length)
            kept = i;
    for (int i = 0; i < axes->count; i++)
        if (i != kept)
            ql_gpu_append_axis(batch, axes->axis[i]);
    axes->axis[0] = axes->axis[kept];
    axes->count = QL_MIN(axes->count, 1);
}

static void assign_roles(ql_gpu_estimate *estimate, const ql_gpu_axes *axes)
{
    ql_gpu_axes *role = estimate->role;
    for (int i = 0; i < axes->count; i++)
        ql_gpu_append_axis(&role[ql_gpu_role_of(&axes->axis[i])], axes->axis[i]);
    if (estimate->method == QL_GPU_SLICED) {
        slice(&role[QL_GPU_ROWS], &role[QL_GPU_BATCH], QL_GPU_OUT);
        slice(&role[QL_GPU_COLUMNS], &role[QL_GPU_BATCH], QL_GPU_B);
    }
    if (estimate->method == QL_GPU_TILED || estimate->method == QL_GPU_GATHERED) {
        ql_gpu_sort_axes(&role[QL_GPU_ROWS], ql_gpu_is_along_depth(role, QL_GPU_A) ? QL_GPU_OUT : QL_GPU_A);
        ql_gpu_sort_axes(&role[QL_GPU_COLUMNS], ql_gpu_is_along_depth(role, QL_GPU_B) ? QL_GPU_OUT : QL_GPU_B);
        ql_gpu_sort_axes(&role[QL_GPU_DEPTH], ql_gpu_is_along_depth(role, QL_GPU_A) ? QL_GPU_A : QL_GPU_B);
        ql_gpu_interleave_axes(&role[QL_GPU_DEPTH]);
        return;
    }
    order_index(&role[QL_GPU_ROWS], QL_GPU_A, QL_GPU_OUT);
    order_index(&role[QL_GPU_COLUMNS], QL_GPU_B, QL_GPU_OUT);
    order_index(&role[QL_GPU_DEPTH], QL_GPU_A, QL_GPU_B);
}

/* Counts of elements are doubles until they are known to be of a size that memory can hold. */
static int64_t work_space(double elements)
{
    return ql_gpu_divide_up((int64_t)fmin(elements, 0x1p52), WORK_ALIGNMENT) * WORK_ALIGNMENT;
}

/* Of all the distinct operands on one side. */
static double operand_elements(const ql_gpu_operand_table *operand_table, ql_gpu_method method, int operand)
{
    double elements = (double)ql_gpu_operands_for(operand_table, method, operand)->count;
    for (int i = 0; i < operand_table->group->axes.count; i++) {
        const ql_gpu_axis *axis = &operand_table->group->axes.axis[i];
        if (axis->stride[operand] != 0 || ql_gpu_role_of(axis) == QL_GPU_DEPTH)
            elements *= (double)axis->length;
    }
    return elements;
}

/* No method is faster than reading each operand once. */
static double reading_seconds(const ql_gpu_operand_table *operand_table, ql_gpu_method method)
{
    return (operand_elements(operand_table, method, QL_GPU_A) + operand_elements(operand_table, method, QL_GPU_B)) *
           element_seconds();
}

/* For our own kernels, which can cut the depth anywhere. */
static int64_t parts_of_at_least(int64_t shortest, int64_t depth, double wanted)
{
    int64_t parts = QL_MAX(1, QL_MIN(depth / shortest, (int64_t)wanted));
    return parts > QL_GPU_FOLDED_PARTS ? parts - parts % QL_GPU_FOLDED_PARTS : parts;
}

static void estimate_own_kernel(ql_gpu_estimate *estimate, const ql_gpu_operand_table *operand_table, int64_t work)
{
    double filling = (double)operand_table->chip.processors * THREADS_TO_FILL;
    int64_t depth = ql_gpu_length(&estimate->role[QL_GPU_DEPTH]);
    double products = (double)ql_gpu_length(&operand_table->group->axes) * (double)operand_table->group->count;
    double results =
        products / (double)depth / (double)operand_table->group->count * (double)operand_table->target_count;
    double threads = results * (double)ql_gpu_team_for(depth);
    estimate->parts =
        parts_of_at_least(SHORTEST_SHARE, depth, fmin(ROUNDS * filling / threads, (double)work / results));
    double rounds = threads * (double)estimate->parts / filling;
    double loads = fmax(2 * products * cache_seconds, reading_seconds(operand_table, estimate->method));
    estimate->seconds = ql_gpu_launch_seconds() + loads * ceil(rounds) / rounds + results * element_seconds();
    if (estimate->parts > 1) {
        estimate->work[QL_GPU_OUT] = work_space(results * (double)estimate->parts);
        estimate->seconds += ql_gpu_launch_seconds();
    }
}

/* By how much going along these axes is slower than going through memory in order. The second may be the fast one,
 * if the first is short: see ql_gpu_interleave_axes. */
static double scatter_of(const ql_gpu_axes *axes, int operand)
{
    int fast = axes->count > 1 && axes->axis[0].stride[operand] != 1 && axes->axis[0].length <= COALESCED_RUN;
    int64_t run = axes->count && axes->axis[fast].stride[operand] == 1 ? axes->axis[fast].length : 1;
    return fmax(1, (double)COALESCED_RUN / (double)run);
}

/* `count` results of m x n, each the sum of `terms` products on average. */
typedef struct tiled_work {
    double m, n, count, terms, depth;
    double scatter[QL_GPU_OPERANDS];
    double reading_seconds;
} tiled_work;

static double tile_seconds(const tiled_work *w, ql_gpu_chip chip, ql_gpu_kernel kernel, double parts)
{
    const struct tile_model *model = &tile_models[kernel - QL_GPU_PRODUCT_16];
    double side = (double)ql_gpu_tile_side(kernel), down = ceil(w->m / side), across = ceil(w->n / side);
    double blocks = w->count * down * across * parts, each = ceil(blocks / chip.processors);
    if (blocks > INT32_MAX)
        return INFINITY;
    /* A processor is as fast as it can be only with several blocks, of which one computes while another waits. */
    double alone = 1 + 0.3 * fmax(0, model->resident - each) / (model->resident - 1);
    double arithmetic = each * chip.processors * alone * 8 * side * side *
                        (w->terms * w->depth / parts + model->overhead) /
                        (chip.lacks_tensor_cores ? model->plain_flops : model->flops);
    double loads =
        w->count * w->terms * w->depth * (w->m * across * w->scatter[QL_GPU_A] + w->n * down * w->scatter[QL_GPU_B]);
    double stores = w->count * w->m * w->n * parts * (parts > 1 ? 1 : w->scatter[QL_GPU_OUT]);
    double rounds = blocks / (chip.processors * model->resident);
    /* The cache and the memory work side by side, though not perfectly: of equals, the kernel that loads less wins. */
    double cached = loads * cache_seconds, uncached = w->reading_seconds + stores * element_seconds();
    double traffic = (fmax(cached, uncached) + 0.05 * fmin(cached, uncached)) * (1 + 0.3 / rounds);
    return ql_gpu_launch_seconds() + fmax(arithmetic, traffic);
}

static tiled_work tiled_work_of(const ql_gpu_estimate *estimate, const ql_gpu_operand_table *operand_table)
{
    const ql_gpu_axes *role = estimate->role;
    tiled_work w = {.m = (double)ql_gpu_length(&role[QL_GPU_ROWS]),
                    .n = (double)ql_gpu_length(&role[QL_GPU_COLUMNS]),
                    .count = (double)ql_gpu_length(&role[QL_GPU_BATCH]),
                    .terms = 1,
                    .depth = (double)ql_gpu_length(&role[QL_GPU_DEPTH]),
                    .scatter[QL_GPU_OUT] = 1,
                    .reading_seconds = reading_seconds(operand_table, estimate->method)};
    for (int side = 0; side < 2; side++) {
        int operand = QL_GPU_A + side;
        w.scatter[operand] =
            scatter_of(&role[ql_gpu_is_along_depth(role, operand) ? QL_GPU_DEPTH : QL_GPU_ROWS + side], operand);
    }
    if (estimate->method == QL_GPU_GATHERED) {
        w.m *= (double)operand_table->stacked[QL_GPU_A].count;
        w.n *= (double)operand_table->stacked[QL_GPU_B].count;
    } else {
        w.count *= (double)operand_table->target_count;
        w.terms = (double)operand_table->group->count / (double)operand_table->target_count;
        w.scatter[QL_GPU_OUT] =
            fmin(scatter_of(&role[QL_GPU_ROWS], QL_GPU_OUT), scatter_of(&role[QL_GPU_COLUMNS], QL_GPU_OUT));
    }
    return w;
}

/* Tries each size of tile, with the depth in 1, 2, 3, 4, 6, 9, 13, 16, 32, 48, ... parts. */
static void estimate_tiles(ql_gpu_estimate *estimate, const ql_gpu_operand_table *operand_table, int64_t work)
{
    tiled_work w = tiled_work_of(estimate, operand_table);
    bool is_gathered = estimate->method == QL_GPU_GATHERED;
    estimate->seconds = INFINITY;
    if (w.depth * (double)(is_gathered ? 1 : operand_table->group->count - operand_table->target_count + 1) >
            INT32_MAX ||
        (!is_gathered && operand_table->spread > WIDEST_SPREAD))
        return;
    int64_t most_parts = QL_MIN((int64_t)w.depth / SHORTEST_PART, (int64_t)4 * ROUNDS * operand_table->chip.processors);
    for (int64_t parts = 1; parts == 1 || parts <= most_parts;) {
        int64_t buffer = is_gathered || parts > 1 ? work_space(w.count * w.m * w.n * (double)parts) : 0;
        if (parts > 1 && buffer > QL_MIN(work, QL_GPU_MOST_WORK_BYTES / (int64_t)sizeof(ql_complex)))
            break;
        double adding =
            buffer ? ql_gpu_launch_seconds() + (double)buffer * (1 + 1 / (double)parts) * element_seconds() : 0;
        for (ql_gpu_kernel kernel = QL_GPU_PRODUCT_16; kernel <= QL_GPU_PRODUCT_64; kernel++) {
            double seconds = tile_seconds(&w, operand_table->chip, kernel, (double)parts) + adding;
            if (seconds < estimate->seconds) {
                estimate->seconds = seconds;
                estimate->kernel = kernel;
                estimate->parts = parts;
                estimate->work[QL_GPU_OUT] = buffer;
            }
        }
        parts += QL_MAX(parts / 2, parts < QL_GPU_FOLDED_PARTS ? 1 : QL_GPU_FOLDED_PARTS);
        parts -= parts > QL_GPU_FOLDED_PARTS ? parts % QL_GPU_FOLDED_PARTS : 0;
    }
}

/* The elements of an operand's copy in the work space, or 0 if it needs none. */
static int64_t operand_work(const ql_gpu_estimate *estimate, const ql_gpu_operand_table *operand_table, int operand)
{
    const ql_gpu_operands *operands = ql_gpu_operands_for(operand_table, estimate->method, operand);
    bool alike = operands->conjugated_count == 0 || operands->conjugated_count == operands->count;
    bool apart = estimate->method != QL_GPU_STACKED || operands->count == 1;
    ql_gpu_reading reading;
    int64_t leading;
    if (alike && apart && ql_gpu_as_matrix(estimate->role, operand, operands->conjugated_count > 0, &reading, &leading))
        return 0;
    return work_space(operand_elements(operand_table, estimate->method, operand));
}

/* A batch of products needs equal parts. */
static int64_t parts_to_fill(int64_t depth, double wanted)
{
    int64_t parts = QL_MIN(depth / SHORTEST_PART, (int64_t)wanted);
    while (parts > 1 && depth % parts != 0)
        parts--;
    return QL_MAX(parts, 1);
}

static void estimate_gemms(ql_gpu_estimate *estimate, const ql_gpu_operand_table *operand_table)
{
    const ql_gpu_axes *role = estimate->role;
    bool stacked = estimate->method == QL_GPU_STACKED;
    double m = (double)ql_gpu_length(&role[QL_GPU_ROWS]), n = (double)ql_gpu_length(&role[QL_GPU_COLUMNS]);
    double count = (double)ql_gpu_length(&role[QL_GPU_BATCH]);
    if (stacked) {
        m *= (double)operand_table->stacked[QL_GPU_A].count;
        n *= (double)operand_table->stacked[QL_GPU_B].count;
    } else {
        count *= (double)operand_table->group->count;
    }
    ql_gpu_reading reading;
    int64_t leading, depth = ql_gpu_length(&role[QL_GPU_DEPTH]);
    bool buffered = stacked || estimate->method == QL_GPU_BUFFERED ||
                    !ql_gpu_as_matrix(role, QL_GPU_OUT, false, &reading, &leading);
    double calls = buffered ? 1 : (double)operand_table->call_count;
    if (operand_table->is_misaligned) /* Each evenly spaced run of matrices is then a call. */
        calls = fmax(calls, count / (role[QL_GPU_BATCH].count ? (double)role[QL_GPU_BATCH].axis[0].length : 1));
    double tiles = count * ceil(m / GEMM_TILE) * ceil(n / GEMM_TILE) / calls;
    if (buffered)
        estimate->parts = parts_to_fill(depth, 2 * operand_table->chip.processors / tiles);
    double parts = (double)estimate->parts;

    estimate->work[QL_GPU_OUT] = buffered ? work_space(count * parts * m * n) : 0;
    estimate->work[QL_GPU_A] = operand_work(estimate, operand_table, QL_GPU_A);
    estimate->work[QL_GPU_B] = operand_work(estimate, operand_table, QL_GPU_B);
    double volume = (m + GEMM_OVERHEAD) * (n + GEMM_OVERHEAD) * ((double)depth / parts + GEMM_OVERHEAD);
    double each = 8 * volume / h100().flops / fmin(1, tiles * parts / operand_table->chip.processors) + pointer_seconds;
    double products = fmax(count * parts * each, reading_seconds(operand_table, estimate->method));
    estimate->seconds = count * parts > MOST_MATRICES ? INFINITY : calls * ql_gpu_launch_seconds() + products;
    for (int operand = 0; operand < QL_GPU_OPERANDS; operand++)
        if (estimate->work[operand])
            estimate->seconds += ql_gpu_launch_seconds() + 2 * (double)estimate->work[operand] * element_seconds();
}

ql_gpu_estimate ql_gpu_estimate_of(const ql_gpu_operand_table *operand_table, ql_gpu_method method, int64_t work)
{
    ql_gpu_estimate estimate = {.method = method, .parts = 1};
    assign_roles(&estimate, &operand_table->group->axes);
    if (method == QL_GPU_OWN_KERNEL)
        estimate_own_kernel(&estimate, operand_table, work);
    else if (method == QL_GPU_TILED || method == QL_GPU_GATHERED)
        estimate_tiles(&estimate, operand_table, work);
    else
        estimate_gemms(&estimate, operand_table);
    return estimate;
}

ql_gpu_estimate ql_gpu_fastest(const ql_gpu_operand_table *operand_table, ql_gpu_method end, int64_t work)
{
    ql_gpu_estimate best = ql_gpu_estimate_of(operand_table, QL_GPU_OWN_KERNEL, 0);
    for (ql_gpu_method method = QL_GPU_OWN_KERNEL; method < end; method++) {
        ql_gpu_estimate next = ql_gpu_estimate_of(operand_table, method, work);
        if (next.seconds < best.seconds && ql_gpu_work_of(&next) <= work)
            best = next;
    }
    return best;
}
