/* Batches of matrix products, in the five loops of BLIS (Van Zee and van de Geijn), which pack straight from strided
 * tensors as TBLIS does (Matthews). Here the loops also span operands: a panel of rights stays in the last cache and a
 * block of lefts in the second, so each is packed once however many products share it. */
#include "cpu/blocks.h"

#include <stdalign.h>

enum {
    BLOCK_BYTES = 150 << 10, /* Leaves room in the second cache for the next block's source. */
    WHOLE_BYTES = 256 << 10, /* A left up to this size is better not cut. */
    PANEL_BYTES = 3 << 20,
    /* A block that meets only a few columns, or a panel that meets only one block, gains nothing by being large. */
    SMALL_BYTES = 96 << 10,
    MOST_ROWS = 768,     /* Of a block. */
    MOST_COLUMNS = 2048, /* Of one right in a panel. */
    MOST_STRIPS = MOST_ROWS / 2
};

typedef struct range {
    int64_t first, end;
} range;

/* The products of some cells, within a range of their rows and columns, in pieces of the given size. */
typedef struct products_job {
    const ql_grid *grid;
    ql_cpu_panels panels;
    const bool *overwrites; /* By cell: whether it is the first to reach its output in the order of the panels. */
    range rows, columns;
    ql_product_size piece;
} products_job;

/* How a queue's buffer is laid out. */
typedef struct buffer {
    alignas(QL_ALIGNMENT) char block[WHOLE_BYTES];
    alignas(QL_ALIGNMENT) char panel[PANEL_BYTES];
    int64_t depths[QL_MOST_DEPTH], lines[MOST_COLUMNS], out_rows[MOST_ROWS], out_columns[MOST_COLUMNS];
    int alike[MOST_STRIPS + 1]; /* As in a ql_strip. */
    ql_strip strips[MOST_STRIPS];
    ql_ahead ahead;
} buffer;

_Static_assert(QL_TILE_STRIPS *QL_PACKED_PARTS *QL_MOST_DEPTH * 64 <= BLOCK_BYTES, "a block must hold a tile's rows");
_Static_assert(sizeof(buffer) <= QL_BUFFER_BYTES, "a queue's buffer must hold a block and a panel");

/* Where the loops stand. */
typedef struct cursor {
    const products_job *job;
    const ql_site *site;
    buffer *buffer;
    int64_t batch;
    const ql_cpu_panel *panel;
    const ql_cpu_block *block;
    range rows, columns, depth;
    const ql_grid_layout *mapped; /* The layout that `out_rows` and `out_columns` hold. */
} cursor;

static int64_t length_of(range r)
{
    return r.end - r.first;
}

static char *start_of(const cursor *c, const ql_view *view)
{
    return ql_element_at(c->site, view->tensor, view->offset + ql_offset_of(view->layout->batch, c->batch));
}

static void look_ahead(const ql_site *site, const ql_pack *pack, const ql_grid_layout *layout, ql_ahead *ahead)
{
    ql_offsets rows = {pack->rows, pack->row_count};
    ql_offsets depths = {pack->depths, pack->depth};
    if (ql_least_stride(layout->first) < ql_least_stride(layout->second))
        ql_ahead_add(ahead, pack->from, site->simd->element_bytes, depths, rows);
    else
        ql_ahead_add(ahead, pack->from, site->simd->element_bytes, rows, depths);
}

/* Packs the panel or the block; or, with `ahead`, only lists what that would read. */
static void pack_views(const cursor *c, bool as_columns, ql_ahead *ahead)
{
    const uint32_t *chosen = as_columns ? c->panel->rights : c->block->lefts;
    size_t count = as_columns ? c->panel->right_count : c->block->left_count;
    range lines = as_columns ? c->columns : c->rows;
    ql_pack pack = {.rows = c->buffer->lines,
                    .depths = c->buffer->depths,
                    .row_count = length_of(lines),
                    .depth = length_of(c->depth),
                    .as_columns = as_columns};
    char *to = as_columns ? c->buffer->panel : c->buffer->block;
    int64_t bytes = ql_packed_bytes(c->site->simd, pack.row_count, pack.depth);
    const ql_grid_layout *mapped = NULL;
    for (size_t i = 0; i < count; i++, to += bytes) {
        const ql_view *view = as_columns ? &c->job->grid->rights[chosen[i]] : &c->job->grid->lefts[chosen[i]];
        if (!mapped || view->layout != mapped) {
            mapped = view->layout;
            ql_offsets_of(mapped->first, lines.first, pack.row_count, c->buffer->lines);
            ql_offsets_of(mapped->second, c->depth.first, pack.depth, c->buffer->depths);
        }
        pack.to = to;
        pack.from = start_of(c, view);
        pack.conjugated = view->conjugated;
        if (ahead)
            look_ahead(c->site, &pack, mapped, ahead);
        else
            c->site->simd->pack(&pack);
    }
}

