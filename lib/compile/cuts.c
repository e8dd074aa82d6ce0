/* Works down from the roots. Each term that reads a tensor says how it would have it cut, and the tensor is cut if they
 * all agree and its own terms can follow. A term can always read its stripe of a whole tensor where that lies. */
#include "compile/cuts.h"

enum { WHOLE = 0, UNDECIDED = -1 }; /* In place of a tensor's width. */

/* A term that reads or writes a tensor. */
typedef struct access {
    const ql_term *term;
    uint32_t out;
    ql_side side;
    uint32_t next; /* Of the same tensor, or QL_NONE. */
} access;

typedef struct cutter {
    const ql_plan *plan;
    int64_t count;
    ql_node_cut *cuts;
    QL_VEC(access) accesses;
    uint32_t *first_access; /* By tensor. */
} cutter;

static const ql_loop *loop_of(const cutter *c, const ql_term *term, uint32_t loop)
{
    return &c->plan->loops[term->first_loop + loop];
}

/* The width of the stripes that a cut of the term makes in one of its tensors, or WHOLE if they would mingle. */
static int64_t width_under(const cutter *c, access a, ql_term_cut cut)
{
    if (!cut.width)
        return WHOLE;
    ql_operand seen = ql_operand_on(a.term, a.out, a.side);
    int64_t stride = ql_stride_on(loop_of(c, a.term, cut.loop), a.side);
    int64_t width = stride * cut.width, period = width * c->count;
    if (!stride || c->plan->nodes[seen.node].elements % period)
        return WHOLE;
    /* All else must move by whole periods, or stay within a stripe. */
    int64_t reach = seen.offset % period + width - stride;
    for (uint32_t i = 0; i < a.term->loop_count; i++) {
        const ql_loop *loop = loop_of(c, a.term, i);
        if (i != cut.loop && ql_stride_on(loop, a.side) % period)
            reach += (loop->length - 1) * ql_stride_on(loop, a.side);
    }
    return reach < width ? width : WHOLE;
}

/* The cut of a term that makes stripes of this width in one of its tensors, if there is one. */
static ql_term_cut cut_for(const cutter *c, access a, int64_t width)
{
    for (uint32_t i = 0; width > 0 && i < a.term->loop_count && a.term->loop_count < QL_MAX_LOOPS; i++) {
        const ql_loop *loop = loop_of(c, a.term, i);
        int64_t stride = ql_stride_on(loop, a.side);
        if (!stride || width % stride)
            continue;
        ql_term_cut cut = {i, width / stride};
        if (loop->length % (cut.width * c->count) == 0 && width_under(c, a, cut) == width)
            return cut;
    }
    return (ql_term_cut){0};
}

static bool suits_all_accesses(const cutter *c, uint32_t tensor, int64_t width)
{
    for (uint32_t i = c->first_access[tensor]; i != QL_NONE; i = c->accesses.items[i].next)
        if (!cut_for(c, c->accesses.items[i], width).width)
            return false;
    return true;
}

/* ---- Where the cuts begin ---- */

/* The narrowest stripes that a cut makes in the operands that are still to be decided, or 0 if one cannot have them. */
static int64_t narrowest_under(const cutter *c, uint32_t root, const ql_term *term, ql_term_cut cut)
{
    int64_t narrowest = INT64_MAX;
    for (ql_side side = QL_SIDE_A; side <= QL_SIDE_B; side++) {
        uint32_t operand = ql_operand_on(term, root, side).node;
        if (c->cuts[operand].width != UNDECIDED)
            continue;
        int64_t width = width_under(c, (access){.term = term, .out = root, .side = side}, cut);
        if (!suits_all_accesses(c, operand, width))
            return 0;
        narrowest = QL_MIN(narrowest, width);
    }
    return narrowest == INT64_MAX ? 0 : narrowest;
}

/* Without its smallest prime factor; 0 for 1. */
static int64_t next_width(int64_t width)
{
    for (int64_t factor = 2; factor <= width / factor; factor++)
        if (width % factor == 0)
            return width / factor;
    return width > 1;
}

/* A loop may run over several axes, so many widths are tried. Wide stripes are the fastest to read. */
static ql_term_cut widest_cut(const cutter *c, uint32_t root, const ql_term *term)
{
    ql_term_cut best = {0};
    int64_t widest = 0;
    for (uint32_t i = 0; i < term->loop_count; i++) {
        const ql_loop *loop = loop_of(c, term, i);
        if (loop->out || loop->length % c->count)
            continue;
        for (ql_term_cut cut = {i, loop->length / c->count}; cut.width; cut.width = next_width(cut.width)) {
            int64_t narrowest = narrowest_under(c, root, term, cut);
            best = narrowest > widest ? cut : best;
            widest = QL_MAX(widest, narrowest);
        }
    }
    return best;
}

