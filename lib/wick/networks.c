/* One network for each pairing of two forms' fields: their factors, and a line for each pair. */
#include "wick/expander.h"

#include <string.h>

/* One term of a line, with the indices that it has in this contraction. */
typedef struct placed_term {
    ql_complex coefficient;
    size_t first_factor, factor_count;
    const int64_t *signs;
    size_t sign_count;
} placed_term;

typedef struct span {
    size_t first, count;
} span;

/* Its vectors serve one contraction after another. */
typedef struct network_writer {
    ql_expander *x;
    ql_open_contraction *contraction;
    ql_pairing_walk walk;
    int sign; /* Of the boundaries, where all pairs have the same. */
    ql_joint index_count;

    ql_arena *arena; /* For `line_numbers`. */
    ql_numbering line_numbers;
    QL_VEC(span) lines;
    QL_VEC(placed_term) line_terms;
    ql_factors line_factors;

    /* The network so far. */
    ql_factors factors;
    ql_ids signs, sorted_signs;
} network_writer;

/* The line that ends in the quark at `to`. */
static ql_status find_line(network_writer *w, int to, span *line)
{
    ql_expander *x = w->x;
    int through = w->walk.partners[to];
    const ql_wick_use *current =
        w->walk.fields[through].current < 0 ? NULL : x->uses.items[w->walk.fields[through].current];
    int from = current ? w->walk.partners[through + 1] : through;
    uint32_t number = ql_number(w->arena, &w->line_numbers, ((uint64_t)to << 16) + ((uint64_t)through << 8) + from);
    if (number < w->lines.count) {
        *line = w->lines.items[number];
        return QL_OK;
    }
    const ql_field *field = &w->walk.fields[to], *antifield = &w->walk.fields[from];
    ql_monomials terms;
    QL_TRY(ql_line_terms(x, field, antifield, current, w->contraction->opens_lines, &terms));
    *line = (span){w->line_terms.count, terms.count};
    QL_PUSH(x->scratch, &w->lines, *line);
    const ql_joint ends[] = {field->spin, antifield->spin, field->vector, antifield->vector};
    QL_EACH (ql_monomial, term, &terms) {
        const ql_wick_form *form = &x->forms.items[term->form];
        QL_PUSH(
            x->scratch, &w->line_terms,
            (placed_term){term->coefficient, w->line_factors.count, form->factor_count, form->signs, form->sign_count});
        ql_place_factors(x, form, &(ql_placing){ends, w->index_count, 0, term->slots}, &w->line_factors);
        w->index_count += form->index_count - form->open_count;
    }
    return QL_OK;
}

/* The product of the signs so far as one tensor, or QL_NONE if they cancel in pairs. */
static uint32_t sign_tensor(network_writer *w)
{
    ql_ids *sorted = &w->sorted_signs;
    QL_RESERVE(w->x->scratch, sorted, w->signs.count);
    sorted->count = 0;
    QL_EACH (uint32_t, key, &w->signs) {
        size_t at = 0;
        while (at < sorted->count && sorted->items[at] < *key)
            at++;
        if (at < sorted->count && sorted->items[at] == *key) {
            memmove(sorted->items + at, sorted->items + at + 1, (--sorted->count - at) * sizeof *key);
        } else {
            memmove(sorted->items + at + 1, sorted->items + at, (sorted->count++ - at) * sizeof *key);
            sorted->items[at] = *key;
        }
    }
    return sorted->count ? ql_need_sign(w->x, sorted->items, sorted->count) : QL_NONE;
}

static ql_status add_network(network_writer *w, ql_complex coefficient)
{
    static const ql_joint NO_JOINTS[1] = {0};
    ql_expander *x = w->x;
    QL_TRY(ql_check_coefficient(x, coefficient));
    uint32_t sign = sign_tensor(w);
    if (sign != QL_NONE)
        QL_PUSH(x->scratch, &w->factors, (ql_factor){.tensor = sign, .joints = NO_JOINTS});
    ql_network network = {coefficient, QL_COPY(x->result, w->factors.items, w->factors.count), w->factors.count,
                          (size_t)w->index_count};
    QL_PUSH(x->result, &w->contraction->networks, network);
    w->factors.count -= sign != QL_NONE;
    return QL_OK;
}

