#include "passes/values.h"

#include <string.h>

enum { SOURCE, SEPARATION, ROW, COLUMN, AXES };

/* Part of a correlator, and where its values lie. */
typedef struct rectangle {
    ql_value_block from;
    const uint32_t *at[AXES]; /* For each position in the correlator, that in `from`; or QL_NONE. */
    size_t stride[AXES], offset;
} rectangle;

typedef struct ql_rectangles {
    QL_VEC(rectangle) list;
    size_t length[AXES], open; /* The latter is the elements of one row and column. */
} rectangles;

static const uint32_t *inverse(ql_arena *arena, ql_positions positions, size_t length)
{
    uint32_t *at = memset(QL_NEW(arena, uint32_t, length), 0xff, length * sizeof *at);
    for (uint32_t i = 0; i < positions.count; i++)
        at[ql_position_at(positions, i)] = i;
    return at;
}

/* A pass has some of a correlator's separations, in the same order. */
static const uint32_t *find_separations(ql_arena *arena, const ql_pass *pass, const ql_times *times)
{
    uint32_t *at = QL_NEW(arena, uint32_t, times->separation_count), next = 0;
    for (size_t i = 0; i < times->separation_count; i++)
        at[i] = next < pass->separation_count && pass->separations[next] == times->separations[i] ? next++ : QL_NONE;
    return at;
}

static void index_pass(ql_arena *arena, const ql_job_values *v, const ql_pass *pass, ql_value_block block)
{
    const ql_submatrix *end = pass->submatrices + pass->submatrix_count;
    size_t stride = 0, offset = 0;
    for (const ql_submatrix *s = pass->submatrices; s < end; s++)
        stride += s->rows.count * s->columns.count * v->rectangles[s->request].open;
    const uint32_t *sources = inverse(arena, pass->sources, v->job->times.source_count);
    for (const ql_submatrix *s = pass->submatrices; s < end; s++) {
        rectangles *all = &v->rectangles[s->request];
        ql_times times = ql_correlator_times(&v->job->times, &v->correlators[s->request]);
        rectangle r = {block,
                       {sources, find_separations(arena, pass, &times), inverse(arena, s->rows, all->length[ROW]),
                        inverse(arena, s->columns, all->length[COLUMN])},
                       {pass->separation_count * stride, stride, s->columns.count * all->open, all->open},
                       offset};
        QL_PUSH(arena, &all->list, r);
        offset += s->rows.count * r.stride[ROW];
    }
}

static rectangle kept_rectangle(const ql_job_values *v, const ql_kept *kept, size_t open)
{
    const ql_correlator *before = &v->earlier->correlators[kept->correlator];
    size_t elements = (size_t)ql_correlator_elements(before);
    return (rectangle){v->earlier_values[kept->correlator],
                       {kept->sources, kept->separations, kept->rows, kept->columns},
                       {ql_correlator_times(&v->earlier->times, before).separation_count * elements, elements,
                        before->formulas.column_count * open, open},
                       0};
}

void ql_job_values_index(ql_arena *arena, ql_job_values *v)
{
    v->rectangles = QL_NEW(arena, rectangles, v->job->request_count);
    for (size_t c = 0; c < v->job->request_count; c++) {
        ql_times times = ql_correlator_times(&v->job->times, &v->correlators[c]);
        ql_submatrix whole = ql_whole_request(v->job, c);
        size_t open = (size_t)ql_correlator_elements(&v->correlators[c]) / (whole.rows.count * whole.columns.count);
        v->rectangles[c] = (rectangles){
            .length = {times.source_count, times.separation_count, whole.rows.count, whole.columns.count}, open};
        if (v->kept && v->kept[c].correlator != QL_NONE)
            QL_PUSH(arena, &v->rectangles[c].list, kept_rectangle(v, &v->kept[c], open));
    }
    for (size_t i = 0; i < v->passes.count; i++)
        index_pass(arena, v, &v->passes.items[i], v->computed[i]);
}

/* Where the open elements at this [separation][row][column] begin within a source; or SIZE_MAX outside the rectangle.
 */
static size_t locate(const rectangles *all, const rectangle *r, size_t point)
{
    size_t offset = r->offset;
    for (int axis = COLUMN; axis > SOURCE; point /= all->length[axis--]) {
        uint32_t at = r->at[axis][point % all->length[axis]];
        if (at == QL_NONE)
            return SIZE_MAX;
        offset += at * r->stride[axis];
    }
    return offset;
}

static size_t points_of(const rectangles *all)
{
    return all->length[SEPARATION] * all->length[ROW] * all->length[COLUMN];
}

void ql_job_values_copy(const ql_job_values *v, size_t correlator, ql_complex *out)
{
    const rectangles *all = &v->rectangles[correlator];
    size_t points = points_of(all);
    QL_EACH (const rectangle, r, &all->list)
        for (size_t point = 0; point < points; point++)
            for (size_t s = 0, at = locate(all, r, point); at != SIZE_MAX && s < all->length[SOURCE]; s++)
                if (r->at[SOURCE][s] != QL_NONE)
                    memcpy(out + (s * points + point) * all->open,
                           r->from.values + r->at[SOURCE][s] * r->stride[SOURCE] + at, all->open * sizeof *out);
}

static const int16_t *largest_rounding(ql_arena *arena, const rectangles *all)
{
    size_t points = points_of(all);
    int16_t *largest = QL_NEW(arena, int16_t, points * all->open);
    for (size_t i = 0; i < points * all->open; i++)
        largest[i] = INT16_MIN;
    QL_EACH (const rectangle, r, &all->list)
        for (size_t point = 0; r->from.rounding && point < points; point++)
            for (size_t i = 0, at = locate(all, r, point); at != SIZE_MAX && i < all->open; i++)
                if (r->from.rounding[at + i] > largest[point * all->open + i])
                    largest[point * all->open + i] = r->from.rounding[at + i];
    return largest;
}

const int16_t *const *ql_job_values_rounding(ql_arena *arena, const ql_job_values *v)
{
    const int16_t **blocks = QL_NEW(arena, const int16_t *, v->job->request_count);
    for (size_t c = 0; c < v->job->request_count; c++)
        blocks[c] = largest_rounding(arena, &v->rectangles[c]);
    return blocks;
}
