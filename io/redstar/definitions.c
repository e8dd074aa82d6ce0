#include "io/redstar/definitions.h"

#include <string.h>

typedef QL_VEC(const char *) terms;

static bool is_new(ql_redstar_definitions *all, const char *name)
{
    size_t count = all->names.strings.count;
    return ql_intern(all->arena, &all->names, name, strlen(name)) == count;
}

static void put(ql_redstar_definitions *all, const char *name, const char *indices, const terms *sum)
{
    ql_redstar_add(all->arena, &all->text, "  %s(t)%s:", name, indices);
    for (size_t i = 0; i < sum->count; i++)
        ql_redstar_add(all->arena, &all->text, sum->count > 1 ? "\n    - %s" : " %s", sum->items[i]);
    ql_redstar_add(all->arena, &all->text, "\n");
}

static const char *signed_text(ql_arena *arena, int value)
{
    return ql_arena_printf(arena, "%s%d", value < 0 ? "m" : "", abs(value));
}

/* "_p0_m1_0_r2", without what can have only one value. */
static const char *name_without_flavour(ql_arena *arena, ql_redstar_state state)
{
    const char *name = state.multiplet->stem;
    const int *n = state.momentum.n;
    if (ql_momentum_square(state.momentum))
        name = ql_arena_printf(arena, "%s_p%s_%s_%s", name, signed_text(arena, n[0]), signed_text(arena, n[1]),
                               signed_text(arena, n[2]));
    return state.multiplet->irrep.dimension > 1 ? ql_arena_printf(arena, "%s_r%d", name, state.row + 1) : name;
}

static const char *name_of(ql_arena *arena, ql_redstar_state state)
{
    const char *name = name_without_flavour(arena, state), *two_iz = signed_text(arena, state.flavour.two_iz);
    if (state.multiplet->flavours.su3 > 1)
        return ql_arena_printf(arena, "%s_I%dY%si%s", name, state.flavour.two_i,
                               signed_text(arena, state.flavour.three_y), two_iz);
    return state.flavour.two_i ? ql_arena_printf(arena, "%s_i%s", name, two_iz) : name;
}

/* "meson(0,1,0,t)" or "baryon_derivative(0,0,0,2,t)" */
static const char *elemental(ql_redstar_definitions *all, const ql_redstar_hadron *h, ql_momentum p, int path)
{
    ql_redstar_elementals *used = h->gamma ? &all->mesons : &all->baryons;
    const char *kind = h->gamma ? "meson" : "baryon";
    if (!h->derivatives) {
        used->has_plain = true;
        return ql_arena_printf(all->arena, "%s(%d,%d,%d,t)", kind, p.n[0], p.n[1], p.n[2]);
    }
    uint64_t directions = 0;
    for (int step = h->derivatives - 1; step >= 0; step--)
        directions = 10 * directions + (uint64_t)(path / ql_redstar_path_count(step) % 3 + 1);
    return ql_arena_printf(all->arena, "%s_derivative(%d,%d,%d,%u,t)", kind, p.n[0], p.n[1], p.n[2],
                           ql_number(all->arena, &used->paths, directions));
}

/* "g5[a,m] g1[m,b]". A product of gamma matrices means the same in every basis, so no perambulator is rotated. */
static const char *gamma_product(ql_arena *arena, const ql_redstar_gamma *gamma, int axis)
{
    static const char INDICES[] = "amn";
    const char *numbers =
        ql_arena_printf(arena, "%s%.*s%s", gamma->before, gamma->j2 > 0, &"123"[axis], gamma -> after);
    const char *product = *numbers ? "" : "unit[a,b]";
    for (size_t i = 0; numbers[i]; i++)
        product = ql_arena_printf(arena, "%s%sg%c[%c,%c]", product, i ? " " : "", numbers[i], INDICES[i],
                                  numbers[i + 1] ? INDICES[i + 1] : 'b');
    return product;
}

/* All flavours of a meson share one vertex. */
static const char *define_vertex(ql_redstar_definitions *all, ql_redstar_state state)
{
    ql_arena *arena = all->arena;
    const ql_redstar_hadron *h = state.multiplet->hadron;
    const char *name = ql_arena_printf(arena, "%s_vertex", name_without_flavour(arena, state));
    if (!is_new(all, name))
        return name;
    ql_complex components[QL_REDSTAR_MAX_COMPONENTS];
    ql_redstar_row(all->group, &h->irrep, state.momentum, state.row, components);
    terms sum = {0};
    for (int axis = 0; axis <= h->gamma->j2; axis++) {
        for (int path = 0; path < ql_redstar_path_count(h->derivatives); path++) {
            ql_complex c = ql_redstar_meson_coefficient(h, components, axis, path);
            if (!ql_redstar_vanishes(c))
                QL_PUSH(arena, &sum,
                        ql_arena_printf(arena, "%s%s %s[i,j]", ql_redstar_factor(arena, c),
                                        gamma_product(arena, h->gamma, axis), elemental(all, h, state.momentum, path)));
        }
    }
    put(all, name, "[a,b,i,j]", &sum);
    return name;
}

static void add_meson(ql_redstar_definitions *all, ql_redstar_state state, terms *sum)
{
    const char *vertex = define_vertex(all, state);
    const ql_redstar_content content = ql_redstar_meson_content(state.multiplet->hadron, state.flavour);
    for (int f = 0; f < QL_REDSTAR_FIELD_COUNT; f++) {
        for (int g = 0; g < QL_REDSTAR_FIELD_COUNT; g++) {
            if (content.at[f][g] == 0)
                continue;
            all->uses_field[f] = all->uses_field[g] = true;
            QL_PUSH(all->arena, sum,
                    ql_arena_printf(all->arena, "%s%cbar(t)[a,i] %s(t)[a,b,i,j] %c(t)[b,j]",
                                    ql_redstar_factor(all->arena, content.at[f][g]), QL_REDSTAR_FIELDS[f], vertex,
                                    QL_REDSTAR_FIELDS[g]));
        }
    }
}

