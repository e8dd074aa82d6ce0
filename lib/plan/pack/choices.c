/* Each expression is computed once, whole or packed over one pair, and converted for users that want it otherwise. It
 * may be computed packed if it is antisymmetric, or if all its users want just that packed form.
 *
 * A round first goes up the graph, and estimates what it would save a user to ask for each packed form. Then it goes
 * down, and each node chooses by what its users have asked for. An estimate counts on all users asking for the same,
 * so where they have not, the next round takes the node as it came out. */
#include "plan/pack/choices.h"

#include <string.h>

enum {
    MOST_AXES = 11, /* So that a word has a bit for each pair. */
    SHORTEST = 3,   /* Two values have one pair, and no axis has the length 1. */
    ROUNDS = 3
};

/* Moving an element, in multiply-adds. */
static const double MOVE = 2;

static const ql_axis_pair WHOLE = {0, 0};

typedef uint64_t pair_set;

typedef struct node_state {
    pair_set antisymmetric;
    size_t first_offer;
    /* What its users have asked for in this round. */
    pair_set wanted;
    bool is_wanted_whole;
    uint32_t packed_users;
    uint32_t settled_users; /* Those of the last round in which they disagreed, or 0. */
} node_state;

typedef struct chooser {
    const ql_graph *graph;
    node_state *state;
    ql_packing_choice *choices;
    /* For each node and pair: what one user pays for that packed form, less what it pays for the whole. */
    double *offers;
} chooser;

/* An operand, with the index or axis of its user that is on each of its axes. */
typedef struct operand {
    uint32_t node;
    const uint8_t *index;
    int rank;
} operand;

static int number_of(ql_axis_pair pair)
{
    int high = QL_MAX(pair.j, pair.k);
    return high * (high - 1) / 2 + QL_MIN(pair.j, pair.k);
}

static pair_set set_of(ql_axis_pair pair)
{
    return ql_is_pair(pair) ? (pair_set)1 << number_of(pair) : 0;
}

/* The axes of a node that may be packed: none if it has too many. */
static int axes_of(const chooser *c, uint32_t node)
{
    int64_t rank = ql_graph_form(c->graph, node)->rank;
    return rank <= MOST_AXES ? (int)rank : 0;
}

#define EACH_PAIR(pair, axes)                                                                                          \
    for (ql_axis_pair pair = {0, 1}; pair.k < (axes); pair = ++pair.j < pair.k ? pair : (ql_axis_pair){0, pair.k + 1})

static operand operand_of(const chooser *c, uint32_t node, size_t which)
{
    const ql_expression *e = &c->graph->nodes.items[node];
    const ql_axes *axes = &c->graph->catalog->axes;
    if (e->kind == QL_PRODUCT)
        return (operand){e->operand[which], ql_pairing_of(axes, e->detail)->index[which],
                         (int)ql_graph_form(c->graph, e->operand[which])->rank};
    ql_use term = ql_weight_use(ql_graph_terms(c->graph, node).items[which]);
    return (operand){term.node, ql_order_of(axes, term.order), (int)ql_graph_form(c->graph, node)->rank};
}

/* How many of the two indices the operand has. If both, gives their axes. */
static int find_axes(operand x, ql_axis_pair indices, ql_axis_pair *axes)
{
    const uint8_t *j = memchr(x.index, indices.j, (size_t)x.rank), *k = memchr(x.index, indices.k, (size_t)x.rank);
    *axes = j && k && x.rank <= MOST_AXES ? (ql_axis_pair){(uint8_t)(j - x.index), (uint8_t)(k - x.index)} : WHOLE;
    return (j != NULL) + (k != NULL);
}

static bool is_antisymmetric(const chooser *c, uint32_t node, ql_axis_pair axes)
{
    return (c->state[node].antisymmetric & set_of(axes)) != 0;
}

