#include "plan/plan.h"

#include "tensor/numbers.h"

#include <string.h>

double ql_term_flops(const ql_term *term, const ql_loop *loops)
{
    if (term->b.node == QL_NONE && term->overwrites && term->coefficient == 1)
        return 0;
    double flops = 8;
    for (uint32_t i = 0; i < term->loop_count; i++)
        flops *= (double)loops[term->first_loop + i].length;
    return flops;
}

double ql_node_flops(const ql_plan *plan, uint32_t node)
{
    const ql_node *n = &plan->nodes[node];
    double flops = 0;
    for (uint32_t i = 0; n->kind == QL_NODE_COMPUTED && i < n->count; i++)
        flops += ql_term_flops(&plan->terms[n->first + i], plan->loops);
    return flops;
}

void ql_plan_leaf_keys(const ql_plan *plan, uint32_t leaf, size_t pair, ql_key_value keys[QL_MAX_KEYS])
{
    const ql_node *node = &plan->nodes[leaf];
    for (uint32_t i = 0; i < node->count; i++)
        keys[i] = ql_key_select(plan->keys, plan->leaf_keys[node->first + i], ql_pair_at(&plan->times, pair),
                                plan->times.extent);
}

ql_status ql_plan_read_leaf(const ql_plan *plan, uint32_t leaf, size_t pair, const ql_source *source,
                            ql_precision precision, void *out, ql_error *err)
{
    const ql_node *node = &plan->nodes[leaf];
    if (node->kind == QL_NODE_STORED) {
        ql_key_value keys[QL_MAX_KEYS] = {{0}};
        ql_plan_leaf_keys(plan, leaf, pair, keys);
        return source->read(source->context, node->entry, keys, precision, out, err);
    }
    if (node->kind == QL_NODE_SIGN)
        ql_tensor_put(out, precision, 0,
                      ql_keys_sign(plan->keys, plan->leaf_keys + node->first, node->count,
                                   ql_pair_at(&plan->times, pair), plan->times.extent));
    for (size_t i = 0; node->kind == QL_NODE_CONSTANT && i < node->count; i++)
        ql_tensor_put(out, precision, i, plan->constants[node->first + i]);
    return QL_OK;
}

static ql_complex operand(const ql_complex *registers, uint32_t at, bool conjugated)
{
    if (at == QL_NONE)
        return 1;
    return conjugated ? conj(registers[at]) : registers[at];
}

void ql_plan_assemble(const ql_plan *plan, ql_pair pair, ql_complex *registers, ql_complex *values)
{
    for (int64_t i = plan->slot_count; i < plan->register_count; i++)
        registers[i] = 0;
    for (size_t i = 0; i < plan->sign_count; i++) {
        const ql_scalar_sign *sign = &plan->signs[i];
        registers[sign->to] =
            ql_keys_sign(plan->keys, plan->leaf_keys + sign->first, sign->count, pair, plan->times.extent);
    }
    for (size_t i = 0; i < plan->scalar_step_count; i++) {
        const ql_scalar_step *step = &plan->scalar_steps[i];
        registers[step->to] += step->coefficient * operand(registers, step->a, step->conjugate_a) *
                               operand(registers, step->b, step->conjugate_b);
    }
    memset(values, 0, (size_t)plan->value_count * sizeof *values);
    for (size_t i = 0; i < plan->delivery_count; i++) {
        const ql_delivery *delivery = &plan->deliveries[i];
        for (int64_t k = 0; k < delivery->count; k++)
            values[delivery->offset + k] +=
                ql_times_power_of_two(registers[delivery->from + k], (int)delivery->exponent);
    }
}