static void map_output(cursor *c, const ql_grid_layout *layout)
{
    int64_t lanes = c->site->simd->lanes;
    int64_t count = length_of(c->rows);
    const int64_t *rows = c->buffer->out_rows;
    c->mapped = layout;
    ql_offsets_of(layout->first, c->rows.first, count, c->buffer->out_rows);
    ql_offsets_of(layout->second, c->columns.first, length_of(c->columns), c->buffer->out_columns);
    int64_t strips = ql_divide_up(count, lanes);
    c->buffer->alike[strips] = 0;
    for (int64_t strip = strips - 1, first = strip * lanes; strip >= 0; strip--, first -= lanes) {
        bool contiguous = first + lanes <= count;
        for (int64_t i = 1; contiguous && i < lanes; i++)
            contiguous = rows[first + i] == rows[first] + i;
        c->buffer->alike[strip] = contiguous ? c->buffer->alike[strip + 1] + 1 : 0;
    }
}

/* Lists the strips of a cell's left, and returns how many there are. */
static int64_t list_strips(const cursor *c, const ql_cpu_block_cell *at, ql_strip *strips)
{
    const ql_simd *simd = c->site->simd;
    const ql_cell *cell = &c->job->grid->cells[at->cell];
    int64_t rows = length_of(c->rows);
    int64_t strip_bytes = ql_packed_bytes(simd, simd->lanes, length_of(c->depth));
    int64_t count = ql_divide_up(rows, simd->lanes);
    ql_strip strip = {.out = start_of(c, &c->job->grid->outs[cell->out]),
                      .coefficient = &cell->coefficient,
                      .conjugated = cell->conjugated,
                      .overwrites = c->depth.first == 0 && c->job->overwrites[at->cell]};
    for (int64_t s = 0; s < count; s++) {
        strip.packed = c->buffer->block + (at->left * count + s) * strip_bytes;
        strip.rows = c->buffer->out_rows + s * simd->lanes;
        strip.row_count = (int)QL_MIN(simd->lanes, rows - s * simd->lanes);
        strip.alike = c->buffer->alike[s];
        strips[s] = strip;
    }
    return count;
}

static const ql_grid_layout *out_layout(const ql_grid *grid, const ql_cpu_block_cell *at)
{
    return grid->outs[grid->cells[at->cell].out].layout;
}

static void multiply_block(cursor *c)
{
    const ql_cpu_block *block = c->block;
    const ql_simd *simd = c->site->simd;
    const ql_cpu_block_cell *end = block->cells + block->cell_count;
    int64_t strips = ql_divide_up(length_of(c->rows), simd->lanes); /* Of one left. */
    int64_t room = MOST_STRIPS - strips;
    ql_multiply_task task = {.strips = c->buffer->strips,
                             .columns = c->buffer->out_columns,
                             .column_count = length_of(c->columns),
                             .depth = length_of(c->depth),
                             .ahead = &c->buffer->ahead};
    ql_ahead_spread(task.ahead,
                    ql_multiply_turns(simd, strips * (int64_t)block->cell_count, task.column_count, task.depth));
    for (const ql_cpu_block_cell *at = block->cells; at < end;) {
        uint32_t right = at->right;
        if (at == block->cells || out_layout(c->job->grid, at) != c->mapped)
            map_output(c, out_layout(c->job->grid, at));
        task.packed_columns = c->buffer->panel + right * ql_packed_bytes(simd, task.column_count, task.depth);
        task.strip_count = 0;
        do
            task.strip_count += list_strips(c, at++, c->buffer->strips + task.strip_count);
        while (at < end && at->right == right && out_layout(c->job->grid, at) == c->mapped && task.strip_count <= room);
        simd->multiply(&task);
    }
}

static range first_piece(range whole, int64_t size)
{
    return (range){whole.first, QL_MIN(whole.first + size, whole.end)};
}

/* After the last piece it returns false, and is back at the first. */
static bool next_piece(range *piece, range whole, int64_t size)
{
    bool more = piece->end < whole.end;
    *piece = first_piece(more ? (range){piece->end, whole.end} : whole, size);
    return more;
}

