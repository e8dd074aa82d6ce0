/* A sweep groups the products that only sums use by a shared operand: a x1, a x2, ... Their uses form a sparse matrix,
 * sums against the x. Where a connected block of it has a rank below its number of products, a times each row of its
 * basis takes their place. A product is in two groups, so the groups are taken in the order of what they save. */
#include "plan/factor/factor.h"

#include "base/heap.h"
#include "base/sets.h"
#include "plan/factor/alignment.h"
#include "plan/factor/row_basis.h"

enum { MOST_SWEEPS = 40, FEWEST_SWEEPS = 3, LARGE_GRAPH = 100000, LOOK_AHEAD = 16 };

/* Sweeps over a large graph stop after one that saves less than these shares of its multiply-adds and of its nodes.
 * Both count, since taking out cheap factors, such as signs, makes way for the dear ones. */
static const double FEW_PRODUCTS = 1e-4, FEW_NODES = 0.01;

/* A term of a sum, as a member of the group of one of its operands. */
typedef struct member {
    uint32_t sum, product;
    uint32_t weight : 31, side : 1; /* Its place among all sums' weights, and which operand is the shared one. */
} member;

/* A member with what it refers to, which is scattered over the graph and so is fetched once. */
typedef struct term {
    ql_use partner; /* The x of a x, arranged, and with the term's coefficient. */
    member member;
    uint32_t pairing, straighten;
    bool conjugated; /* Whether `a` is. */
} term;

typedef struct group {
    uint32_t first, count; /* Of the members. */
    uint32_t shared;
    double saving; /* With which it is queued. */
    bool is_stale, is_queued;
} group;

/* The terms of one sum in which the shared operand sits alike. */
typedef struct row {
    uint32_t sum, pairing, straighten;
    bool conjugated;
    const term *terms;
    size_t count;
} row;

typedef QL_VEC(row) rows;

/* A connected block of rows, and its shorter basis. */
typedef struct factored_block {
    const row *rows;
    ql_factorisation factors;
} factored_block;

typedef struct sweep {
    ql_arena *arena, *scratch;
    ql_graph *graph;
    ql_alignments alignments;
    ql_edits edits;
    uint32_t *depths;
    bool *is_kept;            /* For each node: something but a sum uses it. */
    bool *is_taken;           /* For each product: a group has replaced it. */
    uint32_t (*groups_of)[2]; /* For each product, plus one. */
    member *members;
    QL_VEC(group) groups;
    ql_heap queue;
    ql_ids stale;
    ql_core_cache *cores;
    QL_VEC(term) terms; /* Of the group that was appraised last, like the blocks. */
    QL_VEC(factored_block) blocks;
} sweep;

/* Whether a use of a product conjugates that product's operand. */
static bool conjugates(const ql_graph *graph, ql_use use, uint32_t side)
{
    const ql_expression *product = &graph->nodes.items[use.node];
    return use.conjugated != (side && product->conjugates_second) &&
           !graph->nodes.items[product->operand[side]].is_real;
}

static inline __attribute__((always_inline)) void prefetch_term(const sweep *s, member m)
{
    const ql_weight *weight = &s->graph->sums.rows.weights.items[m.weight];
    __builtin_prefetch(weight);
    __builtin_prefetch((const char *)(weight + 1) - 1);
    __builtin_prefetch(&s->graph->nodes.items[m.product]);
}

static void fetch_term(sweep *s, member m, term *t)
{
    const ql_graph *graph = s->graph;
    const ql_expression *product = &graph->nodes.items[m.product];
    ql_use use = ql_weight_use(graph->sums.rows.weights.items[m.weight]);
    ql_alignment alignment = ql_alignment_of(&s->alignments, product->detail, use.order, m.side);
    t->partner = (ql_use){use.coefficient, product->operand[!m.side], alignment.order, conjugates(graph, use, !m.side)};
    __builtin_prefetch(&s->depths[t->partner.node]);
    t->member = m;
    t->pairing = alignment.pairing;
    t->straighten = alignment.straighten;
    t->conjugated = conjugates(graph, use, m.side);
}

