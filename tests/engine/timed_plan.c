#include "timed_plan.h"

#include "base/hash.h"
#include "tests/cpu/random_plan.h"

#include <math.h>

enum { SOURCE_KEY, SINK_KEY };
static const ql_key KEYS[] = {
    [SOURCE_KEY] = {.source = 1, .dividend = QL_NONE, .rest = QL_NONE, .is_time = true},
    [SINK_KEY] = {.source = 1, .separation = 1, .dividend = QL_NONE, .rest = QL_NONE, .is_time = true},
};
static const uint32_t LEAF_KEYS[] = {SOURCE_KEY, SINK_KEY};

typedef struct maker {
    ql_arena *arena;
    const int64_t *lengths;
    uint64_t random;
    QL_VEC(ql_node) nodes;
    QL_VEC(ql_term) terms;
    QL_VEC(ql_loop) loops;
    QL_VEC(ql_complex) constants;
    ql_ids matrices[QL_ON_PAIR + 1][2][2]; /* By dependence, rows and columns. */
    uint32_t sign;
    ql_interner loop_lists;
    ql_ids first_loops;
} maker;

static uint32_t below(maker *m, size_t bound)
{
    return (uint32_t)(ql_random(&m->random) % bound);
}

static ql_complex number_from(uint64_t *state)
{
    double real = 2 * ql_unit_interval(ql_random(state)) - 1;
    return ql_complex_of(real, 2 * ql_unit_interval(ql_random(state)) - 1);
}

static uint32_t add_node(maker *m, ql_node node)
{
    node.slot = -1;
    QL_PUSH(m->arena, &m->nodes, node);
    return (uint32_t)m->nodes.count - 1;
}

static void add_leaf(maker *m, ql_dependence dependence, int rows, int columns)
{
    ql_node leaf = {
        .kind = QL_NODE_STORED,
        .dependence = dependence,
        .elements = m->lengths[rows] * m->lengths[columns],
        .first = dependence == QL_ON_SINK,
        .count = (dependence + 1) / 2,
        .entry = (uint32_t)m->nodes.count,
        .base = QL_NONE,
    };
    if (dependence == QL_ON_NOTHING && below(m, 2)) {
        leaf.kind = QL_NODE_CONSTANT;
        leaf.first = (uint32_t)m->constants.count;
        leaf.count = (uint32_t)leaf.elements;
        for (uint32_t i = 0; i < leaf.count; i++)
            QL_PUSH(m->arena, &m->constants, number_from(&m->random));
    }
    uint32_t node = add_node(m, leaf);
    QL_PUSH(m->arena, &m->matrices[dependence][rows][columns], node);
}

/* A matrix that depends on no more than `dependence`, or on just that. Recent ones are the likeliest. */
static ql_operand pick(maker *m, ql_dependence dependence, bool exactly, int rows, int columns)
{
    const ql_ids *from = &m->matrices[exactly ? dependence : dependence & below(m, 4)][rows][columns];
    size_t back = below(m, below(m, 2) ? from->count : QL_MIN(from->count, 3));
    return (ql_operand){from->items[from->count - 1 - back], below(m, 4) == 0, 0};
}

static void add_term(maker *m, ql_term term, const ql_loop *loops)
{
    uint32_t id = ql_intern(m->arena, &m->loop_lists, loops, term.loop_count * sizeof *loops);
    if (id == m->first_loops.count) {
        QL_PUSH(m->arena, &m->first_loops, (uint32_t)m->loops.count);
        for (uint32_t i = 0; i < term.loop_count; i++)
            QL_PUSH(m->arena, &m->loops, loops[i]);
    }
    term.first_loop = m->first_loops.items[id];
    QL_PUSH(m->arena, &m->terms, term);
}

