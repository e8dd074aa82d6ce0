#include "sample/free_field.h"

#include "base/hash.h"

#include <math.h>
#include <string.h>

enum { MOST_LENGTH = 64, FEWEST_SLICES = 4, MOST_SLICES = 256 };

typedef struct spin_matrix {
    ql_complex at[QL_SPINS][QL_SPINS];
} spin_matrix;

/* Row a of g1 to g4 has one entry: i^power, in this column. */
static const struct {
    int column[QL_SPINS], power[QL_SPINS];
} gammas[4] = {{{3, 2, 1, 0}, {1, 1, 3, 3}},
               {{3, 2, 1, 0}, {2, 0, 0, 2}},
               {{2, 3, 0, 1}, {1, 3, 3, 1}},
               {{2, 3, 0, 1}, {0, 0, 0, 0}}};

static ql_complex power_of_i(int power)
{
    return ql_complex_of((power == 0) - (power == 2), (power == 1) - (power == 3));
}

ql_complex ql_sample_gamma(int mu, int row, int column)
{
    return gammas[mu].column[row] == column ? power_of_i(gammas[mu].power[row]) : 0;
}

ql_status ql_lattice_check(const ql_lattice *lattice, ql_error *err)
{
    int length = lattice->length;
    if (length < 1 || length > MOST_LENGTH)
        return ql_fail(err, QL_ERR_INPUT, "the spatial length must be in 1..%d, not %d", MOST_LENGTH, length);
    if (lattice->extent < FEWEST_SLICES || lattice->extent > MOST_SLICES)
        return ql_fail(err, QL_ERR_INPUT, "the time extent must be in %d..%d, not %d", FEWEST_SLICES, MOST_SLICES,
                       lattice->extent);
    if (!(lattice->mass >= 1e-3 && lattice->mass <= 1e3))
        return ql_fail(err, QL_ERR_INPUT, "the mass must be in 0.001..1000, not %g", lattice->mass);
    if (!(fabs(lattice->theta) <= M_PI))
        return ql_fail(err, QL_ERR_INPUT, "theta must be in -pi..pi, not %g", lattice->theta);
    int most = QL_MIN(QL_COLOURS * length * length * length, QL_MOST_SAMPLE_VECTORS);
    if (lattice->vectors < 1 || lattice->vectors > most || lattice->vectors % QL_COLOURS)
        return ql_fail(err, QL_ERR_INPUT,
                       "the number of vectors must be a multiple of 3 (each plane wave has three colours), and at most "
                       "%d for a length of %d; it is %d",
                       most, length, lattice->vectors);
    return QL_OK;
}

typedef struct ranked_wave {
    int64_t eigenvalue; /* Rounded, so that a shell's waves tie. */
    int site;
} ranked_wave;

static int by_eigenvalue(const void *left, const void *right)
{
    const ranked_wave *a = left, *b = right;
    return a->eigenvalue != b->eigenvalue ? QL_COMPARE(a->eigenvalue, b->eigenvalue) : QL_COMPARE(a->site, b->site);
}

static ql_momentum momentum_at(int site, int length)
{
    return (ql_momentum){{site / length / length, site / length % length, site % length}};
}

static const ql_momentum *lowest_waves(ql_arena *arena, int length, int count)
{
    int sites = length * length * length;
    ranked_wave *all = QL_NEW(arena, ranked_wave, (size_t)sites);
    for (int site = 0; site < sites; site++) {
        double eigenvalue = 0;
        for (int k = 0; k < 3; k++)
            eigenvalue += 2 - 2 * cos(2 * M_PI * momentum_at(site, length).n[k] / length);
        all[site] = (ranked_wave){llround(eigenvalue * 1e9), site};
    }
    ql_sort(all, (size_t)sites, sizeof *all, by_eigenvalue);
    ql_momentum *waves = QL_NEW(arena, ql_momentum, (size_t)count);
    for (int i = 0; i < count; i++)
        waves[i] = momentum_at(all[i].site, length);
    return waves;
}

static ql_complex inner_product(const ql_complex *a, const ql_complex *b, int n)
{
    ql_complex sum = 0;
    for (int i = 0; i < n; i++)
        sum += conj(a[i]) * b[i];
    return sum;
}

/* Gram-Schmidt on random rows. Done twice, it is orthogonal to rounding. */
static void random_unitary(uint64_t *state, int n, ql_complex *out)
{
    for (ql_complex *row = out; row < out + n * n; row += n) {
        for (int i = 0; i < n; i++) {
            double real = ql_unit_interval(ql_random(state));
            row[i] = ql_complex_of(real - 0.5, ql_unit_interval(ql_random(state)) - 0.5);
        }
        for (int pass = 0; pass < 2; pass++) {
            for (const ql_complex *earlier = out; earlier < row; earlier += n) {
                ql_complex along = inner_product(earlier, row, n);
                for (int i = 0; i < n; i++)
                    row[i] -= along * earlier[i];
            }
        }
        double norm = sqrt(creal(inner_product(row, row, n)));
        for (int i = 0; i < n; i++)
            row[i] /= norm;
    }
}

