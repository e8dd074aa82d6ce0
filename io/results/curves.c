#include "io/results/curves.h"

#include "io/common/phrase.h"
#include "io/results/measurements.h"
#include "tensor/numbers.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static bool is_noise(const ql_measurements *m, size_t element, size_t at, double value)
{
    return m->rounding && fabs(value) < ldexp(1, m->rounding[at * m->elements + element]);
}

/* `room` is for the two parts of one element. */
static ql_curve make_curve(ql_arena *arena, const ql_measurements *t, size_t element, ql_mass_kind kind, double *room)
{
    double size[2] = {0, 0}, *parts[2] = {room, room + t->configurations * t->count};
    for (size_t i = 0; i < t->configurations * t->count; i++) {
        parts[0][i] = creal(t->values[i * t->elements + element]);
        parts[1][i] = cimag(t->values[i * t->elements + element]);
    }
    const ql_samples samples[2] = {{parts[0], t->separations, t->configurations, t->count},
                                   {parts[1], t->separations, t->configurations, t->count}};
    ql_curve_point *points = QL_NEW(arena, ql_curve_point, t->count);
    for (size_t i = 0; i < t->count; i++) {
        points[i] = (ql_curve_point){t->separations[i], ql_estimate_mean(&samples[0], i),
                                     .imaginary = ql_estimate_mean(&samples[1], i)};
        size[0] += fabs(points[i].real.value);
        size[1] += fabs(points[i].imaginary.value);
    }
    ql_curve curve = {.mass = kind,
                      .is_subtracted = t->is_subtracted,
                      .is_imaginary = size[1] > size[0],
                      .points = points,
                      .count = t->count};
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

ql_status ql_curves_read(const ql_reader *reader, size_t position, const ql_correlator *correlator,
                         ql_curve_choice choice, ql_curves *curves, bool *cut, ql_error *err)
{
    ql_arena *arena = reader->arena, *scratch = ql_arena_child(arena);
    ql_measurements t;
    QL_TRY(ql_read_measurements(scratch, reader, position, NULL, &t, err));
    double *room = QL_NEW(scratch, double, 2 * t.configurations * t.count);
    /* With an odd number of quarks, what comes back round the lattice is another state. */
    ql_mass_kind mass = choice.has_mass ? choice.mass : correlator->quarks % 2 ? QL_MASS_LOG : QL_MASS_COSH;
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
        ql_curve curve = make_curve(arena, &t, element, mass, room);
        curve.correlator = correlator;
        curve.element = element_name(arena, correlator, index);
        QL_PUSH(arena, curves, curve);
    }
    ql_arena_destroy(scratch);
    return QL_OK;
}
