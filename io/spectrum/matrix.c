#include "io/spectrum/matrix.h"

#include "io/common/phrase.h"

#include <float.h>
#include <inttypes.h>
#include <string.h>

/* Operator (row, a) with (column, b) is stored at [row][column][a][b]. */
static size_t stored_position(ql_square square, size_t sink, size_t source)
{
    size_t block = sink / square.inner * square.rows + source / square.inner;
    return (block * square.inner + sink % square.inner) * square.inner + source % square.inner;
}

static void order_by_operators(ql_arena *arena, const ql_measurements *m, ql_square square)
{
    size_t order = square.rows * square.inner;
    ql_complex *stored = QL_NEW(arena, ql_complex, m->elements);
    for (size_t at = 0; square.rows > 1 && square.inner > 1 && at < m->configurations * m->count; at++) {
        ql_complex *matrix = m->values + at * m->elements;
        memcpy(stored, matrix, m->elements * sizeof *stored);
        for (size_t i = 0; i < m->elements; i++)
            matrix[i] = stored[stored_position(square, i / order, i % order)];
    }
}

/* The row's name or position, and then its open indices: "proton,1". */
static const char *operator_name(ql_arena *arena, const ql_correlator *correlator, ql_square square, size_t number)
{
    const ql_axis *axes = correlator->axes;
    int first = correlator->rank >= 2 && strcmp(axes->label, "row") == 0 ? 2 : 0;
    size_t row = number / square.inner, stride = square.inner;
    if (first && axes->names && correlator->rank == first)
        return axes->names[row];
    ql_phrase name = {0};
    if (first)
        ql_phrase_add(&name, "%s", axes->names ? axes->names[row] : ql_arena_printf(arena, "%zu", row));
    for (int a = first; a < first + (correlator->rank - first) / 2; a++) {
        stride /= (size_t)axes[a].length;
        ql_phrase_add(&name, "%s%zu", name.length ? "," : "", number / stride % (size_t)axes[a].length);
    }
    return correlator->rank ? ql_arena_printf(arena, "%s", name.text) : correlator->name;
}

static bool are_finite(const ql_measurements *m)
{
    bool are = true;
    for (size_t i = 0; i < m->configurations * m->count * m->elements; i++)
        are &= isfinite(creal(m->values[i])) && isfinite(cimag(m->values[i]));
    return are;
}

static double largest_diagonal(const ql_measurements *m, size_t order, size_t at, size_t i)
{
    double largest = 0;
    for (size_t c = 0; c < m->configurations; c++)
        largest = fmax(largest, cabs(m->values[(c * m->count + at) * m->elements + i * order + i]));
    return largest;
}

/* The run's bounds are generous. Take the diagonal's least, since an operator that vanishes is all rounding error. */
static const double *precisions_of(ql_arena *arena, const ql_measurements *m, ql_square square)
{
    static const double GENEROSITY = 100, BEST = 4 * DBL_EPSILON, WORST = 1e-6;
    size_t order = square.rows * square.inner;
    double *precisions = QL_NEW(arena, double, m->count);
    for (size_t at = 0; at < m->count; at++) {
        double least = m->rounding ? WORST : BEST;
        for (size_t i = 0; m->rounding && i < order; i++) {
            double bound = ldexp(1, m->rounding[at * m->elements + stored_position(square, i, i)]);
            least = fmin(least, bound / GENEROSITY / largest_diagonal(m, order, at, i));
        }
        precisions[at] = fmax(least, BEST);
    }
    return precisions;
}

/* Else the scaling to a unit diagonal would blow up what is left of terms that cancel. */
static void clear_vanishing_operators(const ql_measurements *m, ql_square square)
{
    size_t order = square.rows * square.inner;
    for (size_t i = 0; m->rounding && i < order; i++) {
        bool vanishes = true;
        for (size_t at = 0; vanishes && at < m->count; at++)
            vanishes = largest_diagonal(m, order, at, i) <
                       ldexp(1, m->rounding[at * m->elements + stored_position(square, i, i)]);
        for (size_t at = 0; vanishes && at < m->configurations * m->count; at++)
            m->values[at * m->elements + i * order + i] = 0;
    }
}

static void add_notes(ql_arena *arena, const ql_spectrum_options *options, ql_matrix_levels *matrix)
{
    static const double NOTABLE_ASYMMETRY = 0.02;
    const ql_spectrum *s = &matrix->spectrum;
    size_t dropped = s->order - s->null_count - s->level_count;
    if (matrix->is_subtracted)
        matrix->notes[matrix->note_count++] = "The vacuum's part is subtracted.";
    if (matrix->correlator->lacks_one_points)
        matrix->notes[matrix->note_count++] =
            "Any vacuum part is still in it, since its formula does not split into sinks and sources; use `rows`.";
    if (s->null_count)
        matrix->notes[matrix->note_count++] =
            ql_arena_printf(arena, "Dropped %zu null direction%s: some operators vanish or depend on the others.",
                            s->null_count, s->null_count == 1 ? "" : "s");
    if (dropped && options->pruning.rule != QL_PRUNE_NOISE)
        matrix->notes[matrix->note_count++] =
            ql_arena_printf(arena, "Pruned to %zu of its directions.", s->level_count);
    if (s->asymmetry > NOTABLE_ASYMMETRY)
        matrix->notes[matrix->note_count++] =
            ql_arena_printf(arena,
                            "It differs from its Hermitian part by %.2g of the diagonal. Are the columns the "
                            "rows' adjoints?",
                            s->asymmetry);
    matrix->lost_count = options->pruning.rule == QL_PRUNE_NOISE ? dropped : 0;
    matrix->lost_count += !s->level_count && !matrix->lost_count;
}

ql_status ql_analyse_matrix(ql_arena *arena, const ql_measurements *measurements, int64_t extent,
                            const ql_spectrum_options *options, ql_matrix_levels *matrix, ql_error *err)
{
    const ql_measurements *m = measurements;
    ql_square square = ql_square_of(matrix->correlator);
    size_t order = square.rows * square.inner;
    if (!are_finite(m)) {
        matrix->refusal = "it has values that are not finite";
        return QL_OK;
    }
    order_by_operators(arena, m, square);
    clear_vanishing_operators(m, square);
    const char **operators = QL_NEW(arena, const char *, order);
    for (size_t i = 0; i < order; i++)
        operators[i] = operator_name(arena, matrix->correlator, square, i);
    matrix->operators = operators;
    matrix->is_subtracted = m->is_subtracted;
    const ql_matrix_samples samples = {
        m->values, m->separations, m->configurations,          m->count,
        order,     (double)extent, matrix->correlator->quarks, precisions_of(arena, m, square)};
    if (ql_find_spectrum(arena, &samples, options, &matrix->spectrum, err) != QL_OK)
        return ql_wrap(err, "`%s`", matrix->correlator->name);
    add_notes(arena, options, matrix);
    return QL_OK;
}