/* A product, a transposed copy, or a copy times the sign. Their coefficients keep the elements near 1. */
static void add_matrix_term(maker *m, ql_dependence dependence, int rows, int columns, bool is_first)
{
    int64_t r = m->lengths[rows], c = m->lengths[columns];
    ql_term term = {.coefficient = number_from(&m->random), .b.node = QL_NONE, .loop_count = 2, .overwrites = is_first};
    uint32_t kind = below(m, 8);
    if (kind < 2) {
        term.a = pick(m, dependence, is_first, columns, rows);
        add_term(m, term, (ql_loop[]){{r, c, 1, 0}, {c, 1, r, 0}});
    } else if (kind == 2 && dependence == QL_ON_PAIR) {
        term.a = pick(m, dependence, false, rows, columns);
        term.b.node = m->sign;
        term.loop_count = 1;
        add_term(m, term, (ql_loop[]){{r * c, 1, 1, 0}});
    } else {
        int depth = (int)below(m, 2);
        int64_t d = m->lengths[depth];
        term.coefficient /= sqrt((double)d);
        term.a = pick(m, dependence, is_first, rows, depth);
        term.b = pick(m, dependence, false, depth, columns);
        term.loop_count = 3;
        add_term(m, term, (ql_loop[]){{r, c, d, 0}, {c, 1, 0, 1}, {d, 0, 1, c}});
    }
}

static void add_matrix(maker *m, ql_dependence dependence, int rows, int columns)
{
    uint32_t node = QL_NONE;
    do {
        ql_node link = {
            QL_NODE_COMPUTED,       dependence,  m->lengths[rows] * m->lengths[columns], (uint32_t)m->terms.count,
            1 + (below(m, 4) == 0), .base = node};
        for (uint32_t i = 0; i < link.count; i++)
            add_matrix_term(m, dependence, rows, columns, node == QL_NONE && i == 0);
        node = add_node(m, link);
    } while (below(m, 5) == 0);
    QL_PUSH(m->arena, &m->matrices[dependence][rows][columns], node);
}

static void add_trace(maker *m, ql_dependence dependence, ql_operand a, int rows, int columns)
{
    int64_t r = m->lengths[rows], c = m->lengths[columns];
    add_node(m, (ql_node){QL_NODE_COMPUTED, dependence, 1, (uint32_t)m->terms.count, 1, .base = QL_NONE});
    ql_term term = {1 / sqrt((double)(r * c)), a, pick(m, dependence, true, columns, rows), .loop_count = 2,
                    .overwrites = true};
    add_term(m, term, (ql_loop[]){{r, 0, c, 1}, {c, 0, 1, r}});
}

static ql_dependence some_dependence(maker *m)
{
    return below(m, 3) ? (ql_dependence)below(m, 4) : QL_ON_PAIR;
}

static bool *find_used(maker *m)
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
    return used;
}

/* Every leaf gets a use, and so do most other matrices. The rest are roots themselves. */
static void use_the_unused(maker *m)
{
    const bool *used = find_used(m);
    for (int kind = 0; kind < 16; kind++) {
        int rows = kind / 2 % 2, columns = kind % 2;
        QL_EACH (uint32_t, node, &m->matrices[kind / 4][rows][columns])
            if (!used[*node] && (m->nodes.items[*node].kind != QL_NODE_COMPUTED || below(m, 8)))
                add_trace(m, kind / 4 | some_dependence(m), (ql_operand){.node = *node}, rows, columns);
    }
    add_node(m, (ql_node){QL_NODE_COMPUTED, QL_ON_PAIR, 1, (uint32_t)m->terms.count, 1, .base = QL_NONE});
    add_term(m, (ql_term){2, {.node = m->sign}, {.node = QL_NONE}, .overwrites = true}, m->loops.items);
}

ql_plan timed_plan(ql_arena *arena, const timed_recipe *recipe)
{
    maker m = {.arena = arena, .lengths = recipe->lengths, .random = recipe->seed};
    m.sign = add_node(&m, (ql_node){QL_NODE_SIGN, QL_ON_PAIR, 1, SINK_KEY, 1, .base = QL_NONE});
    for (int i = 0; i < QL_MAX(recipe->leaves, 16); i++)
        add_leaf(&m, (ql_dependence)(i % 4), i / 4 % 2, i / 8 % 2);
    for (int i = 0; i < recipe->nodes; i++) {
        int rows = (int)below(&m, 2), columns = (int)below(&m, 2);
        ql_dependence dependence = some_dependence(&m);
        if (below(&m, 3))
            add_matrix(&m, dependence, rows, columns);
        else
            add_trace(&m, dependence, pick(&m, dependence, false, rows, columns), rows, columns);
    }
    use_the_unused(&m);
    ql_plan plan = {
        .times = recipe->times,
        .keys = KEYS,
        .leaf_keys = LEAF_KEYS,
        .constants = m.constants.items,
        .loops = m.loops.items,
        .terms = m.terms.items,
        .nodes = m.nodes.items,
        .loop_count = m.loops.count,
        .term_count = m.terms.count,
        .node_count = m.nodes.count,
    };
    const bool *used = find_used(&m);
    for (size_t i = 0; i < m.nodes.count; i++) {
        if (!used[i]) {
            m.nodes.items[i].slot = plan.slot_count;
            plan.slot_count += m.nodes.items[i].elements;
        }
    }
    return plan;
}

