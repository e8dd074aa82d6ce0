#include "sample/colour_field.h"

#include <string.h>

enum { C = QL_COLOURS, SIZE = QL_SPINS * QL_COLOURS, TIME_AXIS = 3 };

typedef struct colour_matrix {
    ql_complex at[C][C];
} colour_matrix;

/* [3 spin + colour][3 spin + colour] */
typedef struct dirac_matrix {
    ql_complex at[SIZE][SIZE];
} dirac_matrix;

/* Three rows [colour][vector]. */
typedef struct wave_rows {
    ql_complex at[C * QL_MOST_SAMPLE_VECTORS];
} wave_rows;

static ql_complex phase(double angle)
{
    return ql_complex_of(cos(angle), sin(angle));
}

static double wave_number(const ql_free_field *field, ql_momentum k, int axis)
{
    return 2 * M_PI * k.n[axis] / field->lattice.length;
}

/* forward H + backward H^H, with the step H = U exp(i k) along an axis. U is a turn of the colours about that axis. */
static colour_matrix hops(const ql_free_field *field, int axis, double k, ql_complex forward, ql_complex backward)
{
    double theta = axis == TIME_AXIS ? 0 : field->lattice.theta;
    int a = (axis + 1) % C, b = (axis + 2) % C;
    ql_complex ahead = forward * phase(k), behind = backward * phase(-k);
    colour_matrix m = {{{0}}};
    m.at[axis % C][axis % C] = ahead + behind;
    m.at[a][a] = m.at[b][b] = (ahead + behind) * cos(theta);
    m.at[a][b] = (ahead - behind) * sin(theta);
    m.at[b][a] = -m.at[a][b];
    return m;
}

/* m + 4 - sum over mu of ((1 - g) H + (1 + g) H^H) / 2 */
static dirac_matrix wilson_operator(const ql_free_field *field, int wave, double frequency)
{
    dirac_matrix d = {{{0}}};
    for (int i = 0; i < SIZE; i++)
        d.at[i][i] = field->lattice.mass + 4;
    for (int mu = 0; mu <= TIME_AXIS; mu++) {
        double k = mu == TIME_AXIS ? frequency : wave_number(field, field->waves[wave], mu);
        colour_matrix even = hops(field, mu, k, 0.5, 0.5), odd = hops(field, mu, k, -0.5, 0.5);
        for (int i = 0; i < SIZE; i++)
            for (int j = 0; j < SIZE; j++)
                d.at[i][j] -=
                    (i / C == j / C) * even.at[i % C][j % C] + ql_sample_gamma(mu, i / C, j / C) * odd.at[i % C][j % C];
    }
    return d;
}

/* Gauss-Jordan in place. It needs no pivots, since the Hermitian part is at least the mass. */
static void invert(dirac_matrix *m)
{
    for (int k = 0; k < SIZE; k++) {
        ql_complex inverse = 1 / m->at[k][k];
        m->at[k][k] = 1;
        for (int j = 0; j < SIZE; j++)
            m->at[k][j] *= inverse;
        for (int i = 0; i < SIZE; i++) {
            ql_complex multiple = m->at[i][k];
            if (i == k)
                continue;
            m->at[i][k] = 0;
            for (int j = 0; j < SIZE; j++)
                m->at[i][j] -= multiple * m->at[k][j];
        }
    }
}

/* The mean over the antiperiodic frequencies k4 of exp(i k4 dt) / D. */
static dirac_matrix propagator(const ql_free_field *field, int wave, int dt)
{
    int extent = field->lattice.extent;
    dirac_matrix s = {{{0}}};
    for (int odd = 1; odd < 2 * extent; odd += 2) {
        dirac_matrix d = wilson_operator(field, wave, M_PI * odd / extent);
        invert(&d);
        ql_complex weight = phase(M_PI * (odd * dt % (2 * extent)) / extent) / extent;
        for (int i = 0; i < SIZE; i++)
            for (int j = 0; j < SIZE; j++)
                s.at[i][j] += weight * d.at[i][j];
    }
    return s;
}

static void apply(colour_matrix m, int n, wave_rows *rows)
{
    for (int j = 0; j < n; j++) {
        ql_complex column[C] = {rows->at[j], rows->at[n + j], rows->at[2 * n + j]};
        for (int a = 0; a < C; a++)
            rows->at[a * n + j] = m.at[a][0] * column[0] + m.at[a][1] * column[1] + m.at[a][2] * column[2];
    }
}

