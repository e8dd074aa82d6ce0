#include "cpu/jobs.h"

enum {
    TILE_FLOPS = 8 << 20, /* About 150 microseconds: far more than it takes to wake a worker. */
    /* More tiles than workers even out the loads, but pack shared operands more often, so they must be larger. */
    LARGE_TILE_FLOPS = 256 << 20,
    LARGE_TILES_PER_WORKER = 8,
    FEW_ELEMENTS = 16,       /* Sums of tensors this small are not worth sorting. */
    FEW_MULTIPLY_ADDS = 128, /* Nor are such products worth packing. */
    LEAST_DOT_DEPTH = 32,
    MOST_DOTS = 12, /* In one matrix. A larger one is better off with the product kernel. */
    LEAST_ROWS = 4,
    LEAST_BLAS_SIDE = 12
};

typedef enum method { PLAIN, SUMS, DOTS, PRODUCTS } method;

void ql_add_job(ql_cpu_job_list *list, double (*run)(const void *, const ql_site *), const void *data, size_t size)
{
    QL_PUSH(list->scratch, &list->jobs, (ql_cpu_job){run, ql_arena_copy(list->arena, data, 1, size)});
}

void ql_end_tile(ql_cpu_job_list *list)
{
    ql_ids *ends = &list->tile_ends;
    if (list->jobs.count == (ends->count ? ends->items[ends->count - 1] : 0))
        return;
    QL_PUSH(list->scratch, ends, (uint32_t)list->jobs.count);
    list->open_tiles++;
}

void ql_end_stage(ql_cpu_job_list *list)
{
    ql_end_tile(list);
    ql_ids *counts = &list->tile_counts;
    if (list->open_tiles == 1 && counts->count && counts->items[counts->count - 1] == 1)
        list->tile_ends.items[--list->tile_ends.count - 1] = (uint32_t)list->jobs.count;
    else if (list->open_tiles)
        QL_PUSH(list->scratch, counts, list->open_tiles);
    list->open_tiles = 0;
}

int64_t ql_tiles_for(const ql_cpu_job_list *list, double flops)
{
    if (list->workers <= 1 || flops < 2.0 * TILE_FLOPS)
        return 1;
    double small = fmin(flops / TILE_FLOPS, list->workers);
    double large = fmin(flops / LARGE_TILE_FLOPS, (double)LARGE_TILES_PER_WORKER * list->workers);
    int64_t tiles = (int64_t)fmax(small, large);
    return tiles > list->workers ? tiles - tiles % list->workers : tiles;
}

size_t ql_first_term_of_tile(const ql_op *op, int64_t tile, int64_t tiles)
{
    size_t first = (size_t)ql_part_start((int64_t)op->term_count, tile, tiles);
    while (first > 0 && first < op->term_count && op->terms[first].out == op->terms[first - 1].out)
        first++;
    return first;
}

static method method_for(const ql_op *op, const ql_loop *loops)
{
    if (op->kind == QL_OP_SUMS) {
        for (size_t i = 0; i < op->term_count; i++) {
            ql_product_size size = ql_product_size_of(&op->terms[i].term, loops);
            if (size.rows > FEW_ELEMENTS)
                return SUMS;
        }
        return PLAIN;
    }
    ql_product_size size = ql_product_size_of(&op->terms[0].term, loops);
    if (size.rows * size.columns <= MOST_DOTS && size.depth >= LEAST_DOT_DEPTH)
        return DOTS;
    if (size.rows < LEAST_ROWS || size.rows * size.columns <= FEW_MULTIPLY_ADDS / size.depth)
        return PLAIN;
    return PRODUCTS;
}

static void add_any_products(ql_cpu_job_list *list, const ql_op *op)
{
    ql_product_size size = ql_product_size_of(&op->terms[0].term, list->step->loops);
    if (list->gemm && QL_MIN(size.columns, size.depth) >= LEAST_BLAS_SIDE)
        ql_add_blas_products(list, op);
    else
        ql_add_products(list, op);
}

void ql_jobs_of_step(ql_cpu_job_list *list)
{
    static void (*const add[])(ql_cpu_job_list *, const ql_op *) = {
        [PLAIN] = ql_add_plain, [SUMS] = ql_add_sums, [DOTS] = ql_add_dots, [PRODUCTS] = add_any_products};
    for (size_t i = 0; i < list->step->op_count; i++)
        add[method_for(&list->step->ops[i], list->step->loops)](list, &list->step->ops[i]);
}

int64_t ql_jobs_work_bytes(const ql_step *step)
{
    int64_t bytes = 0;
    for (const ql_op *op = step->ops; op < step->ops + step->op_count; op++) {
        if (op->kind != QL_OP_PRODUCTS || method_for(op, step->loops) != DOTS)
            continue;
        int64_t needed = ql_dots_work_bytes(op, ql_product_size_of(&op->terms[0].term, step->loops));
        bytes = QL_MAX(bytes, needed);
    }
    return bytes;
}
