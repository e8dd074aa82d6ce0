/* Proportional rows are merged, and then proportional columns: M = P K Q, in which nothing cancels. What is left, the
 * core K, goes through Gaussian elimination with only those pivots that keep the bound of row_basis.h. */
#include "plan/factor/row_basis.h"

#include <string.h>

static const double MOST_STEPS = 3e7;
enum { MOST_KEPT_WEIGHTS = 1000000 };

/* The part of the core that the factors found so far do not give. */
typedef struct residual {
    size_t rows, columns;
    ql_complex *values;
    double *sizes; /* |K[i,j]| */
    double *spent; /* sum_k |mix[i,k]| |basis[k,j]| so far. */
    double steps;
    size_t *filled, filled_count; /* The columns in which the row of the pivot in hand has entries. */
} residual;

static ql_factorisation merge_rows(ql_arena *arena, const ql_matrix *matrix)
{
    ql_directions directions = {0};
    ql_factorisation f = {0};
    for (size_t row = 0; row < matrix->ends.count; row++) {
        ql_vector vector = ql_matrix_row(matrix, row);
        if (vector.count) {
            ql_weight weight;
            weight.key = ql_direction(arena, &directions, vector, &weight.value);
            QL_PUSH(arena, &f.mix.weights, weight);
        }
        ql_matrix_end_row(arena, &f.mix);
    }
    f.basis = directions.rows;
    return f;
}

/* The keys are below `columns`. */
static ql_matrix transposed(ql_arena *arena, const ql_matrix *matrix, size_t columns)
{
    size_t count = matrix->weights.count, *ends = QL_NEW(arena, size_t, columns + 1);
    ql_weight *weights = QL_NEW(arena, ql_weight, count);
    QL_EACH (const ql_weight, weight, &matrix->weights)
        ends[weight->key + 1]++;
    for (size_t column = 0; column < columns; column++)
        ends[column + 1] += ends[column];
    for (size_t row = 0, at = 0; row < matrix->ends.count; row++)
        for (; at < matrix->ends.items[row]; at++)
            weights[ends[matrix->weights.items[at].key]++] = (ql_weight){row, matrix->weights.items[at].value};
    return (ql_matrix){{weights, count, count}, {ends, columns, columns}};
}

static ql_matrix product(ql_arena *arena, const ql_matrix *left, const ql_matrix *right)
{
    ql_matrix result = {0};
    for (size_t row = 0; row < left->ends.count; row++) {
        ql_vector factors = ql_matrix_row(left, row);
        for (const ql_weight *factor = factors.items; factor < factors.items + factors.count; factor++) {
            ql_vector terms = ql_matrix_row(right, factor->key);
            for (const ql_weight *term = terms.items; term < terms.items + terms.count; term++)
                QL_PUSH(arena, &result.weights, (ql_weight){term->key, factor->value * term->value});
        }
        ql_matrix_end_row(arena, &result);
    }
    return result;
}

/* K and Q. Each column is in one row of Q. */
static ql_factorisation merge_columns(ql_arena *arena, const ql_matrix *matrix)
{
    ql_numbering columns = {0};
    ql_matrix numbered = *matrix;
    numbered.weights.items = QL_COPY(arena, matrix->weights.items, matrix->weights.count);
    QL_EACH (ql_weight, weight, &numbered.weights)
        weight->key = ql_number(arena, &columns, weight->key);
    ql_matrix turned = transposed(arena, &numbered, columns.keys.count);
    ql_factorisation merged = merge_rows(arena, &turned);
    ql_factorisation f = {transposed(arena, &merged.basis, matrix->ends.count),
                          transposed(arena, &merged.mix, merged.basis.ends.count)};
    QL_EACH (ql_weight, weight, &f.basis.weights)
        weight->key = columns.keys.items[weight->key];
    return f;
}

static residual residual_of(ql_arena *arena, const ql_matrix *core, size_t columns)
{
    size_t rows = core->ends.count;
    residual r = {rows,
                  columns,
                  QL_NEW(arena, ql_complex, rows * columns),
                  QL_NEW(arena, double, rows *columns),
                  QL_NEW(arena, double, rows *columns),
                  .filled = QL_NEW(arena, size_t, columns)};
    for (size_t row = 0, at = 0; row < rows; row++)
        for (; at < core->ends.items[row]; at++) {
            ql_weight weight = core->weights.items[at];
            r.values[row * columns + weight.key] = weight.value;
            r.sizes[row * columns + weight.key] = ql_magnitude(weight.value);
        }
    return r;
}

/* R[i,j] -= u[i] v[j]. What is left within `slack` times the rounding of its terms is zero. */
static void subtract(residual *r, ql_vector u, ql_vector v, double slack)
{
    for (const ql_weight *i = u.items; i < u.items + u.count; i++)
        for (const ql_weight *j = v.items; j < v.items + v.count; j++) {
            size_t at = i->key * r->columns + j->key;
            r->values[at] -= i->value * j->value;
            r->spent[at] += ql_magnitude(i->value * j->value);
            if (ql_cancels(r->values[at], slack * (r->sizes[at] + r->spent[at])))
                r->values[at] = 0;
        }
}

