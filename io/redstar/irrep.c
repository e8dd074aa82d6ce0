/* Each irrep's rows are defined on the lowest spin that has it. Every other spin gets its rows by projection, so they
 * transform alike, with the first coefficient of the first row positive. */
#include "io/redstar/irrep.h"

#include <stdlib.h>
#include <string.h>

enum { SQUARE = QL_REDSTAR_MAX_COMPONENTS * QL_REDSTAR_MAX_COMPONENTS };

static const struct model {
    const char *group, *name;
    int j2, parity; /* In flight the helicity is J. The parity is 0 where the label gives it. */
    bool has_known_rows;
    struct weight {
        int m2, sixths; /* The coefficient's square in sixths, with its sign. */
    } rows[QL_MAX_IRREP_ROWS][2];
} MODELS[] = {
    {"", "A1", 0, 0, true, {{{0, 6}}}},
    {"", "T1", 2, 0, true, {{{2, 6}}, {{0, 6}}, {{-2, 6}}}},
    {"", "T2", 4, 0, true, {{{2, 6}}, {{4, 3}, {-4, -3}}, {{-2, 6}}}},
    {"", "E", 4, 0, true, {{{0, 6}}, {{4, 3}, {-4, 3}}}},
    {"", "A2", 6, 0, true, {{{4, 3}, {-4, -3}}}},
    {"", "G1", 1, 0, true, {{{1, 6}}, {{-1, 6}}}},
    {"", "H", 3, 0, true, {{{3, 6}}, {{1, 6}}, {{-1, 6}}, {{-3, 6}}}},
    {"", "G2", 5, 0, false, {{{5, 1}, {-3, -5}}, {{3, -5}, {-5, 1}}}},
    {"D4", "D4A1", 0, 1, true, {{{0, 6}}}},
    {"D4", "D4A2", 0, -1, true, {{{0, 6}}}},
    {"D4", "D4E2", 2, -1, true, {{{2, 3}, {-2, 3}}, {{2, 3}, {-2, -3}}}},
    {"D4", "D4B1", 4, 1, true, {{{4, 3}, {-4, 3}}}},
    {"D4", "D4B2", 4, 1, true, {{{4, 3}, {-4, -3}}}},
    {"D4", "D4E1", 1, 1, false, {{{1, 6}}, {{-1, 6}}}},
    {"D4", "D4E3", 3, 1, false, {{{3, 6}}, {{-3, 6}}}},
    {"D2", "D2A1", 0, 1, true, {{{0, 6}}}},
    {"D2", "D2A2", 0, -1, true, {{{0, 6}}}},
    {"D2", "D2B1", 2, -1, true, {{{2, 3}, {-2, 3}}}},
    {"D2", "D2B2", 2, -1, true, {{{2, 3}, {-2, -3}}}},
    {"D2", "D2E", 1, 1, false, {{{1, 6}}, {{-1, 6}}}},
    {"D3", "D3A1", 0, 1, true, {{{0, 6}}}},
    {"D3", "D3A2", 0, -1, true, {{{0, 6}}}},
    {"D3", "D3E2", 2, -1, true, {{{2, 3}, {-2, 3}}, {{2, 3}, {-2, -3}}}},
    {"D3", "D3E1", 1, 1, false, {{{1, 6}}, {{-1, 6}}}},
    {"C4nm0", "C4nm0A1", 0, 1, true, {{{0, 6}}}},
    {"C4nm0", "C4nm0A2", 0, -1, true, {{{0, 6}}}},
    {"C4nnm", "C4nnmA1", 0, 1, true, {{{0, 6}}}},
    {"C4nnm", "C4nnmA2", 0, -1, true, {{{0, 6}}}},
};

/* "" at rest, and NULL for three different components, where Redstar names no group. */
static const char *group_name(ql_momentum frame)
{
    const int *n = frame.n;
    if (n[0])
        return n[0] != n[1] ? NULL : n[1] == n[2] ? "D3" : "C4nnm";
    return !n[2] ? "" : !n[1] ? "D4" : n[1] == n[2] ? "D2" : "C4nm0";
}