/* An entry is a node. */
static ql_status read_tensor(void *context, uint32_t entry, const ql_key_value *keys, ql_precision precision,
                             int exponent, void *out, ql_error *err)
{
    (void)exponent;
    timed_store *store = context;
    const ql_node *leaf = &store->plan->nodes[entry];
    if (store->before_read)
        store->before_read(store->context, keys, (int)leaf->count);
    store->reads++;
    uint64_t state = ql_mix(entry);
    for (uint32_t i = 0; i < leaf->count; i++) {
        if (keys[i].value == store->missing_time)
            return ql_fail_at(err, ((ql_place){"job.yaml", 3, 5}), "no tensor at time %d", (int)keys[i].value);
        state = ql_hash_step(state, (uint64_t)keys[i].value);
    }
    for (int64_t i = 0; i < leaf->elements; i++) {
        if (precision == QL_SINGLE)
            ((float complex *)out)[i] = (float complex)number_from(&state);
        else
            ((ql_complex *)out)[i] = number_from(&state);
    }
    return QL_OK;
}

ql_source timed_source(timed_store *store)
{
    return (ql_source){.read = read_tensor, .context = store};
}

static void fill_leaf(const ql_plan *plan, const ql_node *leaf, ql_pair pair, ql_complex *out)
{
    int64_t sink = pair.source + pair.separation, extent = plan->times.extent;
    const ql_key_value keys[] = {{pair.source, true}, {ql_modulo(sink, extent), true}};
    ql_error err;
    if (leaf->kind == QL_NODE_STORED)
        read_tensor(&(timed_store){plan, .missing_time = -1}, leaf->entry, keys + leaf->first, QL_DOUBLE, 0, out, &err);
    else if (leaf->kind == QL_NODE_SIGN)
        *out = ql_floor_divide(sink, extent) % 2 ? -1 : 1;
    for (int64_t i = 0; leaf->kind == QL_NODE_CONSTANT && i < leaf->elements; i++)
        out[i] = plan->constants[leaf->first + i];
}

const ql_complex *slots_by_plain_loops(ql_arena *arena, const ql_plan *plan, size_t pair)
{
    ql_arena *work = ql_arena_child(arena);
    ql_node *nodes = QL_COPY(work, plan->nodes, plan->node_count);
    QL_VEC(ql_complex) constants = {0};
    for (ql_node *node = nodes; node < nodes + plan->node_count; node++) {
        if (node->kind == QL_NODE_COMPUTED)
            continue;
        QL_RESERVE(work, &constants, constants.count + (size_t)node->elements);
        fill_leaf(plan, node, ql_pair_at(&plan->times, pair), constants.items + constants.count);
        node->kind = QL_NODE_CONSTANT;
        node->first = (uint32_t)constants.count;
        constants.count += (size_t)node->elements;
    }
    ql_plan frozen = *plan;
    frozen.nodes = nodes;
    frozen.constants = constants.items;
    ql_complex **values = evaluate_plainly(work, &frozen);
    ql_complex *slots = QL_NEW(arena, ql_complex, (size_t)plan->slot_count);
    for (size_t node = 0; node < plan->node_count; node++)
        for (int64_t i = 0; nodes[node].slot >= 0 && i < nodes[node].elements; i++)
            slots[nodes[node].slot + i] = values[node][i];
    ql_arena_destroy(work);
    return slots;
}