/* The operand of a product that has two of the result's axes to itself, or -1. */
static int side_with(const chooser *c, uint32_t product, ql_axis_pair pair, ql_axis_pair *axes)
{
    for (int side = 0; side < 2; side++)
        if (!find_axes(operand_of(c, product, !side), pair, axes) &&
            find_axes(operand_of(c, product, (size_t)side), pair, axes) && ql_is_pair(*axes))
            return side;
    return -1;
}

/* A form forgets a sum's symmetry unless all terms have just the same, so sums and products are worked out here.
 * Constants are left out: a spin matrix is cheaper as it is. */
static bool inherits_antisymmetry(const chooser *c, uint32_t node, ql_axis_pair pair)
{
    const ql_expression *e = &c->graph->nodes.items[node];
    const ql_form *form = ql_graph_form(c->graph, node);
    ql_axis_pair axes;
    if (e->kind == QL_PRODUCT) {
        int side = side_with(c, node, pair, &axes);
        return side >= 0 && is_antisymmetric(c, e->operand[side], axes);
    }
    if (e->kind != QL_SUM)
        return form->group[pair.j] < 0 && form->group[pair.j] == form->group[pair.k] &&
               form->length[pair.j] >= SHORTEST &&
               (e->kind == QL_VIEW ? c->state[e->operand[0]].antisymmetric != 0
                                   : !c->graph->catalog->atoms.items[e->detail].is_gamma);
    for (size_t i = ql_graph_operand_count(c->graph, node); i-- > 0;) {
        operand term = operand_of(c, node, i);
        find_axes(term, pair, &axes);
        if (!is_antisymmetric(c, term.node, axes))
            return false;
    }
    return true;
}

static double runs_of(const chooser *c, uint32_t node)
{
    return c->graph->catalog->runs[c->graph->nodes.items[node].dependence];
}

/* Of packing a node or unpacking it. */
static double conversion_cost(const chooser *c, uint32_t node)
{
    return 1.5 * MOVE * ql_form_elements(ql_graph_form(c->graph, node)) * runs_of(c, node);
}

/* What the node's own work falls by, with a pair of that length packed. */
static double own_saving(const chooser *c, uint32_t node, int64_t length)
{
    double work = c->graph->nodes.items[node].kind == QL_PRODUCT ? ql_graph_products(c->graph, node)
                                                                 : ql_form_elements(ql_graph_form(c->graph, node)) *
                                                                       (double)ql_graph_operand_count(c->graph, node);
    return (0.5 + 0.5 / (double)length) * work * runs_of(c, node);
}

/* The offer, mended by what other users have asked for so far. */
static double price_of(const chooser *c, uint32_t node, ql_axis_pair axes)
{
    const node_state *s = &c->state[node];
    double offer = c->offers[s->first_offer + (size_t)number_of(axes)];
    bool is_in_conflict = (s->is_wanted_whole || (s->wanted & ~set_of(axes))) && !is_antisymmetric(c, node, axes);
    if (s->wanted & set_of(axes))
        return is_in_conflict ? 0 : fmin(offer, 0);
    return is_in_conflict ? fmax(offer, conversion_cost(c, node) / c->choices[node].users) : offer;
}

/* What computing a node packed over two of its axes costs, less what computing it whole does. */
static double cost_of_packed(const chooser *c, uint32_t node, ql_axis_pair pair)
{
    const ql_expression *e = &c->graph->nodes.items[node];
    const ql_form *form = ql_graph_form(c->graph, node);
    if (e->kind < QL_PRODUCT || form->length[pair.j] != form->length[pair.k] || form->length[pair.j] < SHORTEST)
        return INFINITY;
    double cost = -own_saving(c, node, form->length[pair.j]);
    ql_axis_pair axes;
    if (e->kind == QL_PRODUCT) {
        int side = side_with(c, node, pair, &axes);
        return side < 0 ? INFINITY : cost + price_of(c, e->operand[side], axes);
    }
    for (size_t i = ql_graph_operand_count(c->graph, node); i-- > 0;) {
        operand term = operand_of(c, node, i);
        find_axes(term, pair, &axes);
        cost += price_of(c, term.node, axes);
    }
    return cost;
}