/* Rz(alpha) Ry(beta) Rz(gamma), which takes the z axis to p. Redstar's choice of it fixes the rows in flight. */
static ql_quaternion helicity_turn(const ql_cubic_group *group, ql_momentum p)
{
    static const struct {
        ql_momentum direction;
        int alpha, beta, gamma; /* In units of pi / 12, */
        int tilts;              /* and beta has so many times acos(1 / sqrt 3) more. */
    } TURNS[] = {
        {{{1, 1, 0}}, 3, 6, 0, 0},      {{{1, -1, 0}}, -3, 6, 0, 0},    {{{-1, 1, 0}}, -3, -6, 0, 0},
        {{{-1, -1, 0}}, 3, -6, 0, 0},   {{{0, 1, 1}}, 6, 3, -6, 0},     {{{0, -1, 1}}, -6, 3, -6, 0},
        {{{0, 1, -1}}, -6, -9, -6, 0},  {{{0, -1, -1}}, 6, -9, -6, 0},  {{{1, 0, 1}}, 0, 3, -6, 0},
        {{{-1, 0, 1}}, -12, 3, -6, 0},  {{{1, 0, -1}}, 0, 9, -6, 0},    {{{-1, 0, -1}}, -12, 9, -6, 0},
        {{{1, 1, 1}}, 3, 0, 0, 1},      {{{-1, 1, 1}}, 9, 0, 0, 1},     {{{1, -1, 1}}, -3, 0, 0, 1},
        {{{-1, -1, 1}}, -9, 0, 0, 1},   {{{1, 1, -1}}, 3, 12, -4, -1},  {{{1, -1, -1}}, 9, -12, 0, 1},
        {{{-1, 1, -1}}, -3, -12, 0, 1}, {{{-1, -1, -1}}, 3, -12, 0, 1},
    };
    const ql_momentum frame = ql_reference_frame(p);
    if (!frame.n[1])
        return ql_turn_from_z(p.n[0], p.n[1], p.n[2]);
    const int step = frame.n[2];
    for (size_t i = 0; i < QL_COUNT(TURNS); i++) {
        const int *n = TURNS[i].direction.n;
        if (ql_momentum_compare(p, (ql_momentum){{step * n[0], step * n[1], step * n[2]}}))
            continue;
        double unit = M_PI / 12, beta = TURNS[i].beta * unit + TURNS[i].tilts * acos(1 / sqrt(3));
        ql_quaternion first = ql_quaternion_product(ql_turn(beta, 0, 1, 0), ql_turn(TURNS[i].gamma * unit, 0, 0, 1));
        return ql_quaternion_product(ql_turn(TURNS[i].alpha * unit, 0, 0, 1), first);
    }
    /* Redstar's turns for the C4 groups are not public. Their irreps have one row, so only a phase is at stake. */
    return ql_quaternion_product(ql_cubic_carrier(group, p)->turn, ql_turn_from_z(frame.n[0], frame.n[1], frame.n[2]));
}

static void apply(int j2, const ql_complex *matrix, const ql_complex *vector, ql_complex *out)
{
    for (int l = 0; l <= j2; l++) {
        out[l] = 0;
        for (int k = 0; k <= j2; k++)
            out[l] += matrix[l * (j2 + 1) + k] * vector[k];
    }
}

/* The action of g on the components along the momentum: D(R(g p))^H D(g) D(R(p)). */
static void helicity_action(const ql_cubic_group *group, int j2, int parity, const ql_cubic_element *g, ql_momentum p,
                            ql_complex d[SQUARE])
{
    ql_quaternion to = helicity_turn(group, ql_cubic_move(g, p)), back = {to.w, -to.x, -to.y, -to.z};
    ql_cubic_element turned = *g;
    turned.turn = ql_quaternion_product(back, ql_quaternion_product(g->turn, helicity_turn(group, p)));
    ql_cubic_spin_matrix(&turned, j2, parity, d);
}

void ql_redstar_row(const ql_cubic_group *group, const ql_redstar_irrep *irrep, ql_momentum p, int row,
                    ql_complex components[QL_REDSTAR_MAX_COMPONENTS])
{
    ql_complex d[SQUARE];
    ql_wigner_d(irrep->j2, helicity_turn(group, p), d);
    apply(irrep->j2, d, irrep->rows[row], components);
}

ql_redstar_matrix ql_redstar_action(const ql_cubic_group *group, const ql_redstar_irrep *irrep,
                                    const ql_cubic_element *g, ql_momentum p)
{
    ql_complex d[SQUARE], image[QL_REDSTAR_MAX_COMPONENTS];
    helicity_action(group, irrep->j2, irrep->parity, g, p, d);
    ql_redstar_matrix matrix = {{{0}}};
    for (int c = 0; c < irrep->dimension; c++) {
        apply(irrep->j2, d, irrep->rows[c], image);
        for (int r = 0; r < irrep->dimension; r++)
            for (int k = 0; k <= irrep->j2; k++)
                matrix.at[r][c] += conj(irrep->rows[r][k]) * image[k];
    }
    return matrix;
}

