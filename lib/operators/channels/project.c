#include "operators/channels/project.h"

#include "operators/channels/checks.h"

static const ql_multiplet *multiplet_at(const ql_projection *p, const ql_orbit *orbit, int i)
{
    return &p->space->catalog->multiplets.items[orbit->hadrons[i].multiplet];
}

/* P_rc state, for a state of row c. In most irreps one element alone takes that row to row r. */
static ql_polynomial partner_row(const ql_projection *p, ql_arena *arena, const ql_irrep *irrep, int row, int column,
                                 ql_polynomial state)
{
    for (int g = 0; g < p->little->order; g++) {
        ql_complex entry = ql_irrep_entry(irrep, g, row, column);
        if (cabs(entry) < 1 - QL_NEGLIGIBLE)
            continue;
        ql_add_rotated(p->space, conj(entry), state, &p->little->elements[g]);
        return ql_ring_take(&p->space->ring, arena);
    }
    for (int g = 0; g < p->little->order; g++)
        ql_add_rotated(p->space, ql_projector_weight(p->little, irrep, g, row, column), state, &p->little->elements[g]);
    return ql_ring_take(&p->space->ring, arena);
}

static void keep_sum(ql_ring *ring, ql_arena *arena, ql_polynomials *basis)
{
    ql_polynomial state = ql_ring_take_orthonormal(ring, arena, basis);
    if (state.count)
        QL_PUSH(arena, basis, state);
}

/* Keeps what is new in the ring's sum v, as v + w and i (v - w) with its reversed state w. Reversal leaves those two as
 * they are, which makes the matrix real in the mean over an ensemble. In a spinorial irrep w is a last row, and has to
 * be brought back to the first. Reversal exchanges F1 and F2, so they have no such basis. */
static void keep_real_parts(const ql_projection *p, ql_arena *arena, ql_arena *scratch, const ql_irrep *irrep,
                            ql_polynomials *basis)
{
    ql_ring *ring = &p->space->ring;
    if (irrep->is_spinorial && irrep->dimension == 1) {
        keep_sum(ring, arena, basis);
        return;
    }
    ql_polynomial v = ql_ring_take_orthonormal(ring, scratch, basis);
    if (!v.count)
        return;
    ql_polynomial w = ql_state_reversed(p->space, scratch, v);
    if (irrep->is_spinorial)
        w = partner_row(p, scratch, irrep, 0, irrep->dimension - 1, w);
    for (int is_odd = 0; is_odd < 2; is_odd++) {
        ql_ring_add(ring, is_odd ? I : 1, v);
        ql_ring_add(ring, is_odd ? -I : 1, w);
        keep_sum(ring, arena, basis);
    }
}

/* P_1c for every column c: a seed may have no part in the first row, and yet one in the irrep. */
static void project_seed(const ql_projection *p, ql_arena *arena, ql_arena *scratch, ql_polynomial seed,
                         bool has_helicities, ql_polynomials *bases)
{
    ql_ring *ring = &p->space->ring;
    ql_polynomial images[QL_CUBIC_ORDER];
    for (int g = 0; g < p->little->order; g++) {
        if (has_helicities)
            ql_add_rotated_helicities(p->space, seed, &p->little->elements[g]);
        else
            ql_add_rotated(p->space, 1, seed, &p->little->elements[g]);
        images[g] = ql_ring_take(ring, scratch);
    }
    for (int i = 0; i < p->irrep_count; i++) {
        for (int column = 0; column < p->irreps[i]->dimension; column++) {
            for (int g = 0; g < p->little->order; g++)
                ql_ring_add(ring, ql_projector_weight(p->little, p->irreps[i], g, 0, column), images[g]);
            keep_real_parts(p, arena, scratch, p->irreps[i], &bases[i]);
        }
    }
}

