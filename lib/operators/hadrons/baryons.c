#include "operators/hadrons/baryons.h"

#include "operators/algebra/chain.h"

enum { QUARKS = 3, FLAVOUR_SHIFT = 2, DIRECTIONS_SHIFT = 40 };

/* Derivatives act on the two relative coordinates, never on the centre of mass. */
static const int JACOBI[2][QUARKS] = {{1, -1, 0}, {1, 1, -2}};

static ql_variable variable_of(ql_valence_quark q)
{
    return (ql_variable)q.directions << DIRECTIONS_SHIFT | (ql_variable)q.flavour << FLAVOUR_SHIFT |
           (ql_variable)q.is_lower << 1 | q.is_down;
}

ql_valence_quark ql_valence_quark_of(ql_variable variable)
{
    return (ql_valence_quark){(int)(variable >> DIRECTIONS_SHIFT), (int)(uint32_t)(variable >> FLAVOUR_SHIFT),
                              variable >> 1 & 1, variable & 1};
}

/* One way to couple three quarks. */
typedef struct coupling {
    ql_ring *ring;
    ql_arena *scratch;
    ql_multiplet multiplet;
    int lower;       /* A bit for each quark. */
    int coordinates; /* A bit for each derivative: its row of JACOBI. */
    ql_orbital orbital;
    ql_chain_terms isospin;
    ql_spin_chain spins;
} coupling;

/* Hands out the last `count` derivatives of `directions` to the quarks, in every way. */
static void add_derivatives(const coupling *c, ql_complex weight, ql_valence_quark *quarks,
                            ql_derivative_axes directions, int count)
{
    if (!count) {
        ql_ring_add_product(c->ring, weight,
                            (ql_variable[]){variable_of(quarks[0]), variable_of(quarks[1]), variable_of(quarks[2])},
                            QUARKS);
        return;
    }
    const int *coordinate = JACOBI[c->coordinates >> (count - 1) & 1];
    for (int q = 0; q < QUARKS && coordinate[q]; q++) {
        quarks[q].directions = 10 * quarks[q].directions + (count == 2 ? directions / 10 : directions % 10);
        add_derivatives(c, weight * coordinate[q], quarks, directions, count - 1);
        quarks[q].directions /= 10;
    }
}

static void add_quarks(const coupling *c, ql_complex weight, const ql_chain_term *spin, ql_derivative_axes directions)
{
    QL_EACH (const ql_chain_term, charge, &c->isospin) {
        ql_valence_quark quarks[QUARKS];
        for (int q = 0; q < QUARKS; q++) {
            ql_quark_flavour flavour = c->multiplet.flavours[q];
            quarks[q] = (ql_valence_quark){0, flavour < QL_OTHER_FLAVOURS ? charge->components[q] : flavour,
                                           c->lower >> (QUARKS - 1 - q) & 1, spin->components[q]};
        }
        add_derivatives(c, weight * charge->weight * spin->weight, quarks, directions, c->orbital.derivatives);
    }
}

/* Adds the member with m = J and I3 = I to the ring's sum. */
static void add_top(const coupling *c)
{
    int j2 = c->multiplet.spin.j2, s2 = c->spins.partial[QUARKS - 1], derivatives = c->orbital.derivatives;
    for (int m2 = s2; m2 >= -s2; m2 -= 2) {
        double factor = ql_clebsch_gordan(s2, m2, c->orbital.l2, j2 - m2, j2, j2);
        ql_chain_terms spins = factor != 0 ? ql_spin_chain_state(c->scratch, &c->spins, m2) : (ql_chain_terms){0};
        for (int i = 0; i < ql_directions_count(derivatives); i++) {
            ql_derivative_axes directions = ql_directions_at(derivatives, i);
            ql_complex weight = factor * ql_orbital_weight(c->orbital, j2 - m2, directions);
            for (size_t s = 0; s < spins.count && cabs(weight) > QL_NEGLIGIBLE; s++)
                add_quarks(c, weight, &spins.items[s], directions);
        }
    }
}

static void try_spins(coupling *c, ql_polynomials *basis)
{
    c->spins = (ql_spin_chain){QUARKS, .spins = {1, 1, 1}};
    for (int s2 = 1; s2 <= QUARKS; s2 += 2)
        for (c->coordinates = 0; c->coordinates < 1 << c->orbital.derivatives; c->coordinates++)
            for (bool more = ql_spin_chain_first(&c->spins, s2); more; more = ql_spin_chain_next(&c->spins)) {
                add_top(c);
                ql_polynomial top = ql_ring_take_orthonormal(c->ring, c->ring->arena, basis);
                if (top.count)
                    QL_PUSH(c->scratch, basis, top);
            }
}

