#include "plan/algebra/expressions.h"

#include <string.h>

static uint32_t intern(ql_graph *graph, ql_expression wanted)
{
    uint64_t hash = ql_hash_step((uint64_t)wanted.operand[0] << 32 | wanted.operand[1],
                                 (uint64_t)wanted.detail << 3 | (uint64_t)wanted.kind << 1 | wanted.conjugates_second);
    ql_probe probe = ql_index_probe(graph->arena, &graph->index, hash);
    for (uint32_t id; (id = ql_index_next(&graph->index, &probe)) != QL_NONE;)
        if (!memcmp(&graph->nodes.items[id], &wanted, sizeof wanted))
            return id;
    ql_index_insert(&graph->index, &probe, (uint32_t)graph->nodes.count);
    QL_PUSH(graph->arena, &graph->nodes, wanted);
    return (uint32_t)graph->nodes.count - 1;
}

_Static_assert(sizeof(ql_expression) == 20, "expressions are compared as bytes, so they have no padding");

ql_use ql_graph_leaf(ql_graph *graph, uint32_t atom)
{
    const ql_atom *a = &graph->catalog->atoms.items[atom];
    ql_expression leaf = {
        .kind = QL_LEAF, .detail = atom, .form = a->form, .dependence = (uint8_t)a->dependence, .is_real = a->is_real};
    return ql_use_of(intern(graph, leaf));
}

/* Renumbers a view's axes as they appear. Gives their form, and the order back to the numbers that they had. */
static void number_view_axes(const ql_form *whole, ql_joint *joints, ql_form *form, uint8_t *back)
{
    for (int k = 0; k < whole->rank; k++) {
        if (joints[k] < 0)
            continue;
        int axis = 0;
        while (axis < form->rank && back[axis] != joints[k])
            axis++;
        form->group[axis] = (int8_t)(axis == form->rank ? whole->group[k] : 0);
        form->length[axis] = whole->length[k];
        form->rank += axis == form->rank;
        back[axis] = (uint8_t)joints[k];
        joints[k] = axis;
    }
}

ql_use ql_graph_view(ql_graph *graph, ql_use of, const ql_joint *joints)
{
    if (of.node == QL_NONE)
        return QL_ZERO;
    ql_axes *axes = &graph->catalog->axes;
    const ql_form *whole = ql_graph_form(graph, of.node);
    ql_joint own[QL_MAX_PLAN_AXES] = {0};
    for (int k = 0; k < whole->rank; k++)
        own[k] = joints[ql_order_of(axes, of.order)[k]];
    int sign = ql_sort_within_groups(own, whole->group, (int)whole->rank);
    if (!sign)
        return QL_ZERO;
    ql_form form = {0};
    uint8_t back[QL_MAX_PLAN_AXES] = {0};
    number_view_axes(whole, own, &form, back);
    ql_use use = {of.coefficient * sign, of.node, ql_order_id(axes, back, (int)form.rank), of.conjugated};
    if (form.rank == whole->rank)
        return use;
    const ql_expression *base = &graph->nodes.items[of.node];
    ql_expression view = {.kind = QL_VIEW,
                          .operand = {of.node},
                          .detail = ql_pattern_id(graph->catalog, own, (int)whole->rank),
                          .form = ql_form_id(axes, &form),
                          .dependence = base->dependence,
                          .is_real = base->is_real};
    use.node = intern(graph, view);
    return use;
}

ql_use ql_graph_product(ql_graph *graph, ql_use a, ql_use b, uint32_t pairing)
{
    if (a.node == QL_NONE || b.node == QL_NONE)
        return QL_ZERO;
    ql_axes *axes = &graph->catalog->axes;
    const uint32_t forms[] = {graph->nodes.items[a.node].form, graph->nodes.items[b.node].form};
    const uint32_t orders[] = {a.order, b.order};
    bool swap = a.node > b.node;
    ql_standard_product standard = ql_standardise_product(axes, pairing, forms, orders, swap);
    if (a.node == b.node) {
        ql_standard_product swapped = ql_standardise_product(axes, pairing, forms, orders, true);
        swap = swapped.pairing < standard.pairing;
        standard = swap ? swapped : standard;
    }
    const ql_use *first = swap ? &b : &a, *second = swap ? &a : &b;
    const ql_expression *x = &graph->nodes.items[first->node], *y = &graph->nodes.items[second->node];
    bool conjugated = x->is_real ? second->conjugated && !y->is_real : first->conjugated;
    ql_expression product = {.kind = QL_PRODUCT,
                             .operand = {first->node, second->node},
                             .detail = standard.pairing,
                             .form = standard.form,
                             .dependence = x->dependence | y->dependence,
                             .is_real = x->is_real && y->is_real,
                             .conjugates_second = !y->is_real && second->conjugated != conjugated};
    return (ql_use){a.coefficient * b.coefficient * standard.sign, intern(graph, product), standard.order, conjugated};
}

/* The terms as they look from one of them, which is then neither permuted nor conjugated. */
static void restate_terms(ql_graph *graph, ql_use pivot, ql_weights *out)
{
    ql_use undo = {1, 0, ql_order_inverse(&graph->catalog->axes, pivot.order), pivot.conjugated};
    out->count = 0;
    if (pivot.order == QL_IDENTITY && !pivot.conjugated) {
        QL_RESERVE(graph->arena, out, graph->terms.count);
        out->count = graph->terms.count;
        memcpy(out->items, graph->terms.items, out->count * sizeof *out->items);
        return;
    }
    QL_EACH (const ql_weight, term, &graph->terms)
        QL_PUSH(graph->arena, out,
                ql_use_weight(ql_use_reduced(graph, ql_use_within(graph, ql_weight_use(*term), undo))));
    ql_weights_tidy(graph->arena, out, 0);
}