static ql_polynomial make_seed(const ql_projection *p, ql_arena *arena, const ql_orbit *orbit,
                               const ql_chain_terms *charges, const int *spins)
{
    ql_ring *ring = &p->space->ring;
    QL_EACH (const ql_chain_term, term, charges) {
        ql_variable variables[QL_MAX_DEGREE];
        for (int i = 0; i < orbit->product->count; i++) {
            ql_one_hadron hadron = orbit->hadrons[i];
            hadron.spin = spins[i];
            hadron.charge = (uint8_t)term->components[i];
            variables[i] = ql_hadron_variable(p->space, hadron);
        }
        ql_ring_add_product(ring, term->weight, variables, orbit->product->count);
    }
    ql_polynomial seed = ql_ring_take(ring, arena);
    if (!p->channel->g_parity)
        return seed;
    ql_ring_add(ring, 1, seed);
    ql_add_g_image(p->space, p->channel->g_parity, seed);
    return ql_ring_take(ring, arena);
}

/* The last hadron's runs fastest. False after the last choice, and then all are back at the first. */
static bool next_spins(const ql_projection *p, const ql_orbit *orbit, int *spins)
{
    for (int i = orbit->product->count - 1; i >= 0; i--) {
        if (++spins[i] <= multiplet_at(p, orbit, i)->spin.j2)
            return true;
        spins[i] = 0;
    }
    return false;
}

/* The seeds are every chain of isospins times every choice of spin components. What Bose or Fermi symmetry forbids then
 * vanishes, or depends on the rest. A single hadron's components are helicities, as is the custom. A product's are
 * along z, which spans the same space with half the diagrams. */
void ql_project_orbit(const ql_projection *p, ql_arena *arena, const ql_orbit *orbit, ql_polynomials *bases)
{
    ql_arena *scratch = ql_arena_child(arena);
    ql_spin_chain isospins = ql_product_isospins(p->space->catalog, orbit->product);
    int spins[QL_MAX_DEGREE] = {0};
    for (bool more = ql_spin_chain_first(&isospins, p->channel->i2); more; more = ql_spin_chain_next(&isospins)) {
        ql_chain_terms charges = ql_spin_chain_state(arena, &isospins, p->channel->i2);
        do {
            project_seed(p, arena, scratch, make_seed(p, scratch, orbit, &charges, spins), orbit->product->count == 1,
                         bases);
            ql_arena_reset(scratch);
        } while (next_spins(p, orbit, spins));
    }
    ql_arena_destroy(scratch);
}

/* How many products of components lie `steps` below the top. */
static double count_charges(const ql_spin_chain *chain, int steps)
{
    double ways[QL_MAX_DEGREE * QL_MAX_SPIN2 + 1] = {1};
    for (int i = 0; i < chain->count; i++)
        for (int total = steps; total > 0; total--)
            for (int own = 1; own <= QL_MIN(total, chain->spins[i]); own++)
                ways[total] += ways[total - own];
    return steps < 0 ? 0 : ways[steps];
}

double ql_projection_work(const ql_projection *p, const ql_orbit *orbit)
{
    ql_spin_chain isospins = ql_product_isospins(p->space->catalog, orbit->product);
    double components = 1;
    int steps = -p->channel->i2;
    for (int i = 0; i < isospins.count; i++) {
        components *= multiplet_at(p, orbit, i)->spin.j2 + 1;
        steps += isospins.spins[i];
    }
    /* Of the states with I3 = I, those that I3 = I + 1 lacks are the chains. */
    double charges = count_charges(&isospins, steps / 2), chains = charges - count_charges(&isospins, steps / 2 - 1);
    return chains * components * p->little->order * charges * components;
}

const ql_polynomial *ql_make_partners(const ql_projection *p, ql_arena *arena, const ql_irrep_operators *irrep,
                                      ql_polynomial state)
{
    ql_arena *scratch = ql_arena_child(arena);
    int i2 = p->channel->i2;
    ql_polynomial rows[QL_MAX_IRREP_ROWS] = {
        ql_state_lowered(p->space, scratch, state, i2, (i2 - p->channel->twice_i3) / 2)};
    ql_polynomial *states = QL_NEW(arena, ql_polynomial, irrep->partner_count);
    for (size_t i = 0; i < irrep->partner_count; i++) {
        ql_irrep_partner partner = irrep->partners[i];
        if (!rows[partner.row].count)
            rows[partner.row] = partner_row(p, scratch, irrep->irrep, partner.row, 0, rows[0]);
        ql_add_rotated(p->space, 1, rows[partner.row], ql_cubic_carrier(p->group, partner.momentum));
        states[i] = ql_ring_take(&p->space->ring, arena);
    }
    ql_arena_destroy(scratch);
    return states;
}
