#include "lower/blocks.h"

#include "base/sets.h"

enum { MOST_TERMS = 16 * QL_MOST_BLOCKS }; /* Of one sum, when those within it are multiplied out. */

static int64_t common_divisor(int64_t a, int64_t b)
{
    while (b > 0) {
        int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* The length of out += a[0..n] . b[0..n], or 0 for any other term. */
static int64_t trace_length(const ql_plan *plan, const ql_term *term)
{
    if (term->b.node == QL_NONE || term->loop_count != 1)
        return 0;
    const ql_loop *loop = &plan->loops[term->first_loop];
    return loop->out == 0 && loop->a == 1 && loop->b == 1 ? loop->length : 0;
}

/* The longest blocks in which a term copies, or 0 if it multiplies or does not keep the order of the elements. */
static int64_t block_length_of(const ql_plan *plan, const ql_term *term)
{
    int64_t length = common_divisor(term->offset, term->a.offset);
    bool has_run = false;
    for (uint32_t i = 0; i < term->loop_count; i++) {
        const ql_loop *loop = &plan->loops[term->first_loop + i];
        bool is_run = loop->out == 1 && loop->a == 1;
        has_run |= is_run;
        length = common_divisor(length, is_run ? loop->length : common_divisor(loop->out, loop->a));
    }
    return has_run && term->b.node == QL_NONE ? length : 0;
}

/* Likewise for a node, or 0 unless it is a sum of few blocks. */
static int64_t block_length_of_node(const ql_plan *plan, const ql_node *node)
{
    if (node->kind != QL_NODE_COMPUTED || node->base != QL_NONE || node->slot >= 0)
        return 0;
    int64_t length = node->elements;
    for (const ql_term *term = plan->terms + node->first; term < plan->terms + node->first + node->count; term++) {
        if (block_length_of(plan, term) == 0 || plan->nodes[term->a.node].elements % node->elements != 0)
            return 0;
        length = common_divisor(length, block_length_of(plan, term));
    }
    return node->elements / length <= QL_MOST_BLOCKS ? length : 0;
}

/* Works down from the roots. A sum keeps its block length if every user takes it whole, and as often as it is made. */
static void find_candidates(ql_block_sums *s, ql_nodes roots, int64_t least_elements)
{
    const ql_plan *plan = s->plan;
    for (uint32_t id = 0; id < plan->node_count; id++)
        if (plan->nodes[id].elements >= least_elements)
            s->block_length[id] = block_length_of_node(plan, &plan->nodes[id]);
    QL_FOR_NODES (root, roots)
        s->is_needed[root] = true;
    for (uint32_t id = (uint32_t)plan->node_count; id-- > 0;) {
        const ql_node *node = &plan->nodes[id];
        s->block_length[id] *= s->is_needed[id];
        if (!s->is_needed[id] || node->kind != QL_NODE_COMPUTED)
            continue;
        if (node->base != QL_NONE) {
            s->is_needed[node->base] = true;
            s->block_length[node->base] = 0;
        }
        for (size_t i = 0; i < 2 * (size_t)node->count; i++) {
            const ql_term *term = &plan->terms[node->first + i / 2];
            uint32_t operand = i % 2 ? term->b.node : term->a.node;
            if (operand == QL_NONE)
                continue;
            s->is_needed[operand] = true;
            int64_t taken = s->block_length[id] ? node->elements : trace_length(plan, term);
            if (plan->nodes[operand].elements != taken || plan->nodes[operand].dependence != node->dependence)
                s->block_length[operand] = 0;
        }
    }
}

static void form_groups(ql_arena *arena, ql_block_sums *s)
{
    const ql_plan *plan = s->plan;
    uint32_t *sets = ql_sets_create(arena, plan->node_count);
    for (uint32_t id = 0; id < plan->node_count; id++) {
        const ql_node *node = &plan->nodes[id];
        for (uint32_t i = 0; s->is_needed[id] && node->kind == QL_NODE_COMPUTED && i < node->count; i++) {
            const ql_term *term = &plan->terms[node->first + i];
            uint32_t other = term->b.node == QL_NONE ? id : term->b.node;
            if (s->block_length[term->a.node] && s->block_length[other])
                ql_sets_join(sets, term->a.node, other);
        }
    }
    for (uint32_t id = 0; id < plan->node_count; id++) {
        uint32_t group = s->group[id] = s->block_length[id] ? ql_sets_find(sets, id) : QL_NONE;
        if (group != QL_NONE)
            s->block_length[group] = common_divisor(s->block_length[group], s->block_length[id]);
    }
}

/* Adds that the block at `to` gets the one at `from` in the term's operand. Both count elements. */
static void add_block(ql_arena *arena, const ql_block_sums *s, uint32_t sum, const ql_term *term, int64_t to,
                      int64_t from)
{
    int64_t length = s->block_length[s->group[sum]], elements = s->plan->nodes[sum].elements;
    ql_block_term block = {term->coefficient,
                           {term->a.node, from - from % elements},
                           (uint8_t)(to / length),
                           (uint8_t)(from % elements / length),
                           term->a.conjugated};
    if (s->group[term->a.node] == QL_NONE) {
        QL_PUSH(arena, &s->terms[sum], block);
        return;
    }
    QL_EACH (const ql_block_term, inner, &s->terms[term->a.node])
        if (inner->to == block.from)
            QL_PUSH(
                arena, &s->terms[sum],
                (ql_block_term){block.coefficient * (block.conjugated ? conj(inner->coefficient) : inner->coefficient),
                                inner->source, block.to, inner->from, inner->conjugated != block.conjugated});
}

/* False if it has too many blocks or terms. */
static bool multiply_out(ql_arena *arena, const ql_block_sums *s, uint32_t sum)
{
    const ql_node *node = &s->plan->nodes[sum];
    int64_t length = s->block_length[s->group[sum]];
    if (node->elements / length > QL_MOST_BLOCKS)
        return false;
    for (const ql_term *term = s->plan->terms + node->first; term < s->plan->terms + node->first + node->count;
         term++) {
        for (int64_t block = 0;; block++) {
            int64_t rest = block, to = term->offset, from = term->a.offset;
            for (uint32_t i = 0; i < term->loop_count; i++) {
                const ql_loop *loop = &s->plan->loops[term->first_loop + i];
                int64_t step = loop->out == 1 ? length : 1, count = loop->length / step;
                to += rest % count * step * loop->out;
                from += rest % count * step * loop->a;
                rest /= count;
            }
            if (rest > 0)
                break;
            add_block(arena, s, sum, term, to, from);
        }
        if (s->terms[sum].count > MOST_TERMS)
            return false;
    }
    return true;
}

ql_block_sums ql_find_block_sums(ql_arena *arena, const ql_plan *plan, ql_nodes roots, int64_t least_elements)
{
    size_t count = plan->node_count;
    ql_block_sums s = {plan, QL_NEW(arena, bool, count), QL_NEW(arena, uint32_t, count), QL_NEW(arena, int64_t, count),
                       QL_NEW(arena, ql_block_terms, count)};
    find_candidates(&s, roots, least_elements);
    form_groups(arena, &s);
    bool *is_given_up = QL_NEW(arena, bool, count);
    for (uint32_t id = 0; id < count; id++)
        if (s.group[id] != QL_NONE && !is_given_up[s.group[id]])
            is_given_up[s.group[id]] = !multiply_out(arena, &s, id);
    for (uint32_t id = 0; id < count; id++)
        if (s.group[id] != QL_NONE && is_given_up[s.group[id]])
            s.group[id] = QL_NONE;
    return s;
}

uint32_t ql_group_of_term(const ql_block_sums *sums, const ql_term *term)
{
    return term->b.node == QL_NONE ? QL_NONE : QL_MIN(sums->group[term->a.node], sums->group[term->b.node]);
}

ql_block_terms ql_blocks_of_operand(ql_arena *arena, const ql_block_sums *sums, uint32_t group, ql_operand operand)
{
    ql_block_terms terms = {0};
    QL_EACH (const ql_block_term, term, &sums->terms[operand.node])
        if (sums->group[operand.node] != QL_NONE)
            QL_PUSH(arena, &terms, *term);
    int64_t blocks = sums->plan->nodes[group].elements / sums->block_length[group];
    for (int64_t block = 0; sums->group[operand.node] == QL_NONE && block < blocks; block++)
        QL_PUSH(arena, &terms,
                (ql_block_term){1, {operand.node, operand.offset}, (uint8_t)block, (uint8_t)block, false});
    QL_EACH (ql_block_term, term, &terms) {
        term->coefficient = operand.conjugated ? conj(term->coefficient) : term->coefficient;
        term->conjugated ^= operand.conjugated;
    }
    return terms;
}
