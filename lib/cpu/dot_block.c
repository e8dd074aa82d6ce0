/* All lines of a block advance together, a stretch of the depth at a time, so each is read from memory once.
 * A block with most of its cells is a matrix product whose rows lie in different tensors. In a sparse one the lines
 * are multiplied where they lie. */
#include "cpu/dot_block.h"

#include <stdalign.h>

enum {
    DENSE_STRETCH = 128,
    STRETCHES_PER_SUM = 32, /* How many are added up in the device's precision. */
    SPARSE_STRETCH_BYTES = 8 << 10,
    LEAST_RUN = 64, /* A sparse stretch ends with a run of this many elements, which saves gathering it. */
    LONGEST_STRETCH = SPARSE_STRETCH_BYTES / 8,
    PACKED_BYTES = QL_MOST_LINES * DENSE_STRETCH * QL_PACKED_PARTS * 8
};

enum { LEFT, RIGHT, SIDES };

typedef struct buffer {
    alignas(QL_LINE_BYTES) char packed[SIDES][PACKED_BYTES];
    char gathered[QL_MOST_LINES + 1][SPARSE_STRETCH_BYTES + QL_LINE_BYTES]; /* Each left, and one right. */
    char matrix[QL_MOST_LINES * QL_MOST_LINES * 16];
    int64_t depths[SIDES][LONGEST_STRETCH];
    ql_ahead ahead;
} buffer;

_Static_assert(sizeof(buffer) <= QL_BUFFER_BYTES, "a queue's buffer must hold a block's lines");

typedef struct side {
    int64_t starts[QL_MOST_LINES]; /* In elements, from the start of the pool. */
    int64_t count;
    ql_dimensions depth;
    bool conjugated;
} side;

typedef struct dot_run {
    const ql_site *site;
    const ql_cpu_block *block;
    buffer *buffer;
    side sides[SIDES];
    int64_t first, end;
} dot_run;

static void find_side(side *s, const ql_site *site, const ql_view *views, const uint32_t *chosen, size_t count)
{
    s->count = (int64_t)count;
    s->depth = views[chosen[0]].layout->second;
    s->conjugated = views[chosen[0]].conjugated;
    for (size_t i = 0; i < count; i++)
        s->starts[i] = site->addresses[views[chosen[i]].tensor] / site->simd->element_bytes + views[chosen[i]].offset;
}

/* Lists what a stretch of one side will read. */
static void look_ahead(const dot_run *run, int which, int64_t first, int64_t length)
{
    const side *s = &run->sides[which];
    buffer *b = run->buffer;
    ql_offsets_of(s->depth, first, length, b->depths[which]);
    ql_ahead_add(&b->ahead, run->site->pool, run->site->simd->element_bytes, (ql_offsets){s->starts, s->count},
                 (ql_offsets){b->depths[which], length});
}

static void pack_stretch(const dot_run *run, int which, int64_t first, int64_t length)
{
    const side *s = &run->sides[which];
    ql_offsets_of(s->depth, first, length, run->buffer->depths[which]);
    run->site->simd->pack(&(ql_pack){.to = run->buffer->packed[which],
                                     .from = run->site->pool,
                                     .rows = s->starts,
                                     .depths = run->buffer->depths[which],
                                     .row_count = s->count,
                                     .depth = length,
                                     .conjugated = s->conjugated,
                                     .as_columns = which == RIGHT});
}

/* Sets the buffer's matrix to the products of some stretches from `first` on. */
static void multiply_stretches(const dot_run *run, int64_t first, ql_multiply_task task, ql_strip *strips)
{
    const ql_simd *simd = run->site->simd;
    for (int i = 0; i < STRETCHES_PER_SUM && first < run->end; i++, first += task.depth) {
        task.depth = QL_MIN(DENSE_STRETCH, run->end - first);
        ql_ahead_clear(task.ahead);
        for (int which = LEFT; which < SIDES; which++) {
            pack_stretch(run, which, first, task.depth);
            look_ahead(run, which, first + task.depth, QL_MIN(DENSE_STRETCH, run->end - first - task.depth));
        }
        ql_ahead_spread(task.ahead, ql_multiply_turns(simd, task.strip_count, task.column_count, task.depth));
        for (int64_t s = 0; s < task.strip_count; s++) {
            strips[s].packed = run->buffer->packed[LEFT] + s * ql_packed_bytes(simd, simd->lanes, task.depth);
            strips[s].overwrites = i == 0;
        }
        simd->multiply(&task);
    }
}

static void sum_densely(const dot_run *run, ql_complex *sums)
{
    static const ql_complex one = 1;
    const ql_simd *simd = run->site->simd;
    int64_t rows[QL_MOST_LINES], columns[QL_MOST_LINES];
    for (int64_t i = 0; i < QL_MOST_LINES; i++) {
        rows[i] = i;
        columns[i] = i * QL_MOST_LINES;
    }
    ql_strip strips[QL_MOST_LINES / 2];
    ql_multiply_task task = {.strips = strips,
                             .packed_columns = run->buffer->packed[RIGHT],
                             .columns = columns,
                             .strip_count = ql_divide_up(run->sides[LEFT].count, simd->lanes),
                             .column_count = run->sides[RIGHT].count,
                             .ahead = &run->buffer->ahead};
    for (int64_t s = 0; s < task.strip_count; s++)
        strips[s] = (ql_strip){.out = run->buffer->matrix,
                               .rows = rows + s * simd->lanes,
                               .coefficient = &one,
                               .row_count = simd->lanes,
                               .alike = (int)(task.strip_count - s)};
    for (int64_t first = run->first; first < run->end; first += (int64_t)STRETCHES_PER_SUM * DENSE_STRETCH) {
        multiply_stretches(run, first, task, strips);
        for (const ql_cpu_block_cell *at = run->block->cells; at < run->block->cells + run->block->cell_count; at++)
            sums[at->cell] += simd->read(run->buffer->matrix + (at->left + columns[at->right]) * simd->element_bytes);
    }
}

