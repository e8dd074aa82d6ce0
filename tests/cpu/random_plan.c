#include "random_plan.h"

#include "base/hash.h"

#include <string.h>

enum { BATCH = 1, ROWS = 2, COLUMNS = 4, DEPTH = 8, MOST_AXES = 12, SLICES = 2 };
enum { LEFT = BATCH | ROWS | DEPTH, RIGHT = BATCH | COLUMNS | DEPTH, RESULT = BATCH | ROWS | COLUMNS };

/* A node's axes in a random order, among them one that views slice. */
typedef struct placement {
    int64_t stride[MOST_AXES], slice_stride, slices, elements;
} placement;

typedef struct maker {
    ql_arena *arena;
    uint64_t random;
    int64_t length[MOST_AXES];
    int role[MOST_AXES], axis_count;
    QL_VEC(ql_node) nodes;
    QL_VEC(placement) placements;
    QL_VEC(ql_term) terms;
    QL_VEC(ql_loop) loops;
    QL_VEC(ql_complex) constants;
    ql_interner loop_lists;
    ql_ids first_loops;
} maker;

static uint32_t below(maker *m, size_t bound)
{
    return (uint32_t)(ql_random(&m->random) % bound);
}

static ql_complex random_number(maker *m)
{
    double re = ql_unit_interval(ql_random(&m->random)) - 0.5;
    return ql_complex_of(re, ql_unit_interval(ql_random(&m->random)) - 0.5);
}

static void add_axes(maker *m, const int64_t *lengths, int role)
{
    for (; *lengths; lengths++) {
        m->length[m->axis_count] = *lengths;
        m->role[m->axis_count++] = role;
    }
}

/* Half of all tensors keep the natural order, so that contiguous views are common too. */
static placement place(maker *m, int roles)
{
    int order[MOST_AXES + 1];
    for (int i = 0; i <= m->axis_count; i++)
        order[i] = i;
    for (int i = below(m, 2) ? m->axis_count : 0; i > 0; i--) {
        int other = (int)below(m, (size_t)i + 1);
        int moved = order[i];
        order[i] = order[other];
        order[other] = moved;
    }
    placement p = {.slices = 1 + below(m, SLICES), .elements = 1};
    for (int i = 0; i <= m->axis_count; i++) {
        if (order[i] == m->axis_count) {
            p.slice_stride = p.elements;
            p.elements *= p.slices;
        } else if (m->role[order[i]] & roles) {
            p.stride[order[i]] = p.elements;
            p.elements *= m->length[order[i]];
        }
    }
    return p;
}

static uint32_t add_node(maker *m, ql_node node, placement p)
{
    node.elements = p.elements;
    QL_PUSH(m->arena, &m->nodes, node);
    QL_PUSH(m->arena, &m->placements, p);
    return (uint32_t)m->nodes.count - 1;
}

static void add_leaf(maker *m, int roles)
{
    placement p = place(m, roles);
    ql_node leaf = {QL_NODE_CONSTANT, .first = (uint32_t)m->constants.count, .count = (uint32_t)p.elements,
                    .base = QL_NONE, .slot = -1};
    for (int64_t i = 0; i < p.elements; i++)
        QL_PUSH(m->arena, &m->constants, random_number(m));
    add_node(m, leaf, p);
}

static ql_operand view_of(maker *m, uint32_t node)
{
    if (node == QL_NONE)
        return (ql_operand){.node = QL_NONE};
    const placement *p = &m->placements.items[node];
    bool conjugated = below(m, 4) == 0;
    return (ql_operand){node, conjugated, below(m, (size_t)p->slices) * p->slice_stride};
}

/* Now and then two equal axes of the output change places, so that terms write the same elements in other orders. */
static void exchange_axes(maker *m, placement *out)
{
    uint32_t i = below(m, (size_t)m->axis_count);
    uint32_t j = below(m, (size_t)m->axis_count);
    if (out->stride[i] && out->stride[j] && m->length[i] == m->length[j]) {
        int64_t stride = out->stride[i];
        out->stride[i] = out->stride[j];
        out->stride[j] = stride;
    }
}

static void add_term(maker *m, placement out, int64_t slice, uint32_t a, uint32_t b, bool overwrites)
{
    ql_term term = {.offset = slice * out.slice_stride, .overwrites = overwrites};
    term.coefficient = below(m, 3) ? 2 * random_number(m) : 1;
    if (cimag(term.coefficient) > fabs(creal(term.coefficient))) /* The kernels have a path for real ones. */
        term.coefficient = creal(term.coefficient);
    term.a = view_of(m, a);
    term.b = view_of(m, b);
    exchange_axes(m, &out);
    ql_loop loops[MOST_AXES];
    for (int i = 0; i < m->axis_count; i++) {
        ql_loop loop = {m->length[i], out.stride[i], m->placements.items[a].stride[i],
                        b == QL_NONE ? 0 : m->placements.items[b].stride[i]};
        if (loop.out || loop.a)
            loops[term.loop_count++] = loop;
    }
    uint32_t id = ql_intern(m->arena, &m->loop_lists, loops, term.loop_count * sizeof *loops);
    if (id == m->first_loops.count) {
        QL_PUSH(m->arena, &m->first_loops, (uint32_t)m->loops.count);
        for (uint32_t i = 0; i < term.loop_count; i++)
            QL_PUSH(m->arena, &m->loops, loops[i]);
    }
    term.first_loop = m->first_loops.items[id];
    QL_PUSH(m->arena, &m->terms, term);
}

/* Terms multiply one of `as` by one of `bs`, or copy one of `copies`. Either kind may be missing. */
typedef struct choices {
    ql_ids as, bs, copies;
} choices;