typedef struct option {
    ql_axis_pair pair;
    double cost;
} option;

static void consider(option *best, ql_axis_pair pair, double cost)
{
    if (cost < best->cost)
        *best = (option){pair, cost};
}

/* The best way to a node's whole form that needs no unpacking. */
static option best_whole(const chooser *c, uint32_t node)
{
    option best = {WHOLE, 0};
    if (c->graph->nodes.items[node].kind != QL_PRODUCT)
        return best;
    operand a = operand_of(c, node, 0), b = operand_of(c, node, 1);
    int64_t kept = ql_graph_form(c->graph, node)->rank;
    if (!c->state[a.node].antisymmetric && !c->state[b.node].antisymmetric)
        return best;
    EACH_PAIR (in_a, axes_of(c, a.node)) {
        ql_axis_pair summed = {a.index[in_a.j], a.index[in_a.k]}, in_b;
        find_axes(b, summed, &in_b);
        if (QL_MIN(summed.j, summed.k) >= kept && ql_is_pair(in_b) &&
            (is_antisymmetric(c, a.node, in_a) || is_antisymmetric(c, b.node, in_b)))
            consider(&best, summed,
                     price_of(c, a.node, in_a) + price_of(c, b.node, in_b) -
                         own_saving(c, node, ql_graph_form(c->graph, a.node)->length[in_a.j]));
    }
    return best;
}

/* The result's pair, or none for a product that is packed over summed indices. */
static ql_axis_pair result_pair(const chooser *c, uint32_t node)
{
    ql_axis_pair pair = c->choices[node].pair;
    return pair.j < ql_graph_form(c->graph, node)->rank ? pair : WHOLE;
}

static void make_offers(const chooser *c, uint32_t node)
{
    const node_state *s = &c->state[node];
    double *offers = c->offers + s->first_offer, conversion = conversion_cost(c, node);
    double whole = best_whole(c, node).cost;
    EACH_PAIR (pair, axes_of(c, node)) {
        offers[number_of(pair)] = cost_of_packed(c, node, pair);
        if (is_antisymmetric(c, node, pair))
            whole = fmin(whole, offers[number_of(pair)] + conversion);
    }
    EACH_PAIR (pair, axes_of(c, node)) {
        double *offer = &offers[number_of(pair)];
        if (s->settled_users)
            *offer = set_of(result_pair(c, node)) == set_of(pair) ? 0 : conversion / s->settled_users;
        else
            *offer = fmin(*offer - whole, conversion) / c->choices[node].users;
    }
}

/* Of giving its users their forms, if it is computed packed over `pair`. */
static double cost_of_conversions(const chooser *c, uint32_t node, ql_axis_pair pair)
{
    const node_state *s = &c->state[node];
    int others = __builtin_popcountll(s->wanted & ~set_of(pair));
    bool unpacks = ql_is_pair(pair) && (others || s->is_wanted_whole);
    return unpacks && !is_antisymmetric(c, node, pair) ? INFINITY : (others + unpacks) * conversion_cost(c, node);
}

static void ask(const chooser *c, uint32_t node, ql_axis_pair axes)
{
    node_state *s = &c->state[node];
    s->wanted |= set_of(axes);
    s->is_wanted_whole |= !ql_is_pair(axes);
    s->packed_users += ql_is_pair(axes);
}

