#include "device/grid.h"

#include "base/hash.h"
#include "device/sides.h"

#include <string.h>

enum { LEAST_RUN = 8 }; /* A shorter run in the output would fill no vector. */

typedef enum loop_role { ROLE_BATCH, ROLE_OF_A, ROLE_OF_B, ROLE_DEPTH, ROLE_COUNT } loop_role;
typedef enum which { OPERAND_OUT, OPERAND_A, OPERAND_B } which;

/* How terms with one list of loops look as matrices. */
typedef struct matrix_form {
    const ql_grid_layout *left, *right, *out;
    bool swapped; /* The left operand is `b`. */
} matrix_form;

typedef struct view_set {
    QL_VEC(ql_view) views;
    ql_index index;
} view_set;

typedef struct builder {
    ql_arena *arena, *scratch;
    ql_interner layout_ids;
    QL_VEC(const ql_grid_layout *) layouts;
    ql_numbering form_ids;
    QL_VEC(matrix_form) forms;
} builder;

static loop_role role_of(const ql_loop *loop)
{
    if (loop->out == 0)
        return ROLE_DEPTH;
    if (loop->b == 0)
        return ROLE_OF_A;
    return loop->a == 0 ? ROLE_OF_B : ROLE_BATCH;
}

static int64_t stride_of(const ql_loop *loop, which whose)
{
    if (whose == OPERAND_OUT)
        return loop->out;
    return whose == OPERAND_A ? loop->a : loop->b;
}

static void measure(const ql_term *term, const ql_loop *loops, int64_t length[ROLE_COUNT])
{
    for (int role = 0; role < ROLE_COUNT; role++)
        length[role] = 1;
    for (uint32_t i = 0; i < term->loop_count; i++)
        length[role_of(&loops[term->first_loop + i])] *= loops[term->first_loop + i].length;
}

ql_product_size ql_product_size_of(const ql_term *term, const ql_loop *loops)
{
    int64_t length[ROLE_COUNT];
    measure(term, loops, length);
    return (ql_product_size){length[ROLE_BATCH], QL_MAX(length[ROLE_OF_A], length[ROLE_OF_B]),
                             QL_MIN(length[ROLE_OF_A], length[ROLE_OF_B]), length[ROLE_DEPTH]};
}

/* The loops of one role, from the fastest to the slowest in the tensor that leads. */
typedef struct loop_list {
    const ql_loop *loop[QL_MAX_LOOPS];
    int count;
} loop_list;

static void list_loops(const ql_term *term, const ql_loop *loops, loop_role role, which leader, loop_list *list)
{
    list->count = 0;
    for (uint32_t i = 0; i < term->loop_count; i++) {
        const ql_loop *loop = &loops[term->first_loop + i];
        if (role_of(loop) != role)
            continue;
        int at = list->count++;
        for (; at > 0 && stride_of(list->loop[at - 1], leader) > stride_of(loop, leader); at--)
            list->loop[at] = list->loop[at - 1];
        list->loop[at] = loop;
    }
}

static int merge_axes(const loop_list *list, which whose, ql_dimension *axes)
{
    int count = 0;
    for (int i = 0; i < list->count; i++) {
        ql_dimension axis = {list->loop[i]->length, stride_of(list->loop[i], whose)};
        if (count && axes[count - 1].length * axes[count - 1].stride == axis.stride)
            axes[count - 1].length *= axis.length;
        else
            axes[count++] = axis;
    }
    return count;
}

static const ql_grid_layout *layout_of(builder *b, which whose, const loop_list *batch, const loop_list *first,
                                       const loop_list *second)
{
    ql_dimension key[QL_MAX_LOOPS + 1]; /* The axes, and then where the three indices part. */
    int batch_count = merge_axes(batch, whose, key);
    int first_count = merge_axes(first, whose, key + batch_count);
    int second_count = merge_axes(second, whose, key + batch_count + first_count);
    size_t count = (size_t)batch_count + (size_t)first_count + (size_t)second_count;
    key[count] = (ql_dimension){batch_count, first_count};

    uint32_t id = ql_intern(b->scratch, &b->layout_ids, key, (count + 1) * sizeof *key);
    if (id == b->layouts.count) {
        const ql_dimension *axes = QL_COPY(b->arena, key, count);
        ql_grid_layout layout = {
            {axes, batch_count}, {axes + batch_count, first_count}, {axes + batch_count + first_count, second_count}};
        QL_PUSH(b->scratch, &b->layouts, QL_COPY(b->arena, &layout, 1));
    }
    return b->layouts.items[id];
}

/* Moves the loop along which the output is contiguous to the front, if it is in the list. */
static void start_along_output(loop_list *list)
{
    int at = 0;
    while (at < list->count && list->loop[at]->out != 1)
        at++;
    if (at == list->count || list->loop[at]->length < LEAST_RUN)
        return;
    const ql_loop *contiguous = list->loop[at];
    for (; at > 0; at--)
        list->loop[at] = list->loop[at - 1];
    list->loop[0] = contiguous;
}

/* Rows and columns follow their operand's strides, so that it has one view whatever its outputs look like. But where
 * the output is as large as the operand, it is cheaper to gather the one than to scatter the other. */
