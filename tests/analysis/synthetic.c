#include "tests/analysis/synthetic.h"

#include "analysis/vacuum.h"
#include "base/hash.h"

const recipe recipes[] = {
    {"plain", ELEMENT_NOISE, 3, 5, 200, 17, 64, 0, 0.4, 0.3, 0.03, 0.1, 0.7, 0, false, false, 0},
    {"autocorrelated", ELEMENT_NOISE, 3, 5, 400, 17, 64, 0, 0.4, 0.3, 0.03, 0.1, 0.7, 3, false, false, 0},
    {"phases", ELEMENT_NOISE, 3, 5, 200, 17, 64, 0, 0.4, 0.3, 0.03, 0.1, 0.7, 0, true, false, 0},
    {"duplicate", ELEMENT_NOISE, 3, 5, 200, 17, 64, 0, 0.4, 0.3, 0.03, 0.1, 0.7, 0, false, true, 0},
    {"vacuum", FIELD_NOISE, 2, 3, 400, 17, 64, 2, 0.2, 0.3, 0, 0, 0, 0, false, false, 1e4},
    {"single", ELEMENT_NOISE, 1, 3, 200, 25, 48, 2, 0.3, 0.4, 0.05, 0.03, 0.8, 0, false, false, 0},
    {"baryon", ELEMENT_NOISE, 1, 4, 200, 24, 64, 3, 0.6, 0.35, 0.05, 0.2, 0.6, 0, false, false, 0},
    {"states", STATE_NOISE, 3, 5, 200, 17, 32, 2, 0.4, 0.3, 0.05, 0.08, 0.8, 0, false, false, 0},
    {"precise", ELEMENT_NOISE, 3, 6, 300, 21, 64, 0, 0.3, 0.25, 0.003, 0.1, 0.5, 0, false, false, 0},
    {"few", ELEMENT_NOISE, 2, 4, 30, 17, 64, 0, 0.4, 0.4, 0.02, 0.1, 0.7, 0, false, false, 0},
    {"short-chain", ELEMENT_NOISE, 2, 3, 120, 17, 64, 0, 0.4, 0.4, 0.01, 0.05, 0.9, 3, false, false, 0},
    {"clean", ELEMENT_NOISE, 2, 2, 200, 17, 64, 0, 0.5, 0.4, 0.02, 0.05, 0.5, 0, false, false, 0},
    {"large", STATE_NOISE, 8, 12, 300, 17, 64, 0, 0.4, 0.1, 0.1, 0.12, 0.6, 0, false, false, 0},
    {"dense", ELEMENT_NOISE, 16, 20, 200, 13, 64, 0, 0.4, 0.06, 0.05, 0.12, 0.6, 0, false, false, 0},
};
const size_t recipe_count = QL_COUNT(recipes);

typedef struct maker {
    ql_arena *arena;
    const recipe *r;
    uint64_t state;
    size_t order;
    double *z; /* [operator][state] */
    synthetic out;
    ql_complex *values;
} maker;

/* The sum of four uniform numbers, which is Gaussian enough for means over configurations. */
static double gaussian(maker *m)
{
    uint64_t bits = ql_random(&m->state);
    double sum = (double)((bits & 0xffff) + (bits >> 16 & 0xffff) + (bits >> 32 & 0xffff) + (bits >> 48));
    return (sum / 0xffff - 2) * sqrt(3);
}

/* [configuration][length][width], of unit variance, with the correlation `near` along the length. */
static double *correlated_noise(maker *m, size_t length, size_t width, double near)
{
    size_t size = length * width;
    double *x = QL_NEW(m->arena, double, m->r->configurations *size);
    double memory = m->r->time ? (2 * m->r->time - 1) / (2 * m->r->time + 1) : 0;
    double fresh = sqrt(1 - near * near), forgotten = sqrt(1 - memory * memory);
    for (double *now = x; now < x + m->r->configurations * size; now += size) {
        for (size_t i = 0; i < size; i++)
            now[i] = i < width ? gaussian(m) : near * now[i - width] + fresh * gaussian(m);
        for (size_t i = 0; now > x && i < size; i++)
            now[i] = memory * (now - size)[i] + forgotten * now[i];
    }
    return x;
}

static double decay(const maker *m, size_t state, size_t t)
{
    double energy = m->out.energies[state];
    bool is_meson = m->r->quarks && m->r->quarks % 2 == 0;
    return exp(-energy * (double)t) + (is_meson ? exp(-energy * (m->r->extent - (double)t)) : 0);
}

