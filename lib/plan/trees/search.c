#include "plan/trees/search.h"

#include "plan/trees/baryon_block.h"

#include <math.h>

static const double SLACK = 1.001; /* Over the cost of a known tree, which must itself be found again. */

static const double MOST_DISCOUNT = 0.2;

static const uint32_t BLOCK = QL_NONE - 1; /* In place of a split. */

/* What is known of a subset. Most of it is worked out only when a bound fails to settle the matter. */
typedef struct knowledge {
    const ql_classes *classes;
    uint32_t classes_id;
    ql_fingerprints fingerprints[2]; /* Of its classes, and of its tuples. */
    bool has_fingerprints[2];
    const ql_baryon_block *baryon_block;
    double line_order_cost; /* 0 until it is known. */
    uint32_t line_order;    /* The order that costs this. */
    double cost;            /* In this round, with its halves. */
    uint32_t choice;
    ql_recipe outline, recipe; /* Of its shape, and of the chosen tree below it. */
} knowledge;

/* How many products a split takes: exactly, or at least. */
typedef struct tally {
    size_t count;
    bool is_exact;
} tally;

/* Tensors that the chosen tree has in the table of shared products, and what they cost to make from their halves. */
typedef struct entry {
    ql_fingerprints fingerprints;
    ql_dependence dependence;
    double cost; /* Of one run. */
} entry;

struct ql_tree_search {
    ql_arena *arena, *scratch;
    const ql_catalog *catalog;
    const ql_topology *topology;
    const ql_family_sample *table;
    const ql_subsets *subsets;
    ql_shared_products *shared_products;
    ql_runs runs;
    uint64_t seed;
    ql_numbering varying; /* The parts of subsets whose labels differ from row to row. Those decide the classes. */
    QL_VEC(const ql_classes *) classes;
    knowledge *known;
    tally *tallies;            /* For each split. */
    ql_numbering class_pairs;  /* Splits that differ only in vertices that do not vary have the same. */
    QL_VEC(tally) pair_counts; /* For each of those. */
    QL_VEC(entry) entered;
    uint64_t signature; /* Of the chosen tree. */
    double own_cost;    /* Of the chosen tree if nothing were shared. */
    double bound;       /* The least own cost of any tree so far, or 0. */
};

static void find_baryon_blocks(ql_tree_search *s)
{
    for (uint32_t v = 0; v < s->topology->vertex_count; v++) {
        ql_baryon_block baryon_block;
        if (!ql_baryon_block_around(s->topology, v, &baryon_block))
            continue;
        uint64_t vertices = (uint64_t)1 << v;
        for (int port = 0; port < QL_BLOCK_AXES; port++)
            vertices |= (uint64_t)1 << baryon_block.matrix[port];
        for (size_t id = 0; id < s->subsets->all.count; id++)
            if (s->subsets->all.items[id].vertices == vertices)
                s->known[id].baryon_block = QL_COPY(s->arena, &baryon_block, 1);
    }
}

ql_tree_search *ql_search_create(ql_arena *arena, const ql_catalog *catalog, const ql_topology *topology,
                                 const ql_family_sample *table, const ql_subsets *subsets,
                                 ql_shared_products *shared_products)
{
    ql_tree_search *s = QL_NEW(arena, ql_tree_search, 1);
    *s = (ql_tree_search){.arena = arena,
                          .scratch = ql_arena_child(arena),
                          .catalog = catalog,
                          .topology = topology,
                          .table = table,
                          .subsets = subsets,
                          .shared_products = shared_products,
                          .known = QL_NEW(arena, knowledge, subsets->all.count),
                          .tallies = QL_NEW(arena, tally, subsets->splits.count)};
    for (size_t id = 0; id < subsets->all.count; id++)
        s->known[id].recipe = s->known[id].outline =
            ql_outline(topology, subsets->all.items[id].vertices, subsets->all.items[id].elements);
    if (shared_products)
        find_baryon_blocks(s);
    return s;
}

static const ql_classes *classes_of(ql_tree_search *s, uint32_t subset)
{
    knowledge *known = &s->known[subset];
    if (known->classes)
        return known->classes;
    uint64_t vertices = s->subsets->all.items[subset].vertices & s->table->varying;
    uint32_t id = ql_number(s->arena, &s->varying, vertices);
    if (id == s->classes.count) {
        ql_classes classes = ql_table_classes(s->arena, s->scratch, s->table, vertices);
        QL_PUSH(s->arena, &s->classes, QL_COPY(s->arena, &classes, 1));
    }
    known->classes_id = id;
    return known->classes = s->classes.items[id];
}

