#include "operators/hadrons/mesons.h"

const ql_gamma_family ql_gamma_families[QL_GAMMA_FAMILIES] = {
    {"1", false, false, false, 1, 1},    {"g4", true, false, false, 1, -1},    {"g5", false, true, false, -1, 1},
    {"g4 g5", true, true, false, -1, 1}, {"gi", false, false, true, -1, -1},   {"g4 gi", true, false, true, -1, -1},
    {"g5 gi", false, true, true, 1, 1},  {"g4 g5 gi", true, true, true, 1, -1}};

/* "rho_g5gi_D1_J1", "rho_gi_DD2_J1", "rho_g4_DDD21_J1": after the derivatives come K and L, as far as they differ. */
static const char *label_of(ql_arena *arena, const ql_multiplet *m)
{
    const ql_gamma_family *g = &ql_gamma_families[m->gamma];
    int n = m->orbital.derivatives;
    const char *orbital =
        n ? ql_arena_printf(arena, "_%.*s%.*d%d", n, "DDD", n == 3, n == 3 ? m->orbital.k2 / 2 : 0, m->orbital.l2 / 2)
          : "";
    return ql_arena_printf(arena, "%s_%s%s%s%s%s_J%d", m->entry->name, m->gamma ? "" : "1", g->has_g4 ? "g4" : "",
                           g->has_g5 ? "g5" : "", g->is_vector ? "gi" : "", orbital, m->spin.j2 / 2);
}

static void list_spins(ql_arena *arena, const ql_hadron *hadron, int gamma, ql_orbital orbital,
                       ql_multiplets *multiplets)
{
    const ql_gamma_family *family = &ql_gamma_families[gamma];
    ql_multiplet m = {hadron, .flavours = {hadron->flavours[0], hadron->flavours[1]}, .gamma = gamma,
                      .orbital = orbital};
    if (m.flavours[0] == QL_DOWN && m.flavours[1] == QL_DOWN)
        m.flavours[0] = m.flavours[1] = QL_UP;
    m.spin.parity = orbital.derivatives % 2 ? -family->parity : family->parity;
    m.c = (orbital.derivatives + orbital.k2 / 2) % 2 ? -family->c : family->c;
    int s2 = 2 * family->is_vector;
    for (m.spin.j2 = abs(orbital.l2 - s2); m.spin.j2 <= orbital.l2 + s2; m.spin.j2 += 2) {
        if (!ql_hadron_has_spin(hadron, m.spin) || hadron->c == -m.c)
            continue;
        m.label = label_of(arena, &m);
        QL_PUSH(arena, multiplets, m);
    }
}

void ql_list_mesons(ql_arena *arena, const ql_hadron *hadron, ql_multiplets *multiplets)
{
    for (int derivatives = 0; derivatives <= QL_MAX_MESON_DERIVATIVES; derivatives++) {
        ql_orbital orbitals[QL_MAX_ORBITALS];
        int count = hadron->derivatives >> derivatives & 1 ? ql_orbitals_of(derivatives, orbitals) : 0;
        for (int gamma = 0; gamma < QL_GAMMA_FAMILIES; gamma++)
            for (int i = 0; i < count && hadron->gammas >> gamma & 1; i++)
                list_spins(arena, hadron, gamma, orbitals[i], multiplets);
    }
}

ql_complex ql_meson_weight(const ql_multiplet *meson, int k, int axis, ql_derivative_axes directions)
{
    int m2 = meson->spin.j2 - 2 * k;
    if (!ql_gamma_families[meson->gamma].is_vector)
        return ql_orbital_weight(meson->orbital, m2, directions);
    ql_complex sum = 0;
    for (int own = 2; own >= -2; own -= 2)
        sum += ql_clebsch_gordan(2, own, meson->orbital.l2, m2 - own, meson->spin.j2, m2) *
               ql_spherical(1 - own / 2, axis) * ql_orbital_weight(meson->orbital, m2 - own, directions);
    return sum;
}

/* Lowering takes u to d, and dbar to -ubar. */
int ql_meson_flavours(const ql_multiplet *meson, int steps, ql_bilinear terms[2])
{
    ql_quark_flavour antiquark = meson->flavours[0], quark = meson->flavours[1];
    if (quark == QL_UP && (antiquark == QL_UP || (antiquark == QL_DOWN && steps == 1))) {
        terms[0] = (ql_bilinear){antiquark == QL_UP ? sqrt(0.5) : -sqrt(0.5), QL_UP, QL_UP};
        terms[1] = (ql_bilinear){sqrt(0.5), QL_DOWN, QL_DOWN};
        return 2;
    }
    bool turns_antiquark = steps && antiquark == QL_DOWN;
    terms[0] = (ql_bilinear){turns_antiquark ? -1 : 1, turns_antiquark ? QL_UP : antiquark,
                             steps && quark == QL_UP ? QL_DOWN : quark};
    return 1;
}

/* Exchange the flavours, multiply by C, and put u to d and d to -u. So G K = C Kbar, and G Kbar = -C K. */
int ql_meson_g_image(const ql_multiplet *meson, ql_quark_flavour image[2])
{
    ql_quark_flavour antiquark = meson->flavours[0], quark = meson->flavours[1];
    image[0] = quark == QL_UP && antiquark != QL_UP ? QL_DOWN : quark;
    image[1] = antiquark == QL_DOWN ? QL_UP : antiquark;
    return antiquark == QL_DOWN ? -meson->c : meson->c;
}