/* The loops, from the innermost. False at their end. */
static bool advance(cursor *c)
{
    const products_job *job = c->job;
    if (next_piece(&c->rows, job->rows, job->piece.rows) || ++c->block < c->panel->blocks + c->panel->block_count)
        return true;
    c->block = c->panel->blocks;
    if (next_piece(&c->depth, (range){0, job->grid->size.depth}, job->piece.depth) ||
        next_piece(&c->columns, job->columns, job->piece.columns))
        return true;
    if (++c->panel == job->panels.items + job->panels.count) {
        c->panel = job->panels.items;
        c->batch++;
    }
    c->block = c->panel->blocks;
    return c->batch < job->grid->size.batch;
}

static bool starts_panel(const cursor *c)
{
    return c->block == c->panel->blocks && c->rows.first == c->job->rows.first;
}

static double run(const void *data, const ql_site *site)
{
    const products_job *job = data;
    cursor next = {.job = job,
                   .site = site,
                   .buffer = (buffer *)site->buffer,
                   .panel = job->panels.items,
                   .block = job->panels.items->blocks,
                   .rows = first_piece(job->rows, job->piece.rows),
                   .columns = first_piece(job->columns, job->piece.columns),
                   .depth = {0, job->piece.depth}};
    ql_ahead *ahead = &next.buffer->ahead;
    double multiply_adds = 0;
    for (bool more = true; more;) {
        cursor c = next;
        if (starts_panel(&c))
            pack_views(&c, true, NULL);
        pack_views(&c, false, NULL);
        more = advance(&next);
        ql_ahead_clear(ahead);
        if (more)
            pack_views(&next, false, ahead);
        if (more && starts_panel(&next))
            pack_views(&next, true, ahead);
        multiply_block(&c);
        multiply_adds +=
            (double)c.block->cell_count * (double)(length_of(c.rows) * length_of(c.columns) * length_of(c.depth));
    }
    return 8 * multiply_adds;
}

/* The size of the fewest even pieces within `most`, in multiples of `grain` if there are several. */
static int64_t piece_size(int64_t length, int64_t most, int64_t grain)
{
    if (length <= most)
        return length;
    int64_t even = ql_divide_up(length, ql_divide_up(length, most / grain * grain));
    return ql_divide_up(even, grain) * grain;
}

static int64_t lines_within(const ql_simd *simd, int64_t bytes, int64_t strip_bytes, int64_t most)
{
    return QL_MIN(QL_MAX(bytes / strip_bytes, QL_TILE_STRIPS) * simd->lanes, most);
}

/* The sizes above suit a core with 512 KiB of second cache and 3 MiB in all, or more. Smaller caches shrink them. */
static int64_t block_bytes(ql_caches caches)
{
    return caches.second ? QL_MIN(caches.second * 3 / 10, BLOCK_BYTES) : BLOCK_BYTES;
}

static int64_t panel_bytes(ql_caches caches)
{
    enum { LEAST = 1 << 20 }; /* The lefts are packed again for each panel. */
    return caches.third ? QL_MIN(QL_MAX(caches.second + caches.third, LEAST), PANEL_BYTES) : PANEL_BYTES;
}

/* The panels reorder the cells of an output, so the duty to overwrite it passes to the one that now comes first. */
static const bool *find_overwriters(const ql_cpu_job_list *list, const ql_grid *grid, ql_cpu_panels panels,
                                    const uint32_t *cells, size_t count)
{
    bool *is_due = QL_NEW(list->scratch, bool, grid->out_count);
    bool *overwrites = QL_NEW(list->arena, bool, grid->cell_count);
    for (size_t i = 0; i < count; i++)
        is_due[grid->cells[cells[i]].out] |= grid->cells[cells[i]].overwrites;
    for (const ql_cpu_panel *panel = panels.items; panel < panels.items + panels.count; panel++)
        for (const ql_cpu_block *block = panel->blocks; block < panel->blocks + panel->block_count; block++)
            for (const ql_cpu_block_cell *at = block->cells; at < block->cells + block->cell_count; at++) {
                overwrites[at->cell] = is_due[grid->cells[at->cell].out];
                is_due[grid->cells[at->cell].out] = false;
            }
    return overwrites;
}

/* A block holds several whole lefts or a piece of one, and so with a panel: then all elements of an output meet its
 * cells in one order. */
