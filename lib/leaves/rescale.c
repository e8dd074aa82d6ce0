/* Sizes go from the leaves to the roots. A product of K terms is sqrt(K) times its operands' sizes, and a sum as large
 * as its largest term. The constant part of a size goes into coefficients. The falloff cannot, because a device replays
 * the same steps for every pair; so where a term falls faster than its sum, as in light(t) + heavy(t), one of its
 * operands is first multiplied by a scalar leaf that holds the ratio. */
#include "leaves/rescale.h"

#include "leaves/sizes.h"

/* Of the 126 powers of two below 1, a product's operands may each use up MOST_EXPONENT, and all the fits of falloffs
 * beneath it MOST_SLACK. The precision takes 24, and the rest is for errors of the estimate. */
enum { MOST_EXPONENT = 16, MOST_SLACK = 32 };

typedef struct balancer {
    ql_arena *arena, *scratch;
    ql_plan *plan;
    const ql_source *source; /* Or NULL. */
    ql_falloffs falloffs;
    double slack;   /* Of one fit. */
    ql_size *sizes; /* Of each node. */
    QL_VEC(ql_size) parts;
    double *envelope;

    QL_VEC(ql_node) nodes;
    QL_VEC(ql_term) terms;
    QL_VEC(ql_loop) loops;
    uint32_t *renumbered;
    ql_interner made;  /* Ratios and rescaled operands, */
    ql_ids made_nodes; /* and the node of each. */
} balancer;

static const ql_term *terms_end(const ql_plan *plan, const ql_node *node)
{
    return plan->terms + node->first + node->count;
}

/* Each stored leaf of a product is one fit, and so is each sum. */
static double most_fits(ql_arena *arena, const ql_plan *plan)
{
    double *fits = QL_NEW(arena, double, plan->node_count), most = 1;
    for (size_t id = 0; id < plan->node_count; id++) {
        const ql_node *node = &plan->nodes[id];
        fits[id] = node->base != QL_NONE ? fits[node->base] : node->kind == QL_NODE_STORED;
        for (uint32_t i = 0; node->kind == QL_NODE_COMPUTED && i < node->count; i++) {
            const ql_term *term = &plan->terms[node->first + i];
            bool is_in_sum = node->base != QL_NONE || !terms_end(plan, node)[-1].overwrites;
            fits[id] =
                fmax(fits[id], fits[term->a.node] + (term->b.node == QL_NONE ? 0 : fits[term->b.node]) + is_in_sum);
        }
        most = fmax(most, fits[id]);
    }
    return most;
}

static double log_size_of(ql_complex value)
{
    return log2(fmin(fmax(fabs(creal(value)), fabs(cimag(value))), 0x1p1023));
}

static ql_size size_of_term(balancer *b, const ql_term *term)
{
    ql_size left = b->sizes[term->a.node], right = {0};
    if (term->b.node != QL_NONE)
        right = b->sizes[term->b.node];
    double summed = 1;
    for (uint32_t k = 0; b->source && k < term->loop_count; k++)
        if (!b->plan->loops[term->first_loop + k].out)
            summed *= (double)b->plan->loops[term->first_loop + k].length;
    return (ql_size){log_size_of(term->coefficient) + left.constant + right.constant + log2(summed) / 2,
                     ql_falloff_product(&b->falloffs, left.falloff, right.falloff)};
}

/* Keeps the largest term of each falloff. */
static void add_part(balancer *b, ql_size size)
{
    QL_EACH (ql_size, part, &b->parts)
        if (part->falloff == size.falloff) {
            part->constant = fmax(part->constant, size.constant);
            return;
        }
    if (!isinf(size.constant))
        QL_PUSH(b->scratch, &b->parts, size);
}

static ql_size size_of_chain(balancer *b, uint32_t last)
{
    const ql_plan *plan = b->plan;
    b->parts.count = 0;
    for (uint32_t link = last; link != QL_NONE; link = plan->nodes[link].base)
        for (const ql_term *term = plan->terms + plan->nodes[link].first; term < terms_end(plan, &plan->nodes[link]);
             term++)
            add_part(b, size_of_term(b, term));
    if (b->parts.count < 2)
        return b->parts.count ? b->parts.items[0] : (ql_size){-INFINITY, 0};
    for (size_t pair = 0; pair < b->falloffs.pairs; pair++) {
        b->envelope[pair] = -INFINITY;
        QL_EACH (const ql_size, part, &b->parts)
            b->envelope[pair] =
                fmax(b->envelope[pair], part->constant + ql_falloff_at(&b->falloffs, part->falloff)[pair]);
    }
    return ql_falloff_fit(&b->falloffs, b->envelope, plan->nodes[last].dependence, b->slack);
}