static void add_some_term(maker *m, const placement *out, int64_t slice, const choices *from, bool overwrites)
{
    if (!from->as.count || (from->copies.count && below(m, 4) == 0)) {
        add_term(m, *out, slice, from->copies.items[below(m, from->copies.count)], QL_NONE, overwrites);
        return;
    }
    uint32_t a = from->as.items[below(m, from->as.count)];
    uint32_t b = from->bs.items[below(m, from->bs.count)];
    bool swapped = below(m, 4) == 0;
    add_term(m, *out, slice, swapped ? b : a, swapped ? a : b, overwrites);
}

/* A node, or a chain of them. Returns the last. */
static uint32_t add_chain(maker *m, int roles, const choices *from)
{
    placement p = place(m, roles);
    uint32_t base = QL_NONE;
    do {
        ql_node node = {QL_NODE_COMPUTED, .first = (uint32_t)m->terms.count, .base = base, .slot = -1};
        for (int64_t slice = 0; base == QL_NONE && slice < p.slices; slice++)
            add_some_term(m, &p, slice, from, true);
        for (uint32_t more = (base != QL_NONE) + below(m, from->as.count ? 2 : 7); more > 0; more--)
            add_some_term(m, &p, below(m, (size_t)p.slices), from, false);
        node.count = (uint32_t)m->terms.count - node.first;
        base = add_node(m, node, p);
    } while (below(m, 4) == 0);
    return base;
}

static int64_t mark_roots(maker *m)
{
    bool *used = QL_NEW(m->arena, bool, m->nodes.count);
    QL_EACH (ql_term, term, &m->terms) {
        used[term->a.node] = true;
        if (term->b.node != QL_NONE)
            used[term->b.node] = true;
    }
    QL_EACH (ql_node, node, &m->nodes)
        if (node->base != QL_NONE)
            used[node->base] = true;
    int64_t slots = 0;
    for (size_t i = 0; i < m->nodes.count; i++)
        if (!used[i] && m->nodes.items[i].kind == QL_NODE_COMPUTED) {
            m->nodes.items[i].slot = slots;
            slots += m->nodes.items[i].elements;
        }
    return slots;
}

ql_plan random_plan(ql_arena *arena, const plan_recipe *recipe)
{
    maker m = {.arena = arena, .random = recipe->seed};
    add_axes(&m, recipe->rows, ROWS);
    add_axes(&m, recipe->depth, DEPTH);
    add_axes(&m, recipe->columns, COLUMNS);
    add_axes(&m, recipe->batch, BATCH);
    choices products = {0};
    for (int i = 0; i < recipe->operands; i++) {
        QL_PUSH(arena, &products.as, (uint32_t)m.nodes.count);
        add_leaf(&m, LEFT);
        QL_PUSH(arena, &products.bs, (uint32_t)m.nodes.count);
        add_leaf(&m, RIGHT);
    }
    int left[] = {recipe->products, recipe->sums, recipe->traces};
    while (left[0] + left[1] + left[2] > 0) {
        int turn = products.copies.count ? (int)below(&m, (size_t)left[0] + (size_t)left[1] + (size_t)left[2]) : 0;
        int kind = (turn >= left[0]) + (turn >= left[0] + left[1]);
        choices sums = {.copies = products.copies};
        choices traces = {.as = products.copies, .bs = products.copies};
        const choices *from[] = {&products, &sums, &traces};
        uint32_t node = add_chain(&m, kind == 2 ? 0 : RESULT, from[kind]);
        if (kind != 2)
            QL_PUSH(arena, &products.copies, node);
        left[kind]--;
    }
    return (ql_plan){.slot_count = mark_roots(&m),
                     .constants = m.constants.items,
                     .loops = m.loops.items,
                     .terms = m.terms.items,
                     .nodes = m.nodes.items,
                     .node_count = m.nodes.count};
}

static ql_complex read_operand(ql_complex *const *values, ql_operand operand, int64_t offset)
{
    if (operand.node == QL_NONE)
        return 1;
    ql_complex value = values[operand.node][operand.offset + offset];
    return operand.conjugated ? conj(value) : value;
}

/* Fresh memory is zero, so every term simply adds. */
static void add_plainly(const ql_term *term, const ql_loop *loops, ql_complex *const *values, ql_complex *out)
{
    int64_t index[QL_MAX_LOOPS] = {0};
    ql_loop at = {0};
    for (uint32_t i = 0; i < term->loop_count || i == 0;) {
        out[term->offset + at.out] +=
            term->coefficient * read_operand(values, term->a, at.a) * read_operand(values, term->b, at.b);
        if (term->loop_count == 0)
            return;
        for (i = 0; i < term->loop_count; i++) {
            const ql_loop *loop = &loops[term->first_loop + i];
            int64_t step = index[i] + 1 < loop->length ? 1 : -index[i];
            index[i] += step;
            at = (ql_loop){0, at.out + step * loop->out, at.a + step * loop->a, at.b + step * loop->b};
            if (step == 1)
                break;
        }
    }
}

ql_complex **evaluate_plainly(ql_arena *arena, const ql_plan *plan)
{
    ql_complex **values = QL_NEW(arena, ql_complex *, plan->node_count);
    for (size_t i = 0; i < plan->node_count; i++) {
        const ql_node *node = &plan->nodes[i];
        size_t elements = (size_t)node->elements;
        if (node->kind == QL_NODE_CONSTANT) {
            values[i] = QL_COPY(arena, plan->constants + node->first, elements);
            continue;
        }
        values[i] =
            node->base == QL_NONE ? QL_NEW(arena, ql_complex, elements) : QL_COPY(arena, values[node->base], elements);
        for (uint32_t term = node->first; term < node->first + node->count; term++)
            add_plainly(&plan->terms[term], plan->loops, values, values[i]);
    }
    return values;
}