/* How many orders of a baryon's flavours the one with rising flavours stands for, and 0 for the others. A derivative
 * sets the third quark apart. */
static int equal_orders(int downs, bool has_derivative)
{
    static const int ORDERS[2][8] = {{1, 3, 0, 3, 0, 0, 0, 1}, {1, 1, 2, 2, 0, 0, 1, 1}};
    return ORDERS[has_derivative][downs];
}

/* The number of the annihilator's table [2, 2, 2] for these flavours and this path, or QL_NONE if it is zero. */
static uint32_t spin_table(ql_redstar_definitions *all, ql_redstar_state state, const ql_complex *components, int downs,
                           int path)
{
    const ql_redstar_hadron *h = state.multiplet->hadron;
    const int orders = equal_orders(downs, h->derivatives > 0);
    const char *values[8];
    bool is_zero = true;
    for (int spins = 0; spins < 8; spins++) {
        ql_complex c =
            orders ? orders * conj(ql_redstar_baryon_coefficient(h, state.flavour, components, downs, spins, path)) : 0;
        values[spins] = ql_redstar_number(all->arena, c);
        is_zero &= ql_redstar_vanishes(c);
    }
    const char *table = ql_arena_printf(all->arena, "[[[%s, %s], [%s, %s]], [[%s, %s], [%s, %s]]]", values[0],
                                        values[1], values[2], values[3], values[4], values[5], values[6], values[7]);
    return is_zero ? QL_NONE : ql_intern(all->arena, &all->spins, table, strlen(table) + 1);
}

/* It is the annihilator that reads an elemental as stored, that of -p. */
static void add_baryon(ql_redstar_definitions *all, ql_redstar_state state, const char *name, terms *sum)
{
    ql_arena *arena = all->arena;
    const ql_redstar_hadron *h = state.multiplet->hadron;
    const ql_momentum opposite = {{-state.momentum.n[0], -state.momentum.n[1], -state.momentum.n[2]}};
    ql_complex components[QL_REDSTAR_MAX_COMPONENTS];
    ql_redstar_row(all->group, &h->irrep, state.momentum, state.row, components);
    terms annihilator = {0};
    for (int downs = 0; downs < 8; downs++) {
        if (3 - 2 * __builtin_popcount((unsigned)downs) != state.flavour.two_iz)
            continue;
        const int first = downs >> 2, second = downs >> 1 & 1, third = downs & 1;
        all->uses_field[first] = all->uses_field[second] = all->uses_field[third] = true;
        for (int path = 0; path < ql_redstar_path_count(h->derivatives); path++) {
            uint32_t table = spin_table(all, state, components, downs, path);
            if (table != QL_NONE)
                QL_PUSH(arena, &annihilator,
                        ql_arena_printf(arena,
                                        "spin%u[a,b,c] %s[i,j,k] %c_upper(t)[a,i] %c_upper(t)[b,j] %c_upper(t)[c,k]",
                                        table + 1, elemental(all, h, opposite, path), QL_REDSTAR_FIELDS[first],
                                        QL_REDSTAR_FIELDS[second], QL_REDSTAR_FIELDS[third]));
        }
    }
    put(all, ql_arena_printf(arena, "%s_sink", name), "", &annihilator);
    QL_PUSH(arena, sum, ql_arena_printf(arena, "adj(%s_sink(t))", name));
}

static void add_products(ql_redstar_definitions *all, ql_redstar_state state, terms *sum)
{
    const ql_redstar_multiplet *m = state.multiplet;
    ql_arena *arena = all->arena, *scratch = ql_arena_child(arena);
    ql_redstar_flavour_term flavours[QL_REDSTAR_MAX_FLAVOUR_TERMS];
    const int flavour_count = ql_redstar_flavour_terms(&m->factors[0]->flavours, &m->factors[1]->flavours, &m->flavours,
                                                       state.flavour, flavours);
    ql_redstar_product *products = QL_NEW(scratch, ql_redstar_product, QL_REDSTAR_MAX_PRODUCTS);
    const int product_count = ql_redstar_products(all->group, &m->coupling, state.momentum, state.row, products);
    for (const ql_redstar_flavour_term *f = flavours; f < flavours + flavour_count; f++) {
        for (const ql_redstar_product *p = products; p < products + product_count; p++) {
            const char *names[2];
            for (int i = 0; i < 2; i++)
                names[i] =
                    ql_redstar_define(all, (ql_redstar_state){m->factors[i], f->factors[i], p->momenta[i], p->rows[i]});
            QL_PUSH(arena, sum,
                    ql_arena_printf(arena, "%s%s(t) %s(t)", ql_redstar_factor(arena, f->coefficient * p->coefficient),
                                    names[0], names[1]));
        }
    }
    ql_arena_destroy(scratch);
    ql_redstar_add(arena, &all->text, "  # %s\n", m->label);
}

const char *ql_redstar_define(ql_redstar_definitions *definitions, ql_redstar_state state)
{
    const char *name = name_of(definitions->arena, state);
    if (!is_new(definitions, name))
        return name;
    terms sum = {0};
    if (!state.multiplet->hadron)
        add_products(definitions, state, &sum);
    else if (state.multiplet->hadron->gamma)
        add_meson(definitions, state, &sum);
    else
        add_baryon(definitions, state, name, &sum);
    put(definitions, name, "", &sum);
    return name;
}
