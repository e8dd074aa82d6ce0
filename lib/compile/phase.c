/* One phase on its way from nodes to a workload: its DAG, an order, steps, and the tensors that those use. */
#include "compile/budget_search.h"

#include "schedule/order/measure.h"

#include <string.h>

static const double LONGEST_PHASE = 100; /* A phase that takes more seconds earns no longer search. */
enum { ALL_PHASES = (1 << QL_PHASES) - 1 };

/* Numbers some of a plan's nodes 0, 1, 2, ... */
typedef struct renumbering {
    uint32_t *number_of; /* QL_NONE for the others. */
    ql_ids nodes;
} renumbering;

static renumbering new_renumbering(ql_arena *arena, const ql_plan *plan)
{
    renumbering fresh = {.number_of = QL_NEW(arena, uint32_t, plan->node_count)};
    memset(fresh.number_of, 0xff, plan->node_count * sizeof *fresh.number_of);
    return fresh;
}

/* ---- The order ---- */

typedef struct excerpt {
    ql_arena *arena;
    const ql_compile_input *input;
    const ql_persistent_memory *persistent; /* If given, what is at home in the pool weighs nothing. */
    ql_dag_builder builder;
    renumbering numbers;
    ql_ids children;
} excerpt;

static uint32_t add_node(excerpt *e, uint32_t node, double flops, ql_nodes children, uint32_t base)
{
    bool is_fixed = e->persistent && e->persistent->homes[node].tier == QL_TIER_POOL;
    QL_PUSH(e->arena, &e->numbers.nodes, node);
    return e->numbers.number_of[node] =
               ql_dag_add(e->arena, &e->builder, is_fixed ? 0 : ql_node_bytes(e->input, node), flops, children, base);
}

/* What the chosen phases do not compute is a leaf to them. */
static void add_child(excerpt *e, uint32_t node)
{
    if (node == QL_NONE)
        return;
    uint32_t number = e->numbers.number_of[node];
    if (number == QL_NONE)
        number = add_node(e, node, 0, (ql_nodes){0}, QL_NONE);
    QL_PUSH(e->arena, &e->children, number);
}

static ql_status dag_of_phases(excerpt *e, const ql_hoisting *hoisting, unsigned phases, ql_dag *dag, ql_error *err)
{
    const ql_plan *plan = e->input->plan;
    e->numbers = new_renumbering(e->arena, plan);
    for (uint32_t id = 0; id < plan->node_count; id++) {
        const ql_node *node = &plan->nodes[id];
        if (!(hoisting->nodes[id].phases & phases) || node->kind != QL_NODE_COMPUTED)
            continue;
        e->children.count = 0;
        add_child(e, node->base);
        for (const ql_term *term = plan->terms + node->first; term < plan->terms + node->first + node->count; term++) {
            add_child(e, term->a.node);
            add_child(e, term->b.node);
        }
        add_node(e, id, ql_node_flops(plan, id), ql_nodes_of(&e->children),
                 node->base == QL_NONE ? QL_NONE : e->numbers.number_of[node->base]);
    }
    return ql_dag_finish(e->arena, &e->builder, dag, err);
}

static ql_schedule_options schedule_options(const ql_compile_input *input, const ql_dag *dag, ql_phase_limits limits)
{
    const ql_compile_options *options = &input->options;
    double seconds = ql_dag_flops(dag) / input->machine.flops;
    seconds = limits.search_share * QL_MIN(seconds, LONGEST_PHASE);
    if (options->search_seconds > 0)
        seconds = QL_MIN(seconds, options->search_seconds / QL_PHASES);
    int64_t least = ql_min_capacity(dag);
    return (ql_schedule_options){
        .scheduler = options->scheduler,
        .capacity = limits.capacity == INT64_MAX ? 0 : QL_MAX(limits.capacity, least),
        .eviction = options->eviction,
        .effort = ql_effort_for(seconds),
    };
}

