/* Products of operators. Their terms are never multiplied out: only their forms meet, and each pair of forms once. */
#include "wick/expander.h"

#include <math.h>

enum { MIB = 1 << 20, FORM_MIB_TO_FORECAST_FROM = 128, MOST_FORM_MIB = 4096 };

enum {
    MOST_FORM_PRODUCTS = 200000000, /* A row's form times a column's, in all elements of all matrices. */
    TERMS_AT_ONCE = 1 << 16         /* A longer formula becomes several operators, and so meets a limit early. */
};

/* The terms of one operator that have one form. */
typedef struct form_count {
    uint32_t form;
    bool is_needed; /* Its fields can pair with those of some partner. */
    double terms;
    ql_complex largest; /* Of their coefficients. */
} form_count;

typedef struct counted_operator {
    const ql_monomials *terms;
    ql_numbering numbers; /* Of its forms. */
    QL_VEC(form_count) forms;
} counted_operator;

ql_status ql_check_growth(ql_expander *x)
{
    if (x->opened_terms > 0 && QL_MAX(x->pairings, x->opened_terms) > QL_MAX_OPENED_PAIRINGS) {
        x->findings->keeps_optional = true;
        return QL_STOPPED;
    }
    /* Real jobs repeat a few forms. Where new ones keep coming, memory would run out long before a limit is reached,
     * so the terms that are left are judged by those so far. */
    double form_mib = x->form_bytes / MIB, scale = 1;
    if (form_mib > FORM_MIB_TO_FORECAST_FROM)
        scale = QL_MAX(x->terms_to_write / x->terms_written, 1);
    if (x->networks * scale > QL_MAX_NETWORKS)
        return ql_too_large(x, "Wick pairings that differ in more than their tensors", QL_MAX_NETWORKS);
    if (form_mib * scale > MOST_FORM_MIB)
        return ql_too_large(x, "MiB of terms that differ in more than their tensors", MOST_FORM_MIB);
    return ql_check_host_memory(x, x->parts, 0, x->form_bytes * scale);
}

ql_status ql_check_coefficient(const ql_expander *x, ql_complex coefficient)
{
    if (ql_is_finite(coefficient))
        return QL_OK;
    return ql_fail_at(x->err, x->place, "a coefficient of `%s` overflows: the limit is 1e308", x->name);
}

/* Forms whose fields cannot pair count as one network, since they too take time and memory. */
static ql_status find_contraction(ql_expander *x, uint32_t left, uint32_t right, ql_open_contraction **found)
{
    uint32_t number = ql_number(x->scratch, &x->form_pairs, (uint64_t)left << 32 | right);
    bool is_new = number == x->contractions.count;
    if (is_new)
        QL_PUSH(x->scratch, &x->contractions, (ql_open_contraction){{left, right}, .name = x->name, .place = x->place});
    *found = &x->contractions.items[number];
    if (!is_new)
        return QL_OK;
    QL_TRY(ql_count_pairings(x, *found));
    x->networks += (double)QL_MAX((*found)->expected_networks, 1);
    return ql_check_growth(x);
}

/* Adds the number of forms in all operators to *form_total. */
static counted_operator *count_forms(ql_arena *arena, ql_operator_list list, double *form_total)
{
    counted_operator *all = QL_NEW(arena, counted_operator, list.count);
    for (size_t i = 0; i < list.count; i++) {
        counted_operator *own = &all[i];
        own->terms = &list.items[i];
        QL_EACH (const ql_monomial, term, own->terms) {
            uint32_t number = ql_number(arena, &own->numbers, term->form);
            if (number == own->forms.count)
                QL_PUSH(arena, &own->forms, (form_count){.form = term->form});
            form_count *count = &own->forms.items[number];
            count->terms++;
            if (!ql_is_finite(term->coefficient) || cabs(term->coefficient) > cabs(count->largest))
                count->largest = term->coefficient;
        }
        *form_total += (double)own->forms.count;
    }
    return all;
}

static ql_status meet(ql_expander *x, counted_operator *row, counted_operator *column, bool *can_pair)
{
    QL_EACH (form_count, left, &row->forms)
        QL_EACH (form_count, right, &column->forms) {
            ql_open_contraction *contraction;
            QL_TRY(find_contraction(x, left->form, right->form, &contraction));
            if (contraction->pairings == 0)
                continue;
            QL_TRY(ql_check_coefficient(x, left->largest * right->largest));
            x->pairings += contraction->pairings * left->terms * right->terms;
            *can_pair = left->is_needed = right->is_needed = true;
        }
    return ql_check_growth(x);
}

/* Terms that pair with nothing are left out, so that their tensors may be missing. */
static void add_operator(ql_expander *x, const counted_operator *own)
{
    size_t count = 0;
    QL_EACH (const form_count, form, &own->forms)
        count += form->is_needed ? (size_t)form->terms : 0;
    ql_operator_term *next = QL_NEW(x->result, ql_operator_term, count);
    QL_PUSH(x->result, &x->operators, (ql_operator_table){next, count});
    QL_EACH (const ql_monomial, term, own->terms) {
        if (!own->forms.items[ql_number_find(&own->numbers, term->form)].is_needed)
            continue;
        uint32_t *tensors = QL_NEW(x->result, uint32_t, term->slot_count);
        for (size_t i = 0; i < term->slot_count; i++)
            tensors[i] = ql_need_tensor(x, term->slots[i]);
        *next++ = (ql_operator_term){term->coefficient, term->form, tensors};
    }
}

