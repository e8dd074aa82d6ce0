/* Launch groups as launches of our own kernels. */
#include "gpu/recipe/group.h"

#include <string.h>

enum {
    TRANSPOSE_INDICES = 3,
    MOST_PARTS_IN_TURN = 32, /* That one thread adds up. */
    SHORTEST_RUN = 8,        /* Of elements, for which a transposed tile pays. */
    DEPTH_PER_MEMBER = 4     /* The least that each thread of a team sums. */
};

/* Every item's size is a multiple of 8, which keeps them all aligned. */
static int64_t append_to_table(ql_gpu_writer *writer, const void *items, size_t bytes)
{
    size_t at = writer->recipe.table.count;
    QL_RESERVE(writer->arena, &writer->recipe.table, at + bytes);
    memcpy(writer->recipe.table.items + at, items, bytes);
    writer->recipe.table.count += bytes;
    return (int64_t)at;
}

static ql_gpu_index write_index(ql_gpu_writer *writer, const ql_gpu_axes *axes)
{
    int64_t at = append_to_table(writer, axes->axis, (size_t)axes->count * sizeof *axes->axis);
    return (ql_gpu_index){ql_gpu_length(axes), at, axes->count};
}

static ql_gpu_kernel_launch write_lists(ql_gpu_writer *writer, const ql_gpu_group *group)
{
    ql_gpu_target *targets = QL_NEW(writer->scratch, ql_gpu_target, group->count);
    ql_gpu_term *terms = QL_NEW(writer->scratch, ql_gpu_term, group->count);
    size_t count = 0;
    for (size_t i = 0; i < group->count; i++) {
        const ql_gpu_cell *cell = &group->cells[i];
        if (ql_gpu_starts_target(group, i))
            targets[count++] = (ql_gpu_target){cell->at[QL_GPU_OUT], (int64_t)i, 0, cell->overwrites};
        targets[count - 1].term_count++;
        terms[i] =
            (ql_gpu_term){creal(cell->coefficient), cimag(cell->coefficient), cell->at[QL_GPU_A], cell->at[QL_GPU_B]};
    }
    ql_gpu_kernel_launch kernel_launch = {.target_count = (int64_t)count, .team = 1};
    kernel_launch.targets = append_to_table(writer, targets, count * sizeof *targets);
    kernel_launch.terms = append_to_table(writer, terms, group->count * sizeof *terms);
    return kernel_launch;
}

/* Moves the first axes of `from` to `run`, until that fills the side of a tile or the next one is `stop` in A. */
static void take_run(ql_gpu_axes *from, ql_gpu_axes *run, int64_t stop)
{
    while (run->count < from->count && ql_gpu_length(run) < QL_GPU_TILE &&
           from->axis[run->count].stride[QL_GPU_A] != stop)
        ql_gpu_append_axis(run, from->axis[run->count]);
    from->count -= run->count;
    memmove(from->axis, from->axis + run->count, (size_t)from->count * sizeof *from->axis);
}

/* The three indices of QL_GPU_TRANSPOSE. False if the plain kernel's accesses are coalesced well enough. */
static bool find_tiles(const ql_gpu_axes *axes, ql_gpu_axes index[TRANSPOSE_INDICES])
{
    ql_gpu_axes *rest = &index[2];
    *rest = *axes;
    if (rest->count < 2)
        return false;
    ql_gpu_sort_axes(rest, QL_GPU_A);
    int64_t fastest_in_a = rest->axis[0].stride[QL_GPU_A];
    ql_gpu_sort_axes(rest, QL_GPU_OUT);
    take_run(rest, &index[0], fastest_in_a);
    ql_gpu_sort_axes(rest, QL_GPU_A);
    take_run(rest, &index[1], -1);
    return ql_gpu_length(&index[0]) >= SHORTEST_RUN && ql_gpu_length(&index[1]) >= SHORTEST_RUN;
}

