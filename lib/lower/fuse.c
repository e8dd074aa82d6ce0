/* The second half of fusing: which groups gain, and the plan without their sums. */
#include "lower/fuse.h"

#include "base/hash.h"
#include "base/sets.h"
#include "lower/blocks.h"

#include <math.h>
#include <string.h>

/* As a share of the time with the sums. The flops rise, so a small gain is none. */
static const double MOST_TIME = 0.7;
/* Every share of every trace may need a table. A group's tables must be few, or small beside its sums. */
static const double FEW_WEIGHTS = 1 << 20, MOST_WEIGHTS_PER_ELEMENT = 1.0 / 64;

/* G[a,b] = x_a . y_b, or with the conjugate of y_b. It has no padding. */
typedef struct gram_key {
    ql_window x, y;
    int64_t conjugates_y, group;
} gram_key;

/* A trace's share in one Gram matrix, or in its conjugate. */
typedef struct share {
    gram_key gram;
    bool conjugated;
    ql_complex weights[QL_MOST_BLOCKS * QL_MOST_BLOCKS];
} share;

typedef QL_VEC(share) shares;

typedef struct group_counts {
    double sums, elements, sources, grams, weights;
} group_counts;

typedef struct fuser {
    ql_arena *arena, *work, *scratch;
    const ql_plan *plan;
    ql_block_sums sums;
    group_counts *counts; /* By group. */
    ql_interner sources;  /* Each window with its group. */
    uint32_t *sides;      /* Sets: 2 s stands for "source s is an x", and 2 s + 1 for "it is a y". NULL at first. */

    /* The new plan. */
    uint32_t *new_id;
    QL_VEC(ql_node) nodes;
    QL_VEC(ql_term) terms;
    QL_VEC(ql_loop) loops;
    QL_VEC(ql_complex) constants;
    ql_interner grams, tables, nests; /* With the node, or the first loop, of each. */
    ql_ids gram_nodes, table_nodes, first_loops;
} fuser;

static int64_t blocks_in(const fuser *f, uint32_t group)
{
    return f->plan->nodes[group].elements / f->sums.block_length[group];
}

static uint32_t source_number(fuser *f, ql_window window, uint32_t group)
{
    const int64_t key[] = {window.node, window.offset, group};
    return ql_intern(f->work, &f->sources, key, sizeof key);
}

static share *share_for(fuser *f, shares *all, gram_key gram, bool conjugated)
{
    QL_EACH (share, known, all)
        if (known->conjugated == conjugated && memcmp(&known->gram, &gram, sizeof gram) == 0)
            return known;
    QL_PUSH(f->scratch, all, (share){.gram = gram, .conjugated = conjugated});
    return &all->items[all->count - 1];
}

/* Once the sides are known, each source keeps to its own, so that the Gram matrices make up one product. */
static bool belongs_right(fuser *f, ql_window source, uint32_t group)
{
    uint32_t left = 2 * source_number(f, source, group);
    return f->sides && ql_sets_find(f->sides, left) > ql_sets_find(f->sides, left + 1);
}

/* In the scratch arena, which it empties first. */
static shares shares_of(fuser *f, const ql_term *trace, uint32_t group)
{
    ql_arena_reset(f->scratch);
    ql_block_terms lefts = ql_blocks_of_operand(f->scratch, &f->sums, group, trace->a);
    ql_block_terms rights = ql_blocks_of_operand(f->scratch, &f->sums, group, trace->b);
    shares all = {0};
    QL_EACH (const ql_block_term, a, &lefts) {
        bool turned = belongs_right(f, a->source, group);
        QL_EACH (const ql_block_term, b, &rights) {
            if (a->to != b->to)
                continue;
            const ql_block_term *x = turned ? b : a, *y = turned ? a : b;
            share *s = share_for(f, &all, (gram_key){x->source, y->source, x->conjugated != y->conjugated, group},
                                 x->conjugated);
            s->weights[x->from * blocks_in(f, group) + y->from] += a->coefficient * b->coefficient;
        }
    }
    return all;
}

/* ---- Choosing ---- */

static bool has_too_many_weights(group_counts c)
{
    return c.weights > fmax(FEW_WEIGHTS, MOST_WEIGHTS_PER_ELEMENT * c.elements);
}

/* Also counts each group's weights, and leaves the group once it has too many. */
static void list_grams(fuser *f, ql_interner *grams)
{
    for (uint32_t group = 0; group < f->plan->node_count; group++)
        f->counts[group].weights = 0;
    for (uint32_t id = 0; id < f->plan->node_count; id++) {
        const ql_node *node = &f->plan->nodes[id];
        for (uint32_t i = 0; f->sums.is_needed[id] && node->kind == QL_NODE_COMPUTED && i < node->count; i++) {
            const ql_term *term = &f->plan->terms[node->first + i];
            uint32_t group = ql_group_of_term(&f->sums, term);
            if (group == QL_NONE || has_too_many_weights(f->counts[group]))
                continue;
            shares all = shares_of(f, term, group);
            f->counts[group].weights += (double)all.count * (double)(blocks_in(f, group) * blocks_in(f, group));
            QL_EACH (const share, s, &all) {
                ql_intern(f->work, grams, &s->gram, sizeof s->gram);
                source_number(f, s->gram.x, group);
                source_number(f, s->gram.y, group);
            }
        }
    }
}

