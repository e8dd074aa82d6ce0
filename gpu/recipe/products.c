/* Splits a launch group of products into sub-batches.
 *
 * Cells that share operands form groups. A group that is dense enough to be one matrix product, as fused roots are, is
 * a sub-batch by itself; the others go together. */
#include "base/hash.h"
#include "base/sets.h"
#include "gpu/recipe/matrices.h"

#include <math.h>
#include <string.h>

static int count_axes_like(const ql_gpu_axes *axes, ql_gpu_axis axis)
{
    int count = 0;
    for (int i = 0; i < axes->count; i++)
        count += memcmp(&axes->axis[i], &axis, sizeof axis) == 0;
    return count;
}

/* Whether the operands may change places, as those of a trace may. */
static bool is_symmetric(const ql_gpu_axes *axes)
{
    for (const ql_gpu_axis *axis = axes->axis; axis < axes->axis + axes->count; axis++) {
        ql_gpu_axis mirrored = {axis->length,
                                {axis->stride[QL_GPU_OUT], axis->stride[QL_GPU_B], axis->stride[QL_GPU_A]}};
        if (count_axes_like(axes, mirrored) != count_axes_like(axes, *axis))
            return false;
    }
    return true;
}

/* An even member of the sets, which stands for "it is on the left". The next one stands for "on the right". */
static uint32_t left_member(ql_arena *arena, ql_interner *operands, ql_gpu_place place)
{
    place.conjugated = false;
    return 2 * ql_intern(arena, operands, &place, sizeof place);
}

/* Keeps each operand to one side as far as it can, so that a grid of traces is seen as one. */
static void choose_sides(ql_arena *arena, ql_gpu_group *group)
{
    uint32_t *sets = ql_sets_create(arena, 4 * group->count), *firsts = QL_NEW(arena, uint32_t, group->count);
    ql_interner operands = {0};
    for (size_t i = 0; i < group->count; i++) {
        uint32_t a = firsts[i] = left_member(arena, &operands, group->cells[i].at[QL_GPU_A]);
        uint32_t b = left_member(arena, &operands, group->cells[i].at[QL_GPU_B]);
        if (ql_sets_find(sets, a) != ql_sets_find(sets, b)) {
            ql_sets_join(sets, a, b + 1);
            ql_sets_join(sets, a + 1, b);
        }
    }
    for (size_t i = 0; i < group->count; i++) {
        ql_gpu_place *at = group->cells[i].at, first = at[QL_GPU_A];
        if (ql_sets_find(sets, firsts[i]) > ql_sets_find(sets, firsts[i] + 1)) {
            at[QL_GPU_A] = at[QL_GPU_B];
            at[QL_GPU_B] = first;
        }
    }
}

typedef struct member {
    uint32_t component, cell;
} member;

static int by_group(const void *first, const void *second)
{
    const member *x = first, *y = second;
    return x->component != y->component ? QL_COMPARE(x->component, y->component) : QL_COMPARE(x->cell, y->cell);
}

/* The cells, sorted by the connected groups that their operands make. */
static member *find_groups(ql_arena *arena, const ql_gpu_operand_table *operand_table)
{
    const ql_gpu_operands *lefts = &operand_table->stacked[QL_GPU_A], *rights = &operand_table->stacked[QL_GPU_B];
    size_t count = operand_table->group->count;
    uint32_t *sets = ql_sets_create(arena, lefts->count + rights->count);
    for (size_t i = 0; i < count; i++)
        ql_sets_join(sets, lefts->of_cell[i], (uint32_t)lefts->count + rights->of_cell[i]);
    member *members = QL_NEW(arena, member, count);
    for (uint32_t i = 0; i < count; i++)
        members[i] = (member){ql_sets_find(sets, lefts->of_cell[i]), i};
    ql_sort(members, count, sizeof *members, by_group);
    return members;
}

/* The cells of a target may go to several groups, and whichever comes first must do the overwriting. */
typedef struct overwrite_state {
    const ql_gpu_group *group;
    uint32_t *head;   /* For each cell, the first of its target. */
    bool *is_written; /* For each such head. */
} overwrite_state;

static ql_gpu_group collect(ql_arena *arena, const ql_gpu_group *group, const member *members, size_t count)
{
    ql_gpu_group component = {group->axes, QL_NEW(arena, ql_gpu_cell, count), count};
    for (size_t i = 0; i < count; i++)
        component.cells[i] = group->cells[members[i].cell];
    return component;
}

static void write_group(ql_gpu_writer *writer, overwrite_state *d, const member *members, size_t count)
{
    ql_gpu_group component = collect(writer->scratch, d->group, members, count);
    for (size_t i = 0; i < count; i++) {
        uint32_t head = d->head[members[i].cell];
        component.cells[i].overwrites = d->group->cells[head].overwrites && !d->is_written[head];
        d->is_written[head] = true;
    }
    ql_gpu_write_sub_batch(writer, &component);
}

static bool is_worth_stacking(ql_gpu_writer *writer, const ql_gpu_group *group, const member *members, size_t count,
                              double seconds_per_cell)
{
    double otherwise = (double)count * seconds_per_cell;
    bool told = ql_gpu_stacks(writer->method);
    if (told || count < 2 || otherwise < 2 * ql_gpu_launch_seconds())
        return told && count > 1;
    ql_gpu_group component = collect(writer->scratch, group, members, count);
    ql_gpu_operand_table operand_table = ql_gpu_operand_table_of(writer, &component);
    return fmin(ql_gpu_estimate_of(&operand_table, QL_GPU_STACKED, INT64_MAX).seconds,
                ql_gpu_estimate_of(&operand_table, QL_GPU_GATHERED, INT64_MAX).seconds) < otherwise;
}

static void deal(ql_gpu_writer *writer, const ql_gpu_group *group)
{
    ql_gpu_operand_table operand_table = ql_gpu_operand_table_of(writer, group);
    double seconds_per_cell = ql_gpu_fastest(&operand_table, QL_GPU_STACKED, INT64_MAX).seconds / (double)group->count;
    member *members = find_groups(writer->scratch, &operand_table);
    overwrite_state d = {group, QL_NEW(writer->scratch, uint32_t, group->count),
                         QL_NEW(writer->scratch, bool, group->count)};
    for (uint32_t i = 0; i < group->count; i++)
        d.head[i] = ql_gpu_starts_target(group, i) ? i : d.head[i - 1];

    size_t others = 0;
    for (size_t first = 0, end = 0; first < group->count; first = end) {
        while (end < group->count && members[end].component == members[first].component)
            end++;
        if (is_worth_stacking(writer, group, members + first, end - first, seconds_per_cell))
            write_group(writer, &d, members + first, end - first);
        else
            for (size_t i = first; i < end; i++)
                members[others++] = (member){0, members[i].cell};
    }
    ql_sort(members, others, sizeof *members, by_group);
    if (others > 0)
        write_group(writer, &d, members, others);
}

void ql_gpu_write_products(ql_gpu_writer *writer, const ql_gpu_group *group)
{
    ql_gpu_group sided = {group->axes, QL_COPY(writer->scratch, group->cells, group->count), group->count};
    if (is_symmetric(&sided.axes))
        choose_sides(writer->scratch, &sided);
    deal(writer, &sided);
}
