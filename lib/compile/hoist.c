/* Splits a plan into phases, and finds the tensors that pass from one to another. */
#include "compile/price.h"

#include <math.h>

enum { SPILL_FACTOR = 4 }; /* Further buffers may take this many times the budget outside the pool. */
enum { SMALL_BUFFER = 8 << 20 };
static const double COMMON_RECURRENCE = 0.25, LARGE_SAVING = 0.1; /* Shares of the pairs, and of the flops. */

static uint32_t operand_of(const ql_plan *plan, const ql_node *node, size_t operand)
{
    const ql_term *term = &plan->terms[node->first + operand / 2];
    return operand % 2 ? term->b.node : term->a.node;
}

/* Some of them are QL_NONE. */
static size_t operand_count(const ql_node *node)
{
    return node->kind == QL_NODE_COMPUTED ? 2 * (size_t)node->count : 0;
}

static void set_buffers(ql_arena *arena, const ql_compile_input *input, ql_hoisting *hoisting, ql_dependence phase,
                        uint32_t buffers)
{
    int64_t runs = ql_count_runs(arena, input->reuse, phase, buffers, input->pairs);
    ql_dependence joins = phase;
    if (buffers == 0 || runs == (int64_t)input->pairs.count)
        joins = QL_ON_PAIR;
    else if (runs == 1)
        joins = QL_ON_NOTHING;
    hoisting->phase_of[phase] = joins;
    hoisting->buffers[phase] = joins == phase ? buffers : 0;
    hoisting->runs[phase] = joins == phase ? runs : 0;
}

static void need(const ql_plan *plan, ql_hoisting *hoisting, const bool *repeated, uint32_t node, unsigned phases)
{
    struct ql_hoisted_node *needed = &hoisting->nodes[node];
    if (repeated && repeated[node]) {
        needed->phases |= phases;
        return;
    }
    unsigned own = 1U << hoisting->phase_of[plan->nodes[node].dependence];
    needed->phases |= own;
    needed->users |= phases & ~own;
    needed->use_count += (phases & ~own) != 0;
}

/* Works down from the roots. A `repeated` node is computed in each phase that needs it, and never kept. */
static void assign_phases(ql_arena *arena, const ql_compile_input *input, ql_hoisting *hoisting, const bool *repeated)
{
    const ql_plan *plan = input->plan;
    hoisting->nodes = QL_NEW(arena, struct ql_hoisted_node, plan->node_count);
    for (int phase = 0; phase < QL_PHASES; phase++)
        hoisting->buffer_bytes[phase] = 0;
    QL_FOR_NODES (root, input->roots)
        hoisting->nodes[root].phases = (uint8_t)(1U << hoisting->phase_of[plan->nodes[root].dependence]);

    for (uint32_t id = (uint32_t)plan->node_count; id-- > 0;) {
        const ql_node *node = &plan->nodes[id];
        unsigned phases = hoisting->nodes[id].phases;
        if (!phases)
            continue;
        if (hoisting->nodes[id].users)
            hoisting->buffer_bytes[hoisting->phase_of[node->dependence]] += ql_aligned(ql_node_bytes(input, id));
        if (node->kind == QL_NODE_COMPUTED && node->base != QL_NONE)
            hoisting->nodes[node->base].phases |= phases;
        for (size_t i = 0; i < operand_count(node); i++)
            if (operand_of(plan, node, i) != QL_NONE)
                need(plan, hoisting, repeated, operand_of(plan, node, i), phases);
    }
}

static const uint32_t *count_parents(ql_arena *arena, const ql_plan *plan, const ql_hoisting *hoisting)
{
    uint32_t *parents = QL_NEW(arena, uint32_t, plan->node_count);
    for (uint32_t id = 0; id < plan->node_count; id++)
        for (size_t i = 0; hoisting->nodes[id].phases && i < operand_count(&plan->nodes[id]); i++)
            if (operand_of(plan, &plan->nodes[id], i) != QL_NONE)
                parents[operand_of(plan, &plan->nodes[id], i)]++;
    return parents;
}

/* The nodes that a pair computes faster than it loads them. Parents share the cost of getting an operand. */
static const bool *cheaper_to_repeat(ql_arena *arena, const ql_compile_input *input, const ql_hoisting *hoisting)
{
    const ql_plan *plan = input->plan;
    const ql_machine *machine = &input->machine;
    const uint32_t *parents = count_parents(arena, plan, hoisting);
    double *to_make = QL_NEW(arena, double, plan->node_count), *to_get = QL_NEW(arena, double, plan->node_count);
    bool *repeated = QL_NEW(arena, bool, plan->node_count);
    for (uint32_t id = 0; id < plan->node_count; id++) {
        const ql_node *node = &plan->nodes[id];
        ql_dependence phase = hoisting->phase_of[node->dependence];
        if (!hoisting->nodes[id].phases || phase == QL_ON_PAIR)
            continue;
        int64_t bytes = ql_node_bytes(input, id);
        to_get[id] = ql_load_seconds(machine, bytes);
        if (node->kind != QL_NODE_COMPUTED)
            continue;
        to_get[id] +=
            ql_store_seconds(machine, bytes) * (double)hoisting->runs[phase] / (double)hoisting->runs[QL_ON_PAIR];
        to_make[id] = ql_work_seconds(machine, ql_node_flops(plan, id), 2 * (double)bytes) +
                      (node->base == QL_NONE ? 0 : to_make[node->base]);
        for (size_t i = 0; i < operand_count(node); i++) {
            uint32_t operand = operand_of(plan, node, i);
            if (operand != QL_NONE)
                to_make[id] += to_get[operand] / parents[operand];
        }
        repeated[id] = to_make[id] < to_get[id];
        to_get[id] = QL_MIN(to_get[id], to_make[id]);
    }
    return repeated;
}