static products_job job_for(const ql_cpu_job_list *list, const ql_grid *grid, const uint32_t *cells, size_t count)
{
    const ql_simd *simd = list->simd;
    products_job job = {.grid = grid, .rows = {0, grid->size.rows}, .columns = {0, grid->size.columns}};
    job.piece.depth = piece_size(grid->size.depth, QL_MOST_DEPTH, QL_TURN_DEPTH);
    int64_t strip_bytes = ql_packed_bytes(simd, simd->lanes, job.piece.depth);
    int64_t most_rows = lines_within(simd, block_bytes(list->caches), strip_bytes, MOST_ROWS);
    int64_t most_columns = lines_within(simd, panel_bytes(list->caches), strip_bytes, MOST_COLUMNS);
    int64_t few = lines_within(simd, SMALL_BYTES, strip_bytes, MOST_ROWS);
    if (grid->size.rows * (int64_t)grid->left_count <= most_rows)
        most_columns = 2 * few;
    else if (grid->size.columns * (int64_t)grid->right_count <= few)
        most_rows = few;
    if (grid->size.rows <= lines_within(simd, WHOLE_BYTES, strip_bytes, 64))
        most_rows = QL_MAX(most_rows, grid->size.rows);
    job.piece.rows = piece_size(grid->size.rows, most_rows, QL_TILE_STRIPS * (int64_t)simd->lanes);
    job.piece.columns = piece_size(grid->size.columns, most_columns, simd->lanes);

    int64_t lefts = most_rows / simd->lanes / ql_divide_up(grid->size.rows, simd->lanes);
    int64_t rights = most_columns / simd->lanes / ql_divide_up(grid->size.columns, simd->lanes);
    job.panels = ql_cut_grid(list, grid, cells, count, (size_t)QL_MAX(lefts, 1), (size_t)QL_MAX(rights, 1));
    job.overwrites = find_overwriters(list, grid, job.panels, cells, count);
    return job;
}

/* Vectors run along the rows, so the rows should be the side that is contiguous in most outputs. */
static bool is_better_transposed(const ql_grid *grid, int lanes)
{
    size_t votes = 0;
    for (size_t i = 0; i < grid->cell_count; i++) {
        ql_dimensions columns = grid->outs[grid->cells[i].out].layout->second;
        votes += columns.count && columns.axis[0].stride == 1 && columns.axis[0].length >= lanes;
    }
    return 2 * votes > grid->cell_count;
}

/* Each tile takes a range of the longer side of every product. */
static void tile_by_ranges(ql_cpu_job_list *list, products_job job, int64_t tiles)
{
    range *side = job.rows.end >= job.columns.end ? &job.rows : &job.columns;
    int64_t length = side->end;
    int64_t strips = ql_divide_up(length, list->simd->lanes);
    side->end = 0;
    for (int64_t tile = 0; tile < tiles; tile++) {
        int64_t end = ql_part_start(strips, tile + 1, tiles) * list->simd->lanes;
        *side = (range){side->end, QL_MIN(end, length)};
        ql_add_job(list, run, &job, sizeof job);
        ql_end_tile(list);
    }
}

/* Where outputs overlap in part, or in different orders, the overwriting cells must be done before the others. */
static void add_cells(ql_cpu_job_list *list, const ql_grid *grid, size_t first, size_t end, int64_t tiles)
{
    uint32_t *cells = QL_NEW(list->scratch, uint32_t, end - first);
    for (int turn = 0; turn < (grid->disjoint ? 1 : 2); turn++) {
        size_t count = 0;
        for (size_t i = first; i < end; i++)
            if (grid->disjoint || grid->cells[i].overwrites == (turn == 0))
                cells[count++] = (uint32_t)i;
        if (count == 0)
            continue;
        products_job job = job_for(list, grid, cells, count);
        if (tiles > 1)
            tile_by_ranges(list, job, tiles);
        else
            ql_add_job(list, run, &job, sizeof job);
    }
    ql_end_tile(list);
}

void ql_add_products(ql_cpu_job_list *list, const ql_op *op)
{
    enum { LEAST_RANGE = 64 };
    ql_grid made = ql_grid_of(list->arena, op, list->step->loops);
    int64_t longer = made.size.rows;
    if (is_better_transposed(&made, list->simd->lanes))
        made = ql_transposed_grid(list, &made);
    const ql_grid *grid = QL_COPY(list->arena, &made, 1);

    int64_t tiles = ql_tiles_for(list, (double)op->term_count * ql_term_flops(&op->terms[0].term, list->step->loops));
    int64_t outputs = 1;
    for (size_t i = 1; i < op->term_count; i++)
        outputs += op->terms[i].out != op->terms[i - 1].out;
    int64_t ranges = grid->disjoint ? QL_MIN(tiles, longer / LEAST_RANGE) : 1;
    if (ranges > 1 && (ranges == tiles || ranges > outputs))
        add_cells(list, grid, 0, op->term_count, ranges);
    else
        for (int64_t tile = 0; tile < tiles; tile++)
            add_cells(list, grid, ql_first_term_of_tile(op, tile, tiles), ql_first_term_of_tile(op, tile + 1, tiles),
                      1);
    ql_end_stage(list);
}
