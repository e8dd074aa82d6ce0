#include "plan/emit/writer.h"

#include "plan/emit/triangle.h"

#include <string.h>

/* Of one link of a sum. One pass over more operands saves little, and keeps them all in memory until the last
 * is made. */
enum { MOST_TERMS = 16 };

/* A tensor as it lies in a node of the plan. */
typedef struct strided {
    ql_operand operand;
    int64_t stride[QL_MAX_PLAN_AXES];
} strided;

/* Row-major, with the axes in the places that `layout` gives them. */
static void find_strides(const ql_axes *axes, const ql_form *form, uint32_t layout, int64_t *stride)
{
    const uint8_t *place = ql_order_of(axes, layout);
    for (int k = 0; k < form->rank; k++) {
        stride[k] = 1;
        for (int other = 0; other < form->rank; other++)
            stride[k] *= place[other] > place[k] ? form->length[other] : 1;
    }
}

static strided locate(const ql_plan_writer *w, uint32_t expression, bool conjugated)
{
    const ql_graph *graph = w->graph;
    const ql_expression *e = &graph->nodes.items[expression];
    strided found = {.operand = {w->node_of[expression], conjugated && !e->is_real, 0}};
    if (e->kind != QL_VIEW) {
        find_strides(&graph->catalog->axes, ql_graph_form(graph, expression), w->layouts[expression], found.stride);
        return found;
    }
    strided whole = locate(w, e->operand[0], conjugated);
    const ql_joint *joints = ql_pattern_of(graph->catalog, e->detail);
    found.operand = whole.operand;
    for (int k = 0; k < ql_graph_form(graph, e->operand[0])->rank; k++)
        if (joints[k] < 0)
            found.operand.offset += QL_COMPONENT(joints[k]) * whole.stride[k];
        else
            found.stride[joints[k]] += whole.stride[k];
    return found;
}

static int slowest_first(const void *left, const void *right)
{
    const ql_loop *a = left, *b = right;
    return a->out != b->out ? QL_COMPARE(b->out, a->out)
           : a->a != b->a   ? QL_COMPARE(b->a, a->a)
                            : QL_COMPARE(b->b, a->b);
}

/* Joins the loops that run on from each other in every operand. */
static void add_term(ql_plan_writer *w, ql_term term, const ql_loop *given, int count)
{
    ql_loop sorted[QL_MAX_LOOPS], loops[QL_MAX_LOOPS];
    for (int k = 0; k < count; k++)
        sorted[k] = given[k];
    ql_sort(sorted, (size_t)count, sizeof *sorted, slowest_first);
    uint32_t kept = 0;
    for (const ql_loop *next = sorted; next < sorted + count; next++) {
        const ql_loop *last = kept ? &loops[kept - 1] : NULL;
        if (last && last->out == next->out * next->length && last->a == next->a * next->length &&
            last->b == next->b * next->length)
            loops[kept - 1] = (ql_loop){last->length * next->length, next->out, next->a, next->b};
        else if (next->length > 1)
            loops[kept++] = *next;
    }
    uint32_t nest = ql_intern(w->graph->arena, &w->nests, loops, kept * sizeof *loops);
    if (nest == w->nest_starts.count) {
        QL_PUSH(w->graph->arena, &w->nest_starts, (uint32_t)w->loops.count);
        for (uint32_t k = 0; k < kept; k++)
            QL_PUSH(w->arena, &w->loops, loops[k]);
    }
    term.first_loop = w->nest_starts.items[nest];
    term.loop_count = kept;
    QL_PUSH(w->arena, &w->terms, term);
}

static void add_copy(ql_plan_writer *w, ql_use use, const int64_t *out, bool overwrites)
{
    const ql_form *form = ql_graph_form(w->graph, use.node);
    const uint8_t *to = ql_order_of(&w->graph->catalog->axes, use.order);
    strided a = locate(w, use.node, use.conjugated);
    ql_loop loops[QL_MAX_PLAN_AXES];
    for (int k = 0; k < form->rank; k++)
        loops[k] = (ql_loop){form->length[k], out[to[k]], a.stride[k], 0};
    ql_term term = {.coefficient = use.coefficient, .a = a.operand, .b = {.node = QL_NONE}, .overwrites = overwrites};
    add_term(w, term, loops, (int)form->rank);
}

/* Fills in one operand's part of the loops, which are numbered as the pairing's indices. Returns the operand. */
static ql_operand enter_operand(const ql_plan_writer *w, ql_use product, int side, bool is_b, ql_loop *loops)
{
    const ql_expression *e = &w->graph->nodes.items[product.node];
    const ql_pairing *pairing = ql_pairing_of(&w->graph->catalog->axes, e->detail);
    strided found = locate(w, e->operand[side], product.conjugated != (side && e->conjugates_second));
    for (int k = 0; k < pairing->operand_rank[side]; k++) {
        ql_loop *loop = &loops[pairing->index[side][k]];
        loop->length = ql_graph_form(w->graph, e->operand[side])->length[k];
        *(is_b ? &loop->b : &loop->a) = found.stride[k];
    }
    return found.operand;
}

