/* Writes a launch group as matrix products, mostly calls of cuBLAS. An operand that cuBLAS cannot read where it lies is
 * first copied to the work space, and results that it cannot write in place are added into their targets from there. */
#include "gpu/recipe/matrices.h"

/* The launch group as cuBLAS will see it. */
typedef struct view {
    ql_gpu_writer *writer;
    const ql_gpu_operand_table *operand_table;
    ql_gpu_axes role[QL_GPU_ROLES];
    const ql_gpu_operands *operands[QL_GPU_OPERANDS];
    const ql_gpu_place *places[QL_GPU_OPERANDS]; /* Of those, or of their copies. */
    ql_gpu_gemm gemm;                            /* What all its calls share. */
} view;

/* The axes of a copy of `operand` from its layout in `from` to that in `to`. */
static ql_gpu_axes copy_axes(const ql_gpu_axes to[QL_GPU_ROLES], const ql_gpu_axes from[QL_GPU_ROLES], int operand)
{
    ql_gpu_axes axes = {0};
    for (int role = 0; role < QL_GPU_ROLES; role++)
        for (int i = 0; i < to[role].count; i++) {
            const ql_gpu_axis *axis = &to[role].axis[i];
            if (axis->stride[operand] != 0)
                ql_gpu_append_axis(
                    &axes, (ql_gpu_axis){axis->length, {axis->stride[operand], from[role].axis[i].stride[operand]}});
        }
    return axes;
}

/* The copies lie as [batch][operand][rows or columns][depth], so together they are one matrix too. */
static void pack(view *v, const ql_gpu_estimate *estimate, int operand, int64_t start)
{
    const ql_gpu_operands *operands = v->operands[operand];
    int64_t depth = ql_gpu_lay_out(&v->role[QL_GPU_DEPTH], operand, 1);
    int64_t size = ql_gpu_lay_out(&v->role[operand == QL_GPU_A ? QL_GPU_ROWS : QL_GPU_COLUMNS], operand, depth);
    int64_t stride = size * (int64_t)operands->count;
    for (int i = 0; i < v->role[QL_GPU_BATCH].count; i++) {
        ql_gpu_axis *axis = &v->role[QL_GPU_BATCH].axis[i];
        if (axis->stride[operand] != 0) {
            axis->stride[operand] = stride;
            stride *= axis->length;
        }
    }
    ql_gpu_place *places = QL_NEW(v->writer->scratch, ql_gpu_place, operands->count);
    ql_gpu_group copies = {copy_axes(v->role, estimate->role, operand),
                           QL_NEW(v->writer->scratch, ql_gpu_cell, operands->count), operands->count};
    for (size_t i = 0; i < operands->count; i++) {
        places[i] = (ql_gpu_place){start + (int64_t)i * size, v->writer->work, false};
        copies.cells[i] = (ql_gpu_cell){1, {places[i], operands->places[i]}, true};
    }
    ql_gpu_write_sum(v->writer, &copies);
    v->places[operand] = places;
    v->gemm.reading[operand] = operand == QL_GPU_A ? QL_GPU_TRANSPOSED : QL_GPU_AS_STORED;
    v->gemm.leading[operand] = depth;
}

static void leave_in_place(view *v, int operand)
{
    const ql_gpu_operands *operands = v->operands[operand];
    v->places[operand] = operands->places;
    (void)ql_gpu_as_matrix(v->role, operand, operands->conjugated_count > 0, &v->gemm.reading[operand],
                           &v->gemm.leading[operand]);
}

static bool is_evenly_spaced(const ql_gpu_place *places, int64_t count, int64_t *stride)
{
    *stride = count > 1 ? places[1].offset - places[0].offset : 0;
    for (int64_t i = 1; i < count; i++)
        if (places[i].tensor != places[0].tensor || places[i].offset - places[i - 1].offset != *stride)
            return false;
    return *stride >= 0;
}