static ql_fingerprints fingerprints_of(ql_tree_search *s, uint32_t subset, bool unsummed)
{
    const ql_classes *classes = classes_of(s, subset);
    knowledge *known = &s->known[subset];
    if (!known->has_fingerprints[unsummed])
        known->fingerprints[unsummed] = ql_fingerprints_of(s->arena, s->catalog, s->topology, s->table,
                                                           s->subsets->all.items[subset].vertices, classes, unsummed);
    known->has_fingerprints[unsummed] = true;
    return known->fingerprints[unsummed];
}

static ql_fingerprints fingerprints_by(ql_tree_search *s, uint32_t subset, ql_recipe recipe, bool unsummed)
{
    ql_fingerprints fingerprints = fingerprints_of(s, subset, unsummed);
    fingerprints.recipe = ql_recipe_hash(recipe);
    return fingerprints;
}

/* Two trees share a tensor only if they make it by the same steps. */
static double unmade_share(ql_tree_search *s, uint32_t subset, ql_recipe recipe, bool unsummed)
{
    if (!s->shared_products || ql_number_find(&s->shared_products->recipes, ql_recipe_hash(recipe)) == QL_NONE)
        return 1;
    return ql_shared_products_unmade(s->shared_products, fingerprints_by(s, subset, recipe, unsummed));
}

/* The pairs of two subsets' classes, or something above `enough`. */
static size_t count_pairs(ql_tree_search *s, const knowledge *a, const knowledge *b, size_t enough)
{
    uint64_t key = (uint64_t)QL_MIN(a->classes_id, b->classes_id) << 32 | QL_MAX(a->classes_id, b->classes_id);
    uint32_t id = ql_number(s->arena, &s->class_pairs, key);
    if (id == s->pair_counts.count)
        QL_PUSH(s->arena, &s->pair_counts, (tally){QL_MAX(a->classes->count, b->classes->count), false});
    tally *known = &s->pair_counts.items[id];
    if (!known->is_exact && known->count <= enough) {
        known->count = ql_table_pairs(s->scratch, s->table, a->classes, b->classes, enough);
        known->is_exact = known->count <= enough;
    }
    return known->count;
}

/* One product for each tuple; or for each pair of the halves' classes; or for each pair of a class of the whole and
 * one of a half, the other half being summed first. Returns the least, or something above `enough`. */
static size_t count_products(ql_tree_search *s, uint32_t subset, uint32_t split, size_t enough)
{
    tally *known = &s->tallies[split];
    if (known->is_exact || known->count > enough)
        return known->count;
    const uint32_t *half = s->subsets->splits.items[split].half;
    const uint32_t three[] = {half[0], half[1], subset};
    for (int i = 0; i < 3; i++)
        classes_of(s, three[i]);
    size_t least = s->known[subset].classes->tuple_count;
    for (int i = 0; i < 3; i++) {
        size_t wanted = QL_MIN(enough, least - 1);
        size_t pairs = count_pairs(s, &s->known[three[i]], &s->known[three[(i + 1) % 3]], wanted);
        least = pairs <= wanted ? pairs : least;
    }
    *known = (tally){QL_MIN(least, enough + 1), least <= enough};
    return known->count;
}

/* Writing a result counts a little too: it stands for the sums that follow, and breaks ties towards small tensors. */
static double unit_cost(const ql_tree_search *s, uint32_t subset, uint32_t split)
{
    const ql_subset *whole = &s->subsets->all.items[subset];
    return (s->subsets->splits.items[split].products + 0.25 * whole->elements) * s->runs.of[whole->dependence];
}

/* Exact if it is below `room`. A subset's scale is at least that of its halves, which are known. */
static double split_cost(ql_tree_search *s, uint32_t subset, uint32_t split, double room)
{
    const uint32_t *half = s->subsets->splits.items[split].half;
    const ql_classes *a = classes_of(s, half[0]), *b = classes_of(s, half[1]);
    double unit = unit_cost(s, subset, split);
    if (unit * fmax(a->scale, b->scale) * QL_MIN(a->count, b->count) >= room)
        return INFINITY;
    unit *= classes_of(s, subset)->scale;
    return unit * (double)count_products(s, subset, split, (size_t)fmin(room / unit, 1e15));
}

/* The order in which a baryon block's own search has applied the matrices. */
static uint32_t order_of_line_order(const ql_tree_search *baryon_block_search)
{
    uint32_t order = 0;
    for (size_t subset = baryon_block_search->subsets->all.count - 1; subset > 0;) {
        const uint32_t *half =
            baryon_block_search->subsets->splits.items[baryon_block_search->known[subset].choice].half;
        bool centre_is_first = baryon_block_search->subsets->all.items[half[0]].vertices & 1;
        order = order * QL_BLOCK_AXES + half[centre_is_first] - 1;
        subset = half[!centre_is_first];
    }
    return order;
}

