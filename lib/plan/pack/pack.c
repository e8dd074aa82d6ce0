#include "plan/pack/pack.h"

#include "plan/expand/evaluate.h"
#include "plan/pack/choices.h"

enum { PACKED = QL_MAX_LOOPS }; /* The index on a packed axis. No product has it. */

static const ql_axis_pair WHOLE = {0, 0};

/* A tensor of the fresh graph. If it is packed, its last axis stands for the indices `pair`, of that length. */
typedef struct tensor {
    ql_indexed is;
    ql_axis_pair pair;
    int64_t length;
} tensor;

typedef struct packer {
    ql_arena *arena;
    const ql_graph *old;
    const ql_packing_choice *choices;
    ql_graph fresh;
    ql_use *values; /* Of each old node, in the form in which it is computed. */
    ql_uses terms, apart;
} packer;

static bool same_pair(ql_axis_pair a, ql_axis_pair b)
{
    return ql_is_pair(a) ? (a.j == b.j && a.k == b.k) || (a.j == b.k && a.k == b.j) : !ql_is_pair(b);
}

static int axis_with(const ql_indexed *x, uint32_t index)
{
    for (int axis = 0; axis < x->rank; axis++)
        if (x->index[axis] == index)
            return axis;
    return -1;
}

/* Indices, without a value, once a pair of them is packed. */
static ql_indexed packed_indices(const ql_indexed *whole, ql_axis_pair pair)
{
    ql_indexed packed = {0};
    for (int axis = 0; axis < whole->rank; axis++)
        if (!ql_is_pair(pair) || (whole->index[axis] != pair.j && whole->index[axis] != pair.k))
            packed.index[packed.rank++] = whole->index[axis];
    if (ql_is_pair(pair))
        packed.index[packed.rank++] = PACKED;
    return packed;
}

static ql_indexed indices_of(const packer *p, uint32_t node, const uint8_t *index)
{
    ql_indexed whole = {.rank = (int)ql_graph_form(p->old, node)->rank};
    for (int axis = 0; axis < whole.rank; axis++)
        whole.index[axis] = index[axis];
    return whole;
}

/* An old node as it is computed, with these indices on its axes. */
static tensor tensor_of(const packer *p, uint32_t node, const uint8_t *index)
{
    const ql_form *form = ql_graph_form(p->old, node);
    ql_axis_pair axes = p->choices[node].pair.j < form->rank ? p->choices[node].pair : WHOLE;
    ql_indexed whole = indices_of(p, node, index);
    tensor x = {.pair = {index[axes.j], index[axes.k]}, .length = form->length[axes.j]};
    x.is = packed_indices(&whole, x.pair);
    x.is.use = p->values[node];
    return x;
}

static ql_use multiply(packer *p, const ql_indexed *a, const ql_indexed *b, const ql_indexed *result)
{
    return ql_graph_product(&p->fresh, a->use, b->use, ql_pairing_for(&p->fresh.catalog->axes, a, b, result));
}

static ql_indexed packing(packer *p, ql_axis_pair pair, int64_t length)
{
    return (ql_indexed){
        ql_graph_leaf(&p->fresh, ql_catalog_packing(p->fresh.catalog, length)), 3, {PACKED, pair.j, pair.k}};
}

/* The same tensor packed over another pair, or whole. Only an antisymmetric one may be unpacked. */
static ql_indexed converted(packer *p, tensor x, ql_axis_pair pair, int64_t length)
{
    if (same_pair(x.pair, pair)) {
        x.is.use.coefficient *= ql_is_pair(pair) && pair.j != x.pair.j ? -1 : 1;
        return x.is;
    }
    ql_indexed whole = x.is;
    if (ql_is_pair(x.pair)) {
        ql_indexed e = packing(p, x.pair, x.length);
        whole.index[whole.rank - 1] = x.pair.j;
        whole.index[whole.rank++] = x.pair.k;
        whole.use = ql_use_scaled(multiply(p, &e, &x.is, &whole), 0.5);
    }
    if (!ql_is_pair(pair))
        return whole;
    ql_indexed e = packing(p, pair, length), packed = packed_indices(&whole, pair);
    packed.use = multiply(p, &e, &whole, &packed);
    return packed;
}

/* A use whose axes are in the order of `like`. */
static ql_use arranged(packer *p, const ql_indexed *x, const ql_indexed *like)
{
    uint8_t to[QL_MAX_PLAN_AXES] = {0};
    for (int axis = 0; axis < x->rank; axis++)
        to[axis] = (uint8_t)axis_with(like, x->index[axis]);
    return ql_use_within(&p->fresh, x->use, (ql_use){1, 0, ql_order_id(&p->fresh.catalog->axes, to, x->rank), false});
}

static const uint8_t *own_axes(const packer *p)
{
    return ql_order_of(&p->old->catalog->axes, QL_IDENTITY);
}

/* The same for `x` packed over `pair`, which are axes of the old node `like`. */
static ql_use in_form_of(packer *p, tensor x, uint32_t like, ql_axis_pair pair)
{
    ql_indexed whole = indices_of(p, like, own_axes(p)), wanted = packed_indices(&whole, pair);
    ql_indexed made = converted(p, x, pair, ql_graph_form(p->old, like)->length[pair.j]);
    return arranged(p, &made, &wanted);
}