/* How many elements from `first` on lie side by side. */
static int64_t run_length(const side *s, int64_t first)
{
    ql_dimension fastest = s->depth.axis[0];
    return fastest.stride == 1 ? fastest.length - first % fastest.length : 1;
}

static int64_t sparse_stretch(const dot_run *run, int64_t first)
{
    int64_t length = QL_MIN(SPARSE_STRETCH_BYTES / run->site->simd->element_bytes, run->end - first);
    for (const side *s = run->sides; s < run->sides + SIDES; s++)
        if (run_length(s, 0) >= LEAST_RUN)
            length = QL_MIN(length, run_length(s, first));
    return length;
}

/* A stretch of one side's lines. */
typedef struct stretch {
    const side *side;
    const int64_t *depths;
    int64_t length;
    bool in_place; /* Then only the first of `depths` is set. */
} stretch;

static stretch stretch_of(const dot_run *run, int which, int64_t first, int64_t length)
{
    const side *s = &run->sides[which];
    bool in_place = length <= run_length(s, first);
    ql_offsets_of(s->depth, first, in_place ? 1 : length, run->buffer->depths[which]);
    return (stretch){s, run->buffer->depths[which], length, in_place};
}

/* Finds a line's stretch where it lies, or else gathers it in `spare`. */
static ql_scaled find_line(const ql_site *site, const stretch *s, int64_t line, char *spare)
{
    int64_t bytes = site->simd->element_bytes;
    const char *start = site->pool + s->side->starts[line] * bytes;
    if (!s->in_place)
        site->simd->gather(spare, start, s->depths, s->length);
    return (ql_scaled){s->in_place ? start + s->depths[0] * bytes : spare, .conjugated = s->side->conjugated};
}

/* How many cells from `at` on share a right, and so a call of the kernel. */
static int group_size(const ql_cpu_block *block, const ql_cpu_block_cell *at)
{
    int count = 1;
    while (count < QL_MOST_SOURCES && at + count < block->cells + block->cell_count && at[count].right == at->right)
        count++;
    return count;
}

static void add_stretch(const dot_run *run, int64_t first, int64_t length, ql_complex *sums)
{
    const ql_cpu_block *block = run->block;
    stretch of_lefts = stretch_of(run, LEFT, first, length);
    stretch of_rights = stretch_of(run, RIGHT, first, length);
    ql_scaled lefts[QL_MOST_LINES] = {0}, right = {0};
    for (int64_t i = 0; i < run->sides[LEFT].count; i++)
        lefts[i] = find_line(run->site, &of_lefts, i, run->buffer->gathered[i]);
    for (const ql_cpu_block_cell *at = block->cells; at < block->cells + block->cell_count;) {
        if (at == block->cells || at->right != at[-1].right)
            right = find_line(run->site, &of_rights, at->right, run->buffer->gathered[QL_MOST_LINES]);
        ql_scaled partners[QL_MOST_SOURCES];
        ql_complex found[QL_MOST_SOURCES] = {0};
        int count = group_size(block, at);
        for (int i = 0; i < count; i++)
            partners[i] = lefts[at[i].left];
        run->site->simd->dots(&right, partners, count, length, found);
        for (int i = 0; i < count; i++)
            sums[at++->cell] += found[i];
    }
}

/* Memory is the limit here, and prefetching by hand does no better than the hardware. */
static void sum_sparsely(const dot_run *run, ql_complex *sums)
{
    for (int64_t first = run->first, length; first < run->end; first += length) {
        length = sparse_stretch(run, first);
        add_stretch(run, first, length, sums);
    }
}

/* A cell costs twice as much alone as in a matrix, and packing a line as much as three cells there. */
static bool is_dense(const dot_run *run)
{
    int64_t lanes = run->site->simd->lanes;
    int64_t rows = ql_divide_up(run->sides[LEFT].count, lanes) * lanes;
    int64_t columns = ql_divide_up(run->sides[RIGHT].count, 4) * 4;
    return rows * columns + 3 * (rows + columns) < 2 * (int64_t)run->block->cell_count;
}

double ql_sum_dot_block(const ql_dot_block *dots, int64_t part, int64_t parts, ql_complex *sums, const ql_site *site)
{
    const ql_cpu_block *block = dots->block;
    int64_t depth = dots->grid->size.depth;
    int64_t stretches = ql_divide_up(depth, LONGEST_STRETCH);
    dot_run run = {.site = site,
                   .block = block,
                   .buffer = (buffer *)site->buffer,
                   .first = ql_part_start(stretches, part, parts) * LONGEST_STRETCH,
                   .end = QL_MIN(ql_part_start(stretches, part + 1, parts) * LONGEST_STRETCH, depth)};
    find_side(&run.sides[LEFT], site, dots->grid->lefts, block->lefts, block->left_count);
    find_side(&run.sides[RIGHT], site, dots->grid->rights, dots->panel->rights, dots->panel->right_count);
    for (size_t i = 0; i < block->cell_count; i++)
        sums[block->cells[i].cell] = 0;
    if (is_dense(&run))
        sum_densely(&run, sums);
    else
        sum_sparsely(&run, sums);
    return 8 * (double)(run.end - run.first) * (double)block->cell_count;
}