static ql_status find_order(ql_arena *arena, excerpt *e, const ql_hoisting *hoisting, ql_dependence which,
                            ql_phase_limits limits, ql_nodes *order, ql_error *err)
{
    ql_dag dag;
    QL_TRY(dag_of_phases(e, hoisting, 1U << which, &dag, err));
    if (e->numbers.nodes.count == 0)
        return QL_OK;
    ql_schedule_options options = schedule_options(e->input, &dag, limits);
    ql_nodes numbers = ql_schedule(e->arena, &dag, &options);
    uint32_t *nodes = QL_NEW(arena, uint32_t, numbers.count);
    for (size_t i = 0; i < numbers.count; i++)
        nodes[i] = e->numbers.nodes.items[numbers.items[i]];
    *order = (ql_nodes){nodes, numbers.count};
    return QL_OK;
}

ql_status ql_model_peak(ql_arena *arena, const ql_candidate *candidate, int64_t *peak, ql_error *err)
{
    excerpt e = {.arena = ql_arena_child(arena), .input = &candidate->input};
    ql_dag dag;
    QL_TRY(dag_of_phases(&e, &candidate->hoisting, ALL_PHASES, &dag, err));
    ql_ids order = {0};
    for (const ql_phase *phase = candidate->phases; phase < candidate->phases + QL_PHASES; phase++) {
        QL_FOR_NODES (node, phase->order) {
            if (e.numbers.number_of[node] != QL_NONE)
                QL_PUSH(e.arena, &order, e.numbers.number_of[node]);
            e.numbers.number_of[node] = QL_NONE; /* Another phase may repeat it. */
        }
    }
    *peak = order.count ? ql_order_peak(e.arena, &dag, ql_nodes_of(&order), NULL) : 0;
    ql_arena_destroy(e.arena);
    return QL_OK;
}

/* ---- The workload ---- */

typedef struct inventory {
    ql_arena *arena;
    const ql_compile_input *input;
    const ql_home *homes;
    ql_dependence phase;
    renumbering numbers;
    QL_VEC(ql_managed_tensor) tensors;
} inventory;

static uint32_t add_tensor(inventory *stock, uint32_t node, ql_managed_tensor tensor)
{
    QL_PUSH(stock->arena, &stock->numbers.nodes, node);
    QL_PUSH(stock->arena, &stock->tensors, tensor);
    return (uint32_t)stock->tensors.count - 1;
}

static ql_managed_tensor describe(const inventory *stock, uint32_t node)
{
    const ql_home *home = &stock->homes[node];
    return (ql_managed_tensor){
        .bytes = ql_node_bytes(stock->input, node),
        .is_leaf = stock->input->plan->nodes[node].kind != QL_NODE_COMPUTED,
        .home = home->tier,
        .delivered = home->tier != QL_TIER_NONE && home->phase == stock->phase,
    };
}

static uint32_t tensor_of(inventory *stock, uint32_t node)
{
    if (stock->numbers.number_of[node] == QL_NONE)
        stock->numbers.number_of[node] = add_tensor(stock, node, describe(stock, node));
    return stock->numbers.number_of[node];
}

/* The links of a chain are one tensor, which goes by the last of them. */
static ql_tensor_use use_of_output(inventory *stock, ql_step_output output)
{
    if (output.base == QL_NONE)
        return (ql_tensor_use){tensor_of(stock, output.node), QL_ACCESS_CREATE};
    uint32_t tensor = stock->numbers.number_of[output.node] = stock->numbers.number_of[output.base];
    stock->numbers.nodes.items[tensor] = output.node;
    stock->tensors.items[tensor] = describe(stock, output.node);
    return (ql_tensor_use){tensor, QL_ACCESS_UPDATE};
}

