#include "ir/plan.h"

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

double ql_plan_falloff(const ql_plan *plan, const ql_node *node, size_t pair)
{
    size_t pairs = plan->times.source_count * plan->times.separation_count;
    return node->falloff ? plan->falloffs[(node->falloff - 1) * pairs + pair] : 0;
}

int ql_plan_exponent(const ql_plan *plan, const ql_node *node, size_t pair)
{
    double falloff = ql_plan_falloff(plan, node, pair);
    return isinf(falloff) ? 0 : (int)fmax(node->shift + falloff, -0x1p24);
}

int ql_plan_sign(const ql_plan *plan, uint32_t first, uint32_t count, size_t pair)
{
    return ql_keys_sign(plan->keys, plan->leaf_keys + first, count, ql_pair_at(&plan->times, pair), plan->times.extent);
}

static ql_complex operand(const ql_complex *registers, uint32_t at, bool conjugated)
{
    if (at == QL_NONE)
        return 1;
    return conjugated ? conj(registers[at]) : registers[at];
}

void ql_plan_assemble(const ql_plan *plan, size_t pair, ql_complex *registers, ql_complex *values)
{
    for (size_t i = 0; i < plan->scaled_root_count; i++) {
        const ql_node *root = &plan->nodes[plan->scaled_roots[i]];
        int exponent = ql_plan_exponent(plan, root, pair);
        for (int64_t slot = root->slot; slot < root->slot + root->elements; slot++)
            registers[slot] = ql_times_power_of_two(registers[slot], exponent);
    }
    for (int64_t i = plan->slot_count; i < plan->register_count; i++)
        registers[i] = 0;
    for (size_t i = 0; i < plan->sign_count; i++) {
        const ql_scalar_sign *sign = &plan->signs[i];
        registers[sign->to] = ql_plan_sign(plan, sign->first, sign->count, pair);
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
            values[delivery->offset + k] += registers[delivery->from + k];
    }
}