static ql_status add_all_products(ql_expander *x, ql_operator_list rows, ql_operator_list columns,
                                  uint32_t first_target, bool *has_diagrams)
{
    double row_forms = 0, column_forms = 0;
    counted_operator *left = count_forms(x->form_counts, rows, &row_forms);
    counted_operator *right = count_forms(x->form_counts, columns, &column_forms);
    x->form_products += row_forms * column_forms;
    if (x->form_products > MOST_FORM_PRODUCTS)
        return ql_too_large(x, "products of terms that differ in more than their tensors", MOST_FORM_PRODUCTS);
    uint32_t first_row = (uint32_t)x->operators.count, first_column = first_row + (uint32_t)rows.count;
    for (uint32_t i = 0, at = 0; i < rows.count; i++)
        for (uint32_t j = 0; j < columns.count; j++, at++) {
            bool can_pair = false;
            QL_TRY(meet(x, &left[i], &right[j], &can_pair));
            has_diagrams[at] |= can_pair;
            if (can_pair)
                QL_PUSH(x->result, &x->products,
                        (ql_operator_product){first_target + at, {first_row + i, first_column + j}});
        }
    for (size_t i = 0; i < rows.count + columns.count; i++)
        add_operator(x, i < rows.count ? &left[i] : &right[i - rows.count]);
    return QL_OK;
}

static bool has_open_loop(const ql_monomial *term)
{
    for (size_t i = 0; i < term->slot_count; i++)
        if (term->slots[i]->kind == QL_USE_OPEN_LOOP)
            return true;
    return false;
}

static ql_operator_list select_terms(ql_arena *arena, ql_operator_list list, bool with_open_loop)
{
    ql_monomials *selected = QL_NEW(arena, ql_monomials, list.count);
    for (size_t i = 0; i < list.count; i++)
        QL_EACH (const ql_monomial, term, &list.items[i])
            if (has_open_loop(term) == with_open_loop)
                QL_PUSH(arena, &selected[i], *term);
    return (ql_operator_list){selected, list.count};
}

ql_status ql_multiply_operators(ql_expander *x, ql_operator_list rows, ql_operator_list columns, uint32_t first_target,
                                bool *has_diagrams)
{
    ql_arena *arena = x->form_counts;
    ql_arena_reset(arena);
    if (!x->seeks_open_loops || x->targets.items[first_target].tensor != QL_NONE)
        return add_all_products(x, rows, columns, first_target, has_diagrams);
    QL_TRY(add_all_products(x, select_terms(arena, rows, true), columns, first_target, has_diagrams));
    return add_all_products(x, select_terms(arena, rows, false), select_terms(arena, columns, true), first_target,
                            has_diagrams);
}

ql_status ql_add_body(ql_expander *x, const ql_body *body, uint32_t target, bool *has_diagrams)
{
    const ql_monomials one = {&(ql_monomial){.coefficient = 1, .form = x->empty_form}, 1, 1};
    ql_term_walk walk = {.body = body, .growth = QL_OPENING_GROWTH};
    for (bool has_more = true; has_more;) {
        ql_arena_reset(x->body_terms);
        ql_monomials terms = {0};
        QL_TRY(ql_take_terms(x, &walk, TERMS_AT_ONCE, x->body_terms, &terms));
        has_more = terms.count == TERMS_AT_ONCE;
        QL_TRY(
            ql_multiply_operators(x, (ql_operator_list){&terms, 1}, (ql_operator_list){&one, 1}, target, has_diagrams));
    }
    return QL_OK;
}

typedef struct sorted_product {
    uint32_t level;
    ql_operator_product product;
} sorted_product;

static int by_level_and_target(const void *left, const void *right)
{
    const sorted_product *a = left, *b = right;
    if (a->level != b->level)
        return QL_COMPARE(a->level, b->level);
    if (a->product.target != b->product.target)
        return QL_COMPARE(a->product.target, b->product.target);
    return QL_COMPARE(a->product.operators[0], b->product.operators[0]);
}

static void sort_products(ql_expander *x)
{
    size_t count = x->products.count;
    sorted_product *sorted = QL_NEW(x->scratch, sorted_product, count);
    for (size_t i = 0; i < count; i++)
        sorted[i] = (sorted_product){x->targets.items[x->products.items[i].target].level, x->products.items[i]};
    ql_sort(sorted, count, sizeof *sorted, by_level_and_target);
    for (size_t i = 0; i < count; i++)
        x->products.items[i] = sorted[i].product;
}

void ql_hand_over_products(ql_expander *x, ql_diagrams *diagrams)
{
    ql_term_form *forms = QL_NEW(x->result, ql_term_form, x->forms.count);
    for (size_t i = 0; i < x->forms.count; i++) {
        const ql_hadrons *hadrons = x->forms.items[i].hadrons;
        forms[i] = (ql_term_form){x->forms.items[i].slot_count, hadrons ? hadrons->group_count : 0,
                                  hadrons ? hadrons->identical : NULL};
    }
    QL_VEC(ql_contraction) contractions = {0};
    QL_EACH (const ql_open_contraction, open, &x->contractions)
        if (open->networks.count)
            QL_PUSH(x->result, &contractions,
                    (ql_contraction){{open->forms[0], open->forms[1]}, open->networks.items, open->networks.count});
    QL_SORT(&contractions, ql_compare_contractions);
    sort_products(x);
    diagrams->forms = forms;
    diagrams->form_count = x->forms.count;
    diagrams->operators = x->operators.items;
    diagrams->operator_count = x->operators.count;
    diagrams->products = x->products.items;
    diagrams->product_count = x->products.count;
    diagrams->contractions = contractions.items;
    diagrams->contraction_count = contractions.count;
}
