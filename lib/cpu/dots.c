/* Batches of traces, and of products with a tiny result. A lone dot product waits on memory, so those that share
 * operands advance together, a stretch of the depth at a time. The sums are kept in double precision in the step's
 * work space; a second stage scales and delivers them. */
#include "base/hash.h"
#include "cpu/dot_block.h"

enum {
    PART_DEPTH = 2048,
    MOST_PARTS = 16, /* Of the depth, for different workers. They depend on the op alone, and so do the results. */
    SLOWNESS = 2     /* Beside a large product. */
};

/* A grid of single dot products: each cell's out is one element. */
typedef struct dots_plan {
    ql_grid grid;
    const ql_dot_block *blocks;
    int64_t block_count, parts;
} dots_plan;

/* A range of the pairs (part, block). */
typedef struct dots_job {
    const dots_plan *plan;
    int64_t first, end;
} dots_job;

static int64_t parts_of(int64_t depth)
{
    return QL_MAX(1, QL_MIN(depth / PART_DEPTH, MOST_PARTS));
}

int64_t ql_dots_work_bytes(const ql_op *op, ql_product_size size)
{
    int64_t dots = (int64_t)op->term_count * size.batch * size.rows * size.columns;
    return dots * parts_of(size.depth) * (int64_t)sizeof(ql_complex);
}

static ql_complex *partial_sums(const dots_plan *plan, const ql_site *site, int64_t part)
{
    uint32_t work = (uint32_t)ql_step_address_count(site->step) - 1;
    return (ql_complex *)ql_element_at(site, work, 0) + (size_t)part * plan->grid.cell_count;
}

static double run_dots(const void *data, const ql_site *site)
{
    const dots_job *job = data;
    const dots_plan *plan = job->plan;
    double flops = 0;
    for (int64_t at = job->first; at < job->end; at++) {
        int64_t part = at / plan->block_count;
        ql_complex *sums = partial_sums(plan, site, part);
        flops += ql_sum_dot_block(&plan->blocks[at % plan->block_count], part, plan->parts, sums, site);
    }
    return flops;
}

static double run_delivery(const void *data, const ql_site *site)
{
    const dots_plan *plan = ((const dots_job *)data)->plan;
    for (size_t i = 0; i < plan->grid.cell_count; i++) {
        const ql_cell *cell = &plan->grid.cells[i];
        const ql_view *out = &plan->grid.outs[cell->out];
        ql_complex sum = 0;
        for (int64_t part = 0; part < plan->parts; part++)
            sum += partial_sums(plan, site, part)[i];
        if (cell->conjugated)
            sum = conj(sum);
        site->simd->deliver(ql_element_at(site, out->tensor, out->offset), cell->coefficient * sum, cell->overwrites);
    }
    return 0;
}

/* One view for each batch, each of `firsts` along the first index, and each of `seconds` along the second. */
static const ql_view *split_views(ql_arena *arena, const ql_view *views, size_t count, int64_t batches, int64_t firsts,
                                  int64_t seconds)
{
    ql_view *split = QL_NEW(arena, ql_view, count * (size_t)(batches * firsts * seconds));
    ql_view *next = split;
    for (const ql_view *view = views; view < views + count; view++)
        for (int64_t i = 0; i < batches * firsts * seconds; i++, next++) {
            *next = *view;
            next->offset += ql_offset_of(view->layout->batch, i / seconds / firsts) +
                            ql_offset_of(view->layout->first, i / seconds % firsts) +
                            ql_offset_of(view->layout->second, i % seconds);
        }
    return split;
}

