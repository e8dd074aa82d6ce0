#include "io/redstar/coupling.h"

static ql_momentum difference(ql_momentum a, ql_momentum b)
{
    return (ql_momentum){{a.n[0] - b.n[0], a.n[1] - b.n[1], a.n[2] - b.n[2]}};
}

static bool takes(const ql_cubic_element *g, ql_momentum from, ql_momentum to)
{
    return !ql_momentum_compare(ql_cubic_move(g, from), to);
}

/* at[r][s] = sum over the little group of conj(D_00(g)) <r s| g |r s>, for the products with these two momenta. */
static ql_redstar_matrix overlaps(const ql_cubic_group *group, const ql_redstar_coupling *c, ql_momentum left,
                                  ql_momentum right)
{
    ql_redstar_matrix sums = {{{0}}};
    for (const ql_cubic_element *g = group->elements; g < group->elements + QL_CUBIC_ORDER; g++) {
        if (!takes(g, left, left) || !takes(g, right, right))
            continue;
        const ql_complex weight = conj(ql_redstar_action(group, c->target, g, c->total).at[0][0]);
        const ql_redstar_matrix a = ql_redstar_action(group, c->factors[0], g, left);
        const ql_redstar_matrix b = ql_redstar_action(group, c->factors[1], g, right);
        for (int r = 0; r < c->factors[0]->dimension; r++)
            for (int s = 0; s < c->factors[1]->dimension; s++)
                sums.at[r][s] += weight * a.at[r][r] * b.at[s][s];
    }
    return sums;
}

/* The trace of the projector P_00 counts the occurrences, and its diagonal has each projection's squared norm. */
int ql_redstar_couple(const ql_cubic_group *group, const ql_redstar_irrep *left, const ql_redstar_irrep *right,
                      const ql_redstar_irrep *target, ql_redstar_coupling *out)
{
    ql_momentum star[QL_MAX_STAR];
    const double scale = (double)target->dimension * ql_cubic_star(group, target->frame, star) / QL_CUBIC_ORDER;
    *out = (ql_redstar_coupling){{left, right}, target, .total = star[0]};
    double trace = 0;
    for (int i = 0, count = ql_cubic_star(group, left->frame, star); i < count; i++) {
        const ql_momentum rest = difference(out->total, star[i]);
        if (ql_momentum_compare(ql_reference_frame(rest), right->frame))
            continue;
        const ql_redstar_matrix sums = overlaps(group, out, star[i], rest);
        for (int r = 0; r < left->dimension; r++) {
            for (int s = 0; s < right->dimension; s++) {
                double square = scale * creal(sums.at[r][s]);
                if (square > 1e-6 && out->seed.coefficient == 0)
                    out->seed = (ql_redstar_product){{star[i], rest}, {r, s}, scale / sqrt(square)};
                trace += square;
            }
        }
    }
    return (int)lround(trace);
}

/* The coefficients by the two rows, where the left factor has the momentum `left`. */
static ql_redstar_matrix project_seed(const ql_cubic_group *group, const ql_redstar_coupling *c, ql_momentum p, int row,
                                      ql_momentum left)
{
    const ql_redstar_product *seed = &c->seed;
    ql_redstar_matrix sums = {{{0}}};
    for (const ql_cubic_element *g = group->elements; g < group->elements + QL_CUBIC_ORDER; g++) {
        if (!takes(g, c->total, p) || !takes(g, seed->momenta[0], left))
            continue;
        const ql_complex weight = seed->coefficient * conj(ql_redstar_action(group, c->target, g, c->total).at[row][0]);
        const ql_redstar_matrix a = ql_redstar_action(group, c->factors[0], g, seed->momenta[0]);
        const ql_redstar_matrix b = ql_redstar_action(group, c->factors[1], g, seed->momenta[1]);
        for (int r = 0; r < c->factors[0]->dimension; r++)
            for (int s = 0; s < c->factors[1]->dimension; s++)
                sums.at[r][s] += weight * a.at[r][seed->rows[0]] * b.at[s][seed->rows[1]];
    }
    return sums;
}

int ql_redstar_products(const ql_cubic_group *group, const ql_redstar_coupling *coupling, ql_momentum p, int row,
                        ql_redstar_product out[QL_REDSTAR_MAX_PRODUCTS])
{
    ql_momentum star[QL_MAX_STAR];
    int found = 0;
    for (int i = 0, count = ql_cubic_star(group, coupling->factors[0]->frame, star); i < count; i++) {
        const ql_redstar_matrix sums = project_seed(group, coupling, p, row, star[i]);
        for (int r = 0; r < QL_MAX_IRREP_ROWS; r++)
            for (int s = 0; s < QL_MAX_IRREP_ROWS; s++)
                if (cabs(sums.at[r][s]) > 1e-9)
                    out[found++] = (ql_redstar_product){{star[i], difference(p, star[i])}, {r, s}, sums.at[r][s]};
    }
    return found;
}