static void add_signs(network_writer *w, const int64_t *keys, size_t count)
{
    for (size_t i = 0; i < count; i++)
        QL_PUSH(w->x->scratch, &w->signs, (uint32_t)keys[i]);
}

/* With all fields paired: adds the lines of the quarks from `to` on. */
static ql_status add_lines(network_writer *w, int to, ql_complex coefficient)
{
    while (to < w->walk.field_count && (w->walk.fields[to].is_bar || w->walk.fields[to].current >= 0))
        to++;
    if (to == w->walk.field_count)
        return add_network(w, coefficient);
    span line;
    QL_TRY(find_line(w, to, &line));
    size_t factor_count = w->factors.count, sign_count = w->signs.count;
    for (size_t at = line.first; at < line.first + line.count; at++) {
        placed_term term = w->line_terms.items[at];
        for (size_t i = 0; i < term.factor_count; i++)
            QL_PUSH(w->x->scratch, &w->factors, w->line_factors.items[term.first_factor + i]);
        add_signs(w, term.signs, term.sign_count);
        QL_TRY(add_lines(w, to + 1, coefficient * term.coefficient));
        w->factors.count = factor_count;
        w->signs.count = sign_count;
    }
    return QL_OK;
}

static ql_status add_pairing(void *context, double weight)
{
    network_writer *w = context;
    return add_lines(w, 0, w->sign * weight);
}

/* Puts the row's and the column's factors, signs and fields side by side, with the open indices of both first. */
static void place_forms(network_writer *w)
{
    ql_expander *x = w->x;
    const ql_wick_form *forms[] = {&x->forms.items[w->contraction->forms[0]],
                                   &x->forms.items[w->contraction->forms[1]]};
    ql_joint open[2 * QL_MAX_RANK];
    for (size_t i = 0; i < QL_COUNT(open); i++)
        open[i] = (ql_joint)i;
    w->index_count = forms[0]->open_count + forms[1]->open_count;
    w->walk.field_count = 0;
    for (int side = 0; side < 2; side++) {
        const ql_wick_form *form = forms[side];
        ql_placing placing = {open + (side ? forms[0]->open_count : 0), w->index_count, side ? forms[0]->slot_count : 0,
                              NULL};
        ql_place_factors(x, form, &placing, &w->factors);
        add_signs(w, form->signs, form->sign_count);
        for (uint32_t i = 0; i < form->field_count; i++) {
            ql_field *field = &w->walk.fields[w->walk.field_count++];
            *field = form->fields[i];
            field->spin = ql_place_joint(form, &placing, field->spin);
            field->vector = ql_place_joint(form, &placing, field->vector);
        }
        w->index_count += form->index_count - form->open_count;
    }
}

static ql_status write_networks(network_writer *w, ql_open_contraction *contraction)
{
    w->contraction = contraction;
    w->x->name = contraction->name;
    w->x->place = contraction->place;
    ql_arena_reset(w->arena);
    w->line_numbers = (ql_numbering){0};
    w->lines.count = w->line_terms.count = w->line_factors.count = w->factors.count = w->signs.count = 0;
    contraction->networks.capacity = contraction->expected_networks;
    contraction->networks.items = QL_NEW(w->x->result, ql_network, contraction->networks.capacity);
    place_forms(w);

    /* Every pairing has each field's boundary sign once. The two of a current cancel. */
    w->sign = 1;
    for (const ql_field *field = w->walk.fields; field < w->walk.fields + w->walk.field_count; field++) {
        int fixed = field->current >= 0 ? 1 : ql_boundary_sign(w->x, (uint32_t)field->time);
        if (fixed)
            w->sign *= fixed;
        else
            add_signs(w, &field->time, 1);
    }
    return ql_visit_pairings(&w->walk, contraction->forms);
}

ql_status ql_make_networks(ql_expander *x, size_t first_contraction)
{
    network_writer w = {.x = x, .arena = ql_arena_child(x->scratch)};
    w.walk = (ql_pairing_walk){.x = x, .visit = add_pairing, .context = &w};
    for (size_t i = first_contraction; i < x->contractions.count; i++)
        if (x->contractions.items[i].pairings > 0)
            QL_TRY(write_networks(&w, &x->contractions.items[i]));
    ql_arena_destroy(w.arena);
    return QL_OK;
}