static void survey(sweep *s, ql_outputs outputs, bool *is_live)
{
    const ql_graph *graph = s->graph;
    QL_EACH (const ql_use, output, &outputs)
        if (output->node != QL_NONE)
            is_live[output->node] = s->is_kept[output->node] = true;
    for (uint32_t node = (uint32_t)graph->nodes.count; node-- > 0;)
        for (size_t i = is_live[node] ? ql_graph_operand_count(graph, node) : 0; i-- > 0;) {
            uint32_t operand = ql_graph_operand(graph, node, i);
            is_live[operand] = true;
            if (graph->nodes.items[node].kind != QL_SUM)
                s->is_kept[operand] = true;
        }
    for (uint32_t node = 0; node < graph->nodes.count; node++)
        for (size_t i = ql_graph_operand_count(graph, node); i-- > 0;)
            s->depths[node] = QL_MAX(s->depths[node], s->depths[ql_graph_operand(graph, node, i)] + 1);
}

static uint32_t find_group(sweep *s, ql_numbering *keys, ql_use use, int side)
{
    const ql_expression *product = &s->graph->nodes.items[use.node];
    uint64_t role = ql_alignment_of(&s->alignments, product->detail, use.order, side).role;
    uint32_t id = ql_number(s->arena, keys, (uint64_t)product->operand[side] << 32 | role << 2 | product->dependence);
    if (id == s->groups.count)
        QL_PUSH(s->arena, &s->groups, (group){.shared = product->operand[side]});
    return id;
}

/* Makes the groups of a term, and counts it in them. */
static void count_member(sweep *s, ql_numbering *keys, ql_use use)
{
    uint32_t *groups = s->groups_of[use.node];
    if (!groups[0]) {
        const ql_expression *e = &s->graph->nodes.items[use.node];
        if (e->kind != QL_PRODUCT || s->is_kept[use.node])
            return;
        for (int side = 0; side < 1 + (e->operand[0] != e->operand[1]); side++)
            groups[side] = find_group(s, keys, use, side) + 1;
    }
    for (int side = 0; side < 2 && groups[side]; side++)
        s->groups.items[groups[side] - 1].count++;
}

static ql_vector terms_if_live(const ql_graph *graph, const bool *is_live, uint32_t node)
{
    return is_live[node] && graph->nodes.items[node].kind == QL_SUM ? ql_graph_terms(graph, node) : (ql_vector){0};
}

static void place_members(sweep *s, uint32_t sum, ql_vector terms)
{
    for (size_t i = 0; i < terms.count; i++) {
        uint32_t product = ql_weight_use(terms.items[i]).node;
        uint32_t weight = (uint32_t)(terms.items + i - s->graph->sums.rows.weights.items);
        for (uint32_t side = 0; side < 2 && s->groups_of[product][side]; side++) {
            group *g = &s->groups.items[s->groups_of[product][side] - 1];
            s->members[g->first + g->count++] = (member){sum, product, weight, side};
        }
    }
}

static void form_groups(sweep *s, const bool *is_live)
{
    ql_numbering keys = {0};
    for (uint32_t sum = 0; sum < s->graph->nodes.count; sum++) {
        ql_vector terms = terms_if_live(s->graph, is_live, sum);
        for (size_t i = 0; i < terms.count; i++)
            count_member(s, &keys, ql_weight_use(terms.items[i]));
    }
    ql_index_release(&keys.index);
    uint32_t next = 0;
    QL_EACH (group, g, &s->groups) {
        g->first = next;
        next += g->count;
        g->count = 0;
    }
    s->members = QL_NEW(s->arena, member, next);
    for (uint32_t sum = 0; sum < s->graph->nodes.count; sum++)
        place_members(s, sum, terms_if_live(s->graph, is_live, sum));
}