/* The links of a chain share their memory, and so their size. */
static void find_sizes(balancer *b)
{
    const ql_plan *plan = b->plan;
    bool *is_base = QL_NEW(b->scratch, bool, plan->node_count);
    for (size_t id = 0; id < plan->node_count; id++)
        if (plan->nodes[id].base != QL_NONE)
            is_base[plan->nodes[id].base] = true;
    for (uint32_t id = 0; id < plan->node_count; id++) {
        const ql_node *node = &plan->nodes[id];
        if (node->kind == QL_NODE_CONSTANT) {
            b->sizes[id].constant = -INFINITY;
            for (uint32_t i = 0; i < node->count; i++)
                b->sizes[id].constant = fmax(b->sizes[id].constant, log_size_of(plan->constants[node->first + i]));
        } else if (node->kind == QL_NODE_COMPUTED && !is_base[id]) {
            ql_size size = size_of_chain(b, id);
            for (uint32_t link = id; link != QL_NONE; link = plan->nodes[link].base)
                b->sizes[link] = size;
        }
    }
}

/* Moderate sizes are left alone, so that a plain copy stays one. */
static int shift_of(const balancer *b, uint32_t node)
{
    double size = node == QL_NONE ? 0 : b->sizes[node].constant;
    return isinf(size) || fabs(size) <= MOST_EXPONENT ? 0 : (int)fmax(fmin(round(size), 0x1p24), -0x1p24);
}

/* The node that was made for `key` before, or QL_NONE: then the next node is taken to be it. */
static uint32_t find_made(balancer *b, uint32_t operand, uint32_t ratio, ql_dependence dependence)
{
    const uint32_t key[] = {operand, ratio, dependence};
    uint32_t id = ql_intern(b->scratch, &b->made, key, sizeof key);
    if (id < b->made_nodes.count)
        return b->made_nodes.items[id];
    QL_PUSH(b->scratch, &b->made_nodes, (uint32_t)b->nodes.count);
    return QL_NONE;
}

static uint32_t ratio_leaf(balancer *b, uint32_t ratio, ql_dependence dependence)
{
    uint32_t known = find_made(b, QL_NONE, ratio, dependence);
    if (known != QL_NONE)
        return known;
    QL_PUSH(b->arena, &b->nodes, (ql_node){QL_NODE_SIGN, dependence, 1, .base = QL_NONE, .slot = -1, .falloff = ratio});
    return (uint32_t)b->nodes.count - 1;
}

/* A new node: `operand` times 2^ratio[pair]. */
static uint32_t rescaled(balancer *b, uint32_t operand, uint32_t ratio, ql_dependence dependence)
{
    uint32_t leaf = ratio_leaf(b, ratio, dependence), known = find_made(b, operand, ratio, dependence);
    if (known != QL_NONE)
        return known;
    int64_t elements = b->nodes.items[operand].elements;
    ql_term term = {1, {.node = operand}, {.node = leaf}, 0, (uint32_t)b->loops.count, elements > 1, true};
    QL_PUSH(b->arena, &b->loops, (ql_loop){elements, 1, 1, 0});
    QL_PUSH(
        b->arena, &b->nodes,
        (ql_node){QL_NODE_COMPUTED, dependence, elements, (uint32_t)b->terms.count, 1, .base = QL_NONE, .slot = -1});
    QL_PUSH(b->arena, &b->terms, term);
    return (uint32_t)b->nodes.count - 1;
}