/* One scaled copy of a slice for each entry of the matrix. */
static void add_gamma_product(ql_plan_writer *w, ql_use use, int side, ql_term term, ql_loop *loops)
{
    const ql_expression *e = &w->graph->nodes.items[use.node];
    const ql_pairing *pairing = ql_pairing_of(&w->graph->catalog->axes, e->detail);
    const ql_complex *values = w->graph->catalog->atoms.items[w->graph->nodes.items[e->operand[side]].detail].values;
    ql_operand a = enter_operand(w, use, !side, false, loops);
    const ql_loop row = loops[pairing->index[side][0]], column = loops[pairing->index[side][1]];
    int64_t n = ql_graph_form(w->graph, e->operand[side])->length[0];
    loops[pairing->index[side][0]].length = loops[pairing->index[side][1]].length = 0;
    for (int64_t i = 0; i < n * n; i++) {
        if (values[i] == 0)
            continue;
        term.coefficient =
            use.coefficient * ql_conjugate_if(use.conjugated != (side && e->conjugates_second), values[i]);
        term.offset = i / n * row.out + i % n * column.out;
        term.a = a;
        term.a.offset += i / n * row.a + i % n * column.a;
        add_term(w, term, loops, pairing->rank + 1);
    }
}

/* A product with the constant E[p,j,k], as the copies of triangle.h. */
static void add_packing_product(ql_plan_writer *w, ql_use use, int side, ql_term whole, ql_loop *loops)
{
    const ql_expression *e = &w->graph->nodes.items[use.node];
    const ql_pairing *pairing = ql_pairing_of(&w->graph->catalog->axes, e->detail);
    const ql_form *operand = ql_graph_form(w->graph, e->operand[!side]);
    const uint8_t *own = pairing->index[side];
    whole.a = enter_operand(w, use, !side, false, loops);
    ql_loop nest[QL_MAX_LOOPS];
    int count = QL_TRIANGLE_LOOPS, groups[3] = {0};
    for (int axis = 0; axis < operand->rank; axis++) {
        const uint8_t *on_constant = memchr(own, pairing->index[!side][axis], QL_COUNT(groups));
        if (on_constant)
            groups[on_constant - own] = (int)operand->group[axis];
        else
            nest[count++] = loops[pairing->index[!side][axis]];
    }
    const ql_triangle triangle = {.n = ql_graph_form(w->graph, e->operand[side])->length[1],
                                  .packed = loops[own[0]].out + loops[own[0]].a,
                                  .j = loops[own[1]].out + loops[own[1]].a,
                                  .k = loops[own[2]].out + loops[own[2]].a,
                                  .unpacks = own[0] >= pairing->rank,
                                  .is_antisymmetric = groups[1] < 0 && groups[1] == groups[2]};
    ql_triangle_copy copies[QL_MOST_TRIANGLE_COPIES];
    for (const ql_triangle_copy *c = copies, *end = c + ql_triangle_copies(&triangle, copies); c < end; c++) {
        ql_term term = whole;
        term.coefficient *= c->factor;
        term.overwrites &= c->is_first;
        term.offset += c->start.out;
        term.a.offset += c->start.a;
        memcpy(nest, c->loops, sizeof c->loops);
        if (c->factor || term.overwrites)
            add_term(w, term, nest, count);
    }
}

static void add_product(ql_plan_writer *w, ql_use use, const int64_t *out, bool overwrites)
{
    const ql_axes *axes = &w->graph->catalog->axes;
    const ql_pairing *pairing = ql_pairing_of(axes, w->graph->nodes.items[use.node].detail);
    ql_loop loops[QL_MAX_LOOPS] = {0};
    for (int k = 0; k < pairing->rank; k++)
        loops[k].out = out[ql_order_of(axes, use.order)[k]];
    ql_term term = {.coefficient = use.coefficient, .b = {.node = QL_NONE}, .overwrites = overwrites};
    int gamma = ql_graph_gamma_side(w->graph, use.node);
    if (gamma >= 0) {
        add_gamma_product(w, use, gamma, term, loops);
        return;
    }
    int constant = ql_graph_packing_side(w->graph, use.node);
    if (constant >= 0) {
        add_packing_product(w, use, constant, term, loops);
        return;
    }
    term.a = enter_operand(w, use, 0, false, loops);
    term.b = enter_operand(w, use, 1, true, loops);
    int count = 0;
    while (count < QL_MAX_LOOPS && loops[count].length)
        count++;
    add_term(w, term, loops, count);
}

/* Lists the terms of a use, looking through the sums that have no node. `own` is the expression being written. */
static void flatten(ql_plan_writer *w, ql_use whole, uint32_t own)
{
    const ql_graph *graph = w->graph;
    w->flat.count = 0;
    QL_PUSH(graph->arena, &w->pending, whole);
    while (w->pending.count) {
        ql_use use = w->pending.items[--w->pending.count];
        if (graph->nodes.items[use.node].kind != QL_SUM || (use.node != own && !w->usage[use.node].is_inlined)) {
            QL_PUSH(graph->arena, &w->flat, use);
            continue;
        }
        ql_vector terms = ql_graph_terms(graph, use.node);
        for (size_t i = terms.count; i-- > 0;)
            QL_PUSH(graph->arena, &w->pending, ql_use_within(graph, ql_weight_use(terms.items[i]), use));
    }
}

