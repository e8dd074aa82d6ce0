#include "plan/families/arrangements.h"

#include <string.h>

/* Only tensors of one dependence and rank can take the same place in a topology. Keeping the others apart means that
 * the tensors at the sink and those at the source interleave in only one way. */
static uint64_t order_of(const ql_catalog *catalog, uint32_t atom)
{
    const ql_atom *own = &catalog->atoms.items[atom];
    return (uint64_t)own->dependence << 40 | (uint64_t)ql_atom_form(catalog, atom)->rank << 32 | own->label_rank;
}

static size_t position_in(const ql_catalog *catalog, const ql_ids *set, uint32_t atom)
{
    size_t at = 0;
    while (at < set->count && order_of(catalog, set->items[at]) < order_of(catalog, atom))
        at++;
    return at;
}

static void list_set(ql_arrangements *a, const uint32_t *tensors, size_t count, ql_ids *set)
{
    set->count = 0;
    QL_RESERVE(a->arena, set, count + 1);
    for (const uint32_t *atom = tensors; atom < tensors + count; atom++) {
        size_t at = position_in(a->catalog, set, *atom);
        if (a->catalog->atoms.items[*atom].is_fixed || (at < set->count && set->items[at] == *atom))
            continue;
        memmove(set->items + at + 1, set->items + at, (set->count++ - at) * sizeof *atom);
        set->items[at] = *atom;
    }
}

static int compare_hadrons(const ql_identical_hadrons *group, const uint32_t *atoms, size_t a, size_t b)
{
    for (size_t k = 0; k < group->width; k++) {
        uint32_t x = atoms[group->slots[a * group->width + k]], y = atoms[group->slots[b * group->width + k]];
        if (x != y)
            return QL_COMPARE(x, y);
    }
    return 0;
}

static void exchange(const ql_identical_hadrons *group, uint32_t *atoms, size_t a, size_t b, int *sign)
{
    for (size_t k = 0; k < group->width; k++) {
        uint32_t *x = &atoms[group->slots[a * group->width + k]], *y = &atoms[group->slots[b * group->width + k]];
        uint32_t held = *x;
        *x = *y;
        *y = held;
    }
    *sign = group->anticommute ? -*sign : *sign;
}

/* The sign becomes 0 if two that anticommute are equal. */
static void sort_hadrons(const ql_identical_hadrons *group, uint32_t *atoms, int *sign)
{
    for (size_t i = 1; i < group->count; i++) {
        size_t at = i;
        for (; at > 0 && compare_hadrons(group, atoms, at - 1, at) > 0; at--)
            exchange(group, atoms, at - 1, at, sign);
        if (group->anticommute && at > 0 && compare_hadrons(group, atoms, at - 1, at) == 0)
            *sign = 0;
    }
}

static ql_weight arrange(ql_arrangements *a, const ql_operator_term *term)
{
    const ql_term_form *form = &a->catalog->diagrams->forms[term->form];
    ql_ids *set = &a->merged, *words = &a->sides;
    list_set(a, term->tensors, form->slot_count, set);
    words->count = 0;
    QL_PUSH(a->arena, words, term->form);
    for (const uint32_t *atom = term->tensors; atom < term->tensors + form->slot_count; atom++)
        QL_PUSH(a->arena, words,
                a->catalog->atoms.items[*atom].is_fixed ? *atom : ql_placeholder(position_in(a->catalog, set, *atom)));
    int sign = 1;
    for (size_t g = 0; g < form->identical_count; g++)
        sort_hadrons(&form->identical[g], words->items + 1, &sign);
    uint32_t id = ql_intern(a->arena, &a->all, words->items, words->count * sizeof *words->items);
    if (id == a->examples.count)
        QL_PUSH(a->arena, &a->examples, term->tensors);
    uint64_t set_id = ql_intern(a->arena, &a->sets, set->items, set->count * sizeof *set->items);
    return (ql_weight){set_id << 32 | id, sign * term->coefficient};
}

ql_vector ql_arranged_terms(ql_arrangements *a, uint32_t operator_id)
{
    uint32_t number = ql_number(a->arena, &a->operators, operator_id);
    if (number == a->terms.count) {
        const ql_operator_table *table = &a->catalog->diagrams->operators[operator_id];
        ql_weights terms = {0};
        QL_RESERVE(a->arena, &terms, table->term_count + table->term_count / 2 + 1);
        for (size_t i = 0; i < table->term_count; i++)
            terms.items[terms.count++] = arrange(a, &table->terms[i]);
        ql_weights_tidy(a->arena, &terms, 0);
        QL_PUSH(a->arena, &a->terms, (ql_vector){terms.items, terms.count});
    }
    return a->terms.items[number];
}