/* The independent multiplets of one spin, parity and number of derivatives. */
static ql_polynomials find_basis(coupling *c)
{
    static const int BY_LOWER_COUNT[] = {0, 1, 2, 4, 3, 5, 6, 7};
    const ql_multiplet *m = &c->multiplet;
    ql_orbital orbitals[QL_MAX_ORBITALS];
    int orbital_count = ql_orbitals_of(m->orbital.derivatives, orbitals);
    ql_spin_chain isospins = {.count = QUARKS};
    for (int q = 0; q < QUARKS; q++)
        isospins.spins[q] = m->flavours[q] < QL_OTHER_FLAVOURS;
    ql_polynomials basis = {0};
    for (size_t i = 0; i < (m->entry->is_upper ? 1 : QL_COUNT(BY_LOWER_COUNT)); i++) {
        c->lower = BY_LOWER_COUNT[i];
        if ((__builtin_popcount((unsigned)c->lower) + m->orbital.derivatives) % 2 != (m->spin.parity < 0))
            continue;
        for (bool more = ql_spin_chain_first(&isospins, m->entry->i2); more; more = ql_spin_chain_next(&isospins)) {
            c->isospin = ql_spin_chain_state(c->scratch, &isospins, m->entry->i2);
            for (int o = 0; o < orbital_count; o++) {
                c->orbital = orbitals[o];
                try_spins(c, &basis);
            }
        }
    }
    return basis;
}

static int compare_flavours(const void *a, const void *b)
{
    return QL_COMPARE(*(const ql_quark_flavour *)a, *(const ql_quark_flavour *)b);
}

void ql_list_baryons(ql_ring *quarks, const ql_hadron *hadron, ql_multiplets *multiplets)
{
    ql_arena *arena = quarks->arena;
    coupling c = {quarks, ql_arena_child(arena), .multiplet = {.entry = hadron}};
    ql_multiplet *m = &c.multiplet;
    for (int q = 0; q < QUARKS; q++)
        m->flavours[q] = hadron->flavours[q];
    ql_sort(m->flavours, QUARKS, sizeof *m->flavours, compare_flavours);
    for (int n = 0; n <= QL_MAX_BARYON_DERIVATIVES; n++) {
        for (int kind = 0; kind < 2 * (n + 2) && hadron->derivatives >> n & 1; kind++) {
            m->orbital.derivatives = n;
            m->spin = (ql_spin_parity){kind / 2 * 2 + 1, kind % 2 ? -1 : 1};
            ql_polynomials basis = ql_hadron_has_spin(hadron, m->spin) ? find_basis(&c) : (ql_polynomials){0};
            for (size_t i = 0; i < basis.count; i++) {
                m->top = basis.items[i];
                m->label = ql_arena_printf(arena, "%s%.*s_J%dh%s%zu", hadron->name, n + (n > 0), "_DD", m->spin.j2,
                                           kind % 2 ? "u" : "g", i + 1);
                QL_PUSH(arena, multiplets, *m);
            }
        }
    }
    ql_arena_destroy(c.scratch);
}

/* J- acts on the quark's spin, and on the index of each of its derivatives. */
static void lower_spin(void *context, ql_variable variable, ql_linear_form *image)
{
    (void)context;
    ql_valence_quark quark = ql_valence_quark_of(variable), changed = quark;
    changed.is_down = true;
    ql_linear_form_add(image, !quark.is_down, variable_of(changed));
    changed = quark;
    for (int digit = 1; digit <= quark.directions; digit *= 10) {
        int from = quark.directions / digit % 10 - 1;
        for (int to = 0; to < 3; to++) {
            ql_complex weight = 0;
            for (int k = 0; k < 2; k++)
                weight += ql_spherical(k + 1, to) * ql_lowering(2, k) * conj(ql_spherical(k, from));
            changed.directions = quark.directions + (to - from) * digit;
            ql_linear_form_add(image, weight, variable_of(changed));
        }
    }
}

static void lower_isospin(void *context, ql_variable variable, ql_linear_form *image)
{
    (void)context;
    ql_valence_quark quark = ql_valence_quark_of(variable);
    bool is_up = quark.flavour == QL_UP;
    quark.flavour = QL_DOWN;
    ql_linear_form_add(image, is_up, variable_of(quark));
}

ql_polynomial ql_baryon_member(ql_ring *quarks, ql_arena *arena, const ql_multiplet *baryon, int k, int steps)
{
    ql_polynomial member =
        ql_ring_lower(quarks, arena, baryon->top, baryon->spin.j2, k, (ql_linear_map){lower_spin, NULL});
    return ql_ring_lower(quarks, arena, member, baryon->entry->i2, steps, (ql_linear_map){lower_isospin, NULL});
}