/* Where each matrix of one operand lies: for every cell, over the whole batch. */
static ql_gpu_place *list_matrices(const view *v, const ql_gpu_cell *cells, size_t count, int operand)
{
    const ql_gpu_axes *batch = &v->role[QL_GPU_BATCH];
    size_t length = (size_t)ql_gpu_length(batch);
    ql_gpu_place *places = QL_NEW(v->writer->scratch, ql_gpu_place, count * length);
    for (size_t i = 0; i < count * length; i++) {
        places[i] = cells[i / length].at[operand];
        places[i].offset += ql_gpu_offset_at(batch, operand, (int64_t)(i % length));
    }
    return places;
}

/* One call for cells with the same coefficient and `overwrites`. */
static void write_call(const view *v, const ql_gpu_cell *cells, size_t count)
{
    ql_arena *arena = v->writer->arena;
    ql_gpu_gemm *gemm = QL_COPY(arena, &v->gemm, 1);
    gemm->alpha = cells[0].coefficient;
    gemm->overwrites = cells[0].overwrites;
    gemm->count = (int64_t)count * ql_gpu_length(&v->role[QL_GPU_BATCH]);
    gemm->strided = true;
    for (int operand = 0; operand < QL_GPU_OPERANDS; operand++) {
        gemm->places[operand] = list_matrices(v, cells, count, operand);
        gemm->strided &= is_evenly_spaced(gemm->places[operand], gemm->count, &gemm->stride[operand]);
    }
    for (int operand = 0; operand < QL_GPU_OPERANDS; operand++)
        gemm->places[operand] = QL_COPY(arena, gemm->places[operand], gemm->strided ? 1 : (size_t)gemm->count);
    QL_PUSH(arena, &v->writer->recipe.launches, (ql_gpu_launch){.gemm = gemm});
}

static ql_gpu_cell seen_cell(const view *v, size_t i)
{
    ql_gpu_cell cell = v->operand_table->group->cells[i];
    for (int operand = QL_GPU_A; operand <= QL_GPU_B; operand++)
        cell.at[operand] = v->places[operand][v->operands[operand]->of_cell[i]];
    return cell;
}

static void write_in_place(view *v)
{
    const ql_gpu_group *group = v->operand_table->group;
    const ql_gpu_turn *turns = v->operand_table->turns;
    (void)ql_gpu_as_matrix(v->role, QL_GPU_OUT, false, &v->gemm.reading[QL_GPU_OUT], &v->gemm.leading[QL_GPU_OUT]);
    ql_gpu_cell *cells = QL_NEW(v->writer->scratch, ql_gpu_cell, group->count);
    for (size_t first = 0, end = 0; first < group->count; first = end) {
        for (; end < group->count && ql_gpu_share_call(&turns[first], &turns[end]); end++)
            cells[end] = seen_cell(v, (size_t)(turns[end].cell - group->cells));
        write_call(v, cells + first, end - first);
    }
}

/* Makes the parts of the depth one more axis of the batch. */
static void cut_depth(view *v, ql_gpu_parts parts)
{
    if (parts.count == 1)
        return;
    const int64_t *stride = v->role[QL_GPU_DEPTH].axis[0].stride;
    v->gemm.k /= parts.count;
    ql_gpu_append_axis(
        &v->role[QL_GPU_BATCH],
        (ql_gpu_axis){parts.count, {parts.stride, v->gemm.k * stride[QL_GPU_A], v->gemm.k * stride[QL_GPU_B]}});
}

/* The operands of each side become the slowest axis of the rows, or of the columns. */
static void write_gathered(view *v, ql_gpu_kernel kernel, ql_gpu_parts parts)
{
    ql_gpu_tiles tiles = {.kernel = kernel, .role = v->role};
    for (int side = 0; side < 2; side++) {
        const ql_gpu_operands *operands = v->operands[QL_GPU_A + side];
        ql_gpu_axes *lines = &v->role[QL_GPU_ROWS + side];
        tiles.stacks[side] = (ql_gpu_places){operands->places, operands->count};
        ql_gpu_append_axis(lines,
                           (ql_gpu_axis){(int64_t)operands->count, {ql_gpu_length(lines) * (side ? v->gemm.m : 1)}});
    }
    ql_gpu_cell all = {.coefficient = 1, .at[QL_GPU_OUT].tensor = v->writer->work, .overwrites = true};
    ql_gpu_write_tiles(v->writer, &(ql_gpu_group){.cells = &all, .count = 1}, &tiles, parts);
}