uint32_t ql_merge_sets(ql_arrangements *a, uint32_t left, uint32_t right)
{
    const struct ql_interned *sets = a->sets.strings.items;
    const uint32_t *x = sets[left].bytes, *x_end = x + sets[left].size / sizeof *x;
    const uint32_t *y = sets[right].bytes, *y_end = y + sets[right].size / sizeof *y;
    a->merged.count = a->sides.count = 0;
    while (x < x_end || y < y_end) {
        uint64_t x_order = x < x_end ? order_of(a->catalog, *x) : UINT64_MAX;
        uint64_t y_order = y < y_end ? order_of(a->catalog, *y) : UINT64_MAX;
        QL_PUSH(a->arena, &a->merged, x_order <= y_order ? *x : *y);
        QL_PUSH(a->arena, &a->sides, (x_order <= y_order ? 1U : 0) | (y_order <= x_order ? 2U : 0));
        x += x_order <= y_order;
        y += y_order <= x_order;
    }
    return ql_intern(a->arena, &a->interleavings, a->sides.items, a->sides.count * sizeof *a->sides.items);
}

/* A multinomial coefficient for each group. */
double ql_count_exchanges(const ql_arrangements *a, uint32_t id)
{
    const ql_arrangement *arrangement = ql_arrangement_of(a, id);
    const ql_term_form *form = &a->catalog->diagrams->forms[arrangement->form];
    double count = 1;
    for (size_t g = 0; g < form->identical_count; g++)
        for (uint32_t i = 1, equal = 1; i < form->identical[g].count; i++) {
            equal = compare_hadrons(&form->identical[g], arrangement->atoms, i - 1, i) ? 1 : equal + 1;
            count = count * (i + 1) / equal;
        }
    return count;
}

/* The next order of a multiset (Knuth's Algorithm 7.2.1.2L). After the last it is back at the first, and says false. */
static bool next_order(const ql_identical_hadrons *group, uint32_t *atoms, int *sign)
{
    size_t tail = group->count - 1, larger = tail;
    while (tail > 0 && compare_hadrons(group, atoms, tail - 1, tail) >= 0)
        tail--;
    if (tail > 0) {
        while (compare_hadrons(group, atoms, tail - 1, larger) >= 0)
            larger--;
        exchange(group, atoms, tail - 1, larger, sign);
    }
    for (size_t low = tail, high = group->count - 1; low < high; low++, high--)
        exchange(group, atoms, low, high, sign);
    return tail > 0;
}

/* The placeholder in the merged set for one in a side's own. */
static uint32_t interleaved(const uint32_t *sides, int side, uint32_t atom)
{
    if (!ql_is_placeholder(atom))
        return atom;
    size_t at = 0;
    for (size_t earlier = ql_placeholder_position(atom); !(sides[at] >> side & 1) || earlier-- > 0;)
        at++;
    return ql_placeholder(at);
}

ql_exchanges ql_list_exchanges(ql_arena *arena, const ql_arrangements *a, uint32_t id, uint32_t interleaving, int side)
{
    const ql_arrangement *arrangement = ql_arrangement_of(a, id);
    const ql_term_form *form = &a->catalog->diagrams->forms[arrangement->form];
    uint32_t *atoms = QL_NEW(arena, uint32_t, form->slot_count);
    for (size_t slot = 0; slot < form->slot_count; slot++)
        atoms[slot] = interleaved(a->interleavings.strings.items[interleaving].bytes, side, arrangement->atoms[slot]);
    ql_exchanges found = {0};
    QL_RESERVE(arena, &found.atoms, form->slot_count + 1);
    for (int sign = 1;;) {
        for (size_t slot = 0; slot < form->slot_count; slot++)
            QL_PUSH(arena, &found.atoms, atoms[slot]);
        QL_PUSH(arena, &found.signs, sign);
        size_t g = 0;
        while (g < form->identical_count && !next_order(&form->identical[g], atoms, &sign))
            g++;
        if (g == form->identical_count)
            return found;
    }
}