/* Any order will do that a common factor does not change. */
static bool terms_come_first(const ql_weights *a, const ql_weights *b)
{
    for (size_t i = 0; i < a->count; i++)
        if (a->items[i].key != b->items[i].key)
            return a->items[i].key < b->items[i].key;
    for (size_t i = 1; i < a->count; i++) {
        ql_complex x = a->items[i].value / a->items[0].value, y = b->items[i].value / b->items[0].value;
        if (!ql_same_weight(x, y))
            return creal(x) + 0.75 * cimag(x) < creal(y) + 0.75 * cimag(y);
    }
    return false;
}

/* Leaves the least restatement in `least`, and returns its pivot: one of the terms with the oldest expression. */
static ql_use choose_pivot(ql_graph *graph)
{
    enum { MOST_PIVOTS = 12 };
    ql_use best = ql_weight_use(graph->terms.items[0]);
    restate_terms(graph, best, &graph->least);
    for (size_t i = 1; i < graph->terms.count && i < MOST_PIVOTS; i++) {
        ql_use pivot = ql_weight_use(graph->terms.items[i]);
        if (pivot.node != best.node)
            break;
        restate_terms(graph, pivot, &graph->trial);
        if (terms_come_first(&graph->trial, &graph->least)) {
            ql_weights held = graph->least;
            graph->least = graph->trial;
            graph->trial = held;
            best = pivot;
        }
    }
    return best;
}

/* A sum has a symmetry only if every term has just that one. */
static ql_expression describe_sum(ql_graph *graph)
{
    ql_expression sum = {.kind = QL_SUM};
    ql_form form = {0};
    QL_EACH (const ql_weight, weight, &graph->least) {
        ql_use term = ql_weight_use(*weight);
        const ql_form *own = ql_graph_form(graph, term.node);
        const uint8_t *to = ql_order_of(&graph->catalog->axes, term.order);
        sum.dependence |= graph->nodes.items[term.node].dependence;
        if (weight == graph->least.items)
            form = *own;
        for (int k = 0; k < own->rank; k++)
            if (form.group[to[k]] != own->group[k])
                memset(form.group, 0, sizeof form.group);
    }
    sum.form = ql_form_id(&graph->catalog->axes, &form);
    return sum;
}

ql_use ql_graph_sum(ql_graph *graph, const ql_use *terms, size_t count)
{
    graph->terms.count = 0;
    for (size_t i = 0; i < count; i++)
        if (terms[i].node != QL_NONE)
            QL_PUSH(graph->arena, &graph->terms, ql_use_weight(ql_use_reduced(graph, terms[i])));
    ql_weights_tidy(graph->arena, &graph->terms, 0);
    if (graph->terms.count < 2)
        return graph->terms.count ? ql_weight_use(graph->terms.items[0]) : QL_ZERO;
    ql_use use = choose_pivot(graph);
    ql_expression sum = describe_sum(graph);
    ql_complex scale;
    sum.detail = ql_direction(graph->arena, &graph->sums, (ql_vector){graph->least.items, graph->least.count}, &scale);
    return (ql_use){ql_conjugate_if(use.conjugated, scale), intern(graph, sum), use.order, use.conjugated};
}

int ql_graph_gamma_side(const ql_graph *graph, uint32_t product)
{
    const ql_expression *e = &graph->nodes.items[product];
    const ql_pairing *pairing = ql_pairing_of(&graph->catalog->axes, e->detail);
    for (int side = 0; side < 2; side++) {
        const ql_expression *operand = &graph->nodes.items[e->operand[side]];
        if (operand->kind == QL_LEAF && graph->catalog->atoms.items[operand->detail].is_gamma &&
            pairing->operand_rank[!side] == pairing->rank &&
            (pairing->index[side][0] < pairing->rank) != (pairing->index[side][1] < pairing->rank))
            return side;
    }
    return -1;
}

int ql_graph_packing_side(const ql_graph *graph, uint32_t product)
{
    for (int side = 0; side < 2; side++) {
        const ql_expression *operand = &graph->nodes.items[graph->nodes.items[product].operand[side]];
        if (operand->kind == QL_LEAF && graph->catalog->atoms.items[operand->detail].is_packing)
            return side;
    }
    return -1;
}

double ql_graph_products(const ql_graph *graph, uint32_t product)
{
    const ql_expression *e = &graph->nodes.items[product];
    const ql_pairing *pairing = ql_pairing_of(&graph->catalog->axes, e->detail);
    double products = ql_form_elements(ql_graph_form(graph, product));
    if (ql_graph_gamma_side(graph, product) >= 0)
        return products;
    int packing = ql_graph_packing_side(graph, product);
    if (packing >= 0)
        return fmax(products, ql_form_elements(ql_graph_form(graph, e->operand[!packing])));
    for (int k = 0; k < pairing->operand_rank[0]; k++)
        if (pairing->index[0][k] >= pairing->rank)
            products *= (double)ql_graph_form(graph, e->operand[0])->length[k];
    return products;
}