ql_free_field ql_free_field_make(ql_arena *arena, const ql_lattice *lattice)
{
    int n = lattice->vectors;
    uint64_t state = ql_mix((uint64_t)lattice->seed);
    ql_complex *unitaries = QL_NEW(arena, ql_complex, (size_t)(lattice->extent * n * n));
    for (int t = 0; t < lattice->extent; t++)
        random_unitary(&state, n, unitaries + t * n * n);
    return (ql_free_field){*lattice, n / QL_COLOURS, lowest_waves(arena, lattice->length, n / QL_COLOURS), unitaries};
}

static int find_wave(const ql_free_field *field, ql_momentum p)
{
    for (int k = 0; k < 3; k++)
        p.n[k] = (int)ql_modulo(p.n[k], field->lattice.length);
    for (int wave = 0; wave < field->wave_count; wave++)
        if (memcmp(&p, &field->waves[wave], sizeof p) == 0)
            return wave;
    return -1;
}

int ql_wave_shifted(const ql_free_field *field, int wave, int sign, ql_momentum p)
{
    if (wave < 0)
        return -1;
    for (int k = 0; k < 3; k++)
        p.n[k] = field->waves[wave].n[k] + sign * p.n[k];
    return find_wave(field, p);
}

int ql_wave_balancing(const ql_free_field *field, int first, int second, ql_momentum p)
{
    for (int k = 0; k < 3; k++)
        p.n[k] = -p.n[k] - field->waves[first].n[k] - field->waves[second].n[k];
    return find_wave(field, p);
}

const ql_complex *ql_wave_rows(const ql_free_field *field, int t, int wave)
{
    int n = field->lattice.vectors;
    return field->unitaries + (t * n + QL_COLOURS * wave) * n;
}

/* The mean over the antiperiodic frequencies p4 of exp(i p4 dt) / D(p), with D = m + sum (1 - cos p + i g sin p). */
static spin_matrix propagator(const ql_free_field *field, int wave, int dt)
{
    const ql_lattice *lattice = &field->lattice;
    spin_matrix s = {0};
    double p[4];
    for (int k = 0; k < 3; k++)
        p[k] = 2 * M_PI * field->waves[wave].n[k] / lattice->length;
    for (int frequency = 1; frequency < 2 * lattice->extent; frequency += 2) {
        p[3] = M_PI * frequency / lattice->extent;
        double scalar = lattice->mass, sines = 0;
        for (int mu = 0; mu < 4; mu++) {
            scalar += 1 - cos(p[mu]);
            sines += sin(p[mu]) * sin(p[mu]);
        }
        double angle = M_PI * (frequency * dt % (2 * lattice->extent)) / lattice->extent;
        ql_complex weight = ql_complex_of(cos(angle), sin(angle)) / (lattice->extent * (scalar * scalar + sines));
        for (int a = 0; a < QL_SPINS; a++) {
            s.at[a][a] += weight * scalar;
            for (int mu = 0; mu < 4; mu++)
                s.at[a][gammas[mu].column[a]] -= weight * power_of_i((gammas[mu].power[a] + 1) % 4) * sin(p[mu]);
        }
    }
    return s;
}

/* Adds `count` weights times the N x N matrix of one colour-blind transition between waves to as many matrices. */
static void add_transition(const ql_complex *to, const ql_complex *from, int n, const ql_complex *weights, int count,
                           ql_complex *out)
{
    for (int i = 0; i < n; i++) {
        for (int j = 0; j < n; j++) {
            ql_complex overlap = 0;
            for (int colour = 0; colour < QL_COLOURS; colour++)
                overlap += conj(to[colour * n + i]) * from[colour * n + j];
            for (int m = 0; m < count; m++)
                out[(m * n + i) * n + j] += weights[m] * overlap;
        }
    }
}

static void add_line(const ql_complex *to, const ql_complex *from, int n, const spin_matrix *spin, ql_complex *out)
{
    for (int a = 0; a < QL_SPINS; a++)
        add_transition(to, from, n, spin->at[a], QL_SPINS, out + a * QL_SPINS * n * n);
}

static void clear(ql_complex *out, int count)
{
    memset(out, 0, (size_t)count * sizeof *out);
}

void ql_free_perambulator(const ql_free_field *field, int to, int from, ql_complex *out)
{
    int n = field->lattice.vectors;
    clear(out, QL_SPINS * QL_SPINS * n * n);
    for (int wave = 0; wave < field->wave_count; wave++) {
        spin_matrix s = propagator(field, wave, to - from);
        add_line(ql_wave_rows(field, to, wave), ql_wave_rows(field, from, wave), n, &s, out);
    }
}

