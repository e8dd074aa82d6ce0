#include "io/results/measurements.h"

#include "base/vec.h"
#include "io/results/one_points.h"

#include <string.h>

enum { BATCH_BYTES = 64 << 20 }; /* A merged file is stored in chunks of many configurations. */

typedef struct ranked {
    int64_t separation;
    size_t position;
} ranked;

static int by_separation(const void *a, const void *b)
{
    return QL_COMPARE(((const ranked *)a)->separation, ((const ranked *)b)->separation);
}

typedef struct reading {
    const ql_reader *reader;
    const size_t *places;
    const ranked *order;
    size_t configurations, count;
} reading;

static ql_status read_averaged(ql_arena *arena, const reading *r, const ql_correlator *correlator, ql_complex **out,
                               ql_error *err)
{
    const ql_contents *contents = &r->reader->contents;
    size_t elements = (size_t)ql_correlator_elements(correlator), stride = ql_contents_values(contents, correlator);
    size_t batch = QL_MIN(BATCH_BYTES / sizeof **out / (stride + 1) + 1, r->configurations);
    *out = ql_arena_alloc(arena, r->count * elements, r->configurations * sizeof **out);
    ql_arena *scratch = ql_arena_child(arena);
    ql_complex *stored = QL_NEW(scratch, ql_complex, batch * stride);
    for (size_t first = 0; first < r->configurations; first += batch) {
        size_t count = QL_MIN(batch, r->configurations - first);
        QL_TRY(ql_reader_configurations(r->reader, correlator, first, count, stored, err));
        for (size_t c = first; c < first + count; c++) {
            ql_complex *from = stored + (c - first) * stride;
            ql_complex *to = *out + (r->places ? r->places[c] : c) * r->count * elements;
            if (!contents->averaged && contents->times.source_count > 1)
                ql_average_sources(from, contents->times.source_count, r->count * elements);
            for (size_t at = 0; at < r->count; at++)
                memcpy(to + at * elements, from + r->order[at].position * elements, elements * sizeof *to);
        }
    }
    ql_arena_destroy(scratch);
    return QL_OK;
}

static ql_status subtract_vacuum(ql_arena *arena, const reading *r, size_t correlator, ql_measurements *m,
                                 ql_error *err)
{
    const ql_contents *contents = &r->reader->contents;
    ql_vacuum_shape shape;
    QL_TRY(ql_vacuum_shape_of(contents, correlator, &shape, err));
    ql_arena *scratch = ql_arena_child(arena);
    ql_complex *own[2], *means[2];
    size_t points[2];
    for (size_t end = 0; end < 2; end++) {
        const ql_correlator *one_point = &contents->correlators[correlator + 1 + end];
        points[end] = ql_contents_points(contents, one_point);
        QL_TRY(read_averaged(scratch, r, one_point, &own[end], err));
        means[end] = QL_COPY(scratch, own[end], m->configurations * points[end]);
        ql_average_sources(means[end], m->configurations, points[end]);
    }
    for (size_t c = 0; c < m->configurations; c++)
        ql_subtract_vacuum(shape, m->count, (ql_one_points){own[0] + c * points[0], own[1] + c * points[1]},
                           (ql_one_points){means[0], means[1]}, m->values + c * m->count * m->elements);
    ql_arena_destroy(scratch);
    return QL_OK;
}

ql_status ql_read_measurements(ql_arena *arena, const ql_reader *reader, size_t correlator, const size_t *places,
                               ql_measurements *out, ql_error *err)
{
    const ql_contents *contents = &reader->contents;
    const ql_correlator *whole = &contents->correlators[correlator];
    const ql_times times = ql_correlator_times(&contents->times, whole);
    size_t count = times.separation_count, elements = (size_t)ql_correlator_elements(whole);
    ranked *order = QL_NEW(arena, ranked, count);
    for (size_t i = 0; i < count; i++)
        order[i] = (ranked){times.separations[i], i};
    ql_sort(order, count, sizeof *order, by_separation);
    double *separations = QL_NEW(arena, double, count);
    int16_t *rounding = contents->rounding ? QL_NEW(arena, int16_t, count * elements) : NULL;
    for (size_t i = 0; i < count; i++) {
        separations[i] = (double)order[i].separation;
        if (rounding)
            memcpy(rounding + i * elements, contents->rounding[correlator] + order[i].position * elements,
                   elements * sizeof *rounding);
    }
    const reading r = {reader, places, order, QL_MAX(contents->configuration_count, 1), count};
    *out = (ql_measurements){NULL,
                             separations,
                             rounding,
                             r.configurations,
                             count,
                             elements,
                             ql_has_one_points(contents->correlators, contents->correlator_count, correlator)};
    QL_TRY(read_averaged(arena, &r, whole, &out->values, err));
    return out->is_subtracted ? subtract_vacuum(arena, &r, correlator, out, err) : QL_OK;
}

ql_square ql_square_of(const ql_correlator *correlator)
{
    const ql_axis *axes = correlator->axes;
    int first = correlator->rank >= 2 && strcmp(axes[0].label, "row") == 0 ? 2 : 0;
    int half = (correlator->rank - first) / 2;
    bool is_square = correlator->rank % 2 == 0 && (!first || axes[0].length == axes[1].length);
    size_t inner = 1;
    for (int a = first; is_square && a < first + half; a++) {
        is_square = axes[a].length == axes[a + half].length;
        inner *= (size_t)axes[a].length;
    }
    return (ql_square){!is_square ? 0 : first ? (size_t)axes[0].length : 1, inner};
}
