#include "operators/sinks/spinors.h"

#include "formula/constant_matrix.h"

enum { G1, G2, G3, G4, G5, GAMMAS, N = QL_DIRAC_SIZE };
static const double TOLERANCE = 1e-12;

static ql_dirac_matrix unit_matrix(int size)
{
    ql_dirac_matrix unit = {{{0}}};
    for (int a = 0; a < size; a++)
        unit.at[a][a] = 1;
    return unit;
}

static ql_dirac_matrix product(ql_complex weight, ql_dirac_matrix left, ql_dirac_matrix right)
{
    ql_dirac_matrix out = {{{0}}};
    for (int a = 0; a < N; a++)
        for (int b = 0; b < N; b++)
            for (int c = 0; c < N; c++)
                out.at[a][b] += weight * left.at[a][c] * right.at[c][b];
    return out;
}

/* (1 + m) / 2, in the first `size` components. */
static ql_dirac_matrix projector(ql_dirac_matrix m, int size)
{
    for (int a = 0; a < N; a++)
        for (int b = 0; b < N; b++)
            m.at[a][b] = a < size && b < size ? (m.at[a][b] + (a == b)) / 2 : 0;
    return m;
}

static void apply(ql_complex weight, ql_dirac_matrix m, const ql_complex *spinor, ql_complex *out)
{
    for (int a = 0; a < N; a++)
        for (int b = 0; b < N; b++)
            out[a] += weight * m.at[a][b] * spinor[b];
}

/* Both are Hermitian, and {a, b} is `anticommutator` times the unit. */
static bool obey_algebra(ql_dirac_matrix a, ql_dirac_matrix b, int anticommutator)
{
    ql_dirac_matrix ab = product(1, a, b), ba = product(1, b, a);
    double error = 0;
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++)
            error += cabs(ab.at[i][j] + ba.at[i][j] - anticommutator * (i == j)) + cabs(a.at[i][j] - conj(a.at[j][i]));
    return error < TOLERANCE;
}

static ql_dirac_matrix padded(const ql_complex *values, int size)
{
    ql_dirac_matrix m = {{{0}}};
    for (int i = 0; i < size * size; i++)
        m.at[i / size][i % size] = values[i];
    return m;
}

/* `*size` is 0, or what the matrix must have. */
static ql_status read_gamma(ql_draft *draft, const ql_hadron *hadron, int mu, int *size, ql_dirac_matrix *gamma)
{
    const char name[] = {'g', (char)('1' + mu)};
    int own;
    const ql_complex *values =
        ql_constant_matrix(draft, ql_draft_symbol(draft, ql_draft_name(draft, name, sizeof name)), &own);
    if (!values || (*size ? own != *size : own != N && own != 2))
        return ql_fail_at(draft->err, hadron->place,
                          "the hadron `%s` needs the numbers of the job's `g%d`, which must be a %s matrix of `values` "
                          "without `take`, or a definition made of such matrices",
                          hadron->name, mu + 1, *size ? "4 x 4" : "4 x 4 or 2 x 2");
    *size = own;
    *gamma = padded(values, own);
    return QL_OK;
}

static ql_status read_four_components(ql_draft *draft, const ql_hadron *hadron, ql_spinors *s)
{
    for (int mu = 0; mu < GAMMAS; mu++) {
        QL_TRY(read_gamma(draft, hadron, mu, &s->size, &s->g[mu]));
        for (int nu = 0; nu <= mu; nu++)
            if (!obey_algebra(s->g[mu], s->g[nu], 2 * (mu == nu)))
                return ql_fail_at(draft->err, hadron->place,
                                  "the hadron `%s` needs Hermitian gamma matrices with {g_mu, g_nu} = 2 delta_mu,nu, "
                                  "but the job's `g%d` and `g%d` are not such",
                                  hadron->name, nu + 1, mu + 1);
    }
    return QL_OK;
}

/* Sigma then comes from the gammas of the job's `spin`. */
static ql_status read_two_components(ql_draft *draft, ql_spin_basis basis, const ql_hadron *hadron, ql_spinors *s)
{
    const ql_dirac_matrix *g4 = &s->g[G4];
    if (cabs(g4->at[0][0] - 1) + cabs(g4->at[1][1] - 1) + cabs(g4->at[0][1]) + cabs(g4->at[1][0]) > TOLERANCE)
        return ql_fail_at(draft->err, hadron->place,
                          "the hadron `%s` needs upper components, so the job's 2 x 2 `g4` must be the unit matrix",
                          hadron->name);
    for (int mu = G1; mu <= G3; mu++) {
        ql_complex values[N * N];
        ql_spin_gamma(basis, mu + 1, values);
        s->g[mu] = padded(values, N);
    }
    return QL_OK;
}

/* Spin up has g4 = Sigma3 = +1, with Sigma3 = -i g1 g2. Sigma1 turns it down, and i g5 gives the lower two. */
ql_status ql_find_spinors(ql_draft *draft, ql_spin_basis basis, const ql_hadron *hadron, ql_spinors *s)
{
    *s = (ql_spinors){0};
    QL_TRY(read_gamma(draft, hadron, G4, &s->size, &s->g[G4]));
    QL_TRY(s->size == N ? read_four_components(draft, hadron, s) : read_two_components(draft, basis, hadron, s));
    ql_dirac_matrix up = product(1, projector(s->g[G4], s->size), projector(product(-I, s->g[G1], s->g[G2]), s->size));
    int largest = 0;
    for (int a = 1; a < N; a++)
        largest = creal(up.at[a][a] - up.at[largest][largest]) > TOLERANCE ? a : largest;
    for (int a = 0; a < N; a++)
        s->chi[0][0][a] = up.at[a][largest] / sqrt(creal(up.at[largest][largest]));
    apply(-I, product(1, s->g[G2], s->g[G3]), s->chi[0][0], s->chi[0][1]);
    for (int is_down = 0; is_down < 2; is_down++)
        apply(I, s->g[G5], s->chi[0][is_down], s->chi[1][is_down]);
    return QL_OK;
}

ql_dirac_matrix ql_family_matrix(const ql_spinors *spinors, const ql_gamma_family *family, int axis)
{
    ql_dirac_matrix m = family->has_g4 ? spinors->g[G4] : unit_matrix(N);
    m = family->has_g5 ? product(I, m, spinors->g[G5]) : m;
    return family->is_vector ? product(1, m, spinors->g[axis]) : m;
}