static void choose_sides(fuser *f, const ql_interner *grams)
{
    f->sides = ql_sets_create(f->work, 2 * f->sources.strings.count);
    QL_EACH (const struct ql_interned, known, &grams->strings) {
        const gram_key *gram = known->bytes;
        uint32_t x = 2 * source_number(f, gram->x, (uint32_t)gram->group);
        uint32_t y = 2 * source_number(f, gram->y, (uint32_t)gram->group);
        if (ql_sets_find(f->sides, x) != ql_sets_find(f->sides, y)) {
            ql_sets_join(f->sides, x, y + 1);
            ql_sets_join(f->sides, x + 1, y);
        }
    }
}

/* Times are in passes over one source. A sum is written and read. Gram matrices are made either one by one, which
 * takes a pass each at least, or all at once as a product of half the sources with the other half. */
static bool gains(group_counts c, double blocks, double balance)
{
    double one_by_one = c.grams * fmax(1, blocks / balance), at_once = c.sources * c.sources / 4 * blocks / balance;
    return !has_too_many_weights(c) && fmax(c.sources, fmin(one_by_one, fmax(at_once, c.grams * blocks / balance))) <
                                           MOST_TIME * (c.sources + 2 * c.sums);
}

/* Dissolves the groups that would not gain, and says whether any is left. */
static bool choose_groups(fuser *f, double balance)
{
    group_counts *counts = f->counts = QL_NEW(f->work, group_counts, f->plan->node_count);
    uint32_t *group = f->sums.group;
    for (uint32_t id = 0; id < f->plan->node_count; id++)
        if (group[id] != QL_NONE) {
            counts[group[id]].sums++;
            counts[group[id]].elements += (double)f->plan->nodes[id].elements;
        }
    ql_interner grams = {0};
    list_grams(f, &grams);
    choose_sides(f, &grams);
    grams = (ql_interner){0}; /* With the sides settled, fewer are left. */
    list_grams(f, &grams);

    QL_EACH (const struct ql_interned, gram, &grams.strings)
        counts[((const gram_key *)gram->bytes)->group].grams++;
    QL_EACH (const struct ql_interned, source, &f->sources.strings)
        counts[((const int64_t *)source->bytes)[2]].sources++;
    bool any = false;
    for (uint32_t id = 0; id < f->plan->node_count; id++) {
        if (group[id] != QL_NONE && !gains(counts[group[id]], (double)blocks_in(f, group[id]), balance))
            group[id] = QL_NONE;
        any |= group[id] != QL_NONE;
    }
    return any;
}

/* ---- Rewriting ---- */

/* Leaves out loops of length 1. */
static void set_loops(fuser *f, ql_term *term, const ql_loop *loops, size_t count)
{
    ql_loop kept[3];
    term->loop_count = 0;
    for (size_t i = 0; i < count; i++)
        if (loops[i].length > 1)
            kept[term->loop_count++] = loops[i];
    uint32_t nest = ql_intern(f->work, &f->nests, kept, term->loop_count * sizeof *kept);
    if (nest == f->first_loops.count) {
        QL_PUSH(f->work, &f->first_loops, (uint32_t)f->loops.count);
        for (uint32_t i = 0; i < term->loop_count; i++)
            QL_PUSH(f->arena, &f->loops, kept[i]);
    }
    term->first_loop = f->first_loops.items[nest];
}

static uint32_t add_node(fuser *f, ql_node node)
{
    QL_PUSH(f->arena, &f->nodes, node);
    return (uint32_t)f->nodes.count - 1;
}

static uint32_t gram_node(fuser *f, const gram_key *key)
{
    uint32_t number = ql_intern(f->work, &f->grams, key, sizeof *key);
    if (number < f->gram_nodes.count)
        return f->gram_nodes.items[number];
    int64_t blocks = blocks_in(f, (uint32_t)key->group), length = f->sums.block_length[key->group];
    ql_term term = {.coefficient = 1,
                    .a = {f->new_id[key->x.node], false, key->x.offset},
                    .b = {f->new_id[key->y.node], key->conjugates_y != 0, key->y.offset},
                    .overwrites = true};
    set_loops(f, &term, (ql_loop[]){{blocks, blocks, length, 0}, {blocks, 1, 0, length}, {length, 0, 1, 1}}, 3);
    ql_node node = {.kind = QL_NODE_COMPUTED,
                    .dependence = f->plan->nodes[key->x.node].dependence | f->plan->nodes[key->y.node].dependence,
                    .elements = blocks * blocks,
                    .first = (uint32_t)f->terms.count,
                    .count = 1,
                    .base = QL_NONE,
                    .slot = -1};
    QL_PUSH(f->arena, &f->terms, term);
    QL_PUSH(f->work, &f->gram_nodes, add_node(f, node));
    return f->gram_nodes.items[number];
}