static ql_demand demand_of(inventory *stock, const ql_step *step, uint32_t number)
{
    ql_tensor_use *uses = QL_NEW(stock->arena, ql_tensor_use, ql_step_address_count(step));
    uint32_t count = 0;
    for (size_t i = 0; i < step->input_count; i++)
        uses[count++] = (ql_tensor_use){tensor_of(stock, step->inputs[i]), QL_ACCESS_READ};
    for (size_t i = 0; i < step->output_count; i++)
        uses[count++] = use_of_output(stock, step->outputs[i]);
    if (step->work_bytes > 0)
        uses[count++] = (ql_tensor_use){add_tensor(stock, QL_NONE, (ql_managed_tensor){.bytes = step->work_bytes}),
                                        QL_ACCESS_CREATE};

    double bytes = 0;
    for (uint32_t i = 0; i < count; i++)
        bytes += (double)stock->tensors.items[uses[i].tensor].bytes;
    const ql_machine *machine = &stock->input->machine;
    return (ql_demand){uses, count, number, machine->step_seconds + ql_work_seconds(machine, step->flops, bytes)};
}

static void take_stock(inventory *stock, ql_phase *phase)
{
    QL_RESERVE(stock->arena, &stock->tensors, phase->order.count);
    QL_RESERVE(stock->arena, &stock->numbers.nodes, phase->order.count);
    ql_demand *demands = QL_NEW(stock->arena, ql_demand, phase->steps.count);
    for (uint32_t i = 0; i < phase->steps.count; i++)
        demands[i] = demand_of(stock, &phase->steps.items[i], i);
    for (uint32_t node = 0; node < stock->input->plan->node_count; node++)
        if (describe(stock, node).delivered)
            tensor_of(stock, node); /* A leaf may be read for other phases alone. */
    phase->node_of = stock->numbers.nodes.items;
    phase->workload = (ql_memory_workload){stock->tensors.items, demands, (uint32_t)stock->tensors.count,
                                           (uint32_t)phase->steps.count};
}

/* On a GPU, traces are bound by memory, and each batch of them reads its operands again. So they wait for as long as
 * the budget easily allows. */
static int64_t waiting_bytes_for(const ql_compile_options *options)
{
    static const int64_t least = (int64_t)2 << 30, most = (int64_t)16 << 30;
    return options->is_gpu ? QL_MIN(QL_MAX(options->memory / 5, least), most) : 0;
}

ql_status ql_compile_phase(ql_arena *arena, const ql_compile_input *input, const ql_hoisting *hoisting,
                           const ql_persistent_memory *persistent, ql_dependence which, ql_phase_limits limits,
                           ql_phase *phase, ql_error *err)
{
    *phase = (ql_phase){0};
    if (hoisting->phase_of[which] != which)
        return QL_OK;
    ql_arena *work = ql_arena_child(arena);
    excerpt e = {.arena = work, .input = input, .persistent = persistent};
    QL_TRY(find_order(arena, &e, hoisting, which, limits, &phase->order, err));

    bool is_ample = limits.capacity == INT64_MAX;
    ql_lower_options options = {
        .precision = input->options.precision,
        .step_bytes = is_ample ? INT64_MAX : limits.capacity / 4 * 3,
        .extra_bytes = is_ample ? INT64_MAX : limits.capacity / 4,
        .work_bytes = input->options.work_bytes,
        .is_gpu = input->options.is_gpu,
        .waiting_bytes = waiting_bytes_for(&input->options),
    };
    if (phase->order.count > 0)
        QL_TRY(ql_lower(arena, input->plan, phase->order.items, phase->order.count, &options, &phase->steps, err));

    inventory stock = {arena, input, persistent->homes, which, new_renumbering(work, input->plan), {0}};
    take_stock(&stock, phase);
    ql_arena_destroy(work);
    return QL_OK;
}

int64_t ql_step_contractions(const ql_step *step)
{
    int64_t count = 0;
    for (size_t i = 0; i < step->op_count; i++)
        if (step->ops[i].kind == QL_OP_PRODUCTS)
            count += (int64_t)step->ops[i].term_count;
    return count;
}