/* Returns whether any phase lost buffers. */
static bool limit_buffers(ql_arena *arena, const ql_compile_input *input, ql_hoisting *hoisting, double bytes)
{
    bool changed = false;
    for (ql_dependence phase = QL_ON_SOURCE; phase <= QL_ON_SINK; phase++) {
        double fitting = bytes / (double)QL_MAX(hoisting->buffer_bytes[phase], 1);
        if (hoisting->buffers[phase] > 1 && hoisting->buffers[phase] > fitting) {
            set_buffers(arena, input, hoisting, phase, (uint32_t)QL_MAX(fitting, 1));
            changed = true;
        }
    }
    return changed;
}

/* Long separations make a few sinks of two sources meet. Large buffers for so little would make memory grow with the
 * separations. */
static bool sink_is_worth_keeping(const ql_compile_input *input, const ql_hoisting *hoisting)
{
    double pairs = (double)hoisting->runs[QL_ON_PAIR], spared = pairs - (double)hoisting->runs[QL_ON_SINK];
    if (hoisting->buffer_bytes[QL_ON_SINK] <= SMALL_BUFFER || spared >= COMMON_RECURRENCE * pairs)
        return true;
    double flops[QL_PHASES] = {0}, total = 0;
    for (uint32_t id = 0; id < input->plan->node_count; id++)
        if (hoisting->nodes[id].phases)
            flops[hoisting->phase_of[input->plan->nodes[id].dependence]] += ql_node_flops(input->plan, id);
    for (int phase = 0; phase < QL_PHASES; phase++)
        total += flops[phase] * (double)hoisting->runs[phase];
    return spared * flops[QL_ON_SINK] >= LARGE_SAVING * total;
}

double ql_kept_bytes(const ql_hoisting *hoisting)
{
    double bytes = 0;
    for (int phase = 0; phase < QL_HOISTED_PHASES; phase++)
        bytes += (double)hoisting->buffer_bytes[phase] * hoisting->buffers[phase];
    return bytes;
}

/* Leaves one buffer to the other time, and gives `phase` as many as then fit. False if none does. */
static bool fit_buffers(ql_arena *arena, const ql_compile_input *input, ql_hoisting *hoisting, ql_dependence phase,
                        int64_t room)
{
    ql_dependence other = QL_ON_PAIR ^ phase;
    if (!hoisting->buffers[phase])
        return false;
    if (hoisting->buffers[other] > 1) {
        set_buffers(arena, input, hoisting, other, 1);
        assign_phases(arena, input, hoisting, NULL);
    }
    double excess = ql_kept_bytes(hoisting) - (double)room;
    double too_many = ceil(excess / (double)QL_MAX(hoisting->buffer_bytes[phase], 1));
    if (too_many >= hoisting->buffers[phase])
        return false;
    if (too_many > 0) {
        set_buffers(arena, input, hoisting, phase, hoisting->buffers[phase] - (uint32_t)too_many);
        assign_phases(arena, input, hoisting, NULL);
    }
    hoisting->repeats_times = true;
    return ql_kept_bytes(hoisting) <= (double)room;
}

static ql_hoisting repeat_or_spill(ql_arena *arena, const ql_compile_input *input, ql_hoisting hoisting)
{
    ql_arena *work = ql_arena_child(arena);
    double below = SPILL_FACTOR * (double)input->options.memory + (double)input->options.host_memory;
    do
        assign_phases(arena, input, &hoisting, cheaper_to_repeat(work, input, &hoisting));
    while (limit_buffers(work, input, &hoisting, below));
    ql_arena_destroy(work);
    return hoisting;
}

ql_hoisting ql_hoist(ql_arena *arena, const ql_compile_input *input, int64_t room)
{
    ql_hoisting hoisting = {.phase_of[QL_ON_PAIR] = QL_ON_PAIR, .runs[QL_ON_PAIR] = (int64_t)input->pairs.count};
    for (ql_dependence phase = QL_ON_NOTHING; phase < QL_ON_PAIR; phase++)
        set_buffers(arena, input, &hoisting, phase, input->reuse->recurrence[phase].overlap);
    assign_phases(arena, input, &hoisting, NULL);
    if (!sink_is_worth_keeping(input, &hoisting)) {
        set_buffers(arena, input, &hoisting, QL_ON_SINK, 0);
        assign_phases(arena, input, &hoisting, NULL);
    }
    if (room == INT64_MAX || ql_kept_bytes(&hoisting) <= (double)room)
        return hoisting;

    ql_hoisting best = repeat_or_spill(arena, input, hoisting);
    for (ql_dependence phase = QL_ON_SOURCE; phase <= QL_ON_SINK; phase++) {
        ql_hoisting fewer = hoisting;
        if (fit_buffers(arena, input, &fewer, phase, room) &&
            ql_hoisting_price(input, &fewer, room).seconds < ql_hoisting_price(input, &best, room).seconds)
            best = fewer;
    }
    return best;
}