static matrix_form form_of(builder *b, const ql_term *term, const ql_loop *loops, bool rather_swapped)
{
    uint64_t key = (uint64_t)term->first_loop << 9 | term->loop_count << 1 | rather_swapped;
    uint32_t id = ql_number(b->scratch, &b->form_ids, key);
    if (id < b->forms.count)
        return b->forms.items[id];

    int64_t length[ROLE_COUNT];
    measure(term, loops, length);
    bool swapped = length[ROLE_OF_B] == length[ROLE_OF_A] ? rather_swapped : length[ROLE_OF_B] > length[ROLE_OF_A];
    which left = swapped ? OPERAND_B : OPERAND_A;
    which right = swapped ? OPERAND_A : OPERAND_B;
    loop_list lists[ROLE_COUNT];
    list_loops(term, loops, ROLE_BATCH, left, &lists[ROLE_BATCH]);
    list_loops(term, loops, ROLE_DEPTH, left, &lists[ROLE_DEPTH]);
    list_loops(term, loops, ROLE_OF_A, OPERAND_A, &lists[ROLE_OF_A]);
    list_loops(term, loops, ROLE_OF_B, OPERAND_B, &lists[ROLE_OF_B]);
    if (length[ROLE_DEPTH] <= 2 * length[ROLE_OF_B])
        start_along_output(&lists[ROLE_OF_A]);
    if (length[ROLE_DEPTH] <= 2 * length[ROLE_OF_A])
        start_along_output(&lists[ROLE_OF_B]);
    const loop_list *rows = &lists[swapped ? ROLE_OF_B : ROLE_OF_A];
    const loop_list *columns = &lists[swapped ? ROLE_OF_A : ROLE_OF_B];

    matrix_form form = {.swapped = swapped};
    form.left = layout_of(b, left, &lists[ROLE_BATCH], rows, &lists[ROLE_DEPTH]);
    form.right = layout_of(b, right, &lists[ROLE_BATCH], columns, &lists[ROLE_DEPTH]);
    form.out = layout_of(b, OPERAND_OUT, &lists[ROLE_BATCH], rows, columns);
    QL_PUSH(b->scratch, &b->forms, form);
    return form;
}

static uint32_t number_view(builder *b, view_set *set, ql_operand operand, const ql_grid_layout *layout)
{
    ql_view view = {operand.node, operand.conjugated, operand.offset, layout};
    ql_probe probe = ql_index_probe(b->scratch, &set->index, ql_hash_step(view.tensor, (uint64_t)view.offset));
    for (uint32_t id; (id = ql_index_next(&set->index, &probe)) != QL_NONE;) {
        const ql_view *seen = &set->views.items[id];
        if (seen->tensor == view.tensor && seen->conjugated == view.conjugated && seen->offset == view.offset &&
            seen->layout == view.layout)
            return id;
    }
    ql_index_insert(&set->index, &probe, (uint32_t)set->views.count);
    QL_PUSH(b->scratch, &set->views, view);
    return (uint32_t)set->views.count - 1;
}

/* For the views of one tensor. */
static bool are_disjoint(const ql_view *views, size_t count)
{
    enum { MOST_COMPARED = 256 };
    if (count > MOST_COMPARED)
        return false;
    ql_footprint footprint = {0};
    const ql_dimensions parts[] = {views->layout->batch, views->layout->first, views->layout->second};
    for (size_t part = 0; part < QL_COUNT(parts); part++)
        for (int i = 0; i < parts[part].count; i++)
            ql_footprint_add(&footprint, parts[part].axis[i]);
    for (size_t i = 1; i < count; i++)
        for (size_t j = 0; j < i; j++)
            if (views[i].layout != views[0].layout ||
                ql_footprint_may_meet(&footprint, views[i].offset - views[j].offset))
                return false;
    return true;
}

static bool outs_are_disjoint(const ql_view *outs, size_t count)
{
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1; end < count && outs[end].tensor == outs[first].tensor;)
            end++;
        if (end - first > 1 && !are_disjoint(outs + first, end - first))
            return false;
    }
    return true;
}

ql_grid ql_grid_of(ql_arena *arena, const ql_op *op, const ql_loop *loops)
{
    builder b = {.arena = arena, .scratch = ql_arena_child(arena)};
    view_set lefts = {0};
    view_set rights = {0};
    view_set outs = {0};
    ql_cell *cells = QL_NEW(arena, ql_cell, op->term_count);
    const bool *rather_swapped = ql_choose_sides(b.scratch, op);
    for (size_t i = 0; i < op->term_count; i++) {
        const ql_term *term = &op->terms[i].term;
        matrix_form form = form_of(&b, term, loops, rather_swapped[i]);
        ql_operand left = form.swapped ? term->b : term->a;
        ql_operand right = form.swapped ? term->a : term->b;
        ql_operand out = {.node = op->terms[i].out, .offset = term->offset};
        cells[i] = (ql_cell){term->coefficient, .conjugated = left.conjugated, .overwrites = term->overwrites};
        right.conjugated ^= left.conjugated; /* So a left has one view, whether or not it is conjugated. */
        left.conjugated = false;
        cells[i].left = number_view(&b, &lefts, left, form.left);
        cells[i].right = number_view(&b, &rights, right, form.right);
        cells[i].out = number_view(&b, &outs, out, form.out);
    }
    ql_grid grid = {.size = ql_product_size_of(&op->terms[0].term, loops),
                    .lefts = QL_COPY(arena, lefts.views.items, lefts.views.count),
                    .rights = QL_COPY(arena, rights.views.items, rights.views.count),
                    .outs = QL_COPY(arena, outs.views.items, outs.views.count),
                    .cells = cells,
                    .left_count = lefts.views.count,
                    .right_count = rights.views.count,
                    .out_count = outs.views.count,
                    .cell_count = op->term_count,
                    .disjoint = outs_are_disjoint(outs.views.items, outs.views.count)};
    ql_arena_destroy(b.scratch);
    return grid;
}
