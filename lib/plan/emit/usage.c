#include "plan/emit/usage.h"

typedef struct uses {
    uint32_t by_sums;  /* A root counts as a sum of one term. */
    uint32_t mentions; /* By any expression, known beforehand. */
    bool by_others, by_more_frequent;
} uses;

static bool host_can_compute(const ql_graph *graph, uint32_t node)
{
    const ql_expression *e = &graph->nodes.items[node];
    if (e->kind == QL_LEAF) {
        const ql_atom *atom = &graph->catalog->atoms.items[e->detail];
        return atom->values || atom->tensor->kind == QL_TENSOR_SIGN;
    }
    return e->kind == QL_SUM || (e->kind == QL_PRODUCT && !ql_graph_form(graph, e->operand[0])->rank);
}

static void use_operands(const ql_graph *graph, uint32_t node, uint32_t copies, uses *of)
{
    const ql_expression *e = &graph->nodes.items[node];
    /* These constants become the strides and coefficients of copies. */
    int implied =
        e->kind == QL_PRODUCT ? QL_MAX(ql_graph_gamma_side(graph, node), ql_graph_packing_side(graph, node)) : -1;
    for (size_t i = ql_graph_operand_count(graph, node); i-- > 0;) {
        uint32_t operand = ql_graph_operand(graph, node, i);
        of[operand].by_sums += e->kind == QL_SUM ? copies : 0;
        of[operand].by_others |= e->kind != QL_SUM && (int)i != implied;
        of[operand].by_more_frequent |= e->dependence != graph->nodes.items[operand].dependence;
    }
}

static bool is_lone_product(const ql_graph *graph, uint32_t node, const uses *of)
{
    return graph->nodes.items[node].kind == QL_PRODUCT && of[node].mentions == 1 &&
           ql_graph_gamma_side(graph, node) < 0;
}

/* Kept for two sums, x + y takes five passes over memory, and added to each it takes four. That is unless a term could
 * have been computed in its place. */
static bool is_not_worth_keeping(const ql_graph *graph, uint32_t node, const uses *of)
{
    return graph->nodes.items[node].kind == QL_SUM && of[node].by_sums == 2 &&
           ql_graph_operand_count(graph, node) == 2 && !is_lone_product(graph, ql_graph_operand(graph, node, 0), of) &&
           !is_lone_product(graph, ql_graph_operand(graph, node, 1), of);
}

/* Adding a gamma matrix's product costs the same pass as adding a copy of it, so it is never kept for sums. */
static bool can_be_inlined(const ql_graph *graph, uint32_t node, const uses *of)
{
    uint8_t kind = graph->nodes.items[node].kind;
    if (of[node].by_others || (kind != QL_SUM && kind != QL_PRODUCT))
        return false;
    if (kind == QL_PRODUCT && ql_graph_gamma_side(graph, node) >= 0)
        return true;
    return !of[node].by_more_frequent && (of[node].by_sums == 1 || is_not_worth_keeping(graph, node, of));
}

ql_expression_usage *ql_find_usage(ql_arena *arena, const ql_graph *graph, ql_outputs outputs)
{
    ql_expression_usage *usage = QL_NEW(arena, ql_expression_usage, graph->nodes.count);
    uses *of = QL_NEW(arena, uses, graph->nodes.count);
    for (uint32_t node = 0; node < graph->nodes.count; node++)
        for (size_t i = ql_graph_operand_count(graph, node); i-- > 0;)
            of[ql_graph_operand(graph, node, i)].mentions++;
    QL_EACH (const ql_use, output, &outputs)
        if (output->node != QL_NONE && ql_graph_form(graph, output->node)->rank)
            of[output->node].by_sums++;
        else if (output->node != QL_NONE)
            usage[output->node].on_host = true;
    for (uint32_t node = (uint32_t)graph->nodes.count; node-- > 0;) {
        ql_expression_usage *u = &usage[node];
        u->is_root = u->on_host && !host_can_compute(graph, node);
        for (size_t i = u->on_host && !u->is_root ? ql_graph_operand_count(graph, node) : 0; i-- > 0;)
            usage[ql_graph_operand(graph, node, i)].on_host = true;
        of[node].by_sums += u->is_root;
        u->on_device = of[node].by_sums || of[node].by_others;
        u->is_inlined = u->on_device && can_be_inlined(graph, node, of);
        if (u->on_device)
            use_operands(graph, node, u->is_inlined ? of[node].by_sums : 1, of);
    }
    return usage;
}
