#include "compile/stripes.h"

#include "base/hash.h"
#include "compile/cuts.h"

typedef struct striper {
    ql_arena *arena, *work;
    const ql_plan *plan;
    const ql_node_cut *cuts;
    int64_t count, stripe;
    uint32_t *latest; /* For each old tensor, the last new node that stands for it. */
    QL_VEC(ql_node) nodes;
    QL_VEC(ql_term) terms;
    QL_VEC(ql_loop) loops;
    ql_interner loop_lists;
    ql_ids first_loops;
} striper;

/* With no `cuts` yet, it goes by the sizes alone, and may be too hopeful. */
static bool is_worthwhile(const ql_plan *plan, const ql_node_cut *cuts, ql_striping striping)
{
    double elements = 0, gained = 0;
    for (uint32_t id = 0; id < plan->node_count; id++) {
        const ql_node *node = &plan->nodes[id];
        if (node->kind != QL_NODE_COMPUTED || node->base != QL_NONE || (cuts && cuts[id].tensor == QL_NONE))
            continue;
        bool is_cut = cuts ? cuts[id].width > 0 : node->elements % striping.count == 0;
        elements += (double)node->elements;
        gained += is_cut && node->elements / striping.count >= striping.least_elements ? (double)node->elements : 0;
    }
    return gained > 0 && gained >= striping.least_share * elements;
}

/* ---- Terms ---- */

/* A distance in a tensor, once the other stripes are taken out of it. */
static int64_t closed_up(const striper *s, uint32_t node, int64_t distance)
{
    int64_t width = node == QL_NONE ? 0 : s->cuts[node].width, period = width * s->count;
    return width && distance % period == 0 ? distance / s->count : distance;
}

static ql_loop closed_up_loop(const striper *s, uint32_t out, const ql_term *term, ql_loop loop)
{
    return (ql_loop){loop.length, closed_up(s, out, loop.out), closed_up(s, term->a.node, loop.a),
                     closed_up(s, term->b.node, loop.b)};
}

/* The loop that is cut becomes one within a stripe and one from period to period, or a single loop if those join. */
static uint32_t list_loops(const striper *s, uint32_t out, const ql_term *term, ql_term_cut cut, ql_loop *loops)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < term->loop_count; i++) {
        ql_loop loop = s->plan->loops[term->first_loop + i];
        if (cut.width && i == cut.loop) {
            int64_t period = cut.width * s->count;
            ql_loop outer = closed_up_loop(
                s, out, term, (ql_loop){loop.length / period, loop.out * period, loop.a * period, loop.b * period});
            loop.length = cut.width;
            if (outer.out == loop.out * cut.width && outer.a == loop.a * cut.width && outer.b == loop.b * cut.width)
                loop.length *= outer.length;
            else if (outer.length > 1)
                loops[count++] = outer;
        } else {
            loop = closed_up_loop(s, out, term, loop);
        }
        if (loop.length > 1)
            loops[count++] = loop;
    }
    return count;
}

static uint32_t file_loops(striper *s, const ql_loop *loops, uint32_t count)
{
    uint32_t list = ql_intern(s->work, &s->loop_lists, loops, count * sizeof *loops);
    if (list == s->first_loops.count) {
        QL_PUSH(s->work, &s->first_loops, (uint32_t)s->loops.count);
        for (uint32_t i = 0; i < count; i++)
            QL_PUSH(s->arena, &s->loops, loops[i]);
    }
    return s->first_loops.items[list];
}

static ql_operand present_stripe(const striper *s, uint32_t out, const ql_term *term, ql_term_cut cut, ql_side side)
{
    ql_operand seen = ql_operand_on(term, out, side);
    if (seen.node == QL_NONE)
        return seen;
    const ql_node_cut *node = &s->cuts[seen.node];
    if (node->width) {
        int64_t within = seen.offset % (node->width * s->count);
        seen.offset = (seen.offset - within) / s->count + within;
    } else if (cut.width) {
        seen.offset += s->stripe * cut.width * ql_stride_on(&s->plan->loops[term->first_loop + cut.loop], side);
    }
    seen.node = s->latest[node->tensor];
    return seen;
}

