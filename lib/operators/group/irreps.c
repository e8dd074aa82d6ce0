#include "operators/group/irreps.h"

#include <string.h>

/* An irrep is the action on some basis, times a character of one dimension. */
typedef struct irrep_rule {
    const char *name;
    enum {
        SCALAR,
        VECTORS,     /* `basis` has them. */
        FORMS,       /* `basis` has quadratic forms, as the coefficients of xx, yy, zz, yz, zx, xy. */
        SPINOR,      /* Spin `j2`, of positive parity. */
        MIRROR_PLUS, /* The state of spin `j2` and largest |helicity| that the mirror multiplies by +i, */
        MIRROR_MINUS /* or by -i. */
    } kind;
    int dimension, j2;
    enum { PLAIN = 0, INVERSION = 1, PERMUTATION = 2 } twist; /* Times s; times the sign of R's permutation of axes. */
    double basis[3][6];
} irrep_rule;

#define A1_AND_A2                                                                                                      \
    {"A1", SCALAR, .dimension = 1},                                                                                    \
    {                                                                                                                  \
        "A2", SCALAR, 1, .twist = INVERSION                                                                            \
    }

/* The even ones. */
static const irrep_rule AT_REST[] = {
    {"A1", SCALAR, .dimension = 1},
    {"A2", SCALAR, 1, .twist = PERMUTATION},
    {"E", FORMS, 2, .basis = {{1, -1, 0}, {-1, -1, 2}}},
    {"T1", VECTORS, 3, .twist = INVERSION, .basis = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}},
    {"T2", FORMS, 3, .basis = {{0, 0, 0, 1, 0, 0}, {0, 0, 0, 0, 1, 0}, {0, 0, 0, 0, 0, 1}}},
    {"G1", SPINOR, 2, .j2 = 1},
    {"G2", SPINOR, 2, .j2 = 1, .twist = PERMUTATION},
    {"H", SPINOR, 4, .j2 = 3},
    {0}};
static const irrep_rule ALONG_AXIS[] = {A1_AND_A2,
                                        {"B1", FORMS, 1, .basis = {{1, -1, 0}}},
                                        {"B2", FORMS, 1, .basis = {{0, 0, 0, 0, 0, 1}}},
                                        {"E", VECTORS, 2, .basis = {{1, 0, 0}, {0, 1, 0}}},
                                        {"G1", SPINOR, 2, .j2 = 1},
                                        {"G2", SPINOR, 2, .j2 = 1, .twist = PERMUTATION}, /* B1 G1 */
                                        {0}};
static const irrep_rule ALONG_FACE_DIAGONAL[] = {A1_AND_A2,
                                                 {"B1", VECTORS, 1, .basis = {{1, 0, 0}}},
                                                 {"B2", VECTORS, 1, .basis = {{0, 1, -1}}},
                                                 {"G", SPINOR, 2, .j2 = 1},
                                                 {0}};
static const irrep_rule ALONG_BODY_DIAGONAL[] = {A1_AND_A2,
                                                 {"E", VECTORS, 2, .basis = {{1, -1, 0}, {1, 1, -2}}},
                                                 {"G", SPINOR, 2, .j2 = 1},
                                                 {"F1", MIRROR_PLUS, 1, .j2 = 3},
                                                 {"F2", MIRROR_MINUS, 1, .j2 = 3},
                                                 {0}};
static const irrep_rule IN_MIRROR[] = {
    A1_AND_A2, {"F1", MIRROR_PLUS, 1, .j2 = 1}, {"F2", MIRROR_MINUS, 1, .j2 = 1}, {0}};
static const irrep_rule ELSEWHERE[] = {{"A1", SCALAR, .dimension = 1}, {"F1", MIRROR_PLUS, 1, .j2 = 1}, {0}};

static const irrep_rule *rules_of(int order)
{
    switch (order) {
    case QL_CUBIC_ORDER:
        return AT_REST;
    case 16:
        return ALONG_AXIS;
    case 12:
        return ALONG_BODY_DIAGONAL;
    case 8:
        return ALONG_FACE_DIAGONAL;
    case 4:
        return IN_MIRROR;
    default:
        return ELSEWHERE;
    }
}