void ql_free_generalised(const ql_free_field *field, ql_momentum p, int to, int t, int from, ql_complex *out)
{
    int n = field->lattice.vectors;
    clear(out, QL_SPINS * QL_SPINS * n * n);
    for (int wave = 0; wave < field->wave_count; wave++) {
        int kicked = ql_wave_shifted(field, wave, 1, p);
        if (kicked < 0)
            continue;
        spin_matrix after = propagator(field, kicked, to - t), before = propagator(field, wave, t - from), s = {0};
        for (int a = 0; a < QL_SPINS; a++)
            for (int b = 0; b < QL_SPINS; b++)
                for (int c = 0; c < QL_SPINS; c++)
                    s.at[a][b] += after.at[a][c] * power_of_i(gammas[3].power[c]) * before.at[gammas[3].column[c]][b];
        add_line(ql_wave_rows(field, to, kicked), ql_wave_rows(field, from, wave), n, &s, out);
    }
}

void ql_free_meson(const ql_free_field *field, ql_momentum p, int t, ql_complex *out)
{
    int n = field->lattice.vectors;
    clear(out, n * n);
    for (int wave = 0; wave < field->wave_count; wave++) {
        int kicked = ql_wave_shifted(field, wave, 1, p);
        if (kicked >= 0)
            add_transition(ql_wave_rows(field, t, kicked), ql_wave_rows(field, t, wave), n, &(ql_complex){1}, 1, out);
    }
}

/* Adds the colour determinants of three waves to the elements with i < j < k. */
static void add_determinants(const ql_complex *u, const ql_complex *v, const ql_complex *w, int n, ql_complex *out)
{
    for (int i = 0; i < n; i++) {
        for (int j = i + 1; j < n; j++) {
            for (int c = 0; c < QL_COLOURS; c++) {
                int a = (c + 1) % QL_COLOURS, b = (c + 2) % QL_COLOURS;
                ql_complex cross = u[a * n + i] * v[b * n + j] - u[b * n + i] * v[a * n + j];
                for (int k = j + 1; k < n; k++)
                    out[(i * n + j) * n + k] += cross * w[c * n + k];
            }
        }
    }
}

void ql_free_baryon(const ql_free_field *field, ql_momentum p, int t, ql_complex *out)
{
    int n = field->lattice.vectors;
    clear(out, n * n * n);
    for (int first = 0; first < field->wave_count; first++) {
        for (int second = 0; second < field->wave_count; second++) {
            int third = ql_wave_balancing(field, first, second, p);
            if (third >= 0)
                add_determinants(ql_wave_rows(field, t, first), ql_wave_rows(field, t, second),
                                 ql_wave_rows(field, t, third), n, out);
        }
    }
    double norm = pow(field->lattice.length, -1.5);
    for (int i = 0; i < n; i++) {
        for (int j = i + 1; j < n; j++) {
            for (int k = j + 1; k < n; k++) {
                ql_complex value = out[(i * n + j) * n + k] * norm;
                out[(i * n + j) * n + k] = out[(j * n + k) * n + i] = out[(k * n + i) * n + j] = value;
                out[(j * n + i) * n + k] = out[(i * n + k) * n + j] = out[(k * n + j) * n + i] = -value;
            }
        }
    }
}

double ql_free_fluctuation(const ql_free_field *field, int shell, int t)
{
    static const double WIDTH = 0.3;
    uint64_t bits = ql_hash_step(ql_hash_step(ql_mix((uint64_t)field->lattice.seed), (uint64_t)shell), (uint64_t)t);
    return 1 + WIDTH * (ql_unit_interval(ql_mix(bits)) - 0.5);
}

void ql_free_noise(const ql_free_field *field, int number, int t, ql_complex *out)
{
    uint64_t state = ql_hash_step(ql_hash_step(ql_mix((uint64_t)field->lattice.seed), (uint64_t)number), (uint64_t)t);
    for (int i = 0; i < field->lattice.vectors * QL_SPINS; i++)
        out[i] = power_of_i((int)(ql_random(&state) % 4));
}

void ql_free_solution(const ql_free_field *field, const ql_complex *perambulator, const ql_complex *noise, int classes,
                      ql_complex *out)
{
    int n = field->lattice.vectors;
    clear(out, QL_SPINS * n * QL_SPINS * classes);
    for (int a = 0; a < QL_SPINS; a++)
        for (int b = 0; b < QL_SPINS; b++)
            for (int i = 0; i < n; i++)
                for (int j = 0; j < n; j++)
                    out[((a * n + i) * QL_SPINS + b) * classes + j % classes] +=
                        *perambulator++ * noise[j * QL_SPINS + b];
}