/* It falls in with what other terms have asked of an operand. */
static ql_term_cut cut_of_root_term(const cutter *c, uint32_t root, const ql_term *term)
{
    if (term->b.node == QL_NONE)
        return (ql_term_cut){0};
    for (ql_side side = QL_SIDE_A; side <= QL_SIDE_B; side++) {
        int64_t width = c->cuts[ql_operand_on(term, root, side).node].width;
        ql_term_cut cut = cut_for(c, (access){.term = term, .out = root, .side = side}, width);
        if (cut.width && !loop_of(c, term, cut.loop)->out)
            return cut;
    }
    return widest_cut(c, root, term);
}

/* ---- The passes ---- */

static void note_accesses(ql_arena *arena, cutter *c, uint32_t node, const ql_term *term)
{
    for (ql_side side = QL_SIDE_OUT; side < QL_SIDE_COUNT; side++) {
        uint32_t seen = ql_operand_on(term, node, side).node;
        if (seen == QL_NONE)
            continue;
        if (side != QL_SIDE_OUT)
            c->cuts[seen].tensor = seen;
        uint32_t *first = &c->first_access[c->cuts[seen].tensor];
        QL_PUSH(arena, &c->accesses, (access){term, node, side, *first});
        *first = (uint32_t)c->accesses.count - 1;
    }
}

static void find_tensors(ql_arena *arena, cutter *c, ql_nodes roots)
{
    const ql_plan *plan = c->plan;
    for (uint32_t id = 0; id < plan->node_count; id++) {
        bool may_cut = plan->nodes[id].kind == QL_NODE_COMPUTED && plan->nodes[id].slot < 0;
        c->cuts[id] = (ql_node_cut){.tensor = QL_NONE, .width = may_cut ? UNDECIDED : WHOLE};
        c->first_access[id] = QL_NONE;
    }
    QL_FOR_NODES (root, roots)
        c->cuts[root].tensor = root;
    for (uint32_t id = (uint32_t)plan->node_count; id-- > 0;) {
        const ql_node *node = &plan->nodes[id];
        if (c->cuts[id].tensor == QL_NONE || node->kind != QL_NODE_COMPUTED)
            continue;
        c->cuts[id].terms = QL_NEW(arena, ql_term_cut, node->count);
        if (node->base != QL_NONE)
            c->cuts[node->base].tensor = c->cuts[id].tensor;
        for (uint32_t i = 0; i < node->count; i++)
            note_accesses(arena, c, id, &plan->terms[node->first + i]);
    }
}

static void ask_of_operands(cutter *c, uint32_t node, const ql_term *term, ql_term_cut cut)
{
    for (ql_side side = QL_SIDE_A; side <= QL_SIDE_B; side++) {
        uint32_t operand = ql_operand_on(term, node, side).node;
        if (operand == QL_NONE)
            continue;
        int64_t asked = width_under(c, (access){.term = term, .out = node, .side = side}, cut);
        int64_t *width = &c->cuts[operand].width;
        *width = *width == UNDECIDED || *width == asked ? asked : WHOLE;
    }
}

/* All its readers have had their say. */
static void decide(cutter *c, uint32_t tensor)
{
    const ql_plan *plan = c->plan;
    int64_t width = suits_all_accesses(c, tensor, c->cuts[tensor].width) ? c->cuts[tensor].width : WHOLE;
    for (uint32_t link = tensor; link != QL_NONE; link = plan->nodes[link].base) {
        c->cuts[link].width = width;
        for (uint32_t i = 0; i < plan->nodes[link].count; i++) {
            const ql_term *term = &plan->terms[plan->nodes[link].first + i];
            c->cuts[link].terms[i] = plan->nodes[tensor].slot >= 0
                                         ? cut_of_root_term(c, link, term)
                                         : cut_for(c, (access){.term = term, .out = link}, width);
            ask_of_operands(c, link, term, c->cuts[link].terms[i]);
        }
    }
}

/* A root's term whose operands have both stayed whole gains nothing by a cut. */
static void drop_idle_cuts(cutter *c, uint32_t root)
{
    const ql_plan *plan = c->plan;
    for (uint32_t link = root; link != QL_NONE; link = plan->nodes[link].base) {
        for (uint32_t i = 0; i < plan->nodes[link].count; i++) {
            const ql_term *term = &plan->terms[plan->nodes[link].first + i];
            if (c->cuts[link].terms[i].width && !c->cuts[term->a.node].width && !c->cuts[term->b.node].width)
                c->cuts[link].terms[i].width = 0;
        }
    }
}

const ql_node_cut *ql_find_cuts(ql_arena *arena, const ql_plan *plan, ql_nodes roots, int64_t stripe_count)
{
    cutter c = {.plan = plan,
                .count = stripe_count,
                .cuts = QL_NEW(arena, ql_node_cut, plan->node_count),
                .first_access = QL_NEW(arena, uint32_t, plan->node_count)};
    find_tensors(arena, &c, roots);
    for (uint32_t id = (uint32_t)plan->node_count; id-- > 0;)
        if (c.cuts[id].tensor == id && plan->nodes[id].kind == QL_NODE_COMPUTED)
            decide(&c, id);
    QL_FOR_NODES (root, roots)
        drop_idle_cuts(&c, root);
    return c.cuts;
}