static void write_sum_launch(ql_gpu_writer *writer, const ql_gpu_group *group, ql_gpu_parts parts)
{
    ql_gpu_axes axes = group->axes, tiled[TRANSPOSE_INDICES] = {0};
    ql_gpu_merge_axes(&axes);
    ql_gpu_sort_axes(&axes, QL_GPU_OUT);
    ql_gpu_launch launch = {.kernel_launch = write_lists(writer, group)};
    ql_gpu_kernel_launch *kernel_launch = &launch.kernel_launch;
    kernel_launch->parts = parts.count;
    kernel_launch->part_stride = parts.stride;
    if (find_tiles(&axes, tiled)) {
        launch.kernel = QL_GPU_TRANSPOSE;
        kernel_launch->blocks = kernel_launch->target_count;
        for (int i = 0; i < TRANSPOSE_INDICES; i++) {
            kernel_launch->index[i] = write_index(writer, &tiled[i]);
            kernel_launch->blocks *= ql_gpu_divide_up(kernel_launch->index[i].length, i < 2 ? QL_GPU_TILE : 1);
        }
    } else {
        launch.kernel = QL_GPU_ADD;
        kernel_launch->index[0] = write_index(writer, &axes);
        kernel_launch->team = QL_MIN(ql_gpu_divide_up(kernel_launch->index[0].length, QL_GPU_SHARE), QL_GPU_THREADS);
        int64_t pieces = ql_gpu_divide_up(kernel_launch->index[0].length, kernel_launch->team * QL_GPU_SHARE);
        kernel_launch->blocks =
            ql_gpu_divide_up(pieces * kernel_launch->target_count * kernel_launch->team, QL_GPU_THREADS);
    }
    QL_PUSH(writer->arena, &writer->recipe.launches, launch);
}

void ql_gpu_write_sum(ql_gpu_writer *writer, const ql_gpu_group *group)
{
    write_sum_launch(writer, group, (ql_gpu_parts){1, 0});
}

/* A thread waits for each of its parts in turn, so of many parts the later ones are first added into the first few. */
void ql_gpu_write_sum_of_parts(ql_gpu_writer *writer, const ql_gpu_group *group, ql_gpu_parts parts)
{
    if (parts.count > MOST_PARTS_IN_TURN && parts.count % QL_GPU_FOLDED_PARTS == 0) {
        int64_t length = QL_GPU_FOLDED_PARTS * parts.stride;
        ql_gpu_cell later = {1, {{0, writer->work, false}, {length, writer->work, false}}, false};
        ql_gpu_group fold = {{1, {{length, {1, 1}}}}, &later, 1};
        write_sum_launch(writer, &fold, (ql_gpu_parts){parts.count / QL_GPU_FOLDED_PARTS - 1, length});
        parts.count = QL_GPU_FOLDED_PARTS;
    }
    write_sum_launch(writer, group, parts);
}

int64_t ql_gpu_team_for(int64_t depth)
{
    int64_t team = 1;
    while (team < QL_GPU_THREADS && 2 * team * DEPTH_PER_MEMBER <= depth)
        team *= 2;
    return team;
}

static void write_contraction_launch(ql_gpu_writer *writer, const ql_gpu_group *group, const ql_gpu_axes *outer,
                                     const ql_gpu_axes *depth, ql_gpu_parts parts)
{
    ql_gpu_launch launch = {.kernel = QL_GPU_CONTRACT, .kernel_launch = write_lists(writer, group)};
    ql_gpu_kernel_launch *kernel_launch = &launch.kernel_launch;
    kernel_launch->index[0] = write_index(writer, outer);
    kernel_launch->index[1] = write_index(writer, depth);
    kernel_launch->parts = parts.count;
    kernel_launch->part_stride = parts.stride;
    kernel_launch->team = ql_gpu_team_for(kernel_launch->index[1].length / parts.count);
    int64_t threads = kernel_launch->target_count * parts.count * kernel_launch->index[0].length * kernel_launch->team;
    kernel_launch->blocks = ql_gpu_divide_up(threads, QL_GPU_THREADS);
    QL_PUSH(writer->arena, &writer->recipe.launches, launch);
}

