#include "plan/algebra/rebuild.h"

enum { LOOK_AHEAD = 8 };

typedef struct rebuilder {
    ql_arena *arena;
    const ql_graph *old;
    const ql_edits *edits;
    ql_graph fresh;
    ql_ids order;    /* Old nodes, operands first. */
    uint32_t *users; /* How many uses each has; one that is not by a sum counts twice. */
    ql_use *copies;
    ql_uses terms, pending, apart;
} rebuilder;

ql_edits ql_edits_begin(ql_arena *arena, const ql_graph *graph)
{
    return (ql_edits){graph->nodes.count, QL_NEW(arena, bool, graph->sums.rows.weights.count),
                      QL_NEW(arena, ql_uses, graph->nodes.count)};
}

static bool is_edited(const rebuilder *r, uint32_t node)
{
    return r->edits && node < r->edits->node_count;
}

static size_t count_operands(const rebuilder *r, uint32_t node)
{
    return ql_graph_operand_count(r->old, node) + (is_edited(r, node) ? r->edits->added[node].count : 0);
}

/* A term of a sum as it has been edited; zero if it was dropped. */
static inline ql_use term_of(const rebuilder *r, uint32_t sum, size_t which)
{
    ql_vector terms = ql_graph_terms(r->old, sum);
    if (which >= terms.count)
        return r->edits->added[sum].items[which - terms.count];
    if (is_edited(r, sum) && r->edits->is_dropped[terms.items + which - r->old->sums.rows.weights.items])
        return QL_ZERO;
    return ql_weight_use(terms.items[which]);
}

typedef struct frame {
    uint32_t node;
    size_t next;
} frame;

/* Counts the uses of a node's operands, up to one that had none. Returns that, or QL_NONE at the end. */
static uint32_t next_new_operand(rebuilder *r, frame *f)
{
    const ql_expression *e = &r->old->nodes.items[f->node];
    uint32_t weight = e->kind == QL_SUM ? 1 : 2;
    for (size_t count = count_operands(r, f->node); f->next < count;) {
        uint32_t operand = e->kind == QL_SUM ? term_of(r, f->node, f->next).node : e->operand[f->next];
        f->next++;
        if (operand != QL_NONE && (r->users[operand] += weight) == weight)
            return operand;
    }
    return QL_NONE;
}

/* Depth first, which keeps what belongs together close. The stack is explicit because a graph can be very deep. */
static void list_needed(rebuilder *r, ql_outputs outputs)
{
    QL_VEC(frame) stack = {0};
    QL_EACH (const ql_use, output, &outputs) {
        if (output->node != QL_NONE && (r->users[output->node] += 2) == 2)
            QL_PUSH(r->arena, &stack, (frame){output->node, 0});
        while (stack.count) {
            uint32_t operand = next_new_operand(r, &stack.items[stack.count - 1]);
            if (operand == QL_NONE)
                QL_PUSH(r->arena, &r->order, stack.items[--stack.count].node);
            else
                QL_PUSH(r->arena, &stack, (frame){operand, 0});
        }
    }
}

static bool is_flattened(const rebuilder *r, uint32_t node)
{
    return r->users[node] == 1 && r->old->nodes.items[node].kind == QL_SUM;
}

/* Replaces the terms of one dependence by their sum. */
static void add_apart(rebuilder *r, ql_dependence dependence)
{
    size_t kept = 0;
    r->apart.count = 0;
    QL_RESERVE(r->arena, &r->apart, r->terms.count);
    QL_EACH (const ql_use, term, &r->terms)
        if (r->fresh.nodes.items[term->node].dependence == dependence)
            QL_PUSH(r->arena, &r->apart, *term);
        else
            r->terms.items[kept++] = *term;
    r->terms.count = kept;
    ql_use sum = ql_graph_sum(&r->fresh, r->apart.items, r->apart.count);
    if (sum.node != QL_NONE)
        QL_PUSH(r->arena, &r->terms, sum);
}

static ql_use copy_sum(rebuilder *r, uint32_t node)
{
    unsigned dependence = 0, seen = 0;
    r->terms.count = 0;
    QL_PUSH(r->arena, &r->pending, ql_use_of(node));
    while (r->pending.count) {
        ql_use outer = r->pending.items[--r->pending.count];
        ql_vector own = ql_graph_terms(r->old, outer.node);
        for (size_t i = 0, count = count_operands(r, outer.node); i < count; i++) {
            if (i + LOOK_AHEAD < own.count)
                __builtin_prefetch(&r->copies[ql_weight_use(own.items[i + LOOK_AHEAD]).node]);
            ql_use term = ql_use_within(r->old, term_of(r, outer.node, i), outer);
            if (term.node != QL_NONE && is_flattened(r, term.node)) {
                QL_PUSH(r->arena, &r->pending, term);
            } else if (term.node != QL_NONE && r->copies[term.node].node != QL_NONE) {
                QL_PUSH(r->arena, &r->terms, ql_use_within(r->old, r->copies[term.node], term));
                dependence |= r->fresh.nodes.items[r->copies[term.node].node].dependence;
                seen |= 1U << r->fresh.nodes.items[r->copies[term.node].node].dependence;
            }
        }
    }
    const double *runs = r->old->catalog->runs;
    for (unsigned rarer = QL_ON_NOTHING; rarer < dependence; rarer++)
        if ((seen >> rarer & 1) && runs[rarer] < runs[dependence])
            add_apart(r, rarer);
    return ql_graph_sum(&r->fresh, r->terms.items, r->terms.count);
}

static ql_use copy(rebuilder *r, uint32_t node)
{
    const ql_expression *e = &r->old->nodes.items[node];
    switch (e->kind) {
    case QL_LEAF:
        return ql_graph_leaf(&r->fresh, e->detail);
    case QL_VIEW:
        return ql_graph_view(&r->fresh, r->copies[e->operand[0]], ql_pattern_of(r->old->catalog, e->detail));
    case QL_PRODUCT:
        return ql_graph_product(&r->fresh, r->copies[e->operand[0]],
                                ql_use_conjugated_if(e->conjugates_second, r->copies[e->operand[1]]), e->detail);
    default:
        return is_flattened(r, node) ? QL_ZERO : copy_sum(r, node);
    }
}

void ql_rebuild(ql_graph *graph, ql_outputs outputs, const ql_edits *edits)
{
    rebuilder r = {.arena = graph->arena,
                   .old = graph,
                   .edits = edits,
                   .fresh = {.arena = ql_arena_child(graph->catalog->arena), .catalog = graph->catalog},
                   .users = QL_NEW(graph->arena, uint32_t, graph->nodes.count),
                   .copies = QL_NEW(graph->arena, ql_use, graph->nodes.count)};
    ql_index_release(&graph->index);
    list_needed(&r, outputs);
    ql_index_reserve(r.fresh.arena, &r.fresh.index, r.order.count);
    QL_RESERVE(r.fresh.arena, &r.fresh.nodes, r.order.count);
    QL_EACH (const uint32_t, node, &r.order)
        r.copies[*node] = copy(&r, *node);
    QL_EACH (ql_use, output, &outputs)
        if (output->node != QL_NONE)
            *output = ql_use_within(graph, r.copies[output->node], *output);
    ql_arena_destroy(graph->arena);
    *graph = r.fresh;
}