/* <a, R b>. A form is a symmetric matrix M, which goes to R M R^T; its term xy is two of M's elements. */
static double overlap(const irrep_rule *rule, const double *a, const int r[3][3], const double *b)
{
    static const int TERM[3][3] = {{0, 5, 4}, {5, 1, 3}, {4, 3, 2}};
    double sum = 0;
    for (int i = 0; i < 3; i++)
        for (int k = 0; k < 3; k++) {
            if (rule->kind == VECTORS)
                sum += a[i] * r[i][k] * b[k];
            for (int n = 0; rule->kind == FORMS && n < 3; n++)
                for (int m = 0; m < 3; m++)
                    sum += a[TERM[i][n]] * r[i][k] * r[n][m] * b[TERM[k][m]];
        }
    return sum;
}

static void apply(int size, const ql_complex *matrix, const ql_complex *vector, ql_complex *out)
{
    for (int i = 0; i < size; i++) {
        out[i] = 0;
        for (int k = 0; k < size; k++)
            out[i] += matrix[i * size + k] * vector[k];
    }
}

static ql_complex inner(int size, const ql_complex *a, const ql_complex *b)
{
    ql_complex sum = 0;
    for (int i = 0; i < size; i++)
        sum += conj(a[i]) * b[i];
    return sum;
}

/* The state with the helicity J - k. */
static void helicity_state(ql_momentum frame, int j2, int k, ql_complex *state)
{
    ql_wigner_column(j2, ql_turn_from_z(frame.n[0], frame.n[1], frame.n[2]), k, state);
}

/* The mirror is inversion with a turn by +pi about (1,0,0) if that leaves the frame as it is, else about (1,-1,0). */
static ql_complex mirror_character(const irrep_rule *rule, ql_momentum frame, const ql_cubic_element *g)
{
    enum { MOST = QL_MAX_IRREP_ROWS };
    ql_complex d[MOST * MOST], state[MOST], image[MOST];
    int size = rule->j2 + 1;
    helicity_state(frame, rule->j2, 0, state);
    ql_wigner_d(rule->j2, frame.n[0] ? (ql_quaternion){0, sqrt(0.5), -sqrt(0.5), 0} : (ql_quaternion){0, 1, 0, 0}, d);
    apply(size, d, state, image);
    for (int i = 0; i < size; i++)
        state[i] += ql_complex_of(0, rule->kind == MIRROR_PLUS ? -1 : 1) * image[i];
    ql_wigner_d(rule->j2, g->turn, d);
    apply(size, d, state, image);
    return inner(size, state, image) / creal(inner(size, state, state));
}

static int permutation_sign(const ql_cubic_element *g)
{
    int fixed = (g->matrix[0][0] != 0) + (g->matrix[1][1] != 0) + (g->matrix[2][2] != 0);
    return fixed == 1 ? -1 : 1;
}

static void fill_matrix(const irrep_rule *rule, const ql_little_group *little, const ql_cubic_element *g, ql_complex *d)
{
    const int(*unit)[3] = little->elements->matrix;
    if (rule->kind == SCALAR)
        *d = 1;
    else if (rule->kind == SPINOR)
        ql_wigner_d(rule->j2, g->turn, d);
    else if (rule->kind >= MIRROR_PLUS)
        *d = mirror_character(rule, little->frame, g);
    else
        for (int i = 0; i < rule->dimension * rule->dimension; i++) {
            const double *a = rule->basis[i / rule->dimension], *b = rule->basis[i % rule->dimension];
            d[i] = overlap(rule, a, g->matrix, b) / sqrt(overlap(rule, a, unit, a) * overlap(rule, b, unit, b));
        }
}

static ql_irrep make_irrep(ql_arena *arena, const ql_little_group *little, const irrep_rule *rule, const char *suffix)
{
    size_t size = (size_t)rule->dimension * (size_t)rule->dimension;
    ql_complex *matrices = QL_NEW(arena, ql_complex, (size_t)little->order * size), *d = matrices;
    bool changes_sign = (rule->twist == INVERSION) != (*suffix == 'u');
    for (const ql_cubic_element *g = little->elements; g < little->elements + little->order; g++, d += size) {
        fill_matrix(rule, little, g, d);
        for (size_t i = 0; i < size; i++)
            d[i] *= (changes_sign ? g->sign : 1) * (rule->twist == PERMUTATION ? permutation_sign(g) : 1);
    }
    return (ql_irrep){ql_arena_printf(arena, "%s%s", rule->name, suffix), rule->dimension, rule->j2 % 2, matrices};
}