static void balance_term(balancer *b, uint32_t node, ql_term *term)
{
    ql_size size = size_of_term(b, term), ratio = {0};
    if (size.falloff != b->sizes[node].falloff && !isinf(size.constant))
        ratio = ql_falloff_ratio(&b->falloffs, size.falloff, b->sizes[node].falloff);
    int shift = shift_of(b, term->a.node) + shift_of(b, term->b.node) - shift_of(b, node);
    if (isinf(size.constant) || isinf(ratio.constant))
        term->coefficient = term->coefficient != 0; /* The term is zero, and its coefficient need only be finite. */
    else
        term->coefficient = ql_times_power_of_two(term->coefficient, shift + (int)ratio.constant);

    term->a.node = b->renumbered[term->a.node];
    uint32_t *smaller = &term->a.node;
    if (term->b.node != QL_NONE) {
        term->b.node = b->renumbered[term->b.node];
        smaller = b->nodes.items[term->b.node].elements < b->nodes.items[*smaller].elements ? &term->b.node : smaller;
    }
    if (ratio.falloff)
        *smaller = rescaled(b, *smaller, ratio.falloff, b->plan->nodes[node].dependence);
}

static void rewrite(balancer *b)
{
    ql_plan *plan = b->plan;
    ql_complex *constants = QL_COPY(b->arena, plan->constants, plan->constant_count);
    b->terms.items = QL_COPY(b->arena, plan->terms, b->terms.count = b->terms.capacity = plan->term_count);
    b->loops.items = QL_COPY(b->arena, plan->loops, b->loops.count = b->loops.capacity = plan->loop_count);
    b->renumbered = QL_NEW(b->scratch, uint32_t, plan->node_count);
    ql_ids scaled_roots = {0};
    for (uint32_t id = 0; id < plan->node_count; id++) {
        ql_node node = plan->nodes[id];
        for (uint32_t i = node.first; node.kind == QL_NODE_CONSTANT && i < node.first + node.count; i++)
            constants[i] = ql_times_power_of_two(constants[i], -shift_of(b, id));
        for (uint32_t i = node.first; node.kind == QL_NODE_COMPUTED && i < node.first + node.count; i++) {
            ql_term term = plan->terms[i];
            balance_term(b, id, &term);
            b->terms.items[i] = term;
        }
        node.base = node.base == QL_NONE ? QL_NONE : b->renumbered[node.base];
        node.shift += shift_of(b, id);
        node.falloff = b->sizes[id].falloff;
        b->renumbered[id] = (uint32_t)b->nodes.count;
        if (node.slot >= 0 && (node.shift || node.falloff))
            QL_PUSH(b->arena, &scaled_roots, b->renumbered[id]);
        QL_PUSH(b->arena, &b->nodes, node);
    }
    plan->constants = constants;
    plan->loops = b->loops.items, plan->loop_count = b->loops.count;
    plan->terms = b->terms.items, plan->term_count = b->terms.count;
    plan->nodes = b->nodes.items, plan->node_count = b->nodes.count;
    plan->scaled_roots = scaled_roots.items, plan->scaled_root_count = scaled_roots.count;
    plan->falloffs = ql_falloffs_export(&b->falloffs, b->arena, &plan->falloff_count);
}

static ql_status balance(ql_arena *arena, void *context, ql_error *err)
{
    balancer *b = context;
    const ql_plan *plan = b->plan;
    b->scratch = ql_arena_child(arena);
    b->falloffs =
        ql_falloffs_create(b->scratch, b->source ? plan->times.source_count * plan->times.separation_count : 1);
    b->envelope = QL_NEW(b->scratch, double, b->falloffs.pairs);
    b->sizes = QL_NEW(b->scratch, ql_size, plan->node_count);
    if (b->source) {
        b->slack = fmax(MOST_SLACK / most_fits(b->scratch, plan), 0.5);
        QL_TRY(ql_measure_leaves(&b->falloffs, plan, b->source, b->slack, b->sizes, err));
    }
    find_sizes(b);
    bool is_needed = false;
    for (uint32_t id = 0; id < plan->node_count; id++)
        is_needed |= shift_of(b, id) || b->sizes[id].falloff || isinf(b->sizes[id].constant);
    if (is_needed)
        rewrite(b);
    ql_arena_destroy(b->scratch);
    return QL_OK;
}

void ql_balance_plan(ql_arena *arena, ql_plan *plan)
{
    balance(arena, &(balancer){.arena = arena, .plan = plan}, NULL);
}

ql_status ql_balance_plan_for_data(ql_arena *arena, ql_plan *plan, const ql_source *source, ql_error *err)
{
    return ql_arena_run(arena, balance, &(balancer){.arena = arena, .plan = plan, .source = source}, err);
}