static void copy_rows(const ql_free_field *field, int t, int wave, wave_rows *rows)
{
    memcpy(rows->at, ql_wave_rows(field, t, wave), (size_t)(C * field->lattice.vectors) * sizeof *rows->at);
}

/* Adds left^H right to an N x N matrix. */
static void add_overlaps(const ql_complex *left, const ql_complex *right, int n, ql_complex *out)
{
    for (int colour = 0; colour < C; colour++)
        for (int i = 0; i < n; i++)
            for (int j = 0; j < n; j++)
                out[i * n + j] += conj(left[colour * n + i]) * right[colour * n + j];
}

void ql_colour_perambulator(const ql_free_field *field, int to, int from, ql_complex *out)
{
    int n = field->lattice.vectors;
    memset(out, 0, (size_t)(QL_SPINS * QL_SPINS * n * n) * sizeof *out);
    for (int wave = 0; wave < field->wave_count; wave++) {
        dirac_matrix s = propagator(field, wave, to - from);
        for (int spins = 0; spins < QL_SPINS * QL_SPINS; spins++) {
            colour_matrix block;
            for (int i = 0; i < C * C; i++)
                block.at[i / C][i % C] = s.at[spins / QL_SPINS * C + i / C][spins % QL_SPINS * C + i % C];
            wave_rows rows;
            copy_rows(field, from, wave, &rows);
            apply(block, n, &rows);
            add_overlaps(ql_wave_rows(field, to, wave), rows.at, n, out + spins * n * n);
        }
    }
}

/* From the wave k to k + p, D_j is (1 + exp(-i p_j)) H_j^H - (1 + exp(i p_j)) H_j. The last one acts first. */
void ql_derivative_meson(const ql_free_field *field, ql_momentum p, ql_derivative_axes axes, int t, ql_complex *out)
{
    int n = field->lattice.vectors;
    memset(out, 0, (size_t)(n * n) * sizeof *out);
    for (int wave = 0; wave < field->wave_count; wave++) {
        int kicked = ql_wave_shifted(field, wave, 1, p);
        if (kicked < 0)
            continue;
        wave_rows rows;
        copy_rows(field, t, wave, &rows);
        for (ql_derivative_axes rest = axes; rest; rest /= 10) {
            int axis = rest % 10 - 1;
            ql_complex kick = phase(wave_number(field, p, axis));
            apply(hops(field, axis, wave_number(field, field->waves[wave], axis), -1 - kick, 1 + conj(kick)), n, &rows);
        }
        add_overlaps(ql_wave_rows(field, t, kicked), rows.at, n, out);
    }
}

static void add_determinants(const wave_rows quarks[3], int n, double weight, ql_complex *out)
{
    const ql_complex *u = quarks[0].at, *v = quarks[1].at, *w = quarks[2].at;
    for (int i = 0; i < n; i++) {
        for (int j = 0; j < n; j++) {
            for (int c = 0; c < C; c++) {
                int a = (c + 1) % C, b = (c + 2) % C;
                ql_complex cross = weight * (u[a * n + i] * v[b * n + j] - u[b * n + i] * v[a * n + j]);
                for (int k = 0; k < n; k++)
                    out[(i * n + j) * n + k] += cross * w[c * n + k];
            }
        }
    }
}

void ql_derivative_baryon(const ql_free_field *field, ql_momentum p, const ql_derivative_axes axes[3], int t,
                          ql_complex *out)
{
    int n = field->lattice.vectors, count = field->wave_count;
    memset(out, 0, (size_t)(n * n * n) * sizeof *out);
    for (int pair = 0; pair < count * count; pair++) {
        const int waves[] = {pair / count, pair % count, ql_wave_balancing(field, pair / count, pair % count, p)};
        if (waves[2] < 0)
            continue;
        wave_rows quarks[3];
        for (int q = 0; q < 3; q++) {
            copy_rows(field, t, waves[q], &quarks[q]);
            for (ql_derivative_axes rest = axes[q]; rest; rest /= 10) {
                int axis = rest % 10 - 1;
                apply(hops(field, axis, wave_number(field, field->waves[waves[q]], axis), 1, -1), n, &quarks[q]);
            }
        }
        add_determinants(quarks, n, pow(field->lattice.length, -1.5), out);
    }
}