static ql_complex *element(const maker *m, size_t c, size_t t, size_t i, size_t j)
{
    return m->values + ((c * m->r->separations + t) * m->order + i) * m->order + j;
}

static double exact(const maker *m, size_t t, size_t i, size_t j)
{
    double sum = 0;
    for (size_t n = 0; n < m->r->states; n++)
        sum += m->z[i * m->r->states + n] * m->z[j * m->r->states + n] * decay(m, n, t);
    return sum;
}

static void add_element_noise(maker *m, double size, double signal)
{
    const recipe *r = m->r;
    size_t k = r->operators;
    const double *x = correlated_noise(m, r->separations, k * k, r->correlation);
    for (size_t t = 0; t < r->separations; t++) {
        for (size_t e = 0; e < k * k; e++) {
            size_t i = e / k, j = e % k;
            double mean = signal * exact(m, t, i, j);
            double error = size * exp(r->growth * (double)t) * sqrt(exact(m, t, i, i) * exact(m, t, j, j));
            for (size_t c = 0; c < r->configurations; c++)
                *element(m, c, t, i, j) += mean + error * x[(c * r->separations + t) * k * k + e];
        }
    }
}

/* C = Z D^(1/2) (1 + noise) D^(1/2) Z^T, with the decays D. */
static void add_state_noise(maker *m)
{
    const recipe *r = m->r;
    size_t k = r->operators, s = r->states;
    const double *x = correlated_noise(m, r->separations, s * s, r->correlation);
    double w[MOST_STATES * MOST_STATES], row[MOST_STATES];
    for (size_t t = 0; t < r->separations; t++) {
        double size = r->noise * exp(r->growth * (double)t);
        for (size_t i = 0; i < k * s; i++)
            w[i] = m->z[i] * sqrt(decay(m, i % s, t));
        for (size_t at = 0; at < r->configurations * k; at++) {
            const double *noise = x + (at / k * r->separations + t) * s * s, *left = w + at % k * s;
            for (size_t b = 0; b < s; b++) {
                row[b] = left[b];
                for (size_t a = 0; a < s; a++)
                    row[b] += size * left[a] * noise[b * s + a];
            }
            for (size_t j = 0; j < k; j++) {
                double sum = 0;
                for (size_t b = 0; b < s; b++)
                    sum += row[b] * w[j * s + b];
                *element(m, at / k, t, at % k, j) = sum;
            }
        }
    }
}

/* [configuration][time][operator]. Each state is a periodic Ornstein-Uhlenbeck field, whose correlator is a cosh. */
static double *make_fields(maker *m)
{
    const recipe *r = m->r;
    size_t extent = (size_t)r->extent, k = r->operators;
    double *fields = QL_NEW(m->arena, double, r->configurations *extent *k);
    for (size_t n = 0; n < r->states; n++) {
        const double *kicks = correlated_noise(m, extent, 1, 0);
        double fall = exp(-m->out.energies[n]), round = pow(fall, r->extent), size = sqrt(1 - fall * fall);
        for (size_t c = 0; c < r->configurations; c++) {
            double x = 0;
            for (size_t t = 0; t < extent; t++)
                x = fall * x + kicks[c * extent + t];
            x /= 1 - round;
            for (size_t t = 0; t < extent; t++) {
                x = fall * x + kicks[c * extent + t];
                for (size_t i = 0; i < k; i++)
                    fields[(c * extent + t) * k + i] += size * x * m->z[i * r->states + n];
            }
        }
    }
    for (size_t i = 0; i < r->configurations * extent * k; i++)
        fields[i] += sqrt(r->vacuum) * m->z[i % k * r->states];
    return fields;
}

