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

static ql_gpu_operands list_operands(ql_arena *arena, const ql_gpu_wave *wave, int party, bool stacked)
{
    ql_gpu_operands operands = {.places = QL_NEW(arena, ql_gpu_place, wave->count),
                                .of_cell = QL_NEW(arena, uint32_t, wave->count)};
    ql_interner seen = {0};
    for (size_t i = 0; i < wave->count; i++) {
        ql_gpu_place place = wave->cells[i].at[party];
        place.conjugated ^= stacked && wave->cells[i].at[QL_GPU_A].conjugated;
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

static double spread_of(const ql_gpu_wave *wave)
{
    double least = INFINITY, most = 0;
    for (size_t i = 0; i < wave->count; i++) {
        double size = fabs(creal(wave->cells[i].coefficient)) + fabs(cimag(wave->cells[i].coefficient));
        least = size > 0 ? fmin(least, size) : least;
        most = fmax(most, size);
    }
    return most / least;
}

/* In single precision, an odd offset is no multiple of 16 bytes. */
static bool has_odd_offsets(const ql_gpu_wave *wave)
{
    int64_t odd = 0;
    for (int party = 0; party < QL_GPU_PARTIES; party++) {
        for (int i = 0; i < wave->axes.count; i++)
            odd |= wave->axes.axis[i].stride[party] > 1 ? wave->axes.axis[i].stride[party] : 0;
        for (size_t i = 0; i < wave->count; i++)
            odd |= wave->cells[i].at[party].offset;
    }
    return odd & 1;
}

ql_gpu_census ql_gpu_census_of(const ql_gpu_writer *writer, const ql_gpu_wave *wave)
{
    ql_arena *arena = writer->scratch;
    ql_gpu_census census = {.wave = wave,
                            .chip = writer->chip,
                            .spread = spread_of(wave),
                            .turns = QL_NEW(arena, ql_gpu_turn, wave->count)};
    census.is_misaligned = writer->precision == QL_SINGLE && has_odd_offsets(wave);
    for (int party = QL_GPU_A; party <= QL_GPU_B; party++) {
        census.stacked[party] = census.operands[party] = list_operands(arena, wave, party, false);
        if (census.operands[QL_GPU_A].conjugated_count > 0)
            census.stacked[party] = list_operands(arena, wave, party, true);
    }
    for (size_t i = 0, turn = 0; i < wave->count; i++, turn++) {
        if (ql_gpu_starts_target(wave, i)) {
            census.target_count++;
            turn = 0;
        }
        census.turns[i] = (ql_gpu_turn){&wave->cells[i], turn};
    }
    ql_sort(census.turns, wave->count, sizeof *census.turns, by_call);
    for (size_t i = 0; i < wave->count; i++)
        census.call_count += i == 0 || !ql_gpu_share_call(&census.turns[i - 1], &census.turns[i]);
    return census;
}
