/* Products by CBLAS, a piece at a time. A piece that it cannot take where it lies goes through the buffer. */
#include "cpu/jobs.h"

#include <limits.h>

enum { COLUMN_MAJOR = 102, AS_IT_IS = 111, TRANSPOSED = 112, ADJOINT = 113 }; /* The values of CBLAS. */
enum { PIECE = 256 };

typedef struct blas_job {
    ql_gemm *gemm;
    const ql_grid *grid;
    size_t first, end; /* Cells. */
    int64_t first_row, end_row;
} blas_job;

typedef struct buffer {
    ql_complex left[PIECE * PIECE], right[PIECE * PIECE], out[PIECE * PIECE];
    int64_t firsts[PIECE], seconds[PIECE];
} buffer;

_Static_assert(sizeof(buffer) <= QL_BUFFER_BYTES, "a queue's buffer must hold three pieces");

typedef struct span {
    int64_t first, length;
} span;

typedef struct piece {
    int64_t batch;
    span rows, columns, depth;
} piece;

/* Element (i, j) is at [i + j lead], or if `transposed` at [j + i lead]. */
typedef struct matrix {
    char *start;
    int lead;
    bool transposed;
} matrix;

/* The stride of a span, or 0 if it has no single one that BLAS can take. */
static int stride_of(ql_dimensions axes, span s)
{
    const ql_dimension *fastest = axes.axis;
    bool is_even = axes.count && s.first % fastest->length + s.length <= fastest->length;
    return is_even && fastest->stride <= INT_MAX ? (int)fastest->stride : 0;
}

static char *start_of(const ql_site *site, const ql_view *view, int64_t batch)
{
    return ql_element_at(site, view->tensor, view->offset + ql_offset_of(view->layout->batch, batch));
}

/* `start` is NULL if the piece is not a matrix in place. */
static matrix find_matrix(const ql_site *site, const ql_view *view, int64_t batch, span first, span second)
{
    int down = stride_of(view->layout->first, first);
    int across = stride_of(view->layout->second, second);
    int64_t offset = ql_offset_of(view->layout->first, first.first) + ql_offset_of(view->layout->second, second.first);
    char *start = start_of(site, view, batch) + offset * site->simd->element_bytes;
    if (down == 1 && across >= first.length)
        return (matrix){start, across, false};
    if (across == 1 && down >= second.length)
        return (matrix){start, down, true};
    return (matrix){0};
}

static void list_offsets(buffer *b, const ql_view *view, span first, span second)
{
    ql_offsets_of(view->layout->first, first.first, first.length, b->firsts);
    ql_offsets_of(view->layout->second, second.first, second.length, b->seconds);
}

/* An operand as gemm takes it. */
typedef struct operand {
    const void *start;
    int lead, operation;
} operand;

/* Copies a piece into `spare`, with unit stride along `first`, or if `transposed` along `second`. */
static void gather(const ql_site *site, const ql_view *view, int64_t batch, span first, span second, bool transposed,
                   char *spare)
{
    buffer *b = (buffer *)site->buffer;
    int64_t bytes = site->simd->element_bytes;
    list_offsets(b, view, first, second);
    const int64_t *inner = transposed ? b->seconds : b->firsts, *outer = transposed ? b->firsts : b->seconds;
    int64_t length = transposed ? second.length : first.length, count = transposed ? first.length : second.length;
    for (int64_t k = 0; k < count; k++)
        site->simd->gather(spare + k * length * bytes, start_of(site, view, batch) + outer[k] * bytes, inner, length);
}

/* gemm wants its first operand as lines x depth, and its second as depth x lines. It can conjugate only what it also
 * transposes, so a conjugated piece is gathered in the order that needs that. */
static operand operand_of(const ql_site *site, const ql_view *view, const piece *p, span lines, bool is_second,
                          bool conjugated, void *spare)
{
    matrix m = find_matrix(site, view, p->batch, lines, p->depth);
    if (!m.start || (conjugated && m.transposed == is_second)) {
        bool transposed = conjugated && !is_second;
        gather(site, view, p->batch, lines, p->depth, transposed, spare);
        m = (matrix){spare, (int)(transposed ? p->depth.length : lines.length), transposed};
    }
    if (conjugated)
        return (operand){m.start, m.lead, ADJOINT};
    return (operand){m.start, m.lead, m.transposed == is_second ? AS_IT_IS : TRANSPOSED};
}

