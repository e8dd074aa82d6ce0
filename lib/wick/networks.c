/* Wick's theorem: one network for each way to pair a batch's fields. */
#include "wick/expander.h"

#include <string.h>

/* One term of a line, with the indices that it has in this batch. */
typedef struct placed_term {
    ql_complex coefficient;
    size_t first_factor, factor_count;
    const int64_t *signs;
    size_t sign_count;
} placed_term;

typedef struct span {
    size_t first, count;
} span;

/* Its vectors serve one batch after another. */
typedef struct weaver {
    ql_expander *x;
    ql_open_batch *batch;
    ql_field fields[QL_MAX_FIELDS];
    int partners[QL_MAX_FIELDS], field_count; /* Each quark's antiquark. */
    ql_joint index_count;

    ql_arena *arena; /* For `line_numbers`. */
    ql_numbering line_numbers;
    QL_VEC(span) lines;
    QL_VEC(placed_term) line_terms;
    ql_factors line_factors;

    /* The network so far. */
    ql_factors factors;
    ql_ids signs, sorted_signs;
} weaver;

static int count_like(const ql_field *fields, int count, int64_t quark, bool is_bar)
{
    int found = 0;
    for (int i = 0; i < count; i++)
        found += fields[i].quark == quark && fields[i].is_bar == is_bar;
    return found;
}

ql_status ql_count_pairings(ql_expander *x, ql_open_batch *batch)
{
    const ql_wick_form *left = &x->forms.items[batch->forms[0]], *right = &x->forms.items[batch->forms[1]];
    int count = (int)(left->field_count + right->field_count);
    if (count > QL_MAX_FIELDS)
        return ql_too_large(x, "quark fields in one term", QL_MAX_FIELDS);
    ql_field fields[QL_MAX_FIELDS];
    memcpy(fields, left->fields, left->field_count * sizeof *fields);
    memcpy(fields + left->field_count, right->fields, right->field_count * sizeof *fields);
    double pairings = 1, alternatives = 1;
    for (int i = 0; i < count; i++) {
        const ql_field *field = &fields[i];
        int partners = count_like(fields, count, field->quark, !field->is_bar);
        if (partners != count_like(fields, count, field->quark, field->is_bar))
            return QL_OK;
        if (field->is_bar)
            continue;
        pairings *= partners - count_like(fields, i, field->quark, false);
        if (field->current < 0)
            alternatives *= x->flavours[field->quark].alternatives;
        else if (i > 0 && field[-1].quark == field->quark) /* A current does not pair with itself. */
            pairings = pairings * (partners - 1) / partners;
    }
    batch->opens_lines = alternatives > 1 && alternatives <= QL_OPENING_GROWTH && !x->findings->keeps_optional;
    batch->pairings = batch->opens_lines ? pairings * alternatives : pairings;
    x->opened_terms += batch->opens_lines;
    return QL_OK;
}

