#include "plan/emit/triangle.h"

/* `count` blocks of rows x columns. The first is at j = corner, k = corner + rows, and each next one 2 rows further
 * down the diagonal. They lie row-major on the packed axis, from `first`. */
typedef struct blocks {
    int64_t first, count, corner, rows, columns;
} blocks;

static ql_loop loop_of(const ql_triangle *t, int64_t length, int64_t in_packed, int64_t in_whole)
{
    in_packed *= t->packed;
    return (ql_loop){length, t->unpacks ? in_whole : in_packed, t->unpacks ? in_packed : in_whole, 0};
}

/* The copy of the blocks, and then that of their mirror images below the diagonal. Returns the end of the list. */
static ql_triangle_copy *add_blocks(const ql_triangle *t, blocks b, ql_triangle_copy *end)
{
    for (int is_mirror = 0; is_mirror < (t->is_antisymmetric ? 1 : 2) && b.count && b.columns; is_mirror++) {
        int64_t row = is_mirror ? t->k : t->j, column = is_mirror ? t->j : t->k;
        *end++ = (ql_triangle_copy){.start = loop_of(t, 1, b.first, b.corner * row + (b.corner + b.rows) * column),
                                    .loops = {loop_of(t, b.count, b.rows * b.columns, 2 * b.rows * (row + column)),
                                              loop_of(t, b.rows, b.columns, row), loop_of(t, b.columns, 1, column)},
                                    .factor = is_mirror ? -1 : 1 + t->is_antisymmetric,
                                    .is_first = t->unpacks || !is_mirror};
    }
    return end;
}

size_t ql_triangle_copies(const ql_triangle *t, ql_triangle_copy copies[QL_MOST_TRIANGLE_COPIES])
{
    ql_triangle_copy *end = copies;
    int64_t side = 1;
    while (2 * side < t->n)
        side *= 2;
    for (int64_t first = 0; side >= 1; side /= 2) {
        int64_t count = t->n / (2 * side), corner = 2 * side * count, columns = QL_MAX(t->n - corner - side, 0);
        end = add_blocks(t, (blocks){first, count, 0, side, side}, end);
        end = add_blocks(t, (blocks){first + count * side * side, 1, corner, side, columns}, end);
        first += (count * side + columns) * side;
    }
    if (t->unpacks)
        *end++ = (ql_triangle_copy){.loops = {loop_of(t, t->n, 1, t->j + t->k)}, .is_first = true};
    return (size_t)(end - copies);
}
