/* Chooses the method for a piece of a wave. Whatever needs more work space than there is, is halved until it fits. */
#include "gpu/recipe/matrices.h"

#include <math.h>

enum {
    LAUNCHES_PER_PIECE = 4,
    LONG_DEPTH = 1024, /* Halving one at least this long costs little. */
    MOST_UNROLLED = 32
};

static void halve_cells(ql_gpu_writer *writer, const ql_gpu_wave *wave)
{
    size_t half = wave->count / 2;
    ql_gpu_write_piece(writer, &(ql_gpu_wave){wave->axes, wave->cells, half});
    ql_gpu_write_piece(writer, &(ql_gpu_wave){wave->axes, wave->cells + half, wave->count - half});
}

static void write_range(ql_gpu_writer *writer, const ql_gpu_wave *wave, int which, int64_t begin, int64_t end)
{
    ql_gpu_wave piece = {.cells = QL_COPY(writer->scratch, wave->cells, wave->count), .count = wave->count};
    const int64_t *stride = wave->axes.axis[which].stride;
    for (int i = 0; i < wave->axes.count; i++) {
        ql_gpu_axis axis = wave->axes.axis[i];
        if (i == which)
            axis.length = end - begin;
        ql_gpu_append_axis(&piece.axes, axis);
    }
    for (size_t i = 0; i < piece.count; i++) {
        for (int party = 0; party < QL_GPU_PARTIES; party++)
            piece.cells[i].at[party].offset += begin * stride[party];
        piece.cells[i].overwrites &= begin == 0 || stride[QL_GPU_OUT] != 0;
    }
    ql_gpu_write_piece(writer, &piece);
}

/* The axis along which `party` is slowest, of those that are summed or of those that are not; or -1. */
static int slowest_axis(const ql_gpu_axes *axes, int party, bool summed)
{
    int slowest = -1;
    for (int i = 0; i < axes->count; i++) {
        const int64_t *stride = axes->axis[i].stride;
        if (stride[party] != 0 && (stride[QL_GPU_OUT] == 0) == summed &&
            (slowest < 0 || stride[party] > axes->axis[slowest].stride[party]))
            slowest = i;
    }
    return slowest;
}

/* Halves the party that takes the most work space. Halving a long depth keeps every operand shared. */
static bool halve(ql_gpu_writer *writer, const ql_gpu_wave *wave, const ql_gpu_approach *approach)
{
    int party = approach->work[QL_GPU_A] >= approach->work[QL_GPU_B] ? QL_GPU_A : QL_GPU_B;
    if (approach->work[QL_GPU_OUT] > approach->work[party])
        party = QL_GPU_OUT;
    int summed = slowest_axis(&wave->axes, party, true), kept = slowest_axis(&wave->axes, party, false);
    bool deep = summed >= 0 && ql_gpu_length(&approach->role[QL_GPU_DEPTH]) >= LONG_DEPTH;
    if (!deep && wave->count > 1) {
        halve_cells(writer, wave);
        return true;
    }
    int axis = deep || kept < 0 ? summed : kept;
    if (axis < 0)
        return false;
    int64_t length = wave->axes.axis[axis].length;
    write_range(writer, wave, axis, 0, length / 2);
    write_range(writer, wave, axis, length / 2, length);
    return true;
}

/* A depth of spin and vectors is seldom one run in both operands, but each spin's share of it is. So this gives every
 * value of the shortest summed axis a cell of its own. The result is empty unless there is a short one and another. */
static ql_gpu_wave unroll(ql_arena *arena, const ql_gpu_wave *wave)
{
    const ql_gpu_axis *shortest = NULL;
    int summed = 0;
    for (const ql_gpu_axis *axis = wave->axes.axis; axis < wave->axes.axis + wave->axes.count; axis++) {
        if (ql_gpu_role_of(axis) == QL_GPU_DEPTH && (summed++ == 0 || axis->length <= shortest->length))
            shortest = axis;
    }
    if (summed < 2 || shortest->length > MOST_UNROLLED)
        return (ql_gpu_wave){0};

    size_t length = (size_t)shortest->length;
    ql_gpu_wave unrolled = {.cells = QL_NEW(arena, ql_gpu_cell, wave->count * length), .count = wave->count * length};
    for (const ql_gpu_axis *axis = wave->axes.axis; axis < wave->axes.axis + wave->axes.count; axis++)
        if (axis != shortest)
            ql_gpu_append_axis(&unrolled.axes, *axis);
    for (size_t i = 0; i < unrolled.count; i++) {
        ql_gpu_cell *cell = &unrolled.cells[i];
        *cell = wave->cells[i / length];
        cell->overwrites &= i % length == 0;
        for (int party = QL_GPU_A; party <= QL_GPU_B; party++)
            cell->at[party].offset += (int64_t)(i % length) * shortest->stride[party];
    }
    return unrolled;
}

/* False if that would save no time. */
static bool write_unrolled(ql_gpu_writer *writer, const ql_gpu_wave *wave, const ql_gpu_approach *otherwise)
{
    ql_gpu_wave unrolled = unroll(writer->scratch, wave);
    if (unrolled.count == 0)
        return false;
    ql_gpu_census census = ql_gpu_census_of(writer, &unrolled);
    if (writer->method != QL_GPU_SLICED &&
        ql_gpu_fastest(&census, QL_GPU_STACKED, writer->work_limit).seconds >= otherwise->seconds)
        return false;
    ql_gpu_write_piece(writer, &unrolled);
    return true;
}

void ql_gpu_write_piece(ql_gpu_writer *writer, const ql_gpu_wave *wave)
{
    ql_gpu_census census = ql_gpu_census_of(writer, wave);
    bool told = writer->method != QL_GPU_FASTEST;
    ql_gpu_approach approach = told ? ql_gpu_approach_of(&census, writer->method, INT64_MAX)
                                    : ql_gpu_fastest(&census, QL_GPU_METHOD_COUNT, INT64_MAX);
    bool copies_operands = approach.work[QL_GPU_A] > 0 || approach.work[QL_GPU_B] > 0;
    if (copies_operands && (!told || writer->method == QL_GPU_SLICED) && write_unrolled(writer, wave, &approach))
        return;
    if (ql_gpu_work_of(&approach) > writer->work_limit || isinf(approach.seconds)) {
        ql_gpu_approach fitting = ql_gpu_fastest(&census, QL_GPU_METHOD_COUNT, writer->work_limit);
        if (writer->work_limit > 0) {
            double pieces = 2 * (double)ql_gpu_work_of(&approach) / (double)writer->work_limit;
            bool pays = approach.seconds + pieces * LAUNCHES_PER_PIECE * ql_gpu_launch_seconds < fitting.seconds;
            if ((told || pays) && halve(writer, wave, &approach))
                return;
        }
        approach = fitting;
    }
    writer->work_used = QL_MAX(writer->work_used, ql_gpu_work_of(&approach));
    if (approach.method == QL_GPU_OWN_KERNEL)
        ql_gpu_write_contraction(writer, wave, approach.parts);
    else if (approach.method == QL_GPU_TILED)
        ql_gpu_write_tiled(writer, wave, &(ql_gpu_tiles){.kernel = approach.kernel, .role = approach.role},
                           approach.parts);
    else
        ql_gpu_write_gemms(writer, &census, &approach);
}