static void drop_taken(sweep *s, group *g)
{
    member *members = s->members + g->first;
    uint32_t count = 0;
    for (uint32_t i = 0; i < g->count; i++) {
        if (s->is_taken[members[i].product])
            continue;
        members[count++] = members[i];
    }
    g->count = count;
}

/* Sorts the members into rows. They are in order of sum already. */
static rows list_rows(sweep *s, const group *g)
{
    term *terms = QL_RESERVE(s->arena, &s->terms, g->count), *last = terms + g->count;
    const member *members = s->members + g->first;
    for (uint32_t i = 0; i < g->count + LOOK_AHEAD; i++) {
        if (i < g->count)
            prefetch_term(s, members[i]);
        if (i >= LOOK_AHEAD)
            fetch_term(s, members[i - LOOK_AHEAD], &terms[i - LOOK_AHEAD]);
    }
    rows found = {0};
    QL_RESERVE(s->scratch, &found, g->count);
    for (term *start = terms, *end = terms; start < last; start = end) {
        row r = {start->member.sum, start->pairing, start->straighten, start->conjugated, start, 0};
        for (term *t = start; t < last && t->member.sum == r.sum; t++) {
            if (t->pairing != r.pairing || t->conjugated != r.conjugated)
                continue;
            if (t != end) {
                term held = *t;
                *t = *end;
                *end = held;
            }
            end++;
        }
        r.count = (size_t)(end - start);
        found.items[found.count++] = r;
    }
    return found;
}

/* The row's x, with their weights, as they are multiplied by the shared operand without its conjugation. */
static void add_partners(sweep *s, const row *r, ql_matrix *matrix)
{
    size_t start = matrix->weights.count;
    for (const term *t = r->terms; t < r->terms + r->count; t++) {
        ql_use x = t->partner;
        x.order = ql_order_compose(s->alignments.axes, x.order, r->straighten);
        QL_PUSH(s->scratch, &matrix->weights,
                ql_use_weight(ql_use_reduced(s->graph, ql_use_conjugated_if(r->conjugated, x))));
    }
    ql_weights_tidy(s->scratch, &matrix->weights, start);
    ql_matrix_end_row(s->scratch, matrix);
}

static void mark_stale(sweep *s, uint32_t group_plus_one)
{
    group *g = group_plus_one ? &s->groups.items[group_plus_one - 1] : NULL;
    if (!g || g->is_stale)
        return;
    g->is_stale = true;
    if (!g->is_queued)
        QL_PUSH(s->arena, &s->stale, group_plus_one - 1);
}

static void replace_block(sweep *s, const group *g, const row *block, const ql_factorisation *f)
{
    ql_use *sums = QL_NEW(s->scratch, ql_use, f->basis.ends.count);
    for (size_t k = 0; k < f->basis.ends.count; k++) {
        ql_vector basis = ql_matrix_row(&f->basis, k);
        ql_use *terms = QL_NEW(s->scratch, ql_use, basis.count);
        for (size_t i = 0; i < basis.count; i++)
            terms[i] = ql_weight_use(basis.items[i]);
        sums[k] = ql_graph_sum(s->graph, terms, basis.count);
    }
    for (const row *r = block; r < block + f->mix.ends.count; r++) {
        ql_use bend = {1, 0, ql_order_inverse(s->alignments.axes, r->straighten), false};
        ql_vector mix = ql_matrix_row(&f->mix, (size_t)(r - block));
        for (const ql_weight *w = mix.items; w < mix.items + mix.count; w++) {
            ql_use x = ql_use_scaled(ql_use_within(s->graph, sums[w->key], bend), w->value);
            ql_use product = ql_graph_product(s->graph, ql_use_of(g->shared), x, r->pairing);
            QL_PUSH(s->graph->arena, &s->edits.added[r->sum], ql_use_conjugated_if(r->conjugated, product));
        }
        for (size_t i = 0; i < r->count; i++) {
            const member *m = &r->terms[i].member;
            s->edits.is_dropped[m->weight] = s->is_taken[m->product] = true;
            mark_stale(s, s->groups_of[m->product][!m->side]);
        }
    }
}