static uint32_t table_node(fuser *f, const ql_complex *values, int64_t count)
{
    uint32_t number = ql_intern(f->work, &f->tables, values, (size_t)count * sizeof *values);
    if (number < f->table_nodes.count)
        return f->table_nodes.items[number];
    ql_node node = {.kind = QL_NODE_CONSTANT,
                    .elements = count,
                    .first = (uint32_t)f->constants.count,
                    .count = (uint32_t)count,
                    .base = QL_NONE,
                    .slot = -1};
    for (int64_t i = 0; i < count; i++)
        QL_PUSH(f->arena, &f->constants, values[i]);
    QL_PUSH(f->work, &f->table_nodes, add_node(f, node));
    return f->table_nodes.items[number];
}

/* The largest weight goes into the coefficient, so that many traces share one table. */
static ql_term term_of_share(fuser *f, const ql_term *trace, share *s)
{
    int64_t count = blocks_in(f, (uint32_t)s->gram.group) * blocks_in(f, (uint32_t)s->gram.group);
    ql_complex largest = 0;
    for (int64_t i = 0; i < count; i++)
        largest = cabs(s->weights[i]) > cabs(largest) ? s->weights[i] : largest;
    for (int64_t i = 0; i < count && largest != 0; i++)
        s->weights[i] = s->weights[i] == 0 ? 0 : s->weights[i] / largest + ql_complex_of(0, 0); /* No -0. */
    ql_term term = {.coefficient = trace->coefficient * largest,
                    .a = {gram_node(f, &s->gram), s->conjugated, 0},
                    .b.node = count > 1 ? table_node(f, s->weights, count) : QL_NONE,
                    .offset = trace->offset};
    set_loops(f, &term, &(ql_loop){count, 0, 1, 1}, 1);
    return term;
}

typedef QL_VEC(ql_term) term_list;

/* Adds the nodes that the new terms need. */
static void rewrite_term(fuser *f, ql_term term, term_list *terms)
{
    uint32_t group = ql_group_of_term(&f->sums, &term);
    if (group == QL_NONE) {
        term.a.node = f->new_id[term.a.node];
        term.b.node = term.b.node == QL_NONE ? QL_NONE : f->new_id[term.b.node];
        QL_PUSH(f->work, terms, term);
        return;
    }
    shares all = shares_of(f, &term, group);
    for (size_t i = 0; i < all.count; i++) {
        ql_term part = term_of_share(f, &term, &all.items[i]);
        part.overwrites = term.overwrites && i == 0;
        QL_PUSH(f->work, terms, part);
    }
}

static ql_fused_plan rewrite(fuser *f, ql_nodes roots)
{
    const ql_plan *plan = f->plan;
    f->new_id = QL_NEW(f->work, uint32_t, plan->node_count);
    for (size_t i = 0; i < plan->loop_count; i++)
        QL_PUSH(f->arena, &f->loops, plan->loops[i]);
    for (size_t i = 0; i < plan->constant_count; i++)
        QL_PUSH(f->arena, &f->constants, plan->constants[i]);
    term_list terms = {0};
    for (uint32_t id = 0; id < plan->node_count; id++) {
        ql_node node = plan->nodes[id];
        if (!f->sums.is_needed[id] || f->sums.group[id] != QL_NONE)
            continue;
        if (node.kind == QL_NODE_COMPUTED) {
            terms.count = 0;
            for (uint32_t i = 0; i < node.count; i++)
                rewrite_term(f, plan->terms[node.first + i], &terms);
            node.first = (uint32_t)f->terms.count;
            node.count = (uint32_t)terms.count;
            node.base = node.base == QL_NONE ? QL_NONE : f->new_id[node.base];
            QL_EACH (const ql_term, term, &terms)
                QL_PUSH(f->arena, &f->terms, *term);
        }
        f->new_id[id] = add_node(f, node);
    }

    uint32_t *new_roots = QL_NEW(f->arena, uint32_t, roots.count);
    for (size_t i = 0; i < roots.count; i++)
        new_roots[i] = f->new_id[roots.items[i]];
    ql_fused_plan fused = {*plan, {new_roots, roots.count}};
    fused.plan.nodes = f->nodes.items, fused.plan.node_count = f->nodes.count;
    fused.plan.terms = f->terms.items, fused.plan.term_count = f->terms.count;
    fused.plan.loops = f->loops.items, fused.plan.loop_count = f->loops.count;
    fused.plan.constants = f->constants.items, fused.plan.constant_count = f->constants.count;
    fused.plan.scaled_root_count = 0; /* Their numbers have changed, and only the given plan assembles values. */
    return fused;
}

bool ql_fuse_sums(ql_arena *arena, const ql_plan *plan, ql_nodes roots, ql_fusing fusing, ql_fused_plan *out)
{
    fuser f = {.arena = arena, .work = ql_arena_child(arena), .plan = plan};
    f.scratch = ql_arena_child(f.work);
    f.sums = ql_find_block_sums(f.work, plan, roots, fusing.least_elements);
    bool found = choose_groups(&f, fusing.balance);
    if (found)
        *out = rewrite(&f, roots);
    ql_arena_destroy(f.work);
    return found;
}
