#include "io/results/curves.h"

#include "io/common/phrase.h"
#include "tensor/numbers.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

typedef struct ranked {
    int64_t separation;
    size_t position;
} ranked;

/* One correlator, averaged over the sources. */
typedef struct table {
    const ql_complex *values; /* [configuration][stride], each starting with [separation][element] */
    size_t configurations, stride, elements, count;
    const ranked *order;
    const int16_t *rounding;        /* [separation][element], or NULL. */
    double *separations, *parts[2]; /* Room for the samples of one element. */
} table;

static int by_separation(const void *a, const void *b)
{
    return QL_COMPARE(((const ranked *)a)->separation, ((const ranked *)b)->separation);
}

static ql_status read_table(ql_arena *scratch, const ql_reader *reader, const ql_correlator *correlator, table *t,
                            ql_error *err)
{
    const ql_contents *contents = &reader->contents;
    *t = (table){.configurations = QL_MAX(contents->configuration_count, 1),
                 .stride = ql_contents_values(contents, correlator),
                 .elements = (size_t)ql_correlator_elements(correlator),
                 .count = ql_contents_separations(contents, correlator)};
    ql_complex *values = ql_arena_alloc(scratch, t->stride, t->configurations * sizeof *values);
    QL_TRY(ql_reader_values(reader, correlator, values, err));
    for (size_t c = 0; !contents->averaged && c < t->configurations; c++)
        ql_average_sources(values + c * t->stride, contents->times.source_count, t->count * t->elements);
    ranked *order = QL_NEW(scratch, ranked, t->count);
    for (size_t i = 0; i < t->count; i++)
        order[i] = (ranked){ql_correlator_times(&contents->times, correlator).separations[i], i};
    ql_sort(order, t->count, sizeof *order, by_separation);
    t->values = values;
    t->order = order;
    t->separations = QL_NEW(scratch, double, t->count);
    for (size_t i = 0; i < t->count; i++)
        t->separations[i] = (double)order[i].separation;
    for (int part = 0; part < 2; part++)
        t->parts[part] = QL_NEW(scratch, double, t->configurations * t->count);
    return QL_OK;
}

static bool is_noise(const table *t, size_t element, size_t at, double value)
{
    return t->rounding && fabs(value) < ldexp(1, t->rounding[t->order[at].position * t->elements + element]);
}

static ql_curve make_curve(ql_arena *arena, const table *t, size_t element, ql_mass_kind kind)
{
    double size[2] = {0, 0};
    for (size_t i = 0; i < t->configurations * t->count; i++) {
        ql_complex value =
            t->values[i / t->count * t->stride + t->order[i % t->count].position * t->elements + element];
        t->parts[0][i] = creal(value);
        t->parts[1][i] = cimag(value);
    }
    const ql_samples samples[2] = {{t->parts[0], t->separations, t->configurations, t->count},
                                   {t->parts[1], t->separations, t->configurations, t->count}};
    ql_curve_point *points = QL_NEW(arena, ql_curve_point, t->count);
    for (size_t i = 0; i < t->count; i++) {
        points[i] = (ql_curve_point){t->separations[i], ql_estimate_mean(&samples[0], i),
                                     .imaginary = ql_estimate_mean(&samples[1], i)};
        size[0] += fabs(points[i].real.value);
        size[1] += fabs(points[i].imaginary.value);
    }
    ql_curve curve = {.is_imaginary = size[1] > size[0], .points = points, .count = t->count};
    for (size_t i = 0; i < t->count; i++) {
        points[i].mass = ql_estimate_mass(&samples[curve.is_imaginary], i, kind);
        for (size_t used = i - (kind == QL_MASS_COSH); !isnan(points[i].mass.value) && used <= i + 1; used++) {
            if (is_noise(t, element, used,
                         curve.is_imaginary ? points[used].imaginary.value : points[used].real.value)) {
                points[i].mass = (ql_estimate){NAN, NAN};
                curve.has_noise = true;
            }
        }
    }
    return curve;
}

/* A correlator is square if its axes pair up: the row with the column, and the first half of the rest with the second
 * half. All elements of any other are on its diagonal. */
static bool is_off_diagonal(const ql_correlator *correlator, const int64_t *index)
{
    const ql_axis *axes = correlator->axes;
    int first = correlator->rank >= 2 && strcmp(axes[0].label, "row") == 0 ? 2 : 0;
    int half = (correlator->rank - first) / 2;
    bool square = (correlator->rank - first) % 2 == 0, off = false;
    for (int a = first; square && a < first + half; a++) {
        square = axes[a].length == axes[a + half].length;
        off = off || index[a] != index[a + half];
    }
    return (square && off) || (first && axes[0].length == axes[1].length && index[0] != index[1]);
}

static const char *element_name(ql_arena *arena, const ql_correlator *correlator, const int64_t *index)
{
    ql_phrase name = {0};
    for (int a = 0; a < correlator->rank; a++) {
        const char *const *names = correlator->axes[a].names;
        if (names)
            ql_phrase_add(&name, "%s%s", a ? "," : "[", names[index[a]]);
        else
            ql_phrase_add(&name, "%s%" PRId64, a ? "," : "[", index[a]);
    }
    return ql_arena_printf(arena, "%s%s", name.text, correlator->rank ? "]" : "");
}

ql_status ql_curves_read(const ql_reader *reader, const ql_correlator *correlator, const int16_t *rounding,
                         ql_curve_choice choice, ql_curves *curves, bool *cut, ql_error *err)
{
    ql_arena *arena = reader->arena, *scratch = ql_arena_child(arena);
    table t;
    QL_TRY(read_table(scratch, reader, correlator, &t, err));
    t.rounding = rounding;
    int64_t index[QL_MAX_OUTPUT_RANK] = {0}, length[QL_MAX_OUTPUT_RANK];
    for (int a = 0; a < correlator->rank; a++)
        length[a] = correlator->axes[a].length;
    for (size_t element = 0; element < t.elements; element++, ql_next_index(index, length, correlator->rank)) {
        if (!choice.off_diagonal && is_off_diagonal(correlator, index))
            continue;
        if (curves->count == choice.most) {
            *cut = true;
            break;
        }
        ql_curve curve = make_curve(arena, &t, element, choice.mass);
        curve.correlator = correlator;
        curve.element = element_name(arena, correlator, index);
        QL_PUSH(arena, curves, curve);
    }
    ql_arena_destroy(scratch);
    return QL_OK;
}