/* The line that ends in the quark at `to`. */
static ql_status find_line(weaver *w, int to, span *line)
{
    ql_expander *x = w->x;
    int through = w->partners[to];
    const ql_wick_use *current = w->fields[through].current < 0 ? NULL : x->uses.items[w->fields[through].current];
    int from = current ? w->partners[through + 1] : through;
    uint32_t number = ql_number(w->arena, &w->line_numbers, ((uint64_t)to << 16) + ((uint64_t)through << 8) + from);
    if (number < w->lines.count) {
        *line = w->lines.items[number];
        return QL_OK;
    }
    const ql_field *field = &w->fields[to], *antifield = &w->fields[from];
    ql_monomials terms;
    QL_TRY(ql_line_terms(x, field, antifield, current, w->batch->opens_lines, &terms));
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
static uint32_t sign_tensor(weaver *w)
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

static ql_status add_network(weaver *w, ql_complex coefficient)
{
    static const ql_joint NO_JOINTS[1] = {0};
    ql_expander *x = w->x;
    QL_TRY(ql_check_coefficient(x, coefficient));
    uint32_t sign = sign_tensor(w);
    if (sign != QL_NONE)
        QL_PUSH(x->scratch, &w->factors, (ql_factor){.tensor = sign, .joints = NO_JOINTS});
    ql_network network = {coefficient, QL_COPY(x->result, w->factors.items, w->factors.count), w->factors.count,
                          (size_t)w->index_count};
    QL_PUSH(x->result, &w->batch->networks, network);
    w->factors.count -= sign != QL_NONE;
    return QL_OK;
}

static void add_signs(weaver *w, const int64_t *keys, size_t count)
{
    for (size_t i = 0; i < count; i++)
        QL_PUSH(w->x->scratch, &w->signs, (uint32_t)keys[i]);
}

/* With all fields paired: adds the lines of the quarks from `to` on. */
static ql_status add_lines(weaver *w, int to, ql_complex coefficient)
{
    while (to < w->field_count && (w->fields[to].is_bar || w->fields[to].current >= 0))
        to++;
    if (to == w->field_count)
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

static uint64_t bit(int position)
{
    return UINT64_C(1) << position;
}

/* Pairs the fields in the set `unpaired`. Moving one to the front gives a sign for each that it passes. */
static ql_status pair_fields(weaver *w, uint64_t unpaired, int sign)
{
    int to = 0;
    while (to < w->field_count && (!(unpaired & bit(to)) || w->fields[to].is_bar))
        to++;
    if (to == w->field_count)
        return add_lines(w, 0, sign);
    const ql_field *field = &w->fields[to];
    uint64_t rest = unpaired & ~bit(to);
    for (int from = 0; from < w->field_count; from++) {
        const ql_field *other = &w->fields[from];
        if (!(rest & bit(from)) || !other->is_bar || other->quark != field->quark ||
            (field->current >= 0 && from == to - 1))
            continue;
        if (field->current >= 0 && other->current >= 0)
            return ql_fail_at(w->x->err, w->x->place,
                              "in `%s` a line joins the currents `%s` and `%s`, but a generalised perambulator holds "
                              "only one current",
                              w->x->name, w->x->uses.items[field->current]->symbol->name,
                              w->x->uses.items[other->current]->symbol->name);
        int passed = __builtin_parityll(rest & (bit(to) - 1)) ^ __builtin_parityll(rest & (bit(from) - 1));
        w->partners[to] = from;
        QL_TRY(pair_fields(w, rest & ~bit(from), passed ? -sign : sign));
    }
    return QL_OK;
}

/* Puts the row's and the column's factors, signs and fields side by side, with the open indices of both first. */
static void place_forms(weaver *w)
{
    ql_expander *x = w->x;
    const ql_wick_form *forms[] = {&x->forms.items[w->batch->forms[0]], &x->forms.items[w->batch->forms[1]]};
    ql_joint open[2 * QL_MAX_RANK];
    for (size_t i = 0; i < QL_COUNT(open); i++)
        open[i] = (ql_joint)i;
    w->index_count = forms[0]->open_count + forms[1]->open_count;
    w->field_count = 0;
    for (int side = 0; side < 2; side++) {
        const ql_wick_form *form = forms[side];
        ql_placing placing = {open + (side ? forms[0]->open_count : 0), w->index_count, side ? forms[0]->slot_count : 0,
                              NULL};
        ql_place_factors(x, form, &placing, &w->factors);
        add_signs(w, form->signs, form->sign_count);
        for (uint32_t i = 0; i < form->field_count; i++) {
            ql_field *field = &w->fields[w->field_count++];
            *field = form->fields[i];
            field->spin = ql_place_joint(form, &placing, field->spin);
            field->vector = ql_place_joint(form, &placing, field->vector);
        }
        w->index_count += form->index_count - form->open_count;
    }
}

static ql_status weave(weaver *w, ql_open_batch *batch)
{
    w->batch = batch;
    w->x->name = batch->name;
    w->x->place = batch->place;
    ql_arena_reset(w->arena);
    w->line_numbers = (ql_numbering){0};
    w->lines.count = w->line_terms.count = w->line_factors.count = w->factors.count = w->signs.count = 0;
    batch->networks.capacity = (size_t)batch->pairings;
    batch->networks.items = QL_NEW(w->x->result, ql_network, batch->networks.capacity);
    place_forms(w);

    /* Every pairing has each field's boundary sign once. The two of a current cancel. */
    int sign = 1;
    uint64_t all = 0;
    for (int i = 0; i < w->field_count; i++) {
        int fixed = w->fields[i].current >= 0 ? 1 : ql_boundary_sign(w->x, (uint32_t)w->fields[i].time);
        if (fixed)
            sign *= fixed;
        else
            add_signs(w, &w->fields[i].time, 1);
        all |= bit(i);
    }
    return pair_fields(w, all, sign);
}

ql_status ql_make_networks(ql_expander *x, size_t first_batch)
{
    weaver w = {.x = x, .arena = ql_arena_child(x->scratch)};
    for (size_t i = first_batch; i < x->batches.count; i++)
        if (x->batches.items[i].instances.count)
            QL_TRY(weave(&w, &x->batches.items[i]));
    return QL_OK;
}
