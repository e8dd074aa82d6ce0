#include "analysis/phases.h"

/* Of an element of a matrix, beside the geometric mean of the two on the diagonal. It moves no level that matters. */
static const long double NEGLIGIBLE = 1e-6L;
static const long double HERMITIAN_TOLERANCE = 0.1L, IMAGINARY_SHARE = 0.01L;

/* Welford's update. */
void ql_moments_add(ql_moments *moments, size_t earlier, ql_complex value)
{
    long double re = creal(value) - moments->re, im = cimag(value) - moments->im, count = (long double)earlier + 1;
    moments->re += re / count;
    moments->im += im / count;
    moments->re_re += re * re * earlier / count;
    moments->re_im += re * im * earlier / count;
    moments->im_im += im * im * earlier / count;
}

/* A Gaussian tail of 1% for all values together, widened because few configurations give a poor error. */
double ql_sigmas_for(size_t configurations, size_t values)
{
    return sqrt(2 * log(100 * ((double)values + 1))) * (1 + 4 / (double)configurations);
}

static size_t element_at(const ql_signal *s, size_t i, size_t j)
{
    return ((i / s->inner * s->rows + j / s->inner) * s->inner + i % s->inner) * s->inner + j % s->inner;
}

static size_t row_of(const ql_signal *s, size_t element)
{
    return element / (s->inner * s->inner * s->rows) * s->inner + element / s->inner % s->inner;
}

static size_t column_of(const ql_signal *s, size_t element)
{
    return element / (s->inner * s->inner) % s->rows * s->inner + element % s->inner;
}

/* A turned mean, the standard errors of its parts, and the size below which it means nothing. */
typedef struct point {
    long double re, im, re_error, im_error, floor;
} point;

static long double modulus_at(const ql_signal *s, size_t separation, size_t element)
{
    const ql_moments *m = &s->moments[separation * s->elements + element];
    return hypotl(m->re, m->im);
}

static point point_at(const ql_signal *s, size_t separation, size_t element, ql_complex turn)
{
    size_t at = separation * s->elements + element;
    const ql_moments *m = &s->moments[at];
    long double x = creal(turn), y = cimag(turn), n = (long double)s->configurations, pairs = fmaxl(n * (n - 1), 1);
    point p = {x * m->re - y * m->im, y * m->re + x * m->im,
               sqrtl(fabsl(x * x * m->re_re - 2 * x * y * m->re_im + y * y * m->im_im) / pairs),
               sqrtl(fabsl(y * y * m->re_re + 2 * x * y * m->re_im + x * x * m->im_im) / pairs),
               s->rounding ? ldexpl(1, s->rounding[at]) : 0};
    if (s->rows) {
        size_t i = row_of(s, element), j = column_of(s, element);
        p.floor += NEGLIGIBLE * sqrtl(modulus_at(s, separation, element_at(s, i, i)) *
                                      modulus_at(s, separation, element_at(s, j, j)));
    }
    return p;
}

static bool is_signal(const ql_signal *s, long double value, long double error, long double floor)
{
    return fabsl(value) > s->sigmas * error + floor;
}

ql_complex ql_signal_turn(const ql_signal *signal, const ql_complex *phases, size_t element)
{
    if (!phases || row_of(signal, element) == column_of(signal, element))
        return 1;
    return phases[row_of(signal, element)] * conj(phases[column_of(signal, element)]);
}

bool ql_signal_is_imaginary(const ql_signal *signal, const ql_complex *phases, size_t element)
{
    /* One configuration does not show what is noise. */
    bool is_off_diagonal = phases && row_of(signal, element) != column_of(signal, element);
    long double share = is_off_diagonal && signal->configurations > 1 ? IMAGINARY_SHARE : 1;
    size_t imaginary = 0, real = 0;
    for (size_t t = 0; t < signal->separations; t++) {
        point p = point_at(signal, t, element, ql_signal_turn(signal, phases, element));
        if (is_signal(signal, p.im, p.im_error, p.floor) && fabsl(p.im) > share * fabsl(p.re))
            imaginary++;
        else if (is_signal(signal, p.re, p.re_error, p.floor))
            real++;
    }
    return imaginary > real;
}

