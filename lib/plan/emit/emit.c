#include "plan/emit/emit.h"

#include "leaves/rescale.h"
#include "plan/emit/axis_order.h"
#include "plan/emit/writer.h"

typedef struct emitter {
    ql_plan_writer writer;
    uint32_t *register_of; /* For each expression on the host. */
    int64_t register_count;
    QL_VEC(ql_scalar_sign) signs;
    QL_VEC(ql_scalar_step) steps;
    QL_VEC(ql_delivery) deliveries;
} emitter;

static void write_device_nodes(emitter *e, ql_outputs outputs)
{
    ql_plan_writer *w = &e->writer;
    for (uint32_t node = 0; node < w->graph->nodes.count; node++) {
        if (w->usage[node].on_device && !w->usage[node].is_inlined)
            ql_write_expression(w, node);
        if (w->usage[node].is_root) {
            e->register_of[node] = (uint32_t)e->register_count;
            e->register_count += ql_write_root(w, ql_use_of(node), e->register_count);
        }
    }
    for (size_t target = 0; target < outputs.count; target++) {
        ql_use use = outputs.items[target];
        if (use.node == QL_NONE || !ql_graph_form(w->graph, use.node)->rank)
            continue;
        ql_delivery delivery = {w->graph->catalog->diagrams->targets[target].offset, e->register_count,
                                ql_write_root(w, use, e->register_count)};
        QL_PUSH(w->arena, &e->deliveries, delivery);
        e->register_count += delivery.count;
    }
}

static void add_scaled(emitter *e, uint32_t to, ql_use use)
{
    ql_scalar_step step = {use.coefficient, to, e->register_of[use.node], QL_NONE, use.conjugated, false};
    QL_PUSH(e->writer.arena, &e->steps, step);
}

static void write_scalar_leaf(emitter *e, uint32_t to, const ql_atom *atom)
{
    if (atom->values) {
        QL_PUSH(e->writer.arena, &e->steps, (ql_scalar_step){atom->values[0], to, QL_NONE, QL_NONE, false, false});
        return;
    }
    ql_scalar_sign sign = {to, ql_write_keys(&e->writer, atom->tensor), (uint32_t)atom->tensor->key_count};
    QL_PUSH(e->writer.arena, &e->signs, sign);
}

static void write_scalar(emitter *e, uint32_t node)
{
    const ql_graph *graph = e->writer.graph;
    const ql_expression *scalar = &graph->nodes.items[node];
    uint32_t to = e->register_of[node] = (uint32_t)e->register_count++;
    if (scalar->kind == QL_LEAF) {
        write_scalar_leaf(e, to, &graph->catalog->atoms.items[scalar->detail]);
    } else if (scalar->kind == QL_PRODUCT) {
        ql_scalar_step step = {1,
                               to,
                               e->register_of[scalar->operand[0]],
                               e->register_of[scalar->operand[1]],
                               false,
                               scalar->conjugates_second};
        QL_PUSH(e->writer.arena, &e->steps, step);
    } else {
        ql_vector terms = ql_graph_terms(graph, node);
        for (size_t i = 0; i < terms.count; i++)
            add_scaled(e, to, ql_weight_use(terms.items[i]));
    }
}

static void write_host_steps(emitter *e, ql_outputs outputs)
{
    const ql_plan_writer *w = &e->writer;
    for (uint32_t node = 0; node < w->graph->nodes.count; node++)
        if (w->usage[node].on_host && !w->usage[node].is_root)
            write_scalar(e, node);
    for (size_t target = 0; target < outputs.count; target++) {
        ql_use use = outputs.items[target];
        if (use.node == QL_NONE || ql_graph_form(w->graph, use.node)->rank)
            continue;
        add_scaled(e, (uint32_t)e->register_count, use);
        ql_delivery delivery = {w->graph->catalog->diagrams->targets[target].offset, e->register_count++, 1};
        QL_PUSH(w->arena, &e->deliveries, delivery);
    }
}

static ql_plan collect(const emitter *e, int64_t slot_count)
{
    const ql_plan_writer *w = &e->writer;
    const ql_diagrams *diagrams = w->graph->catalog->diagrams;
    return (ql_plan){.times = diagrams->times,
                     .keys = diagrams->keys,
                     .key_count = diagrams->key_count,
                     .leaf_keys = w->leaf_keys.items,
                     .leaf_key_count = w->leaf_keys.count,
                     .constants = w->constants.items,
                     .constant_count = w->constants.count,
                     .loops = w->loops.items,
                     .loop_count = w->loops.count,
                     .terms = w->terms.items,
                     .term_count = w->terms.count,
                     .nodes = w->nodes.items,
                     .node_count = w->nodes.count,
                     .signs = e->signs.items,
                     .sign_count = e->signs.count,
                     .scalar_steps = e->steps.items,
                     .scalar_step_count = e->steps.count,
                     .deliveries = e->deliveries.items,
                     .delivery_count = e->deliveries.count,
                     .slot_count = slot_count,
                     .register_count = e->register_count,
                     .value_count = diagrams->value_count};
}

static const bool *find_leaves(ql_arena *arena, const ql_graph *graph, const ql_expression_usage *usage)
{
    bool *is_leaf = QL_NEW(arena, bool, graph->catalog->atoms.count);
    for (uint32_t node = 0; node < graph->nodes.count; node++)
        if (graph->nodes.items[node].kind == QL_LEAF && usage[node].on_device)
            is_leaf[graph->nodes.items[node].detail] = true;
    return is_leaf;
}

ql_status ql_emit_plan(ql_arena *arena, const ql_graph *graph, ql_outputs outputs, double footprint, ql_plan *plan,
                       ql_plan_summary *summary, ql_error *err)
{
    const ql_expression_usage *usage = ql_find_usage(graph->arena, graph, outputs);
    emitter e = {.writer = {.arena = arena,
                            .graph = graph,
                            .usage = usage,
                            .layouts = ql_choose_layouts(graph->arena, graph, usage, outputs),
                            .footprint = footprint,
                            .node_of = QL_NEW(graph->arena, uint32_t, graph->nodes.count)},
                 .register_of = QL_NEW(graph->arena, uint32_t, graph->nodes.count)};
    QL_RESERVE(arena, &e.writer.loops, 1); /* A term without loops still points into them. */
    QL_RESERVE(arena, &e.writer.leaf_keys, 1);
    write_device_nodes(&e, outputs);
    int64_t slot_count = e.register_count;
    write_host_steps(&e, outputs);
    if (e.register_count >= QL_NONE || e.writer.terms.count >= QL_NONE || e.writer.constants.count >= QL_NONE)
        return ql_fail(err, QL_ERR_INPUT, "the job is beyond the limit of 2^32 values or terms for one pair of times");
    *plan = collect(&e, slot_count);
    ql_balance_plan(arena, plan);
    summary->node_names = e.writer.names.items;
    summary->is_leaf = find_leaves(arena, graph, usage);
    summary->tensor_count = graph->catalog->atoms.count;
    return QL_OK;
}
