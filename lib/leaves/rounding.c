#include "leaves/rounding.h"

#include "leaves/read.h"

#include <string.h>

/* Of a size: 16 units in the last place in single precision, and 1024 in double, where the data have errors too. */
static const double double_share = 0x1p-43, single_share = 0x1p-20;
/* Terms in phase make a sum larger than its size: each may grow by K^(1/4) up to the first factor, a value by the
 * second. The error stays below the last share of the size, and so far below gauge noise, which is about as large as
 * the size. */
static const double most_growth_of_sum = 3, most_growth = 0x1p20, largest_share = 0x1p-10;
static const double most_steps = 1 << 22; /* Further sources are looked at while that costs no time to speak of. */

/* sqrt(sum x^2) as scale sqrt(squares), so that nothing overflows. */
typedef struct size {
    double scale, squares;
    float growth;
    bool is_summed, is_single; /* Somewhere on the way from the leaves. */
} size;

static void add_size(size *sum, double x)
{
    if (x > sum->scale) {
        sum->squares = 1 + sum->squares * (sum->scale / x) * (sum->scale / x);
        sum->scale = x;
    } else if (x > 0) {
        sum->squares += (x / sum->scale) * (x / sum->scale);
    }
}

static size settled(size sum)
{
    return (size){sum.scale * sqrt(sum.squares), 1, fmaxf(sum.growth, 1), sum.is_summed, sum.is_single};
}

/* Both operands are settled. */
static void add_product(size *sum, double weight, double growth, const size *a, const size *b)
{
    add_size(sum, weight * a->scale * b->scale);
    growth = QL_MIN(growth * a->growth * b->growth, most_growth);
    sum->growth = QL_MAX(sum->growth, (float)growth);
    sum->is_summed |= a->is_summed || b->is_summed;
    sum->is_single |= a->is_single || b->is_single;
}

static const size one = {1, 1, 1, false, false};

typedef struct estimator {
    const ql_plan *plan;
    ql_digest_table *digests;
    double *weights; /* For each term: |coefficient| sqrt(its multiplications for one element of its node). */
    float *growths;
    bool *sums; /* For each node: some element of it has several terms. */
    size *nodes, *registers, *values;
} estimator;

static void weigh_terms(const estimator *e, uint32_t id)
{
    const ql_plan *plan = e->plan;
    const ql_node *node = &plan->nodes[id];
    e->sums[id] = node->base != QL_NONE;
    for (uint32_t t = node->first; t < node->first + node->count; t++) {
        const ql_term *term = &plan->terms[t];
        double products = 1, depth = 1;
        for (uint32_t i = term->first_loop; i < term->first_loop + term->loop_count; i++) {
            products *= (double)plan->loops[i].length;
            depth *= plan->loops[i].out == 0 ? (double)plan->loops[i].length : 1;
        }
        e->weights[t] = cabs(term->coefficient) * sqrt(products / (double)node->elements);
        e->growths[t] = (float)fmin(sqrt(sqrt(depth)), most_growth_of_sum);
        e->sums[id] |= depth > 1 || !term->overwrites;
    }
}

static size size_of_constant(const ql_plan *plan, const ql_node *node)
{
    size sum = {0};
    for (uint32_t i = node->first; i < node->first + node->count; i++)
        add_size(&sum, cabs(plan->constants[i]) / sqrt(node->count));
    return settled(sum);
}

static size size_of_stored(const estimator *e, uint32_t id, size_t pair)
{
    const ql_node *node = &e->plan->nodes[id];
    ql_key_value keys[QL_MAX_KEYS];
    ql_plan_leaf_keys(e->plan, id, pair, keys);
    ql_any_digest_row any = ql_digest_row_for(node->entry, keys, node->count);
    ql_digest_table_find(e->digests, &any.row);
    return (size){ldexp(any.row.digest.size, -ql_plan_exponent(e->plan, node, pair)), 1, 1, false,
                  any.row.digest.traits & QL_DIGEST_SINGLE};
}

static size size_of_computed(const estimator *e, uint32_t id)
{
    const ql_node *node = &e->plan->nodes[id];
    size sum = {0};
    if (node->base != QL_NONE)
        sum = e->nodes[node->base];
    sum.is_summed |= e->sums[id];
    for (uint32_t t = node->first; t < node->first + node->count; t++) {
        const ql_term *term = &e->plan->terms[t];
        add_product(&sum, e->weights[t], e->growths[t], &e->nodes[term->a.node],
                    term->b.node == QL_NONE ? &one : &e->nodes[term->b.node]);
    }
    return settled(sum);
}