/* What factoring a connected block of rows saves. */
static double factor_block(sweep *s, const row *block, size_t count, size_t products, bool is_estimate)
{
    ql_matrix matrix = {0};
    uint32_t lowest_sum = QL_NONE, highest_partner = 0;
    for (const row *r = block; r < block + count; r++) {
        add_partners(s, r, &matrix);
        lowest_sum = QL_MIN(lowest_sum, s->depths[r->sum]);
    }
    QL_EACH (const ql_weight, weight, &matrix.weights)
        highest_partner = QL_MAX(highest_partner, s->depths[ql_weight_use(*weight).node]);
    /* Mixing rows gives one sum the partners of another, and those must not be made from it. */
    bool may_mix = highest_partner < lowest_sum;
    size_t basis = is_estimate ? ql_least_basis(s->scratch, s->cores, &matrix, may_mix) : products;
    if (!is_estimate) {
        ql_factorisation f = ql_factorise(s->scratch, s->cores, &matrix, may_mix);
        basis = f.basis.ends.count;
        if (basis < products)
            QL_PUSH(s->arena, &s->blocks, (factored_block){block, f});
    }
    uint32_t example = block->terms->member.product;
    return (double)(products - QL_MIN(basis, products)) * ql_graph_products(s->graph, example) *
           s->graph->catalog->runs[s->graph->nodes.items[example].dependence];
}

/* Rows that share a product are in one block. Gives each block, at its first row, its numbers of rows and products. */
static uint32_t *find_blocks(sweep *s, const rows *all, uint32_t *row_counts, uint32_t *product_counts)
{
    uint32_t *parent = ql_sets_create(s->scratch, all->count);
    ql_numbering products = {0};
    ql_ids first_rows = {0};
    for (uint32_t i = 0; i < all->count; i++)
        for (const term *t = all->items[i].terms; t < all->items[i].terms + all->items[i].count; t++) {
            uint32_t id = ql_number(s->scratch, &products, t->member.product);
            if (id >= first_rows.count)
                QL_PUSH(s->scratch, &first_rows, i);
            ql_sets_join(parent, i, first_rows.items[id]);
        }
    for (uint32_t i = 0; i < all->count; i++)
        row_counts[parent[i] = ql_sets_find(parent, i)]++;
    QL_EACH (const uint32_t, first, &first_rows)
        product_counts[parent[*first]]++;
    return parent;
}

/* Finds the group's blocks, and returns what they save. An estimate may be too high, and finds none. */
static double factor_group(sweep *s, group *g, bool is_estimate)
{
    ql_arena_reset(s->scratch);
    s->blocks.count = 0;
    g->is_stale = false;
    drop_taken(s, g);
    if (g->count < 2)
        return 0;
    rows all = list_rows(s, g);
    uint32_t *row_counts = QL_NEW(s->scratch, uint32_t, all.count), *products = QL_NEW(s->scratch, uint32_t, all.count);
    const uint32_t *block_of = find_blocks(s, &all, row_counts, products);
    uint32_t *ends = QL_NEW(s->scratch, uint32_t, all.count), next = 0;
    row *sorted = QL_NEW(s->scratch, row, all.count);
    for (uint32_t i = 0; i < all.count; next += row_counts[i++])
        ends[i] = next;
    for (uint32_t i = 0; i < all.count; i++)
        sorted[ends[block_of[i]]++] = all.items[i];
    double saving = 0;
    for (uint32_t i = 0; i < all.count; i++)
        if (products[i] > 1)
            saving += factor_block(s, sorted + ends[i] - row_counts[i], row_counts[i], products[i], is_estimate);
    return saving;
}

static void enqueue(sweep *s, uint32_t id, double saving)
{
    s->groups.items[id].is_queued = saving > 0;
    s->groups.items[id].saving = saving;
    if (saving > 0)
        ql_heap_push(s->arena, &s->queue, saving, id);
}