/* Whether C_ij is conj(C_ji) at no fewer of the separations with a signal than it is not. */
static bool are_conjugate(const ql_signal *s, size_t i, size_t j)
{
    size_t against = 0, in_favour = 0;
    for (size_t t = 0; t < s->separations; t++) {
        point a = point_at(s, t, element_at(s, i, j), 1), b = point_at(s, t, element_at(s, j, i), 1);
        long double size = hypotl(a.re, a.im) + hypotl(b.re, b.im), floor = a.floor + b.floor;
        long double error = hypotl(hypotl(a.re_error, a.im_error), hypotl(b.re_error, b.im_error));
        if (is_signal(s, hypotl(a.re - b.re, a.im + b.im), error, floor + HERMITIAN_TOLERANCE * size))
            against++;
        else if (is_signal(s, size, error, floor))
            in_favour++;
    }
    return against <= in_favour;
}

static bool is_hermitian(const ql_signal *s)
{
    size_t order = s->rows * s->inner;
    for (size_t i = 0; i < order; i++) {
        if (ql_signal_is_imaginary(s, NULL, element_at(s, i, i)))
            return false;
        for (size_t j = 0; j < i; j++)
            if (!are_conjugate(s, i, j))
                return false;
    }
    return order > 1;
}

/* The sum over separations of exp(2i arg C_ij), each weighted by the square of its signal over its noise. Doubling the
 * angle lets an element change sign. Its modulus says how well the phase is known. */
static ql_complex doubled_phase(const ql_signal *s, size_t element)
{
    long double re = 0, im = 0;
    for (size_t t = 0; t < s->separations; t++) {
        point p = point_at(s, t, element, 1);
        long double size = hypotl(p.re, p.im), noise = hypotl(p.re_error, p.im_error) + p.floor + NEGLIGIBLE * size;
        if (size > p.floor) {
            re += (p.re * p.re - p.im * p.im) / (noise * noise);
            im += 2 * p.re * p.im / (noise * noise);
        }
    }
    return ql_complex_of((double)re, (double)im);
}

/* The mean square of the imaginary part that `turn` leaves, in units of the noise across the direction `best`. */
static long double misfit(const ql_signal *s, size_t element, ql_complex turn, ql_complex best)
{
    long double sum = 0, weights = 0;
    for (size_t t = 0; t < s->separations; t++) {
        point p = point_at(s, t, element, turn);
        long double size = hypotl(p.re, p.im), noise = point_at(s, t, element, best).im_error + NEGLIGIBLE * size;
        long double weight = size > p.floor ? size / noise : 0;
        sum += weight ? weight * (p.im / noise) * (p.im / noise) : 0;
        weights += weight;
    }
    return weights ? sum / weights : 0;
}

/* The phase of operator j, from its element with an operator i whose phase is known. */
static ql_complex phase_from(const ql_signal *s, size_t i, ql_complex known, size_t j)
{
    size_t element = element_at(s, i, j);
    ql_complex doubled = doubled_phase(s, element) + conj(doubled_phase(s, element_at(s, j, i)));
    if (doubled == 0)
        return 1;
    ql_complex phase = csqrt(known * known * doubled / cabs(doubled)), best = known * conj(phase);
    bool is_nearer_real = fabs(creal(phase)) >= fabs(cimag(phase));
    if (misfit(s, element, known, best) <= (is_nearer_real ? 9 : 4))
        return 1;
    return !is_nearer_real && misfit(s, element, known * -I, best) <= 9 ? I : phase;
}

/* Prim's algorithm: each operator takes its phase through the best measured element that reaches it. */
const ql_complex *ql_signal_phases(ql_arena *arena, const ql_signal *signal)
{
    if (!is_hermitian(signal))
        return NULL;
    size_t order = signal->rows * signal->inner, *via = QL_NEW(arena, size_t, order);
    ql_complex *phases = QL_NEW(arena, ql_complex, order);
    double *strength = QL_NEW(arena, double, order);
    phases[0] = 1;
    for (size_t last = 0, known = 1; known < order; known++) {
        size_t next = order;
        for (size_t j = 0; j < order; j++) {
            if (phases[j] != 0)
                continue;
            double through_last = cabs(doubled_phase(signal, element_at(signal, last, j)));
            if (through_last > strength[j]) {
                strength[j] = through_last;
                via[j] = last;
            }
            if (next == order || strength[j] > strength[next])
                next = j;
        }
        phases[next] = phase_from(signal, via[next], phases[via[next]], next);
        last = next;
    }
    return phases;
}