/* Appends `count` entries of the residual, `stride` apart and divided by `divisor`, as a row of `out`. */
static ql_vector take_line(ql_arena *arena, const ql_complex *first, size_t count, size_t stride, ql_complex divisor,
                           ql_matrix *out)
{
    for (size_t k = 0; k < count; k++)
        if (first[k * stride] != 0)
            QL_PUSH(arena, &out->weights, (ql_weight){k, ql_divided(first[k * stride], divisor)});
    ql_matrix_end_row(arena, out);
    return ql_matrix_row(out, out->ends.count - 1);
}

/* Takes u = R[:,j] / R[i,j] and v = R[i,:] out of the residual, which lowers its rank by one. `f` has the mix
 * transposed. With `row_alone`, u is just the unit vector i. */
static void eliminate(ql_arena *arena, residual *r, size_t pivot, bool row_alone, double slack, ql_factorisation *f)
{
    size_t row = pivot / r->columns, column = pivot % r->columns;
    ql_vector v = take_line(arena, r->values + row * r->columns, r->columns, 1, 1, &f->basis);
    if (row_alone) {
        QL_PUSH(arena, &f->mix.weights, (ql_weight){row, 1});
        ql_matrix_end_row(arena, &f->mix);
    } else {
        take_line(arena, r->values + column, r->rows, r->columns, r->values[pivot], &f->mix);
    }
    subtract(r, ql_matrix_row(&f->mix, f->mix.ends.count - 1), v, slack);
}

/* Only a guide: it says whether a shorter basis is worth looking for. */
static size_t rank_of(ql_arena *arena, const ql_matrix *core, size_t columns)
{
    residual r = residual_of(arena, core, columns);
    ql_factorisation f = {0};
    for (size_t column = 0; column < columns; column++) {
        size_t best = column;
        for (size_t at = column; at < r.rows * columns; at += columns)
            best = ql_magnitude(r.values[at]) > ql_magnitude(r.values[best]) ? at : best;
        if (r.values[best] != 0)
            eliminate(arena, &r, best, false, 1024, &f);
    }
    return f.basis.ends.count;
}

/* Whether every entry could still be given within `growth` times its size after this pivot. */
static bool keeps_within(residual *r, size_t pivot, double growth)
{
    size_t column = pivot % r->columns;
    const ql_complex *pivot_row = r->values + pivot - column;
    for (size_t start = 0; start < r->rows * r->columns; start += r->columns) {
        if (ql_magnitude(r->values[start + column]) == 0)
            continue;
        ql_complex factor = ql_divided(r->values[start + column], r->values[pivot]);
        r->steps += (double)r->columns;
        for (const size_t *j = r->filled; j < r->filled + r->filled_count; j++) {
            size_t at = start + *j;
            ql_complex term = factor * pivot_row[*j];
            double total = r->spent[at] + ql_magnitude(term) + ql_magnitude(r->values[at] - term);
            if (!(total <= growth * r->sizes[at]))
                return false;
        }
    }
    return true;
}

/* Pivots that cancel little come first, since each spends what later ones could use. SIZE_MAX if none will do. */
static size_t find_pivot(residual *r)
{
    static const double GROWTHS[] = {1.001, 3.001, QL_MOST_GROWTH};
    for (size_t g = 0; g < QL_COUNT(GROWTHS); g++)
        for (size_t start = 0; start < r->rows * r->columns && r->steps < MOST_STEPS; start += r->columns) {
            r->filled_count = 0;
            for (size_t j = 0; j < r->columns; j++) {
                r->filled[r->filled_count] = j;
                r->filled_count += ql_magnitude(r->values[start + j]) != 0;
            }
            for (size_t k = 0; k < r->filled_count && r->steps < MOST_STEPS; k++)
                if (keeps_within(r, start + r->filled[k], GROWTHS[g]))
                    return start + r->filled[k];
        }
    return SIZE_MAX;
}

/* An entry of the row that has most; SIZE_MAX if the residual is zero. */
static size_t fullest_row(const residual *r)
{
    size_t best = SIZE_MAX;
    for (size_t start = 0, most = 0; start < r->rows * r->columns; start += r->columns) {
        size_t count = 0;
        for (size_t j = 0; j < r->columns; j++)
            count += ql_magnitude(r->values[start + j]) != 0;
        if (count > most)
            most = count, best = start;
    }
    return best;
}

/* False unless it finds a basis of fewer than `limit` rows. */
static bool factorise_core(ql_arena *arena, const ql_matrix *core, size_t columns, size_t limit, ql_factorisation *f)
{
    size_t rows = core->ends.count;
    residual r = residual_of(arena, core, columns);
    *f = (ql_factorisation){0};
    for (size_t fullest; (fullest = fullest_row(&r)) != SIZE_MAX;) {
        if (f->basis.ends.count + 1 == limit)
            return false;
        size_t pivot = find_pivot(&r);
        eliminate(arena, &r, pivot == SIZE_MAX ? fullest : pivot, pivot == SIZE_MAX, 2, f);
    }
    f->mix = transposed(arena, &f->mix, rows);
    return true;
}