static void add_fields(maker *m)
{
    const recipe *r = m->r;
    size_t extent = (size_t)r->extent, k = r->operators, size = r->separations * k;
    const double *fields = make_fields(m);
    ql_complex *one_points = QL_NEW(m->arena, ql_complex, r->configurations * size);
    ql_complex *mean = QL_NEW(m->arena, ql_complex, size);
    for (size_t at = 0; at < r->configurations * size; at++) {
        size_t c = at / size, t = at % size / k, i = at % k;
        const double *field = fields + c * extent * k;
        for (size_t source = 0, sink = t; source < extent; source++, sink = sink + 1 < extent ? sink + 1 : 0) {
            one_points[at] += field[sink * k + i] / r->extent;
            for (size_t j = 0; j < k; j++)
                *element(m, c, t, i, j) += field[sink * k + i] * field[source * k + j] / r->extent;
        }
        mean[at % size] += one_points[at] / (double)r->configurations;
    }
    for (size_t c = 0; c < r->configurations; c++)
        ql_subtract_vacuum((ql_vacuum_shape){1, k, k, 1, 1}, r->separations,
                           (ql_one_points){one_points + c * size, one_points + c * size}, (ql_one_points){mean, mean},
                           element(m, c, 0, 0, 0));
}

/* The last operator repeats the first, and each gets a phase. */
static void disguise(maker *m)
{
    const recipe *r = m->r;
    ql_complex phases[MOST_STATES], *overlaps = QL_NEW(m->arena, ql_complex, m->order * r->states);
    for (size_t i = 0; i < m->order; i++) {
        phases[i] = r->has_phases ? cexp(ql_complex_of(0, 3 * gaussian(m))) : 1;
        for (size_t n = 0; n < r->states; n++)
            overlaps[i * r->states + n] = phases[i] * m->z[i % r->operators * r->states + n];
    }
    m->out.overlaps = overlaps;
    for (size_t at = 0; (r->has_phases || r->has_duplicate) && at < r->configurations * r->separations; at++)
        for (size_t i = m->order; i-- > 0;)
            for (size_t j = m->order; j-- > 0;)
                *element(m, 0, at, i, j) =
                    phases[i] * *element(m, 0, at, i % r->operators, j % r->operators) * conj(phases[j]);
}

synthetic make_synthetic(ql_arena *arena, const recipe *r, uint64_t seed)
{
    maker m = {arena, r, ql_mix(seed), r->operators + r->has_duplicate,
               .z = QL_NEW(arena, double, r->operators * r->states)};
    for (size_t n = 0; n < r->states; n++)
        m.out.energies[n] =
            n ? m.out.energies[n - 1] + r->gap * (1 + 0.2 * gaussian(&m)) : r->ground * (1 + 0.1 * gaussian(&m));
    for (size_t i = 0; i < r->operators * r->states; i++)
        m.z[i] = i / r->states == i % r->states ? 1
                                                : gaussian(&m) * (r->operators == 1  ? 0.8
                                                                  : r->operators < 5 ? 0.35
                                                                                     : 0.2);
    double *separations = QL_NEW(arena, double, r->separations);
    double *precisions = QL_NEW(arena, double, r->separations);
    for (size_t t = 0; t < r->separations; t++) {
        separations[t] = (double)t;
        precisions[t] = 1e-15;
    }
    m.values = QL_NEW(arena, ql_complex, r->configurations * r->separations * m.order * m.order);
    if (r->kind == ELEMENT_NOISE)
        add_element_noise(&m, r->noise, 1);
    else if (r->kind == STATE_NOISE)
        add_state_noise(&m);
    else
        add_fields(&m);
    disguise(&m);
    m.out.samples = (ql_matrix_samples){m.values, separations, r->configurations, r->separations,
                                        m.order,  r->extent,   r->quarks,         precisions};
    return m.out;
}

ql_status add_coverage(ql_arena *arena, const recipe *r, uint64_t seed, coverage by_level[3], ql_error *err)
{
    ql_arena *scratch = ql_arena_child(arena);
    synthetic data = make_synthetic(scratch, r, seed);
    ql_spectrum s;
    QL_TRY(ql_find_spectrum(scratch, &data.samples, &(ql_spectrum_options){0}, &s, err));
    ql_spectrum_set_errors(scratch, &s, ql_bin_size_for(&s.autocorrelation, s.configurations), false);
    for (size_t n = 0; n < r->operators; n++) {
        coverage *c = &by_level[QL_MIN(n, 2)];
        c->levels++;
        if (n >= s.level_count || s.levels[n].doubt)
            continue;
        double pull = (s.levels[n].energy.value - data.energies[n]) / s.levels[n].error;
        c->determined++;
        c->within_one += fabs(pull) <= 1;
        c->within_three += fabs(pull) <= 3;
        c->pull += fmax(fmin(pull, 5), -5);
        c->relative_error += log(s.levels[n].error / data.energies[n]);
    }
    ql_arena_destroy(scratch);
    return QL_OK;
}