/* A launch group whose depth is cut: its parts go to the work space, and a sum adds them into the targets. */
typedef struct buffering {
    ql_gpu_group products, sums;
    ql_gpu_parts parts;
} buffering;

/* Gives the axes of the results, in `count` groups, their strides in the work space. */
static buffering buffer_results(ql_gpu_writer *writer, const ql_gpu_group *group, ql_gpu_axes *const *sets, int count,
                                int64_t parts)
{
    buffering b = {.products = {.cells = QL_COPY(writer->scratch, group->cells, group->count), .count = group->count},
                   .sums.cells = QL_NEW(writer->scratch, ql_gpu_cell, group->count)};
    int64_t elements = 1;
    for (int set = 0; set < count; set++) {
        for (ql_gpu_axis *axis = sets[set]->axis; axis < sets[set]->axis + sets[set]->count; axis++) {
            ql_gpu_append_axis(&b.sums.axes, (ql_gpu_axis){axis->length, {axis->stride[QL_GPU_OUT], elements, 0}});
            axis->stride[QL_GPU_OUT] = elements;
            elements *= axis->length;
        }
    }
    for (size_t i = 0; i < group->count; i++) {
        const ql_gpu_cell *cell = &group->cells[i];
        b.products.cells[i].overwrites = ql_gpu_starts_target(group, i);
        if (b.products.cells[i].overwrites) {
            ql_gpu_place buffer = {(int64_t)b.sums.count * elements, writer->work, false};
            b.sums.cells[b.sums.count++] = (ql_gpu_cell){1, {cell->at[QL_GPU_OUT], buffer}, cell->overwrites};
        }
        b.products.cells[i].at[QL_GPU_OUT] = b.sums.cells[b.sums.count - 1].at[QL_GPU_A];
    }
    b.parts = (ql_gpu_parts){parts, (int64_t)b.sums.count * elements};
    return b;
}

void ql_gpu_write_contraction(ql_gpu_writer *writer, const ql_gpu_group *group, int64_t parts)
{
    ql_gpu_axes outer = {0}, depth = {0};
    for (int i = 0; i < group->axes.count; i++)
        ql_gpu_append_axis(group->axes.axis[i].stride[QL_GPU_OUT] ? &outer : &depth, group->axes.axis[i]);
    ql_gpu_sort_axes(&outer, QL_GPU_OUT);
    ql_gpu_sort_axes(&depth, QL_GPU_A);
    ql_gpu_interleave_axes(&depth);
    if (parts == 1) {
        write_contraction_launch(writer, group, &outer, &depth, (ql_gpu_parts){1, 0});
        return;
    }
    buffering b = buffer_results(writer, group, (ql_gpu_axes *[]){&outer}, 1, parts);
    write_contraction_launch(writer, &b.products, &outer, &depth, b.parts);
    ql_gpu_write_sum_of_parts(writer, &b.sums, b.parts);
}

/* ---- Matrix products ---- */

static int by_magnitude(const void *first, const void *second)
{
    const ql_gpu_cell *x = first, *y = second;
    ql_complex s = x->coefficient, t = y->coefficient;
    if (s == t)
        return memcmp(x->at, y->at, sizeof x->at);
    if (cabs(s) != cabs(t))
        return QL_COMPARE(cabs(s), cabs(t));
    return creal(s) != creal(t) ? QL_COMPARE(creal(s), creal(t)) : QL_COMPARE(cimag(s), cimag(t));
}

