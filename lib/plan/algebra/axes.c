#include "plan/algebra/axes.h"

#include <string.h>

void ql_axes_init(ql_axes *axes, ql_arena *arena)
{
    *axes = (ql_axes){.arena = arena};
    ql_order_id(axes, (const uint8_t[]){0}, 1); /* QL_IDENTITY */
}

uint32_t ql_order_id(ql_axes *axes, const uint8_t *to, int rank)
{
    uint8_t whole[QL_MAX_PLAN_AXES];
    for (int k = 0; k < QL_MAX_PLAN_AXES; k++)
        whole[k] = k < rank ? to[k] : (uint8_t)k;
    return ql_intern(axes->arena, &axes->orders, whole, sizeof whole);
}

uint32_t ql_order_product(ql_axes *axes, uint32_t first, uint32_t then)
{
    const uint8_t *a = ql_order_of(axes, first), *b = ql_order_of(axes, then);
    uint8_t to[QL_MAX_PLAN_AXES];
    for (int k = 0; k < QL_MAX_PLAN_AXES; k++)
        to[k] = b[a[k]];
    return ql_order_id(axes, to, QL_MAX_PLAN_AXES);
}

uint32_t ql_order_inverse(ql_axes *axes, uint32_t order)
{
    if (order == QL_IDENTITY)
        return order;
    const uint8_t *to = ql_order_of(axes, order);
    uint8_t from[QL_MAX_PLAN_AXES] = {0};
    for (int k = 0; k < QL_MAX_PLAN_AXES; k++)
        from[to[k]] = (uint8_t)k;
    return ql_order_id(axes, from, QL_MAX_PLAN_AXES);
}

uint32_t ql_order_reduce(ql_axes *axes, uint32_t order, const ql_form *form, int *sign)
{
    if (order == QL_IDENTITY || !ql_form_has_symmetry(form))
        return order;
    int rank = (int)form->rank;
    int64_t attached[QL_MAX_PLAN_AXES] = {0};
    uint8_t to[QL_MAX_PLAN_AXES] = {0};
    for (int k = 0; k < rank; k++)
        attached[k] = ql_order_of(axes, order)[k];
    *sign *= ql_sort_within_groups(attached, form->group, rank);
    for (int k = 0; k < rank; k++)
        to[k] = (uint8_t)attached[k];
    return ql_order_id(axes, to, rank);
}

uint32_t ql_form_id(ql_axes *axes, const ql_form *form)
{
    /* Groups are renumbered as they appear, and a group of one axis says nothing. */
    ql_form plain = *form;
    int8_t groups = 0;
    for (int k = 0; k < form->rank; k++) {
        int first = 0, members = 0;
        for (int other = (int)form->rank - 1; other >= 0; other--)
            if (form->group[other] == form->group[k])
                first = other, members++;
        if (!form->group[k] || members < 2)
            plain.group[k] = 0;
        else if (first < k)
            plain.group[k] = plain.group[first];
        else
            groups++, plain.group[k] = (int8_t)(form->group[k] < 0 ? -groups : groups);
    }
    return ql_intern(axes->arena, &axes->forms, &plain, sizeof plain);
}

uint32_t ql_pairing_id(ql_axes *axes, const ql_pairing *pairing)
{
    return ql_intern(axes->arena, &axes->pairings, pairing, sizeof *pairing);
}

double ql_form_elements(const ql_form *form)
{
    double elements = 1;
    for (int k = 0; k < form->rank; k++)
        elements *= (double)form->length[k];
    return elements;
}

int ql_sort_within_groups(int64_t *attached, const int8_t *group, int rank)
{
    int sign = 1;
    for (int i = 0; i < rank; i++)
        for (int k = i + 1; group[i] && k < rank; k++) {
            if (group[k] != group[i] || attached[i] < attached[k])
                continue;
            if (group[i] < 0)
                sign *= attached[i] == attached[k] ? 0 : -1;
            int64_t held = attached[i];
            attached[i] = attached[k];
            attached[k] = held;
        }
    return sign;
}

/* Within each symmetry group of one operand, puts the axes that meet the other operand first, in that one's order. */
static int align_with_partner(ql_pairing *pairing, int side, const ql_form *form)
{
    int64_t attached[QL_MAX_PLAN_AXES] = {0};
    for (int k = 0; k < form->rank; k++) {
        int64_t index = pairing->index[side][k], met = 0;
        while (met < pairing->operand_rank[!side] && pairing->index[!side][met] != index)
            met++;
        attached[k] = met * 256 + index;
    }
    int sign = ql_sort_within_groups(attached, form->group, (int)form->rank);
    for (int k = 0; k < form->rank; k++)
        pairing->index[side][k] = (uint8_t)(attached[k] % 256);
    return sign;
}

/* Renumbers the indices as they appear, the kept ones first. Gives the result's form, and the order back. */
static void renumber(ql_pairing *pairing, const ql_form *forms[2], ql_form *result, uint8_t *back)
{
    int number[QL_MAX_LOOPS], kept = 0, summed = pairing->rank;
    memset(number, -1, sizeof number);
    for (int side = 0; side < 2; side++)
        for (int k = 0; k < pairing->operand_rank[side]; k++) {
            uint8_t index = pairing->index[side][k];
            if (index >= pairing->rank) {
                number[index] = number[index] < 0 ? summed++ : number[index];
            } else if (number[index] >= 0) {
                result->group[number[index]] = 0; /* An axis of both operands keeps the symmetry of neither. */
            } else {
                result->length[kept] = forms[side]->length[k];
                int group = (int)forms[side]->group[k]; /* Odd for the first operand, even for the second. */
                result->group[kept] = (int8_t)(2 * group - (side ? 0 : QL_COMPARE(group, 0)));
                back[kept] = index;
                number[index] = kept++;
            }
            pairing->index[side][k] = (uint8_t)number[index];
        }
}

static ql_standard_product standardise(ql_axes *axes, const ql_pairing *asked, const uint32_t form[2],
                                       const uint32_t order[2], bool swap)
{
    const ql_form *forms[2] = {ql_form_of(axes, form[swap]), ql_form_of(axes, form[!swap])};
    ql_pairing pairing = {.rank = asked->rank};
    for (int side = 0; side < 2; side++) {
        pairing.operand_rank[side] = (uint8_t)forms[side]->rank;
        for (int k = 0; k < forms[side]->rank; k++)
            pairing.index[side][k] = asked->index[side ^ swap][ql_order_of(axes, order[side ^ swap])[k]];
    }
    int sign = align_with_partner(&pairing, 0, forms[0]);
    sign *= align_with_partner(&pairing, 1, forms[1]);
    ql_form result = {.rank = asked->rank};
    uint8_t back[QL_MAX_PLAN_AXES] = {0};
    renumber(&pairing, forms, &result, back);
    return (ql_standard_product){ql_pairing_id(axes, &pairing), ql_form_id(axes, &result),
                                 ql_order_id(axes, back, asked->rank), sign};
}

ql_standard_product ql_standardise_product(ql_axes *axes, uint32_t pairing, const uint32_t form[2],
                                           const uint32_t order[2], bool swap)
{
    const uint32_t question[] = {pairing, form[0], form[1], order[0], order[1], swap};
    uint32_t id = ql_intern(axes->arena, &axes->asked, question, sizeof question);
    if (id == axes->answers.count)
        QL_PUSH(axes->arena, &axes->answers, standardise(axes, ql_pairing_of(axes, pairing), form, order, swap));
    return axes->answers.items[id];
}