static void scatter(const ql_site *site, const ql_view *view, const piece *p, bool overwrites)
{
    buffer *b = (buffer *)site->buffer;
    int64_t bytes = site->simd->element_bytes;
    char *out = start_of(site, view, p->batch);
    const char *from = (const char *)b->out;
    list_offsets(b, view, p->rows, p->columns);
    for (int64_t j = 0; j < p->columns.length; j++)
        for (int64_t i = 0; i < p->rows.length; i++, from += bytes)
            site->simd->deliver(out + (b->firsts[i] + b->seconds[j]) * bytes, site->simd->read(from), overwrites);
}

static void multiply_piece(const blas_job *job, const ql_cell *cell, const piece *p, const ql_site *site)
{
    buffer *b = (buffer *)site->buffer;
    const ql_view *views[] = {&job->grid->lefts[cell->left], &job->grid->rights[cell->right]};
    const span lines[] = {p->rows, p->columns};
    bool overwrites = cell->overwrites && p->depth.first == 0;
    matrix out = find_matrix(site, &job->grid->outs[cell->out], p->batch, p->rows, p->columns);
    bool in_place = out.start != NULL;
    if (!in_place)
        out = (matrix){(char *)b->out, (int)p->rows.length, false};

    ql_complex alpha, beta; /* Room for either precision. */
    site->simd->deliver(&alpha, cell->coefficient, true);
    site->simd->deliver(&beta, in_place && !overwrites, true);
    int x = out.transposed; /* The transpose of a product is the product in the other order. */
    int y = !x;
    operand first = operand_of(site, views[x], p, lines[x], false, views[x]->conjugated != cell->conjugated, b->left);
    operand second = operand_of(site, views[y], p, lines[y], true, views[y]->conjugated != cell->conjugated, b->right);
    job->gemm(COLUMN_MAJOR, first.operation, second.operation, (int)lines[x].length, (int)lines[y].length,
              (int)p->depth.length, &alpha, first.start, first.lead, second.start, second.lead, &beta, out.start,
              out.lead);
    if (!in_place)
        scatter(site, &job->grid->outs[cell->out], p, overwrites);
}

/* Moves on from {first, 0}. False when nothing is left. */
static bool next_span(span *s, int64_t end)
{
    s->first += s->length;
    s->length = QL_MIN(PIECE, end - s->first);
    return s->length > 0;
}

static double run(const void *data, const ql_site *site)
{
    const blas_job *job = data;
    ql_product_size size = job->grid->size;
    double flops = 0;
    ql_blas_enter();
    for (size_t i = job->first; i < job->end; i++)
        for (piece p = {0}; p.batch < size.batch; p.batch++)
            for (p.rows = (span){job->first_row, 0}; next_span(&p.rows, job->end_row);)
                for (p.columns = (span){0}; next_span(&p.columns, size.columns);)
                    for (p.depth = (span){0}; next_span(&p.depth, size.depth);) {
                        multiply_piece(job, &job->grid->cells[i], &p, site);
                        flops += 8 * (double)(p.rows.length * p.columns.length * p.depth.length);
                    }
    return flops;
}

void ql_add_blas_products(ql_cpu_job_list *list, const ql_op *op)
{
    ql_grid grid = ql_grid_of(list->arena, op, list->step->loops);
    blas_job job = {list->gemm, QL_COPY(list->arena, &grid, 1), 0, op->term_count, 0, grid.size.rows};
    int64_t tiles = ql_tiles_for(list, (double)op->term_count * ql_term_flops(&op->terms[0].term, list->step->loops));
    int64_t pieces = ql_divide_up(grid.size.rows, PIECE);
    for (int64_t tile = 0; tile < tiles; tile++) {
        if (grid.disjoint && pieces >= QL_MIN(tiles, (int64_t)op->term_count)) {
            job.first_row = ql_part_start(pieces, tile, tiles) * PIECE;
            job.end_row = QL_MIN(ql_part_start(pieces, tile + 1, tiles) * PIECE, grid.size.rows);
        } else {
            job.first = ql_first_term_of_tile(op, tile, tiles);
            job.end = ql_first_term_of_tile(op, tile + 1, tiles);
        }
        if (job.first < job.end && job.first_row < job.end_row)
            ql_add_job(list, run, &job, sizeof job);
        ql_end_tile(list);
    }
    ql_end_stage(list);
}