/* c1 x1 + c2 x2 + c3 x3 = ((x1 (c1 / c2) + x2) (c2 / c3) + x3) c3. With the smallest first, no quotient exceeds 1. */
static ql_gpu_group in_horner_form(ql_arena *arena, const ql_gpu_group *group)
{
    ql_gpu_group nested = {.cells = QL_COPY(arena, group->cells, group->count), .count = group->count};
    for (size_t first = 0, end = 0; first < group->count; first = end) {
        for (end++; end < group->count && !ql_gpu_starts_target(group, end);)
            end++;
        ql_gpu_cell *cells = nested.cells + first;
        ql_sort(cells, end - first, sizeof *cells, by_magnitude);
        cells->overwrites = group->cells[first].overwrites;
        for (ql_gpu_cell *cell = cells; cell + 1 < nested.cells + end; cell++)
            cell->coefficient = cell->coefficient == cell[1].coefficient ? 1 : cell->coefficient / cell[1].coefficient;
    }
    return nested;
}

static int64_t least_stride(const ql_gpu_axes *axes, int operand)
{
    int64_t least = INT64_MAX;
    for (int i = 0; i < axes->count; i++)
        if (axes->axis[i].stride[operand] != 0)
            least = QL_MIN(least, axes->axis[i].stride[operand]);
    return least;
}

bool ql_gpu_is_along_depth(const ql_gpu_axes *role, int operand)
{
    return least_stride(&role[QL_GPU_DEPTH], operand) <=
           least_stride(&role[operand == QL_GPU_A ? QL_GPU_ROWS : QL_GPU_COLUMNS], operand);
}

void ql_gpu_write_tiles(ql_gpu_writer *writer, const ql_gpu_group *group, const ql_gpu_tiles *tiles, ql_gpu_parts parts)
{
    ql_gpu_group nested = in_horner_form(writer->scratch, group);
    ql_gpu_launch launch = {.kernel = tiles->kernel, .kernel_launch = write_lists(writer, &nested)};
    ql_gpu_kernel_launch *kernel_launch = &launch.kernel_launch;
    kernel_launch->parts = parts.count;
    kernel_launch->part_stride = parts.stride;
    for (int role = 0; role < QL_GPU_ROLES; role++)
        kernel_launch->index[role] = write_index(writer, &tiles->role[role]);
    kernel_launch->blocks = kernel_launch->target_count * parts.count * kernel_launch->index[QL_GPU_BATCH].length;
    for (int side = 0; side < 2; side++) {
        const ql_gpu_places *stack = &tiles->stacks[side];
        int64_t lines = kernel_launch->index[QL_GPU_ROWS + side].length;
        kernel_launch->blocks *= ql_gpu_divide_up(lines, ql_gpu_tile_side(tiles->kernel));
        kernel_launch->sides[side].is_along_depth = ql_gpu_is_along_depth(tiles->role, QL_GPU_A + side);
        if (stack->count == 0)
            continue;
        kernel_launch->sides[side].places = append_to_table(writer, stack->items, stack->count * sizeof *stack->items);
        kernel_launch->sides[side].count = (int64_t)stack->count;
        kernel_launch->sides[side].lines_each = lines / (int64_t)stack->count;
    }
    QL_PUSH(writer->arena, &writer->recipe.launches, launch);
}

void ql_gpu_write_tiled(ql_gpu_writer *writer, const ql_gpu_group *group, const ql_gpu_tiles *tiles, int64_t parts)
{
    if (parts == 1) {
        ql_gpu_write_tiles(writer, group, tiles, (ql_gpu_parts){1, 0});
        return;
    }
    ql_gpu_axes *role = QL_COPY(writer->scratch, tiles->role, QL_GPU_ROLES);
    ql_gpu_axes *results[] = {&role[QL_GPU_ROWS], &role[QL_GPU_COLUMNS], &role[QL_GPU_BATCH]};
    buffering b = buffer_results(writer, group, results, QL_COUNT(results), parts);
    ql_gpu_write_tiles(writer, &b.products, &(ql_gpu_tiles){.kernel = tiles->kernel, .role = role}, b.parts);
    ql_gpu_write_sum_of_parts(writer, &b.sums, b.parts);
}
