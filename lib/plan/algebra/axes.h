/* How axes are arranged: permutations, shapes and the pairing of two operands, each interned as a small id.
 * The arena owns the tables and sets their threading. What they hand out never moves. */
#ifndef QL_PLAN_ALGEBRA_AXES_H
#define QL_PLAN_ALGEBRA_AXES_H

#include "base/hash.h"
#include "ir/plan.h"

enum { QL_MAX_PLAN_AXES = QL_MAX_LOOPS / 2 }; /* Of an intermediate. */
enum { QL_IDENTITY = 0 };                     /* The order that moves nothing, at any rank. */

/* No length is 1. Groups are those of ql_symmetry. Unused entries are zero, so that forms compare as bytes. */
typedef struct ql_form {
    int64_t length[QL_MAX_PLAN_AXES];
    int8_t group[QL_MAX_PLAN_AXES];
    int64_t rank;
} ql_form;

/* A binary einsum: the index on each axis of each operand. Indices below `rank` are the result's axes; the others are
 * summed, and are on both operands. No operand has an index twice. Unused entries are zero. */
typedef struct ql_pairing {
    uint8_t rank, operand_rank[2];
    uint8_t index[2][QL_MAX_PLAN_AXES];
} ql_pairing;

/* A product in its one standard spelling, and how to get the product that was asked for from it. */
typedef struct ql_standard_product {
    uint32_t pairing, form, order;
    int sign;
} ql_standard_product;

typedef struct ql_axes {
    ql_arena *arena;
    ql_interner orders, forms, pairings, asked;
    QL_VEC(ql_standard_product) answers;
} ql_axes;

void ql_axes_init(ql_axes *axes, ql_arena *arena);

/* An order says where each axis goes: axis k of a tensor is axis to[k] of its permuted use. */
uint32_t ql_order_id(ql_axes *axes, const uint8_t *to, int rank);
uint32_t ql_order_inverse(ql_axes *axes, uint32_t order);
uint32_t ql_order_product(ql_axes *axes, uint32_t first, uint32_t then);

/* The same, and quick where one is the identity, as most are. */
static inline uint32_t ql_order_compose(ql_axes *axes, uint32_t first, uint32_t then)
{
    return first == QL_IDENTITY || then == QL_IDENTITY ? first + then : ql_order_product(axes, first, then);
}

/* The least order that a tensor's symmetry makes equivalent. Multiplies *sign by the sign between them. */
uint32_t ql_order_reduce(ql_axes *axes, uint32_t order, const ql_form *form, int *sign);

uint32_t ql_form_id(ql_axes *axes, const ql_form *form);
uint32_t ql_pairing_id(ql_axes *axes, const ql_pairing *pairing);
double ql_form_elements(const ql_form *form);

static inline bool ql_form_has_symmetry(const ql_form *form)
{
    int groups = 0;
    for (int k = 0; k < form->rank; k++)
        groups |= form->group[k];
    return groups != 0;
}

static inline const uint8_t *ql_order_of(const ql_axes *axes, uint32_t id)
{
    return axes->orders.strings.items[id].bytes;
}

static inline const ql_form *ql_form_of(const ql_axes *axes, uint32_t id)
{
    return axes->forms.strings.items[id].bytes;
}

static inline const ql_pairing *ql_pairing_of(const ql_axes *axes, uint32_t id)
{
    return axes->pairings.strings.items[id].bytes;
}

/* Sorts what is attached to the axes of each symmetry group, and returns the sign that this costs: 0 if an
 * antisymmetric group holds one value twice. */
int ql_sort_within_groups(int64_t *attached, const int8_t *group, int rank);

/* The product under `pairing` of two permuted tensors, restated on the tensors' own axes. With `swap`, the second
 * tensor comes first. */
ql_standard_product ql_standardise_product(ql_axes *axes, uint32_t pairing, const uint32_t form[2],
                                           const uint32_t order[2], bool swap);

#endif
