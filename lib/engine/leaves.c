#include "engine/leaves.h"

#include "tensor/numbers.h"

ql_status ql_leaf_read(const ql_leaves *leaves, uint32_t leaf, size_t pair_number, void *out, ql_error *err)
{
    const ql_plan *plan = leaves->plan;
    const ql_node *node = &plan->nodes[leaf];
    ql_pair pair = ql_pair_at(&plan->times, pair_number);
    if (node->kind == QL_NODE_STORED) {
        ql_key_value keys[QL_MAX_KEYS] = {0};
        for (uint32_t i = 0; i < node->count; i++)
            keys[i] = ql_key_select(plan->keys, plan->leaf_keys[node->first + i], pair, plan->times.extent);
        return leaves->source->read(leaves->source->context, node->entry, keys, leaves->precision, out, err);
    }
    if (node->kind == QL_NODE_SIGN)
        ql_tensor_put(out, leaves->precision, 0,
                      ql_keys_sign(plan->keys, plan->leaf_keys + node->first, node->count, pair, plan->times.extent));
    for (int64_t i = 0; node->kind == QL_NODE_CONSTANT && i < node->elements; i++)
        ql_tensor_put(out, leaves->precision, (size_t)i, plan->constants[node->first + i]);
    return QL_OK;
}