static ql_redstar_irrep irrep_of(const struct model *model, int parity, ql_momentum frame)
{
    ql_redstar_irrep irrep = {model->name, frame, model->j2, model->parity ? model->parity : parity,
                              .has_known_rows = model->has_known_rows};
    for (int row = 0; row < QL_MAX_IRREP_ROWS && model->rows[row][0].sixths; row++, irrep.dimension++)
        for (const struct weight *w = model->rows[row]; w < model->rows[row] + 2 && w->sixths; w++)
            irrep.rows[row][(model->j2 - w->m2) / 2] = copysign(sqrt(abs(w->sixths) / 6.0), w->sixths);
    return irrep;
}

const char *ql_redstar_irrep_named(ql_arena *arena, const char *name, int parity, ql_momentum p, ql_redstar_irrep *out)
{
    const ql_momentum frame = ql_reference_frame(p);
    const char *group = group_name(frame), *choices = "";
    if (!group)
        return ql_arena_printf(arena, "no little group is known for the momentum %d %d %d", p.n[0], p.n[1], p.n[2]);
    for (const struct model *model = MODELS; model < MODELS + QL_COUNT(MODELS); model++) {
        if (strcmp(model->group, group) == 0 && strcmp(model->name, name) == 0) {
            *out = irrep_of(model, parity, frame);
            return NULL;
        }
    }
    for (const struct model *model = MODELS; model < MODELS + QL_COUNT(MODELS); model++)
        if (strcmp(model->group, group) == 0)
            choices = ql_arena_printf(arena, "%s %s", choices, model->name);
    return ql_arena_printf(arena, "the irreps known for the momentum %d %d %d are%s, and not `%.40s`", p.n[0], p.n[1],
                           p.n[2], choices, name);
}

/* projected[k][r] is P_r0 applied to the component k, for P_r0 = (dimension / order) sum_g conj(D_r0(g)) g. */
typedef ql_complex projections[QL_REDSTAR_MAX_COMPONENTS][QL_MAX_IRREP_ROWS][QL_REDSTAR_MAX_COMPONENTS];

static void project(const ql_cubic_group *group, const ql_redstar_irrep *model, int j2, int parity, projections out)
{
    const ql_momentum frame = model->frame;
    ql_momentum star[QL_MAX_STAR];
    const double weight = (double)model->dimension * ql_cubic_star(group, frame, star) / QL_CUBIC_ORDER;
    for (const ql_cubic_element *g = group->elements; g < group->elements + QL_CUBIC_ORDER; g++) {
        if (ql_momentum_compare(ql_cubic_move(g, frame), frame))
            continue;
        ql_complex d[SQUARE];
        helicity_action(group, j2, parity, g, frame, d);
        const ql_redstar_matrix action = ql_redstar_action(group, model, g, frame);
        for (int k = 0; k <= j2; k++)
            for (int r = 0; r < model->dimension; r++)
                for (int l = 0; l <= j2; l++)
                    out[k][r][l] += weight * conj(action.at[r][0]) * d[l * (j2 + 1) + k];
    }
}

const char *ql_redstar_subduce(ql_arena *arena, const ql_cubic_group *group, const char *name, int j2, int parity,
                               int h2, ql_momentum p, ql_redstar_irrep *out)
{
    const char *fault = ql_redstar_irrep_named(arena, name, parity, p, out);
    if (fault)
        return fault;
    if ((h2 >= 0) != (ql_momentum_square(p) > 0))
        return h2 < 0 ? "its irrep lacks a helicity, as in H0D4A2" : "an operator at rest has no helicity";
    projections projected = {{{0}}};
    project(group, out, j2, parity, projected);
    /* No irrep occurs twice in a spin up to 4 or in one |helicity|, so any component that has a part in it will do. */
    for (int k = 0; k <= j2; k++) {
        double square = creal(projected[k][0][k]);
        if ((h2 >= 0 && abs(j2 - 2 * k) != h2) || square < 1e-6)
            continue;
        out->j2 = j2;
        out->parity = parity;
        for (int r = 0; r < out->dimension; r++)
            for (int l = 0; l < QL_REDSTAR_MAX_COMPONENTS; l++)
                out->rows[r][l] = projected[k][r][l] / sqrt(square);
        return NULL;
    }
    return ql_arena_printf(arena, "its spin%s has no part in %s", h2 < 0 ? "" : " with that helicity", out->name);
}