static ql_matrix kept_copy(ql_core_cache *cache, const ql_matrix *matrix)
{
    ql_matrix copy = *matrix;
    copy.weights.items = QL_COPY(cache->kept, matrix->weights.items, copy.weights.capacity = matrix->weights.count);
    copy.ends.items = QL_COPY(cache->kept, matrix->ends.items, copy.ends.capacity = matrix->ends.count);
    cache->kept_weights += matrix->weights.count;
    return copy;
}

static bool are_equal(const ql_matrix *a, const ql_matrix *b)
{
    if (a->ends.count != b->ends.count ||
        memcmp(a->ends.items, b->ends.items, a->ends.count * sizeof *a->ends.items) != 0)
        return false;
    for (size_t i = 0; i < a->weights.count; i++)
        if (a->weights.items[i].key != b->weights.items[i].key ||
            a->weights.items[i].value != b->weights.items[i].value)
            return false;
    return true;
}

static void make_room(ql_core_cache *cache)
{
    if (cache->kept && cache->kept_weights < MOST_KEPT_WEIGHTS)
        return;
    ql_arena_destroy(cache->kept);
    *cache = (ql_core_cache){
        .arena = cache->arena, .kept = ql_arena_child(cache->arena), .seen = cache->seen, .lengths = cache->lengths};
}

static bool is_worth_trying(size_t rows, size_t columns)
{
    size_t limit = QL_MIN(rows, columns);
    return limit >= 3 && (double)rows * (double)columns * (double)limit <= MOST_STEPS;
}

static uint64_t hash_core(const ql_matrix *core)
{
    return ql_hash_step(ql_hash_bytes(core->weights.items, core->weights.count * sizeof *core->weights.items),
                        ql_hash_bytes(core->ends.items, core->ends.count * sizeof *core->ends.items));
}

/* The rank of a core, or its basis once that has been looked for. It is only a guide, so the hash is enough. */
static uint32_t *shortest_basis(ql_arena *arena, ql_core_cache *cache, const ql_matrix *core, size_t columns,
                                uint64_t hash)
{
    uint32_t id = ql_number(cache->arena, &cache->seen, hash);
    if (id == cache->lengths.count)
        QL_PUSH(cache->arena, &cache->lengths, (uint32_t)rank_of(arena, core, columns));
    return &cache->lengths.items[id];
}

static bool recall_core(ql_arena *arena, ql_core_cache *cache, const ql_matrix *core, size_t columns,
                        ql_factorisation *f)
{
    if (!is_worth_trying(core->ends.count, columns))
        return false;
    uint64_t hash = hash_core(core);
    uint32_t limit = (uint32_t)QL_MIN(core->ends.count, columns),
             *length = shortest_basis(arena, cache, core, columns, hash);
    if (*length >= limit)
        return false;
    uint32_t id = ql_number_find(&cache->hashes, hash);
    if (id != QL_NONE && are_equal(&cache->solved.items[id].core, core)) {
        *f = cache->solved.items[id].factors;
        return true;
    }
    if (!factorise_core(arena, core, columns, limit, f)) {
        *length = limit;
        return false;
    }
    *length = (uint32_t)f->basis.ends.count;
    make_room(cache);
    if (ql_number(cache->kept, &cache->hashes, hash) == cache->solved.count) {
        struct ql_solved_core solved = {.core = kept_copy(cache, core)};
        solved.factors.mix = kept_copy(cache, &f->mix);
        solved.factors.basis = kept_copy(cache, &f->basis);
        QL_PUSH(cache->kept, &cache->solved, solved);
    }
    return true;
}

ql_factorisation ql_factorise(ql_arena *arena, ql_core_cache *cache, const ql_matrix *matrix, bool may_mix)
{
    ql_factorisation by_rows = merge_rows(arena, matrix);
    size_t rows = by_rows.basis.ends.count;
    if (!may_mix || rows < 3)
        return by_rows;
    ql_factorisation by_columns = merge_columns(arena, &by_rows.basis), core;
    size_t columns = by_columns.basis.ends.count;
    if (recall_core(arena, cache, &by_columns.mix, columns, &core))
        return (ql_factorisation){product(arena, &by_rows.mix, &core.mix),
                                  product(arena, &core.basis, &by_columns.basis)};
    if (columns < rows)
        return (ql_factorisation){product(arena, &by_rows.mix, &by_columns.mix), by_columns.basis};
    return by_rows;
}

size_t ql_least_basis(ql_arena *arena, ql_core_cache *cache, const ql_matrix *matrix, bool may_mix)
{
    ql_factorisation by_rows = merge_rows(arena, matrix);
    size_t rows = by_rows.basis.ends.count;
    if (!may_mix || rows < 3)
        return rows;
    ql_factorisation by_columns = merge_columns(arena, &by_rows.basis);
    size_t columns = by_columns.basis.ends.count;
    if (!is_worth_trying(rows, columns))
        return QL_MIN(rows, columns);
    return *shortest_basis(arena, cache, &by_columns.mix, columns, hash_core(&by_columns.mix));
}