/* Returns what the choice changes in the node's own work and conversions. */
static double choose(const chooser *c, uint32_t node)
{
    node_state *s = &c->state[node];
    option best = best_whole(c, node);
    best.cost += s->wanted ? cost_of_conversions(c, node, WHOLE) : 0;
    EACH_PAIR (pair, axes_of(c, node))
        if ((s->wanted | s->antisymmetric) & set_of(pair))
            consider(&best, pair, cost_of_conversions(c, node, pair) + cost_of_packed(c, node, pair));
    c->choices[node].pair = best.pair;

    int64_t length = 0;
    for (size_t i = ql_graph_operand_count(c->graph, node); i-- > 0;) {
        uint32_t below = ql_graph_operand(c->graph, node, i);
        ql_axis_pair axes = WHOLE;
        if (ql_is_pair(best.pair) && find_axes(operand_of(c, node, i), best.pair, &axes))
            length = ql_graph_form(c->graph, below)->length[axes.j];
        ask(c, below, axes);
    }
    if (!s->wanted && !length)
        return 0;
    if (s->wanted && (s->is_wanted_whole || (s->wanted & (s->wanted - 1))))
        s->settled_users = s->packed_users;
    return cost_of_conversions(c, node, result_pair(c, node)) - (length ? own_saving(c, node, length) : 0);
}

static double play_round(const chooser *c, ql_outputs outputs)
{
    uint32_t count = (uint32_t)c->graph->nodes.count;
    for (uint32_t node = 0; node < count; node++) {
        node_state *s = &c->state[node];
        s->wanted = s->packed_users = s->is_wanted_whole = 0;
        if (c->choices[node].users && axes_of(c, node) >= 2)
            make_offers(c, node);
    }
    QL_EACH (const ql_use, output, &outputs)
        if (output->node != QL_NONE)
            ask(c, output->node, WHOLE);
    double change = 0;
    for (uint32_t node = count; node-- > 0;)
        change += c->choices[node].users ? choose(c, node) : 0;
    return change;
}

static bool has_antisymmetric_atom(const ql_catalog *catalog)
{
    for (uint32_t atom = 0; atom < catalog->diagrams->tensor_count; atom++)
        for (int k = 0; k < ql_atom_form(catalog, atom)->rank; k++)
            if (ql_atom_form(catalog, atom)->group[k] < 0)
                return true;
    return false;
}

/* Counts users and finds antisymmetry. Returns how many offers there are. */
static size_t survey(const chooser *c, ql_outputs outputs)
{
    QL_EACH (const ql_use, output, &outputs)
        if (output->node != QL_NONE)
            c->choices[output->node].users++;
    for (uint32_t node = (uint32_t)c->graph->nodes.count; node-- > 0;)
        for (size_t i = c->choices[node].users ? ql_graph_operand_count(c->graph, node) : 0; i-- > 0;)
            c->choices[ql_graph_operand(c->graph, node, i)].users++;
    size_t offers = 0;
    for (uint32_t node = 0; node < c->graph->nodes.count; node++) {
        c->state[node].first_offer = offers;
        EACH_PAIR (pair, c->choices[node].users ? axes_of(c, node) : 0) {
            c->state[node].antisymmetric |= inherits_antisymmetry(c, node, pair) ? set_of(pair) : 0;
            offers++;
        }
    }
    return offers;
}

const ql_packing_choice *ql_choose_packing(ql_arena *arena, const ql_graph *graph, ql_outputs outputs)
{
    if (!has_antisymmetric_atom(graph->catalog))
        return NULL;
    size_t count = graph->nodes.count;
    chooser c = {graph, QL_NEW(arena, node_state, count), .choices = QL_NEW(arena, ql_packing_choice, count)};
    c.offers = QL_NEW(arena, double, survey(&c, outputs));
    ql_packing_choice *best = QL_NEW(arena, ql_packing_choice, count);
    double least = 0, last = 0;
    for (int round = 0; round < ROUNDS; round++) {
        double change = play_round(&c, outputs);
        if (change == last)
            break;
        if (change < least)
            least = change, memcpy(best, c.choices, count * sizeof *best);
        last = change;
    }
    return least < 0 ? best : NULL;
}