static void price_line_order(ql_tree_search *s, uint32_t subset)
{
    knowledge *known = &s->known[subset];
    ql_arena *arena = ql_arena_child(s->arena);
    ql_topology topology;
    ql_family_sample table;
    ql_subsets subsets;
    ql_baryon_block_family(arena, s->catalog, s->topology, s->table, known->baryon_block, &topology, &table);
    ql_subsets_find(arena, &topology, (ql_subset_limits){INFINITY, INFINITY, SIZE_MAX}, &subsets);
    ql_tree_search *baryon_block_search = ql_search_create(arena, s->catalog, &topology, &table, &subsets, NULL);
    ql_search_run(baryon_block_search, &s->runs, 0);
    known->line_order_cost = baryon_block_search->own_cost * classes_of(s, subset)->scale;
    known->line_order = order_of_line_order(baryon_block_search);
    ql_arena_destroy(arena);
}

static void consider_line_order(ql_tree_search *s, uint32_t subset)
{
    knowledge *known = &s->known[subset];
    if (known->line_order_cost == 0)
        price_line_order(s, subset);
    double cost = known->line_order_cost * unmade_share(s, subset, known->outline, true);
    if (cost <= known->cost) {
        known->cost = cost;
        known->choice = BLOCK;
        known->recipe = known->outline;
    }
}

/* Like subsets get the same discount in every family, so that all move towards the same products. */
static double hoped_share(const ql_tree_search *s, uint32_t subset)
{
    if (!s->seed || !s->subsets->all.items[subset].outer)
        return 1;
    return 1 - MOST_DISCOUNT * ql_unit_interval(ql_mix(ql_recipe_hash(s->known[subset].outline) + s->seed));
}

/* Among equals the least recipe wins, so that like subsets, in one family or two, are made alike. */
static void consider_split(ql_tree_search *s, uint32_t subset, uint32_t split)
{
    knowledge *known = &s->known[subset];
    const knowledge *a = &s->known[s->subsets->splits.items[split].half[0]];
    const knowledge *b = &s->known[s->subsets->splits.items[split].half[1]];
    double below = a->cost + b->cost, tie = 1e-9 * known->cost;
    if (!isfinite(below))
        return;
    ql_recipe recipe = ql_recipe_from(known->outline, &a->recipe, &b->recipe);
    double share = fmax(unmade_share(s, subset, recipe, false), 1e-6) * hoped_share(s, subset);
    double room = (known->cost + tie) / share - below;
    if (unit_cost(s, subset, split) >= room)
        return;
    double cost = (below + split_cost(s, subset, split, room)) * share;
    bool is_tied = known->choice != QL_NONE && fabs(cost - known->cost) <= tie;
    if (is_tied ? ql_recipe_hash(recipe) < ql_recipe_hash(known->recipe) : cost < known->cost) {
        known->cost = cost;
        known->choice = split;
        known->recipe = recipe;
    }
}

/* Anything that costs `bound` or more is left at infinity. */
static void solve_subset(ql_tree_search *s, uint32_t subset, double bound)
{
    knowledge *known = &s->known[subset];
    known->cost = bound;
    known->choice = QL_NONE;
    for (uint32_t id = s->subsets->all.items[subset].last_split; id != QL_NONE;
         id = s->subsets->splits.items[id].previous)
        consider_split(s, subset, id);
    if (known->baryon_block)
        consider_line_order(s, subset);
    if (known->choice == QL_NONE)
        known->cost = INFINITY;
}

static double solve(ql_tree_search *s, double largest, double bound)
{
    size_t count = s->subsets->all.count;
    for (uint32_t subset = (uint32_t)s->topology->vertex_count; subset < count; subset++)
        if (s->subsets->all.items[subset].elements <= largest)
            solve_subset(s, subset, bound);
        else
            s->known[subset].cost = INFINITY;
    return s->known[count - 1].cost;
}

static void enter(ql_tree_search *s, uint32_t subset, double cost)
{
    ql_shared_products *shared_products = s->shared_products;
    const knowledge *known = &s->known[subset];
    ql_dependence dependence = s->subsets->all.items[subset].dependence;
    entry made = {.dependence = dependence, .cost = cost / s->runs.of[dependence]};
    if (s->subsets->all.items[subset].outer) /* A whole topology belongs to one family. */
        made.fingerprints = fingerprints_by(s, subset, known->recipe, known->choice == BLOCK);
    ql_shared_products_enter(shared_products, made.fingerprints, 1);
    QL_PUSH(s->arena, &s->entered, made);
    if (known->choice != BLOCK)
        return;
    uint32_t type = s->topology->vertices[known->baryon_block->centre].type_id;
    if (ql_number(shared_products->arena, &shared_products->block, type) == shared_products->line_orders.count)
        QL_PUSH(shared_products->arena, &shared_products->line_orders, known->line_order);
}

