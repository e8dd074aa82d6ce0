#include "compile/price.h"

#include <math.h>

double ql_node_sum_bytes(const ql_compile_input *input, uint32_t node)
{
    const ql_plan *plan = input->plan;
    const ql_node *n = &plan->nodes[node];
    double read = 0;
    bool overwrites = false;
    for (uint32_t i = 0; n->kind == QL_NODE_COMPUTED && i < n->count; i++) {
        const ql_term *term = &plan->terms[n->first + i];
        if (term->b.node != QL_NONE)
            continue;
        double elements = 1;
        for (uint32_t k = 0; k < term->loop_count; k++)
            elements *= (double)plan->loops[term->first_loop + k].length;
        read += elements;
        overwrites |= term->overwrites;
    }
    /* One pass writes the result. If that holds a part of the sum already, the pass reads it too. */
    double result = fmin(read, (double)n->elements) * (overwrites ? 1 : 2);
    return (read + result) * (double)ql_element_bytes(input->options.precision);
}

/* A product's operands are shared by a batch, so each tensor counts as written once and read once. */
static ql_price price_of_node(const ql_compile_input *input, uint32_t node)
{
    if (input->plan->nodes[node].kind != QL_NODE_COMPUTED)
        return (ql_price){0, ql_load_seconds(&input->machine, ql_node_bytes(input, node))};
    double flops = ql_node_flops(input->plan, node);
    double bytes = fmax(ql_node_sum_bytes(input, node), 2 * (double)ql_node_bytes(input, node));
    return (ql_price){flops, input->machine.node_seconds + ql_work_seconds(&input->machine, flops, bytes)};
}

static double runs_of(const ql_hoisting *hoisting, unsigned phases)
{
    double runs = 0;
    for (int phase = 0; phase < QL_PHASES; phase++)
        runs += phases >> phase & 1 ? (double)hoisting->runs[phase] : 0;
    return runs;
}

ql_price ql_hoisting_price(const ql_compile_input *input, const ql_hoisting *hoisting, int64_t room)
{
    double outside = fmax(0, 1 - (double)room / fmax(ql_kept_bytes(hoisting), 1));
    ql_price total = {0};
    for (uint32_t node = 0; node < input->plan->node_count; node++) {
        const struct ql_hoisted_node *hoisted = &hoisting->nodes[node];
        if (!hoisted->phases)
            continue;
        ql_price own = price_of_node(input, node);
        double runs = runs_of(hoisting, hoisted->phases);
        total.flops += runs * own.flops;
        total.seconds += runs * own.seconds;
        if (!hoisted->users)
            continue;
        int64_t bytes = ql_node_bytes(input, node);
        total.seconds += outside * runs_of(hoisting, hoisted->users) * ql_load_seconds(&input->machine, bytes);
        if (input->plan->nodes[node].kind == QL_NODE_COMPUTED)
            total.seconds += outside * runs * ql_store_seconds(&input->machine, bytes);
    }
    return total;
}
