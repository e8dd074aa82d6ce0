#include "operators/channels/states.h"

/* From the lowest bit: charge, spin, z, y, x, multiplet. */
enum { COMPONENT_BITS = 5, AXIS_BITS = 11, AXIS_OFFSET = 1 << (AXIS_BITS - 1) };
_Static_assert(QL_MAX_COMPONENTS <= 1 << COMPONENT_BITS && (int)QL_MAX_MOMENTUM < (int)AXIS_OFFSET &&
                   QL_MAX_MULTIPLETS <= INT64_C(1) << (63 - 3 * AXIS_BITS - 2 * COMPONENT_BITS),
               "a hadron fits in a variable");

static const ql_multiplet *multiplet_of(const ql_state_space *space, ql_one_hadron hadron)
{
    return &space->catalog->multiplets.items[hadron.multiplet];
}

ql_variable ql_hadron_variable(const ql_state_space *space, ql_one_hadron hadron)
{
    ql_variable variable = hadron.multiplet;
    for (int axis = 0; axis < 3; axis++)
        variable = variable << AXIS_BITS | (ql_variable)(AXIS_OFFSET - hadron.momentum.n[axis]);
    variable = (variable << COMPONENT_BITS | (ql_variable)hadron.spin) << COMPONENT_BITS | (ql_variable)hadron.charge;
    return multiplet_of(space, hadron)->spin.j2 % 2 ? variable | QL_ANTICOMMUTES : variable;
}

static int take_bits(ql_variable *variable, int count)
{
    int bits = (int)(*variable & ((UINT64_C(1) << count) - 1));
    *variable >>= count;
    return bits;
}

ql_one_hadron ql_variable_hadron(ql_variable variable)
{
    ql_one_hadron hadron;
    variable &= ~QL_ANTICOMMUTES;
    hadron.charge = take_bits(&variable, COMPONENT_BITS);
    hadron.spin = take_bits(&variable, COMPONENT_BITS);
    for (int axis = 2; axis >= 0; axis--)
        hadron.momentum.n[axis] = AXIS_OFFSET - take_bits(&variable, AXIS_BITS);
    hadron.multiplet = (uint32_t)variable;
    return hadron;
}

typedef struct rotation {
    const ql_state_space *space;
    const ql_cubic_element *g;
    bool has_helicities;
} rotation;

static void rotate(void *context, ql_variable variable, ql_linear_form *image)
{
    const rotation *r = context;
    ql_one_hadron hadron = ql_variable_hadron(variable);
    ql_spin_parity spin = multiplet_of(r->space, hadron)->spin;
    ql_cubic_element g = *r->g;
    if (r->has_helicities && spin.j2)
        g.turn = ql_quaternion_product(
            g.turn, ql_turn_from_z(hadron.momentum.n[0], hadron.momentum.n[1], hadron.momentum.n[2]));
    ql_complex column[QL_MAX_COMPONENTS];
    ql_wigner_column(spin.j2, g.turn, hadron.spin, column);
    hadron.momentum = ql_cubic_move(&g, hadron.momentum);
    for (hadron.spin = 0; hadron.spin <= spin.j2; hadron.spin++)
        ql_linear_form_add(image, column[hadron.spin] * (g.sign < 0 ? spin.parity : 1),
                           ql_hadron_variable(r->space, hadron));
}

void ql_add_rotated(ql_state_space *space, ql_complex weight, ql_polynomial state, const ql_cubic_element *g)
{
    if (cabs(weight) > QL_NEGLIGIBLE)
        ql_ring_add_image(&space->ring, weight, state, (ql_linear_map){rotate, &(rotation){space, g, false}});
}

void ql_add_rotated_helicities(ql_state_space *space, ql_polynomial state, const ql_cubic_element *g)
{
    ql_ring_add_image(&space->ring, 1, state, (ql_linear_map){rotate, &(rotation){space, g, true}});
}

static void apply_g(void *context, ql_variable variable, ql_linear_form *image)
{
    const ql_state_space *space = context;
    ql_one_hadron hadron = ql_variable_hadron(variable);
    int sign;
    hadron.multiplet = ql_multiplet_g_image(space->catalog, hadron.multiplet, &sign);
    ql_linear_form_add(image, sign, ql_hadron_variable(space, hadron));
}

void ql_add_g_image(ql_state_space *space, ql_complex weight, ql_polynomial state)
{
    ql_ring_add_image(&space->ring, weight, state, (ql_linear_map){apply_g, space});
}

static void reverse_spin(void *context, ql_variable variable, ql_linear_form *image)
{
    const ql_state_space *space = context;
    ql_one_hadron hadron = ql_variable_hadron(variable);
    int sign = hadron.spin % 2 ? -1 : 1;
    hadron.spin = multiplet_of(space, hadron)->spin.j2 - hadron.spin;
    ql_linear_form_add(image, sign, ql_hadron_variable(space, hadron));
}

ql_polynomial ql_state_reversed(ql_state_space *space, ql_arena *arena, ql_polynomial state)
{
    ql_polynomial_term *terms = QL_COPY(arena, state.items, state.count);
    for (size_t i = 0; i < state.count; i++)
        terms[i].coefficient = conj(terms[i].coefficient);
    ql_ring_add_image(&space->ring, 1, (ql_polynomial){terms, state.count}, (ql_linear_map){reverse_spin, space});
    return ql_ring_take(&space->ring, arena);
}

static void lower_charge(void *context, ql_variable variable, ql_linear_form *image)
{
    const ql_state_space *space = context;
    ql_one_hadron hadron = ql_variable_hadron(variable);
    double weight = ql_lowering(multiplet_of(space, hadron)->entry->i2, hadron.charge++);
    ql_linear_form_add(image, weight, ql_hadron_variable(space, hadron));
}

ql_polynomial ql_state_lowered(ql_state_space *space, ql_arena *arena, ql_polynomial top, int i2, int steps)
{
    return ql_ring_lower(&space->ring, arena, top, i2, steps, (ql_linear_map){lower_charge, space});
}
