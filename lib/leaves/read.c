#include "leaves/read.h"

#include "leaves/zeros.h"
#include "tensor/numbers.h"

void ql_plan_leaf_keys(const ql_plan *plan, uint32_t leaf, size_t pair, ql_key_value keys[QL_MAX_KEYS])
{
    const ql_node *node = &plan->nodes[leaf];
    for (uint32_t i = 0; i < node->count; i++)
        keys[i] = ql_key_select(plan->keys, plan->leaf_keys[node->first + i], ql_pair_at(&plan->times, pair),
                                plan->times.extent);
}

static ql_status read_stored(const ql_plan *plan, uint32_t leaf, size_t pair, const ql_source *source,
                             ql_precision precision, void *out, ql_error *err)
{
    const ql_node *node = &plan->nodes[leaf];
    ql_key_value keys[QL_MAX_KEYS] = {{0}};
    ql_plan_leaf_keys(plan, leaf, pair, keys);
    QL_TRY(source->read(source->context, node->entry, keys, precision, ql_plan_exponent(plan, node, pair), out, err));
    if (source->check_zero && ql_tensor_is_zero(out, precision, (size_t)node->elements))
        return ql_check_zero_leaf(plan, leaf, pair, source, err);
    return QL_OK;
}

ql_status ql_plan_read_leaf(const ql_plan *plan, uint32_t leaf, size_t pair, const ql_source *source,
                            ql_precision precision, void *out, ql_error *err)
{
    enum { LEAST_FALLOFF = -100 }; /* A term below it is negligible, and subnormal numbers are slow. */
    const ql_node *node = &plan->nodes[leaf];
    if (node->kind == QL_NODE_STORED)
        return read_stored(plan, leaf, pair, source, precision, out, err);
    if (node->kind == QL_NODE_SIGN) {
        double falloff = ql_plan_falloff(plan, node, pair), size = falloff < LEAST_FALLOFF ? 0 : exp2(falloff);
        ql_tensor_put(out, precision, 0, size * ql_plan_sign(plan, node->first, node->count, pair));
    }
    for (size_t i = 0; node->kind == QL_NODE_CONSTANT && i < node->count; i++)
        ql_tensor_put(out, precision, i, plan->constants[node->first + i]);
    return QL_OK;
}