static ql_grid split_into_dots(ql_arena *arena, const ql_grid *grid)
{
    ql_product_size size = grid->size;
    int64_t each = size.batch * size.rows * size.columns;
    if (each == 1)
        return *grid;
    ql_cell *cells = QL_NEW(arena, ql_cell, grid->cell_count * (size_t)each);
    ql_cell *next = cells;
    for (const ql_cell *cell = grid->cells; cell < grid->cells + grid->cell_count; cell++)
        for (int64_t i = 0; i < each; i++, next++) {
            int64_t batch = i / size.columns / size.rows;
            *next = *cell;
            next->left = (uint32_t)(cell->left * size.batch * size.rows + i / size.columns);
            next->right = (uint32_t)((cell->right * size.batch + batch) * size.columns + i % size.columns);
            next->out = (uint32_t)(cell->out * each + i);
        }
    return (ql_grid){.size = {1, 1, 1, size.depth},
                     .lefts = split_views(arena, grid->lefts, grid->left_count, size.batch, size.rows, 1),
                     .rights = split_views(arena, grid->rights, grid->right_count, size.batch, size.columns, 1),
                     .outs = split_views(arena, grid->outs, grid->out_count, size.batch, size.rows, size.columns),
                     .cells = cells,
                     .left_count = grid->left_count * (size_t)(size.batch * size.rows),
                     .right_count = grid->right_count * (size_t)(size.batch * size.columns),
                     .out_count = grid->out_count * (size_t)each,
                     .cell_count = grid->cell_count * (size_t)each};
}

/* Cells whose lines lie differently go in different blocks. */
static void cut_into_blocks(const ql_cpu_job_list *list, dots_plan *plan)
{
    const ql_grid *grid = &plan->grid;
    ql_interner kinds = {0};
    QL_VEC(ql_ids) cells = {0};
    QL_RESERVE(list->scratch, &cells, 1);
    for (uint32_t i = 0; i < grid->cell_count; i++) {
        const ql_view *left = &grid->lefts[grid->cells[i].left];
        const ql_view *right = &grid->rights[grid->cells[i].right];
        uintptr_t key[] = {(uintptr_t)left->layout, (uintptr_t)right->layout, left->conjugated, right->conjugated};
        uint32_t kind = ql_intern(list->scratch, &kinds, key, sizeof key);
        if (kind == cells.count)
            QL_PUSH(list->scratch, &cells, (ql_ids){0});
        QL_PUSH(list->scratch, &cells.items[kind], i);
    }
    QL_VEC(ql_dot_block) blocks = {0};
    QL_EACH (ql_ids, kind, &cells) {
        ql_cpu_panels panels = ql_cut_grid(list, grid, kind->items, kind->count, QL_MOST_LINES, QL_MOST_LINES);
        for (const ql_cpu_panel *panel = panels.items; panel < panels.items + panels.count; panel++)
            for (size_t i = 0; i < panel->block_count; i++)
                QL_PUSH(list->scratch, &blocks, (ql_dot_block){grid, panel, &panel->blocks[i]});
    }
    plan->blocks = QL_COPY(list->arena, blocks.items, blocks.count);
    plan->block_count = (int64_t)blocks.count;
}

void ql_add_dots(ql_cpu_job_list *list, const ql_op *op)
{
    ql_grid matrices = ql_grid_of(list->arena, op, list->step->loops);
    dots_plan *plan = QL_NEW(list->arena, dots_plan, 1);
    plan->grid = split_into_dots(list->arena, &matrices);
    if (plan->grid.right_count > plan->grid.left_count) /* The kernels take several lefts for each right. */
        plan->grid = ql_transposed_grid(list, &plan->grid);
    plan->parts = parts_of(matrices.size.depth);
    cut_into_blocks(list, plan);

    int64_t total = (int64_t)plan->grid.cell_count * plan->parts;
    int64_t tiles = ql_tiles_for(list, SLOWNESS * 8.0 * (double)plan->grid.cell_count * (double)matrices.size.depth);
    dots_job job = {.plan = plan};
    for (int64_t tile = 0, taken = 0; plan->block_count > 0 && tile < tiles; tile++) {
        for (job.first = job.end; taken < ql_part_start(total, tile + 1, tiles); job.end++)
            taken += (int64_t)plan->blocks[job.end % plan->block_count].block->cell_count;
        if (job.first < job.end)
            ql_add_job(list, run_dots, &job, sizeof job);
        ql_end_tile(list);
    }
    ql_end_stage(list);
    ql_add_job(list, run_delivery, &job, sizeof job);
    ql_end_stage(list);
}