static void appraise(sweep *s, uint32_t id)
{
    enqueue(s, id, factor_group(s, &s->groups.items[id], true));
}

static bool must_wait(sweep *s, uint32_t id, double saving)
{
    bool waits = saving < s->groups.items[id].saving && s->queue.count && saving < s->queue.items[0].priority;
    if (waits)
        enqueue(s, id, saving);
    return waits;
}

/* Returns what it saves, or 0 if others turn out to come first. The cheapest way to tell that is tried first: a group
 * that has lost members is taken to save less in proportion. */
static double take_group(sweep *s, uint32_t id)
{
    group *g = &s->groups.items[id];
    if (g->is_stale) {
        double before = g->count;
        drop_taken(s, g);
        if (g->count && must_wait(s, id, g->saving * (g->count / before)))
            return 0;
    }
    double saving = factor_group(s, g, false);
    if (must_wait(s, id, saving))
        return 0;
    QL_EACH (const factored_block, block, &s->blocks)
        replace_block(s, g, block->rows, &block->factors);
    g->is_queued = false;
    return saving;
}

/* A group that loses a member is appraised again: when its turn comes, or, if it had none, at the end.
 * Returns what is saved. */
static double take_groups(sweep *s)
{
    double saving = 0;
    for (uint32_t id = 0; id < s->groups.count; id++)
        appraise(s, id);
    while (s->queue.count || s->stale.count) {
        if (!s->queue.count) {
            QL_EACH (const uint32_t, id, &s->stale)
                appraise(s, *id);
            s->stale.count = 0;
            continue;
        }
        saving += take_group(s, ql_heap_pop(&s->queue));
    }
    return saving;
}

static double all_products(const ql_graph *graph)
{
    double products = 0;
    for (uint32_t node = 0; node < graph->nodes.count; node++)
        if (graph->nodes.items[node].kind == QL_PRODUCT)
            products += ql_graph_products(graph, node) * graph->catalog->runs[graph->nodes.items[node].dependence];
    return products;
}

/* Returns the multiply-adds that it saves. */
static double run_sweep(ql_graph *graph, ql_outputs outputs, ql_core_cache *cores)
{
    ql_arena *arena = ql_arena_child(graph->arena);
    size_t count = graph->nodes.count;
    sweep s = {.arena = arena,
               .scratch = ql_arena_child(arena),
               .graph = graph,
               .cores = cores,
               .alignments = {.arena = arena, .axes = &graph->catalog->axes},
               .edits = ql_edits_begin(graph->arena, graph),
               .depths = QL_NEW(arena, uint32_t, count),
               .is_kept = QL_NEW(arena, bool, count),
               .is_taken = QL_NEW(arena, bool, count),
               .groups_of = ql_arena_alloc(arena, count, sizeof *s.groups_of)};
    bool *is_live = QL_NEW(arena, bool, count);
    survey(&s, outputs, is_live);
    form_groups(&s, is_live);
    double saving = take_groups(&s);
    ql_arena_destroy(arena);
    if (saving > 0)
        ql_rebuild(graph, outputs, &s.edits);
    return saving;
}

void ql_factor_sums(ql_graph *graph, ql_outputs outputs)
{
    ql_rebuild(graph, outputs, NULL);
    ql_core_cache cores = {.arena = ql_arena_child(graph->catalog->arena)};
    for (int sweeps = 1; sweeps <= MOST_SWEEPS; sweeps++) {
        double before = (double)graph->nodes.count, saving = run_sweep(graph, outputs, &cores),
               after = (double)graph->nodes.count;
        if (saving == 0 || (sweeps >= FEWEST_SWEEPS && after > LARGE_GRAPH && after > (1 - FEW_NODES) * before &&
                            saving < FEW_PRODUCTS * all_products(graph)))
            break;
    }
    ql_arena_destroy(cores.arena);
}