/* Adds up the chosen tree below a subset, and enters it in the table of shared products. */
static void adopt(ql_tree_search *s, uint32_t subset)
{
    const knowledge *known = &s->known[subset];
    if (subset < s->topology->vertex_count)
        return;
    double cost = known->choice == BLOCK ? known->line_order_cost : split_cost(s, subset, known->choice, INFINITY);
    s->own_cost += cost;
    s->signature = ql_hash_step(s->signature + subset, known->choice);
    if (s->shared_products)
        enter(s, subset, cost);
    for (int side = 0; side < 2 && known->choice != BLOCK; side++)
        adopt(s, s->subsets->splits.items[known->choice].half[side]);
}

void ql_search_withdraw(ql_tree_search *s)
{
    QL_EACH (const entry, made, &s->entered)
        ql_shared_products_enter(s->shared_products, made->fingerprints, -1);
    s->entered.count = 0;
}

/* The trees whose intermediates stay small are few, and the best of them rules out most of the others. */
static double first_bound(ql_tree_search *s)
{
    double largest = s->subsets->all.items[s->subsets->all.count - 1].elements;
    for (size_t v = 0; v < s->topology->vertex_count; v++)
        largest = fmax(largest, s->subsets->all.items[v].elements);
    return solve(s, largest, INFINITY);
}

static void set_runs(ql_tree_search *s, const ql_runs *runs)
{
    if (s->runs.of[QL_ON_SINK] == runs->of[QL_ON_SINK])
        return;
    s->runs = *runs;
    s->bound = 0;
    for (size_t subset = 0; subset < s->subsets->all.count; subset++)
        s->known[subset].line_order_cost = 0;
}

bool ql_search_run(ql_tree_search *s, const ql_runs *runs, uint64_t seed)
{
    s->seed = seed;
    ql_search_withdraw(s);
    set_runs(s, runs);
    if (!isfinite(solve(s, INFINITY, SLACK * (s->bound > 0 ? s->bound : first_bound(s)))))
        solve(s, INFINITY, INFINITY);
    uint64_t before = s->signature;
    s->signature = 1;
    s->own_cost = 0;
    adopt(s, (uint32_t)s->subsets->all.count - 1);
    s->bound = s->bound > 0 ? fmin(s->bound, s->own_cost) : s->own_cost;
    return s->signature != before;
}

void ql_search_add_work(const ql_tree_search *s, ql_runs *work)
{
    QL_EACH (const entry, made, &s->entered)
        work->of[made->dependence] += made->cost * ql_shared_products_share(s->shared_products, made->fingerprints);
}

static uint32_t add_block(const ql_tree_search *s, const ql_baryon_block *baryon_block, ql_arena *arena, ql_tree *tree)
{
    uint32_t id = baryon_block->centre;
    for (int port = 0; port < QL_BLOCK_AXES; port++)
        id = ql_tree_join(tree, arena, id, baryon_block->matrix[port]);
    uint32_t settled = ql_number_find(&s->shared_products->block, s->topology->vertices[baryon_block->centre].type_id);
    uint32_t order = s->shared_products->line_orders.items[settled];
    tree->branches.items[id].is_block = true;
    for (int turn = 0; turn < QL_BLOCK_AXES; turn++, order /= QL_BLOCK_AXES)
        tree->branches.items[id].line_order[turn] = order % QL_BLOCK_AXES;
    return id;
}

static uint32_t add_branches(const ql_tree_search *s, uint32_t subset, ql_arena *arena, ql_tree *tree)
{
    const knowledge *known = &s->known[subset];
    if (subset < s->topology->vertex_count)
        return subset;
    if (known->choice == BLOCK)
        return add_block(s, known->baryon_block, arena, tree);
    const uint32_t *half = s->subsets->splits.items[known->choice].half;
    uint32_t left = add_branches(s, half[0], arena, tree), right = add_branches(s, half[1], arena, tree);
    return ql_tree_join(tree, arena, left, right);
}

void ql_search_tree(const ql_tree_search *s, ql_arena *arena, ql_tree *tree)
{
    add_branches(s, (uint32_t)s->subsets->all.count - 1, arena, tree);
}