/* The sizes are those that a device holds, until the roots' powers of two go back in. */
static void size_nodes(const estimator *e, size_t pair)
{
    const ql_plan *plan = e->plan;
    for (uint32_t id = 0; id < plan->node_count; id++) {
        const ql_node *node = &plan->nodes[id];
        if (node->kind == QL_NODE_STORED)
            e->nodes[id] = size_of_stored(e, id, pair);
        else if (node->kind == QL_NODE_SIGN)
            e->nodes[id] = (size){exp2(ql_plan_falloff(plan, node, pair)), 1, 1, false, false};
        else if (node->kind == QL_NODE_COMPUTED)
            e->nodes[id] = size_of_computed(e, id);
        if (node->slot < 0)
            continue;
        size root = e->nodes[id];
        root.scale = ldexp(root.scale, ql_plan_exponent(plan, node, pair));
        for (int64_t slot = node->slot; slot < node->slot + node->elements; slot++)
            e->registers[slot] = root;
    }
}

static void add_term(size *sum, double weight, size a, size b)
{
    a = settled(a);
    b = settled(b);
    sum->is_summed |= sum->scale > 0;
    add_product(sum, weight, 1, &a, &b);
}

/* As ql_plan_assemble. */
static void size_values(const estimator *e)
{
    const ql_plan *plan = e->plan;
    size *registers = e->registers;
    for (int64_t i = plan->slot_count; i < plan->register_count; i++)
        registers[i] = (size){0};
    for (size_t i = 0; i < plan->sign_count; i++)
        registers[plan->signs[i].to] = one;
    for (size_t i = 0; i < plan->scalar_step_count; i++) {
        const ql_scalar_step *step = &plan->scalar_steps[i];
        add_term(&registers[step->to], fabs(creal(step->coefficient)) + fabs(cimag(step->coefficient)),
                 step->a == QL_NONE ? one : registers[step->a], step->b == QL_NONE ? one : registers[step->b]);
    }
    memset(e->values, 0, (size_t)plan->value_count * sizeof *e->values);
    for (size_t i = 0; i < plan->delivery_count; i++)
        for (int64_t k = 0; k < plan->deliveries[i].count; k++)
            add_term(&e->values[plan->deliveries[i].offset + k], 1, registers[plan->deliveries[i].from + k], one);
}

static int16_t power_for(size value, ql_precision precision)
{
    value = settled(value);
    double share = precision == QL_SINGLE || value.is_single ? single_share : double_share;
    double error = value.scale * fmin(value.growth * share, largest_share);
    return (int16_t)(value.is_summed && isnormal(error) ? ilogb(error) + 1 : INT16_MIN);
}

const int16_t *ql_plan_rounding(ql_arena *arena, const ql_plan *plan, ql_digest_table *digests, ql_precision precision)
{
    size_t separations = plan->times.separation_count, values = (size_t)plan->value_count;
    int16_t *powers = ql_arena_alloc(arena, separations, values * sizeof *powers);
    ql_arena *scratch = ql_arena_child(arena);
    const estimator e = {plan,
                         digests,
                         QL_NEW(scratch, double, plan->term_count),
                         QL_NEW(scratch, float, plan->term_count),
                         QL_NEW(scratch, bool, plan->node_count),
                         QL_NEW(scratch, size, plan->node_count),
                         QL_NEW(scratch, size, (size_t)plan->register_count),
                         QL_NEW(scratch, size, values)};
    for (uint32_t id = 0; id < plan->node_count; id++) {
        if (plan->nodes[id].kind == QL_NODE_COMPUTED)
            weigh_terms(&e, id);
        else if (plan->nodes[id].kind == QL_NODE_CONSTANT)
            e.nodes[id] = size_of_constant(plan, &plan->nodes[id]);
    }
    double steps =
        (double)separations * (double)(plan->term_count + plan->node_count + plan->scalar_step_count + values + 1);
    size_t sources = (size_t)fmin(fmax(most_steps / steps, 1), (double)plan->times.source_count);
    for (size_t pair = 0; pair < sources * separations; pair++) {
        size_nodes(&e, pair);
        size_values(&e);
        int16_t *row = powers + pair % separations * values;
        for (size_t i = 0; i < values; i++) {
            int16_t power = power_for(e.values[i], precision);
            row[i] = (int16_t)(pair < separations ? power : QL_MAX(row[i], power));
        }
    }
    ql_arena_destroy(scratch);
    return powers;
}
