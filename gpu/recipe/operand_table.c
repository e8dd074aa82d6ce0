#include "base/hash.h"
#include "gpu/recipe/matrices.h"

#include <math.h>

ql_gpu_role ql_gpu_role_of(const ql_gpu_axis *axis)
{
    bool in_a = axis->stride[QL_GPU_A] != 0, in_b = axis->stride[QL_GPU_B] != 0;
    if (axis->stride[QL_GPU_OUT] == 0)
        return QL_GPU_DEPTH;
    if (in_a == in_b)
        return QL_GPU_BATCH;
    return in_a ? QL_GPU_ROWS : QL_GPU_COLUMNS;
}

static ql_gpu_operands list_operands(ql_arena *arena, const ql_gpu_group *group, int operand, bool stacked)
{
    ql_gpu_operands operands = {.places = QL_NEW(arena, ql_gpu_place, group->count),
                                .of_cell = QL_NEW(arena, uint32_t, group->count)};
    ql_interner seen = {0};
    for (size_t i = 0; i < group->count; i++) {
        ql_gpu_place place = group->cells[i].at[operand];
        place.conjugated ^= stacked && group->cells[i].at[QL_GPU_A].conjugated;
        operands.of_cell[i] = ql_intern(arena, &seen, &place, sizeof place);
        if (operands.of_cell[i] == operands.count) {
            operands.places[operands.count++] = place;
            operands.conjugated_count += place.conjugated;
        }
    }
    return operands;
}

/* A call has one alpha and one beta, and must not write a target twice. */
static int compare_calls(const ql_gpu_turn *x, const ql_gpu_turn *y)
{
    ql_complex s = x->cell->coefficient, t = y->cell->coefficient;
    if (x->turn != y->turn)
        return QL_COMPARE(x->turn, y->turn);
    if (x->cell->overwrites != y->cell->overwrites)
        return QL_COMPARE(x->cell->overwrites, y->cell->overwrites);
    return creal(s) != creal(t) ? QL_COMPARE(creal(s), creal(t)) : QL_COMPARE(cimag(s), cimag(t));
}

bool ql_gpu_share_call(const ql_gpu_turn *first, const ql_gpu_turn *second)
{
    return compare_calls(first, second) == 0;
}

static int by_call(const void *first, const void *second)
{
    const ql_gpu_turn *x = first, *y = second;
    int order = compare_calls(x, y);
    return order ? order : QL_COMPARE(x->cell, y->cell);
}

static double spread_of(const ql_gpu_group *group)
{
    double least = INFINITY, most = 0;
    for (size_t i = 0; i < group->count; i++) {
        double size = fabs(creal(group->cells[i].coefficient)) + fabs(cimag(group->cells[i].coefficient));
        least = size > 0 ? fmin(least, size) : least;
        most = fmax(most, size);
    }
    return most / least;
}

/* In single precision, an odd offset is no multiple of 16 bytes. */
static bool has_odd_offsets(const ql_gpu_group *group)
{
    int64_t odd = 0;
    for (int operand = 0; operand < QL_GPU_OPERANDS; operand++) {
        for (int i = 0; i < group->axes.count; i++)
            odd |= group->axes.axis[i].stride[operand] > 1 ? group->axes.axis[i].stride[operand] : 0;
        for (size_t i = 0; i < group->count; i++)
            odd |= group->cells[i].at[operand].offset;
    }
    return odd & 1;
}

ql_gpu_operand_table ql_gpu_operand_table_of(const ql_gpu_writer *writer, const ql_gpu_group *group)
{
    ql_arena *arena = writer->scratch;
    ql_gpu_operand_table operand_table = {.group = group,
                                          .chip = writer->chip,
                                          .spread = spread_of(group),
                                          .turns = QL_NEW(arena, ql_gpu_turn, group->count)};
    operand_table.is_misaligned = writer->precision == QL_SINGLE && has_odd_offsets(group);
    for (int operand = QL_GPU_A; operand <= QL_GPU_B; operand++) {
        operand_table.stacked[operand] = operand_table.operands[operand] = list_operands(arena, group, operand, false);
        if (operand_table.operands[QL_GPU_A].conjugated_count > 0)
            operand_table.stacked[operand] = list_operands(arena, group, operand, true);
    }
    for (size_t i = 0, turn = 0; i < group->count; i++, turn++) {
        if (ql_gpu_starts_target(group, i)) {
            operand_table.target_count++;
            turn = 0;
        }
        operand_table.turns[i] = (ql_gpu_turn){&group->cells[i], turn};
    }
    ql_sort(operand_table.turns, group->count, sizeof *operand_table.turns, by_call);
    for (size_t i = 0; i < group->count; i++)
        operand_table.call_count += i == 0 || !ql_gpu_share_call(&operand_table.turns[i - 1], &operand_table.turns[i]);
    return operand_table;
}
