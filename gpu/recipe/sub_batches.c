/* Chooses the method for a sub-batch of a launch group. Whatever needs more work space than there is, is halved until
 * it fits. */
#include "gpu/recipe/matrices.h"

#include <math.h>

enum {
    LAUNCHES_PER_SUB_BATCH = 4,
    LONG_DEPTH = 1024, /* Halving one at least this long costs little. */
    MOST_UNROLLED = 32
};

static void halve_cells(ql_gpu_writer *writer, const ql_gpu_group *group)
{
    size_t half = group->count / 2;
    ql_gpu_write_sub_batch(writer, &(ql_gpu_group){group->axes, group->cells, half});
    ql_gpu_write_sub_batch(writer, &(ql_gpu_group){group->axes, group->cells + half, group->count - half});
}

static void write_range(ql_gpu_writer *writer, const ql_gpu_group *group, int which, int64_t begin, int64_t end)
{
    ql_gpu_group sub_batch = {.cells = QL_COPY(writer->scratch, group->cells, group->count), .count = group->count};
    const int64_t *stride = group->axes.axis[which].stride;
    for (int i = 0; i < group->axes.count; i++) {
        ql_gpu_axis axis = group->axes.axis[i];
        if (i == which)
            axis.length = end - begin;
        ql_gpu_append_axis(&sub_batch.axes, axis);
    }
    for (size_t i = 0; i < sub_batch.count; i++) {
        for (int operand = 0; operand < QL_GPU_OPERANDS; operand++)
            sub_batch.cells[i].at[operand].offset += begin * stride[operand];
        sub_batch.cells[i].overwrites &= begin == 0 || stride[QL_GPU_OUT] != 0;
    }
    ql_gpu_write_sub_batch(writer, &sub_batch);
}

/* The axis along which `operand` is slowest, of those that are summed or of those that are not; or -1. */
static int slowest_axis(const ql_gpu_axes *axes, int operand, bool summed)
{
    int slowest = -1;
    for (int i = 0; i < axes->count; i++) {
        const int64_t *stride = axes->axis[i].stride;
        if (stride[operand] != 0 && (stride[QL_GPU_OUT] == 0) == summed &&
            (slowest < 0 || stride[operand] > axes->axis[slowest].stride[operand]))
            slowest = i;
    }
    return slowest;
}

/* Halves the operand that takes the most work space. Halving a long depth keeps every operand shared. */
static bool halve(ql_gpu_writer *writer, const ql_gpu_group *group, const ql_gpu_estimate *estimate)
{
    int operand = estimate->work[QL_GPU_A] >= estimate->work[QL_GPU_B] ? QL_GPU_A : QL_GPU_B;
    if (estimate->work[QL_GPU_OUT] > estimate->work[operand])
        operand = QL_GPU_OUT;
    int summed = slowest_axis(&group->axes, operand, true), kept = slowest_axis(&group->axes, operand, false);
    bool deep = summed >= 0 && ql_gpu_length(&estimate->role[QL_GPU_DEPTH]) >= LONG_DEPTH;
    if (!deep && group->count > 1) {
        halve_cells(writer, group);
        return true;
    }
    int axis = deep || kept < 0 ? summed : kept;
    if (axis < 0)
        return false;
    int64_t length = group->axes.axis[axis].length;
    write_range(writer, group, axis, 0, length / 2);
    write_range(writer, group, axis, length / 2, length);
    return true;
}

/* A depth of spin and vectors is seldom one run in both operands, but each spin's share of it is. So this gives every
 * value of the shortest summed axis a cell of its own. The result is empty unless there is a short one and another. */
static ql_gpu_group unroll(ql_arena *arena, const ql_gpu_group *group)
{
    const ql_gpu_axis *shortest = NULL;
    int summed = 0;
    for (const ql_gpu_axis *axis = group->axes.axis; axis < group->axes.axis + group->axes.count; axis++) {
        if (ql_gpu_role_of(axis) == QL_GPU_DEPTH && (summed++ == 0 || axis->length <= shortest->length))
            shortest = axis;
    }
    if (summed < 2 || shortest->length > MOST_UNROLLED)
        return (ql_gpu_group){0};

    size_t length = (size_t)shortest->length;
    ql_gpu_group unrolled = {.cells = QL_NEW(arena, ql_gpu_cell, group->count * length),
                             .count = group->count * length};
    for (const ql_gpu_axis *axis = group->axes.axis; axis < group->axes.axis + group->axes.count; axis++)
        if (axis != shortest)
            ql_gpu_append_axis(&unrolled.axes, *axis);
    for (size_t i = 0; i < unrolled.count; i++) {
        ql_gpu_cell *cell = &unrolled.cells[i];
        *cell = group->cells[i / length];
        cell->overwrites &= i % length == 0;
        for (int operand = QL_GPU_A; operand <= QL_GPU_B; operand++)
            cell->at[operand].offset += (int64_t)(i % length) * shortest->stride[operand];
    }
    return unrolled;
}

/* False if that would save no time. */
static bool write_unrolled(ql_gpu_writer *writer, const ql_gpu_group *group, const ql_gpu_estimate *otherwise)
{
    ql_gpu_group unrolled = unroll(writer->scratch, group);
    if (unrolled.count == 0)
        return false;
    ql_gpu_operand_table operand_table = ql_gpu_operand_table_of(writer, &unrolled);
    if (writer->method != QL_GPU_SLICED &&
        ql_gpu_fastest(&operand_table, QL_GPU_STACKED, writer->work_limit).seconds >= otherwise->seconds)
        return false;
    ql_gpu_write_sub_batch(writer, &unrolled);
    return true;
}

void ql_gpu_write_sub_batch(ql_gpu_writer *writer, const ql_gpu_group *group)
{
    ql_gpu_operand_table operand_table = ql_gpu_operand_table_of(writer, group);
    bool told = writer->method != QL_GPU_FASTEST;
    ql_gpu_estimate estimate = told ? ql_gpu_estimate_of(&operand_table, writer->method, INT64_MAX)
                                    : ql_gpu_fastest(&operand_table, QL_GPU_METHOD_COUNT, INT64_MAX);
    bool copies_operands = estimate.work[QL_GPU_A] > 0 || estimate.work[QL_GPU_B] > 0;
    if (copies_operands && (!told || writer->method == QL_GPU_SLICED) && write_unrolled(writer, group, &estimate))
        return;
    if (ql_gpu_work_of(&estimate) > writer->work_limit || isinf(estimate.seconds)) {
        ql_gpu_estimate fitting = ql_gpu_fastest(&operand_table, QL_GPU_METHOD_COUNT, writer->work_limit);
        if (writer->work_limit > 0) {
            double pieces = 2 * (double)ql_gpu_work_of(&estimate) / (double)writer->work_limit;
            bool pays = estimate.seconds + pieces * LAUNCHES_PER_SUB_BATCH * ql_gpu_launch_seconds() < fitting.seconds;
            if ((told || pays) && halve(writer, group, &estimate))
                return;
        }
        estimate = fitting;
    }
    writer->work_used = QL_MAX(writer->work_used, ql_gpu_work_of(&estimate));
    if (estimate.method == QL_GPU_OWN_KERNEL)
        ql_gpu_write_contraction(writer, group, estimate.parts);
    else if (estimate.method == QL_GPU_TILED)
        ql_gpu_write_tiled(writer, group, &(ql_gpu_tiles){.kernel = estimate.kernel, .role = estimate.role},
                           estimate.parts);
    else
        ql_gpu_write_gemms(writer, &operand_table, &estimate);
}