static bool is_packed(const packer *p, uint32_t node)
{
    return ql_is_pair(p->choices[node].pair) && p->choices[node].pair.j < ql_graph_form(p->old, node)->rank;
}

static ql_use whole_of(packer *p, uint32_t node)
{
    return is_packed(p, node) ? in_form_of(p, tensor_of(p, node, own_axes(p)), node, WHOLE) : p->values[node];
}

static ql_use copy_product(packer *p, uint32_t node)
{
    const ql_expression *e = &p->old->nodes.items[node];
    const ql_pairing *pairing = ql_pairing_of(&p->old->catalog->axes, e->detail);
    ql_axis_pair pair = p->choices[node].pair;
    if (!ql_is_pair(pair)) {
        ql_use a = whole_of(p, e->operand[0]), b = whole_of(p, e->operand[1]);
        return ql_graph_product(&p->fresh, a, ql_use_conjugated_if(e->conjugates_second, b), e->detail);
    }
    ql_indexed operands[2], result = tensor_of(p, node, own_axes(p)).is;
    for (int side = 0; side < 2; side++) {
        uint32_t operand = e->operand[side];
        ql_indexed whole = indices_of(p, operand, pairing->index[side]);
        int axis = axis_with(&whole, pair.j);
        operands[side] = converted(p, tensor_of(p, operand, pairing->index[side]), axis < 0 ? WHOLE : pair,
                                   ql_graph_form(p->old, operand)->length[QL_MAX(axis, 0)]);
    }
    operands[1].use = ql_use_conjugated_if(e->conjugates_second, operands[1].use);
    return ql_use_scaled(multiply(p, &operands[0], &operands[1], &result), is_packed(p, node) ? 1 : 0.5);
}

static tensor term_of(const packer *p, ql_use term)
{
    tensor x = tensor_of(p, term.node, ql_order_of(&p->old->catalog->axes, term.order));
    x.is.use = ql_use_scaled(ql_use_conjugated_if(term.conjugated, x.is.use), term.coefficient);
    return x;
}

/* Takes the terms of `left` that are computed in the form of the last, and converts their sum once. */
static ql_use add_alike(packer *p, uint32_t sum, ql_uses *left)
{
    tensor all = term_of(p, left->items[left->count - 1]);
    size_t kept = 0;
    ql_uses alike = {0};
    QL_EACH (const ql_use, term, left) {
        tensor x = term_of(p, *term);
        if (!same_pair(x.pair, all.pair)) {
            left->items[kept++] = *term;
            continue;
        }
        ql_indexed turned = converted(p, x, all.pair, all.length);
        QL_PUSH(p->arena, &alike, arranged(p, &turned, &all.is));
    }
    left->count = kept;
    all.is.use = ql_graph_sum(&p->fresh, alike.items, alike.count);
    return in_form_of(p, all, sum, p->choices[sum].pair);
}

static ql_use copy_sum(packer *p, uint32_t node)
{
    ql_axis_pair pair = p->choices[node].pair;
    ql_vector terms = ql_graph_terms(p->old, node);
    p->terms.count = 0;
    for (size_t i = 0; i < terms.count; i++) {
        ql_use term = ql_weight_use(terms.items[i]);
        bool changes_as_often = p->old->nodes.items[term.node].dependence == p->old->nodes.items[node].dependence;
        if (!ql_is_pair(pair) && !is_packed(p, term.node))
            QL_PUSH(p->arena, &p->terms, ql_use_within(&p->fresh, p->values[term.node], term));
        else if (p->choices[term.node].users == 1 && changes_as_often && !same_pair(term_of(p, term).pair, pair))
            QL_PUSH(p->arena, &p->apart, term);
        else
            QL_PUSH(p->arena, &p->terms, in_form_of(p, term_of(p, term), node, pair));
    }
    while (p->apart.count)
        QL_PUSH(p->arena, &p->terms, add_alike(p, node, &p->apart));
    return ql_graph_sum(&p->fresh, p->terms.items, p->terms.count);
}

static ql_use copy(packer *p, uint32_t node)
{
    const ql_expression *e = &p->old->nodes.items[node];
    if (e->kind == QL_LEAF)
        return ql_graph_leaf(&p->fresh, e->detail);
    if (e->kind == QL_VIEW)
        return ql_graph_view(&p->fresh, whole_of(p, e->operand[0]), ql_pattern_of(p->old->catalog, e->detail));
    return e->kind == QL_PRODUCT ? copy_product(p, node) : copy_sum(p, node);
}

void ql_pack_pairs(ql_graph *graph, ql_outputs outputs)
{
    packer p = {.arena = ql_arena_child(graph->arena), .old = graph};
    p.choices = ql_choose_packing(p.arena, graph, outputs);
    if (!p.choices) {
        ql_arena_destroy(p.arena);
        return;
    }
    ql_index_release(&graph->index);
    p.fresh = (ql_graph){.arena = ql_arena_child(graph->catalog->arena), .catalog = graph->catalog};
    p.values = QL_NEW(p.arena, ql_use, graph->nodes.count);
    for (uint32_t node = 0; node < graph->nodes.count; node++)
        if (p.choices[node].users)
            p.values[node] = copy(&p, node);
    QL_EACH (ql_use, output, &outputs)
        if (output->node != QL_NONE)
            *output = ql_use_within(graph, whole_of(&p, output->node), *output);
    ql_arena_destroy(graph->arena);
    *graph = p.fresh;
}
