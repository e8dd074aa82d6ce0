/* Cuts an op into launch groups: terms with the same axes whose targets share no element.
 *
 * Overwritten targets never overlap, so they make round 0, together with the terms that add to exactly the same
 * elements. Any other target goes into the first round after those that it overlaps. */
#include "base/hash.h"
#include "device/strides.h"
#include "gpu/recipe/group.h"

typedef struct entry {
    ql_gpu_cell cell;
    uint32_t position; /* In the op. */
    uint32_t shape;    /* Numbers its axes. */
    uint32_t round;
} entry;

typedef struct shapes {
    ql_interner numbers;
    QL_VEC(ql_gpu_axes) axes;
} shapes;

static int compare_tensors(const entry *x, const entry *y)
{
    if (x->shape != y->shape)
        return QL_COMPARE(x->shape, y->shape);
    return QL_COMPARE(x->cell.at[QL_GPU_OUT].tensor, y->cell.at[QL_GPU_OUT].tensor);
}

static int64_t offset_of(const entry *e)
{
    return e->cell.at[QL_GPU_OUT].offset;
}

static int by_round_and_target(const void *first, const void *second)
{
    const entry *x = first, *y = second;
    int order = x->round != y->round ? QL_COMPARE(x->round, y->round) : compare_tensors(x, y);
    if (!order)
        order = QL_COMPARE(offset_of(x), offset_of(y));
    if (!order)
        order = QL_COMPARE(y->cell.overwrites, x->cell.overwrites);
    return order ? order : QL_COMPARE(x->position, y->position);
}

/* cuBLAS writes columns, so A should be the operand that has the target's fastest axis. */
static bool is_turned(const ql_term *term, const ql_loop *loops)
{
    const ql_loop *fastest = NULL;
    for (uint32_t i = 0; term->b.node != QL_NONE && i < term->loop_count; i++) {
        const ql_loop *loop = &loops[term->first_loop + i];
        if (loop->out != 0 && (loop->a == 0) != (loop->b == 0) && (!fastest || loop->out < fastest->out))
            fastest = loop;
    }
    return fastest && fastest->a == 0;
}

/* In one form, however the loops are cut or ordered. */
static ql_gpu_axes axes_of(const ql_term *term, const ql_loop *loops, bool turned)
{
    ql_gpu_axes axes = {0};
    for (uint32_t i = 0; i < term->loop_count; i++) {
        const ql_loop *loop = &loops[term->first_loop + i];
        int64_t strides[] = {loop->a, term->b.node == QL_NONE ? 0 : loop->b};
        ql_gpu_append_axis(&axes, (ql_gpu_axis){loop->length, {loop->out, strides[turned], strides[!turned]}});
    }
    ql_gpu_merge_axes(&axes);
    ql_gpu_sort_axes(&axes, QL_GPU_A);
    ql_gpu_sort_axes(&axes, QL_GPU_OUT);
    return axes;
}

static ql_gpu_place place_of(ql_operand operand)
{
    if (operand.node == QL_NONE)
        return (ql_gpu_place){0};
    return (ql_gpu_place){operand.offset, operand.node, operand.conjugated};
}

static entry entry_of(ql_arena *arena, shapes *known, const ql_step_term *step_term, const ql_loop *loops)
{
    const ql_term *term = &step_term->term;
    bool turned = is_turned(term, loops);
    ql_gpu_axes axes = axes_of(term, loops, turned);
    uint32_t shape = ql_intern(arena, &known->numbers, axes.axis, (size_t)axes.count * sizeof *axes.axis);
    if (shape == known->axes.count)
        QL_PUSH(arena, &known->axes, axes);
    ql_gpu_place out = {term->offset, step_term->out, false}, operands[] = {place_of(term->a), place_of(term->b)};
    return (entry){{term->coefficient, {out, operands[turned], operands[!turned]}, term->overwrites}, .shape = shape};
}

/* For the entries of one tensor and one shape, sorted by offset. */
static void assign_rounds(entry *entries, size_t count, const ql_gpu_axes *axes)
{
    ql_footprint footprint = {0};
    int64_t reach = 0;
    for (int i = 0; i < axes->count && axes->axis[i].stride[QL_GPU_OUT] != 0; i++) {
        ql_dimension axis = {axes->axis[i].length, axes->axis[i].stride[QL_GPU_OUT]};
        ql_footprint_add(&footprint, axis);
        reach += (axis.length - 1) * axis.stride;
    }
    for (size_t i = 0; i < count; i++) {
        entry *e = &entries[i];
        if (i > 0 && offset_of(e) == offset_of(e - 1)) {
            e->round = e[-1].round;
            continue;
        }
        e->round = e->cell.overwrites ? 0 : 1;
        for (size_t j = i; !e->cell.overwrites && j-- > 0 && offset_of(e) - offset_of(&entries[j]) <= reach;)
            if (entries[j].round >= e->round &&
                ql_footprint_may_meet(&footprint, offset_of(e) - offset_of(&entries[j])))
                e->round = entries[j].round + 1;
    }
}

void ql_gpu_write_groups(ql_gpu_writer *writer, const ql_op *op, const ql_loop *loops,
                         void (*write)(ql_gpu_writer *writer, const ql_gpu_group *group))
{
    size_t count = op->term_count;
    entry *entries = QL_NEW(writer->scratch, entry, count);
    shapes known = {0};
    for (size_t i = 0; i < count; i++) {
        entries[i] = entry_of(writer->scratch, &known, &op->terms[i], loops);
        entries[i].position = (uint32_t)i;
    }
    ql_sort(entries, count, sizeof *entries, by_round_and_target);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && compare_tensors(&entries[first], &entries[end]) == 0)
            end++;
        assign_rounds(entries + first, end - first, &known.axes.items[entries[first].shape]);
    }
    ql_sort(entries, count, sizeof *entries, by_round_and_target);

    ql_gpu_cell *cells = QL_NEW(writer->scratch, ql_gpu_cell, count);
    for (size_t first = 0, end = 0; first < count; first = end) {
        const entry *head = &entries[first];
        for (; end < count && entries[end].round == head->round && entries[end].shape == head->shape; end++)
            cells[end] = entries[end].cell;
        ql_gpu_group group = {known.axes.items[head->shape], cells + first, end - first};
        write(writer, &group);
    }
}
