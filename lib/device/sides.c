#include "device/sides.h"

#include "base/hash.h"
#include "base/sets.h"

/* A two-colouring by union-find. An operand has two members in the sets, one for each side that it might take, and a
 * term a b joins (a left, b right) and (a right, b left). A set is then a consistent choice. */
static uint32_t on_left(uint32_t operand)
{
    return 2 * operand;
}

static uint32_t on_right(uint32_t operand)
{
    return 2 * operand + 1;
}

bool *ql_choose_sides(ql_arena *arena, const ql_op *op)
{
    ql_numbering operands = {0};
    uint32_t *choices = ql_sets_create(arena, 4 * op->term_count);
    uint32_t *as = QL_NEW(arena, uint32_t, op->term_count);
    for (size_t i = 0; i < op->term_count; i++) {
        uint32_t a = as[i] = ql_number(arena, &operands, op->terms[i].term.a.node);
        uint32_t b = ql_number(arena, &operands, op->terms[i].term.b.node);
        ql_sets_join(choices, on_left(a), on_right(b));
        ql_sets_join(choices, on_right(a), on_left(b));
    }
    /* The choice with the lowest member wins. Without two sets of operands, both choices have become one. */
    bool *swapped = QL_NEW(arena, bool, op->term_count);
    for (size_t i = 0; i < op->term_count; i++)
        swapped[i] = ql_sets_find(choices, on_right(as[i])) < ql_sets_find(choices, on_left(as[i]));
    return swapped;
}