const ql_little_group *ql_little_group_of(ql_arena *arena, const ql_cubic_group *group, ql_momentum p)
{
    ql_little_group *little = QL_NEW(arena, ql_little_group, 1);
    little->frame = ql_reference_frame(p);
    for (const ql_cubic_element *g = group->elements; g < group->elements + QL_CUBIC_ORDER; g++)
        if (!ql_momentum_compare(ql_cubic_move(g, little->frame), little->frame))
            little->elements[little->order++] = *g;
    bool is_at_rest = little->order == QL_CUBIC_ORDER;
    for (int odd = 0; odd < (is_at_rest ? 2 : 1); odd++)
        for (const irrep_rule *rule = rules_of(little->order); rule->name; rule++)
            little->irreps[little->irrep_count++] = make_irrep(arena, little, rule, !is_at_rest ? "" : odd ? "u" : "g");
    return little;
}

const ql_irrep *ql_irrep_named(const ql_little_group *little, const char *name)
{
    for (const ql_irrep *irrep = little->irreps; irrep < little->irreps + little->irrep_count; irrep++)
        if (!strcmp(irrep->name, name))
            return irrep;
    return NULL;
}

/* Spin J has the character sum_m cos(m a) for a turn by a. */
int ql_subduction_count(const ql_little_group *little, const ql_irrep *irrep, int j2, int parity)
{
    ql_complex count = 0;
    for (int g = 0; g < little->order; g++) {
        const ql_cubic_element *element = &little->elements[g];
        double character = 0, half_angle = acos(element->turn.w);
        for (int m2 = -j2; m2 <= j2; m2 += 2)
            character += cos(m2 * half_angle) * (element->sign < 0 ? parity : 1);
        for (int row = 0; row < irrep->dimension; row++)
            count += conj(ql_irrep_entry(irrep, g, row, row)) * character;
    }
    return (int)lround(creal(count) / little->order);
}

/* out = P_rc state */
static void project(const ql_little_group *little, const ql_irrep *irrep, int j2, int parity, int row, int column,
                    const ql_complex *state, ql_complex *out)
{
    ql_complex d[QL_MAX_COMPONENTS * QL_MAX_COMPONENTS], image[QL_MAX_COMPONENTS];
    memset(out, 0, sizeof *out * ((size_t)j2 + 1));
    for (int g = 0; g < little->order; g++) {
        ql_cubic_spin_matrix(&little->elements[g], j2, parity, d);
        apply(j2 + 1, d, state, image);
        for (int i = 0; i <= j2; i++)
            out[i] += ql_projector_weight(little, irrep, g, row, column) * image[i];
    }
}

const ql_complex *ql_subduction_vectors(ql_arena *arena, const ql_little_group *little, const ql_irrep *irrep, int j2,
                                        int parity)
{
    int size = j2 + 1, wanted = ql_subduction_count(little, irrep, j2, parity);
    size_t stride = (size_t)irrep->dimension * (size_t)size;
    ql_complex *vectors = QL_NEW(arena, ql_complex, (size_t)wanted * stride), *next = vectors;
    for (int seed = 0; seed < size * irrep->dimension && next < vectors + (size_t)wanted * stride; seed++) {
        ql_complex state[QL_MAX_COMPONENTS], first[QL_MAX_COMPONENTS];
        helicity_state(little->frame, j2, seed / irrep->dimension, state);
        project(little, irrep, j2, parity, 0, seed % irrep->dimension, state, first);
        for (const ql_complex *earlier = vectors; earlier < next; earlier += stride) {
            ql_complex share = inner(size, earlier, first);
            for (int i = 0; i < size; i++)
                first[i] -= share * earlier[i];
        }
        double norm = sqrt(creal(inner(size, first, first)));
        if (norm < 1e-7)
            continue;
        for (int i = 0; i < size; i++)
            first[i] /= norm;
        for (int row = 0; row < irrep->dimension; row++, next += size)
            project(little, irrep, j2, parity, row, 0, first, next);
    }
    return vectors;
}
