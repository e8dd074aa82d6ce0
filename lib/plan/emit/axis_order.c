/* Users choose before their operands do: a sum wants its terms laid out as it is, and a product wants the summed axes
 * of both operands in one order. Short axes go outside, which leaves long runs for the kernels. */
#include "plan/emit/axis_order.h"

#include <string.h>

static uint32_t order_by_keys(ql_axes *axes, const double *keys, int rank)
{
    uint8_t to[QL_MAX_PLAN_AXES] = {0};
    for (int k = 0; k < rank; k++)
        for (int other = 0; other < rank; other++)
            to[k] += keys[other] < keys[k] || (other < k && keys[other] == keys[k]);
    return ql_order_id(axes, to, rank);
}

static uint32_t short_axes_first(const ql_graph *graph, uint32_t node)
{
    const ql_form *form = ql_graph_form(graph, node);
    double keys[QL_MAX_PLAN_AXES] = {0};
    for (int k = 0; k < form->rank; k++)
        keys[k] = (double)form->length[k];
    return order_by_keys(&graph->catalog->axes, keys, (int)form->rank);
}

static uint32_t layout_of_operand(const ql_graph *graph, const uint32_t *layouts, uint32_t product, int side)
{
    ql_axes *axes = &graph->catalog->axes;
    const ql_expression *e = &graph->nodes.items[product];
    const ql_pairing *pairing = ql_pairing_of(axes, e->detail);
    const ql_form *form = ql_graph_form(graph, e->operand[side]);
    uint32_t partner = layouts[e->operand[!side]];
    int gamma = ql_graph_gamma_side(graph, product);
    double keys[QL_MAX_PLAN_AXES] = {0};
    for (int k = 0; k < form->rank; k++) {
        uint8_t index = pairing->index[side][k];
        if (gamma >= 0 && index >= pairing->rank) /* It takes the place of the axis that it becomes. */
            index = QL_MIN(pairing->index[gamma][0], pairing->index[gamma][1]);
        const uint8_t *met = memchr(pairing->index[!side], index, pairing->operand_rank[!side]);
        if (index < pairing->rank)
            keys[k] = ql_order_of(axes, layouts[product])[index];
        else
            keys[k] =
                QL_MAX_PLAN_AXES + (partner == QL_NONE ? k : ql_order_of(axes, partner)[met - pairing->index[!side]]);
        if (pairing->rank || partner == QL_NONE)
            keys[k] += 2.0 * QL_MAX_PLAN_AXES * (double)form->length[k];
    }
    return order_by_keys(axes, keys, (int)form->rank);
}

static void pass_down(const ql_graph *graph, uint32_t *layouts, uint32_t node)
{
    const ql_expression *e = &graph->nodes.items[node];
    for (int side = 0; e->kind == QL_PRODUCT && side < 2; side++)
        if (layouts[e->operand[side]] == QL_NONE)
            layouts[e->operand[side]] = layout_of_operand(graph, layouts, node, side);
    ql_vector terms = e->kind == QL_SUM ? ql_graph_terms(graph, node) : (ql_vector){0};
    for (size_t i = 0; i < terms.count; i++) {
        ql_use term = ql_weight_use(terms.items[i]);
        if (layouts[term.node] == QL_NONE)
            layouts[term.node] = ql_order_compose(&graph->catalog->axes, term.order, layouts[node]);
    }
}

uint32_t *ql_choose_layouts(ql_arena *arena, const ql_graph *graph, const ql_expression_usage *usage,
                            ql_outputs outputs)
{
    uint32_t *layouts = QL_NEW(arena, uint32_t, graph->nodes.count);
    for (uint32_t node = 0; node < graph->nodes.count; node++) {
        uint8_t kind = graph->nodes.items[node].kind;
        layouts[node] = kind == QL_LEAF || kind == QL_VIEW ? QL_IDENTITY : QL_NONE;
    }
    QL_EACH (const ql_use, output, &outputs)
        if (output->node != QL_NONE && layouts[output->node] == QL_NONE)
            layouts[output->node] = output->order;
    for (uint32_t node = (uint32_t)graph->nodes.count; node-- > 0;) {
        if (layouts[node] == QL_NONE)
            layouts[node] = short_axes_first(graph, node);
        if (usage[node].on_device)
            pass_down(graph, layouts, node);
    }
    return layouts;
}