/* The results lie at the start of the work space, as [part][batch][cell][columns][rows]. A stack is one cell. */
static void write_buffered(view *v, const ql_gpu_estimate *estimate)
{
    const ql_gpu_group *group = v->operand_table->group;
    const ql_gpu_operands *lefts = v->operands[QL_GPU_A], *rights = v->operands[QL_GPU_B];
    bool stacked = ql_gpu_stacks(estimate->method);
    size_t product_count = stacked ? 1 : group->count;
    int64_t rows = ql_gpu_lay_out(&v->role[QL_GPU_ROWS], QL_GPU_OUT, 1);
    if (stacked) {
        v->gemm.m *= (int64_t)lefts->count;
        v->gemm.n *= (int64_t)rights->count;
    }
    v->gemm.leading[QL_GPU_OUT] = v->gemm.m;
    int64_t band = ql_gpu_lay_out(&v->role[QL_GPU_COLUMNS], QL_GPU_OUT, v->gemm.m);
    int64_t plane = v->gemm.m * v->gemm.n * (int64_t)product_count;
    ql_gpu_parts parts = {estimate->parts, ql_gpu_lay_out(&v->role[QL_GPU_BATCH], QL_GPU_OUT, plane)};

    ql_gpu_cell *products = QL_NEW(v->writer->scratch, ql_gpu_cell, group->count);
    ql_gpu_group sums = {copy_axes(estimate->role, v->role, QL_GPU_OUT),
                         QL_NEW(v->writer->scratch, ql_gpu_cell, group->count), group->count};
    for (size_t i = 0; i < group->count; i++) {
        ql_gpu_cell cell = seen_cell(v, i);
        int64_t offset = stacked ? lefts->of_cell[i] * rows + rights->of_cell[i] * band : (int64_t)i * band;
        ql_gpu_place result = {offset, v->writer->work, false};
        ql_gpu_place term = {offset, v->writer->work, stacked && group->cells[i].at[QL_GPU_A].conjugated};
        products[i] = (ql_gpu_cell){1, {result, cell.at[QL_GPU_A], cell.at[QL_GPU_B]}, true};
        sums.cells[i] = (ql_gpu_cell){cell.coefficient, {cell.at[QL_GPU_OUT], term}, cell.overwrites};
    }
    if (estimate->method == QL_GPU_GATHERED) {
        write_gathered(v, estimate->kernel, parts);
    } else {
        cut_depth(v, parts);
        write_call(v, products, product_count); /* The first cell has the first operand of each side. */
    }
    ql_gpu_write_sum_of_parts(v->writer, &sums, parts);
}

void ql_gpu_write_gemms(ql_gpu_writer *writer, const ql_gpu_operand_table *operand_table,
                        const ql_gpu_estimate *estimate)
{
    view v = {.writer = writer, .operand_table = operand_table};
    for (int role = 0; role < QL_GPU_ROLES; role++)
        v.role[role] = estimate->role[role];
    v.gemm.m = ql_gpu_length(&v.role[QL_GPU_ROWS]);
    v.gemm.n = ql_gpu_length(&v.role[QL_GPU_COLUMNS]);
    v.gemm.k = ql_gpu_length(&v.role[QL_GPU_DEPTH]);
    int64_t start = estimate->work[QL_GPU_OUT];
    for (int operand = QL_GPU_A; operand <= QL_GPU_B; start += estimate->work[operand++]) {
        v.operands[operand] = ql_gpu_operands_for(operand_table, estimate->method, operand);
        if (estimate->work[operand])
            pack(&v, estimate, operand, start);
        else
            leave_in_place(&v, operand);
    }
    if (estimate->work[QL_GPU_OUT])
        write_buffered(&v, estimate);
    else
        write_in_place(&v);
}
