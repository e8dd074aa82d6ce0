#include "plan/factor/alignment.h"

#include <string.h>

static uint32_t straightening(ql_axes *axes, uint32_t order, int shared_axes)
{
    const uint8_t *place = ql_order_of(axes, order);
    uint8_t to[QL_MAX_PLAN_AXES] = {0}, next = (uint8_t)shared_axes;
    for (int k = 0; k < QL_MAX_PLAN_AXES; k++)
        to[place[k]] = place[k] < shared_axes ? place[k] : next++;
    return ql_order_id(axes, to, QL_MAX_PLAN_AXES);
}

static ql_alignment work_out(ql_alignments *alignments, const ql_pairing *product, const uint8_t *to, int side)
{
    ql_pairing row = {.rank = product->rank,
                      .operand_rank = {product->operand_rank[side], product->operand_rank[!side]}};
    const uint8_t *of_a = product->index[side], *of_x = product->index[!side];
    uint8_t place[QL_MAX_PLAN_AXES] = {0}, placed = 0, summed = product->rank;
    uint64_t role = 0;
    for (int k = 0; k < row.operand_rank[0]; k++) {
        const uint8_t *met = memchr(of_x, of_a[k], row.operand_rank[1]);
        row.index[0][k] = of_a[k] < product->rank ? to[of_a[k]] : summed++;
        role = 4 * role + (met != NULL) + (of_a[k] >= product->rank);
        if (met) {
            place[met - of_x] = placed;
            row.index[1][placed++] = row.index[0][k];
        }
    }
    int shared_axes = placed;
    for (uint8_t axis = 0; axis < product->rank; axis++)
        for (int k = 0; k < row.operand_rank[1]; k++)
            if (of_x[k] < product->rank && to[of_x[k]] == axis && !memchr(of_a, of_x[k], row.operand_rank[0])) {
                place[k] = placed;
                row.index[1][placed++] = axis;
            }
    uint32_t order = ql_order_id(alignments->axes, place, placed);
    return (ql_alignment){ql_pairing_id(alignments->axes, &row), order,
                          straightening(alignments->axes, order, shared_axes),
                          ql_number(alignments->arena, &alignments->roles, role)};
}

ql_alignment ql_alignment_of(ql_alignments *alignments, uint32_t pairing, uint32_t order, int side)
{
    uint32_t id =
        ql_number(alignments->arena, &alignments->asked, (uint64_t)pairing << 32 | (uint64_t)order << 1 | (side > 0));
    if (id == alignments->answers.count) {
        ql_alignment alignment =
            work_out(alignments, ql_pairing_of(alignments->axes, pairing), ql_order_of(alignments->axes, order), side);
        QL_PUSH(alignments->arena, &alignments->answers, alignment);
    }
    return alignments->answers.items[id];
}