static void add_term(striper *s, uint32_t out, const ql_term *term, ql_term_cut cut)
{
    ql_loop loops[QL_MAX_LOOPS + 1];
    uint32_t loop_count = list_loops(s, out, term, cut, loops);
    ql_term made = {
        .coefficient = term->coefficient,
        .a = present_stripe(s, out, term, cut, QL_SIDE_A),
        .b = present_stripe(s, out, term, cut, QL_SIDE_B),
        .offset = present_stripe(s, out, term, cut, QL_SIDE_OUT).offset,
        .first_loop = file_loops(s, loops, loop_count),
        .loop_count = loop_count,
        .overwrites = term->overwrites && (s->stripe == 0 || s->cuts[out].width),
    };
    QL_PUSH(s->arena, &s->terms, made);
}

/* ---- Nodes ---- */

/* What is not cut comes with the first stripe. Later stripes lengthen the chains of the roots. */
static void add_node(striper *s, uint32_t id)
{
    const ql_node *old = &s->plan->nodes[id];
    const ql_node_cut *cut = &s->cuts[id];
    ql_node made = *old;
    if (old->kind == QL_NODE_COMPUTED) {
        made.first = (uint32_t)s->terms.count;
        for (uint32_t i = 0; i < old->count; i++)
            if (s->stripe == 0 || cut->terms[i].width)
                add_term(s, id, &s->plan->terms[old->first + i], cut->terms[i]);
        made.count = (uint32_t)s->terms.count - made.first;
        bool goes_on = old->base != QL_NONE || (s->stripe > 0 && !cut->width);
        made.base = goes_on ? s->latest[cut->tensor] : QL_NONE;
        made.elements /= cut->width ? s->count : 1;
        made.slot = -1;
    }
    if (s->stripe > 0 && (old->kind != QL_NODE_COMPUTED || made.count == 0))
        return;
    s->latest[cut->tensor] = (uint32_t)s->nodes.count;
    QL_PUSH(s->arena, &s->nodes, made);
}

static ql_striped_plan rewrite(striper *s, ql_nodes roots)
{
    s->latest = QL_NEW(s->work, uint32_t, s->plan->node_count);
    QL_RESERVE(s->arena, &s->loops, 1);
    for (; s->stripe < s->count; s->stripe++)
        for (uint32_t id = 0; id < s->plan->node_count; id++)
            if (s->cuts[id].tensor != QL_NONE)
                add_node(s, id);
    QL_FOR_NODES (root, roots)
        s->nodes.items[s->latest[root]].slot = s->plan->nodes[root].slot;

    ql_ids new_roots = {0};
    for (uint32_t id = 0; id < s->nodes.count; id++)
        if (s->nodes.items[id].slot >= 0)
            QL_PUSH(s->arena, &new_roots, id);
    ql_striped_plan made = {*s->plan, ql_nodes_of(&new_roots)};
    made.plan.nodes = s->nodes.items;
    made.plan.node_count = s->nodes.count;
    made.plan.terms = s->terms.items;
    made.plan.term_count = s->terms.count;
    made.plan.loops = s->loops.items;
    made.plan.loop_count = s->loops.count;
    return made;
}

bool ql_stripe_plan(ql_arena *arena, const ql_plan *plan, ql_nodes roots, ql_striping striping, ql_striped_plan *out)
{
    if ((double)striping.count * (double)(plan->node_count + plan->term_count) > INT32_MAX ||
        !is_worthwhile(plan, NULL, striping))
        return false;
    striper s = {.arena = arena, .work = ql_arena_child(arena), .plan = plan, .count = striping.count};
    s.cuts = ql_find_cuts(s.work, plan, roots, striping.count);
    bool found = is_worthwhile(plan, s.cuts, striping);
    if (found)
        *out = rewrite(&s, roots);
    ql_arena_destroy(s.work);
    return found;
}