static void add_node(ql_plan_writer *w, ql_node node, const char *name)
{
    QL_PUSH(w->arena, &w->nodes, node);
    QL_PUSH(w->arena, &w->names, name);
}

static double elements_read(const ql_plan_writer *w, const ql_term *term)
{
    return (double)w->nodes.items[term->a.node].elements +
           (term->b.node == QL_NONE ? 0 : (double)w->nodes.items[term->b.node].elements);
}

/* Writes a use as a chain of nodes, and returns the last. */
static uint32_t write_chain(ql_plan_writer *w, ql_use use, uint32_t own, const int64_t *out)
{
    ql_node link = {.kind = QL_NODE_COMPUTED,
                    .dependence = w->graph->nodes.items[use.node].dependence,
                    .elements = 1,
                    .first = (uint32_t)w->terms.count,
                    .base = QL_NONE,
                    .slot = -1};
    for (int k = 0; k < ql_graph_form(w->graph, use.node)->rank; k++)
        link.elements *= ql_graph_form(w->graph, use.node)->length[k];
    flatten(w, use, own);
    double footprint = (double)link.elements;
    int members = 0;
    QL_EACH (const ql_use, term, &w->flat) {
        uint32_t start = (uint32_t)w->terms.count;
        bool is_computed_here = term->node == own || w->usage[term->node].is_inlined;
        (is_computed_here ? add_product : add_copy)(w, *term, out, term == w->flat.items);
        double read = elements_read(w, &w->terms.items[start]);
        if (members == MOST_TERMS || (members && footprint + read > w->footprint)) {
            add_node(w, link, NULL);
            link.base = (uint32_t)w->nodes.count - 1;
            link.first = start;
            footprint = (double)link.elements;
            members = 0;
        }
        link.count = (uint32_t)w->terms.count - link.first;
        footprint += read;
        members++;
    }
    add_node(w, link, NULL);
    return (uint32_t)w->nodes.count - 1;
}

uint32_t ql_write_keys(ql_plan_writer *w, const ql_tensor *tensor)
{
    uint32_t first = (uint32_t)w->leaf_keys.count;
    for (size_t k = 0; k < tensor->key_count; k++)
        QL_PUSH(w->arena, &w->leaf_keys, tensor->keys[k]);
    return first;
}

static uint32_t write_leaf(ql_plan_writer *w, const ql_atom *atom)
{
    const ql_tensor *tensor = atom->tensor;
    ql_node leaf = {.dependence = atom->dependence, .base = QL_NONE, .slot = -1};
    leaf.elements = tensor ? ql_shape_elements(&tensor->shape)
                           : (int64_t)ql_form_elements(ql_form_of(&w->graph->catalog->axes, atom->form));
    if (atom->values) {
        leaf.kind = QL_NODE_CONSTANT;
        leaf.first = (uint32_t)w->constants.count;
        leaf.count = (uint32_t)leaf.elements;
        for (int64_t i = 0; i < leaf.elements; i++)
            QL_PUSH(w->arena, &w->constants, atom->values[i]);
    } else if (tensor) {
        leaf.kind = tensor->kind == QL_TENSOR_SIGN ? QL_NODE_SIGN : QL_NODE_STORED;
        leaf.first = ql_write_keys(w, tensor);
        leaf.count = (uint32_t)tensor->key_count;
        leaf.entry = tensor->entry;
    }
    add_node(w, leaf, tensor ? tensor->name : "constant");
    return (uint32_t)w->nodes.count - 1;
}

void ql_write_expression(ql_plan_writer *w, uint32_t expression)
{
    const ql_graph *graph = w->graph;
    const ql_expression *e = &graph->nodes.items[expression];
    if (e->kind == QL_LEAF) {
        w->node_of[expression] = write_leaf(w, &graph->catalog->atoms.items[e->detail]);
    } else if (e->kind != QL_VIEW) {
        int64_t out[QL_MAX_PLAN_AXES] = {0};
        find_strides(&graph->catalog->axes, ql_graph_form(graph, expression), w->layouts[expression], out);
        w->node_of[expression] = write_chain(w, ql_use_of(expression), expression, out);
    }
}

int64_t ql_write_root(ql_plan_writer *w, ql_use use, int64_t slot)
{
    const ql_axes *axes = &w->graph->catalog->axes;
    const ql_form *form = ql_graph_form(w->graph, use.node);
    int64_t own[QL_MAX_PLAN_AXES] = {0}, out[QL_MAX_PLAN_AXES] = {0};
    find_strides(axes, form, use.order, own);
    for (int k = 0; k < form->rank; k++)
        out[ql_order_of(axes, use.order)[k]] = own[k];
    uint32_t root = write_chain(w, use, QL_NONE, out);
    w->nodes.items[root].slot = slot;
    return w->nodes.items[root].elements;
}
