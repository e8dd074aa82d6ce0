#include "plan/trees/search.h"

#include "plan/trees/baryon_block.h"

#include <math.h>

static const double SLACK = 1.001; /* Over the cost of a known tree, which must itself be found again. */

static const uint32_t DRESSED = QL_NONE - 1; /* In place of a split. */

/* What is known of a subset. Most of it is worked out only when a bound fails to settle the matter. */
typedef struct knowledge {
    ql_classes classes;
    ql_prints prints[2]; /* Of its classes, and of its tuples. */
    bool has_prints[2];
    const ql_star *star;
    double dressing_cost; /* 0 until it is known. */
    uint32_t dressing;    /* The order that costs this. */
    double cost;          /* In this round, with its halves. */
    uint32_t choice;
    uint64_t outline, recipe; /* Hashes of its shape, and of the shapes in the chosen tree below it. */
} knowledge;

/* How many products a split takes: exactly, or at least. */
typedef struct tally {
    size_t count;
    bool is_exact;
} tally;

/* Tensors that the chosen tree has in the ledger, and what they cost to make from their halves. */
typedef struct entry {
    ql_prints prints;
    double cost;
} entry;

struct ql_search {
    ql_arena *arena, *scratch;
    const ql_catalog *catalog;
    const ql_web *web;
    const ql_table *table;
    const ql_subsets *subsets;
    ql_ledger *ledger;
    knowledge *known;
    tally *tallies;
    QL_VEC(entry) entered;
    uint64_t signature; /* Of the chosen tree. */
    double own_cost;    /* Of the chosen tree if nothing were shared. */
    double bound;       /* The least own cost of any tree so far, or 0. */
};

static void find_stars(ql_search *s)
{
    for (uint32_t v = 0; v < s->web->vertex_count; v++) {
        ql_star star;
        if (!ql_star_around(s->web, v, &star))
            continue;
        uint64_t vertices = (uint64_t)1 << v;
        for (int port = 0; port < QL_DRESSED_AXES; port++)
            vertices |= (uint64_t)1 << star.matrix[port];
        for (size_t id = 0; id < s->subsets->all.count; id++)
            if (s->subsets->all.items[id].vertices == vertices)
                s->known[id].star = QL_COPY(s->arena, &star, 1);
    }
}

ql_search *ql_search_create(ql_arena *arena, const ql_catalog *catalog, const ql_web *web, const ql_table *table,
                            const ql_subsets *subsets, ql_ledger *ledger)
{
    ql_search *s = QL_NEW(arena, ql_search, 1);
    *s = (ql_search){.arena = arena,
                     .scratch = ql_arena_child(arena),
                     .catalog = catalog,
                     .web = web,
                     .table = table,
                     .subsets = subsets,
                     .ledger = ledger,
                     .known = QL_NEW(arena, knowledge, subsets->all.count),
                     .tallies = QL_NEW(arena, tally, subsets->splits.count)};
    for (size_t id = 0; id < subsets->all.count; id++)
        s->known[id].recipe = s->known[id].outline =
            ql_outline(web, subsets->all.items[id].vertices, subsets->all.items[id].elements);
    if (ledger)
        find_stars(s);
    return s;
}

static const ql_classes *classes_of(ql_search *s, uint32_t subset)
{
    ql_classes *classes = &s->known[subset].classes;
    if (!classes->count)
        *classes = ql_table_classes(s->arena, s->scratch, s->table, s->subsets->all.items[subset].vertices);
    return classes;
}

static ql_prints prints_of(ql_search *s, uint32_t subset, bool unsummed)
{
    knowledge *known = &s->known[subset];
    if (!known->has_prints[unsummed])
        known->prints[unsummed] =
            ql_fingerprints(s->arena, s->catalog, s->web, s->table, s->subsets->all.items[subset].vertices,
                            classes_of(s, subset), unsummed);
    known->has_prints[unsummed] = true;
    return known->prints[unsummed];
}

static ql_prints prints_by(ql_search *s, uint32_t subset, uint64_t recipe, bool unsummed)
{
    ql_prints prints = prints_of(s, subset, unsummed);
    prints.recipe = recipe;
    return prints;
}

/* Two trees share a tensor only if they make it by the same steps. */
static double unmade_share(ql_search *s, uint32_t subset, uint64_t recipe, bool unsummed)
{
    if (!s->ledger || ql_number_find(&s->ledger->recipes, recipe) == QL_NONE)
        return 1;
    return ql_ledger_unmade(s->ledger, prints_by(s, subset, recipe, unsummed));
}

/* One product for each tuple; or for each pair of the halves' classes; or for each pair of a class of the whole and
 * one of a half, the other half being summed first. Returns the least, or something above `enough`. */
static size_t count_products(ql_search *s, uint32_t subset, uint32_t split, size_t enough)
{
    tally *known = &s->tallies[split];
    if (known->is_exact || known->count > enough)
        return known->count;
    const uint32_t *half = s->subsets->splits.items[split].half;
    const ql_classes *three[] = {classes_of(s, half[0]), classes_of(s, half[1]), classes_of(s, subset)};
    size_t least = three[2]->tuple_count;
    for (int i = 0; i < 3; i++) {
        const ql_classes *a = three[i], *b = three[(i + 1) % 3];
        size_t wanted = QL_MIN(enough, least - 1);
        if (QL_MAX(a->count, b->count) > wanted)
            continue;
        size_t pairs = ql_table_pairs(s->scratch, s->table, a, b, wanted);
        least = pairs <= wanted ? pairs : least;
    }
    *known = (tally){QL_MIN(least, enough + 1), least <= enough};
    return known->count;
}

/* Writing a result counts a little too: it stands for the sums that follow, and breaks ties towards small tensors. */
static double unit_cost(const ql_search *s, uint32_t subset, uint32_t split)
{
    const ql_subset *whole = &s->subsets->all.items[subset];
    return (s->subsets->splits.items[split].products + 0.25 * whole->elements) * s->catalog->runs[whole->dependence];
}

/* Exact if it is below `room`. A subset's scale is at least that of its halves, which are known. */
static double split_cost(ql_search *s, uint32_t subset, uint32_t split, double room)
{
    const uint32_t *half = s->subsets->splits.items[split].half;
    const ql_classes *a = classes_of(s, half[0]), *b = classes_of(s, half[1]);
    double unit = unit_cost(s, subset, split);
    if (unit * fmax(a->scale, b->scale) * QL_MIN(a->count, b->count) >= room)
        return INFINITY;
    unit *= classes_of(s, subset)->scale;
    return unit * (double)count_products(s, subset, split, (size_t)fmin(room / unit, 1e15));
}

/* The order in which a star's own search has applied the matrices. */
static uint32_t order_of_dressing(const ql_search *star_search)
{
    uint32_t order = 0;
    for (size_t subset = star_search->subsets->all.count - 1; subset > 0;) {
        const uint32_t *half = star_search->subsets->splits.items[star_search->known[subset].choice].half;
        bool centre_is_first = star_search->subsets->all.items[half[0]].vertices & 1;
        order = order * QL_DRESSED_AXES + half[centre_is_first] - 1;
        subset = half[!centre_is_first];
    }
    return order;
}

static void price_dressing(ql_search *s, uint32_t subset)
{
    knowledge *known = &s->known[subset];
    ql_arena *arena = ql_arena_child(s->arena);
    ql_web web;
    ql_table table;
    ql_subsets subsets;
    ql_star_family(arena, s->catalog, s->web, s->table, known->star, &web, &table);
    ql_subsets_find(arena, &web, (ql_subset_limits){INFINITY, INFINITY, SIZE_MAX}, &subsets);
    ql_search *star_search = ql_search_create(arena, s->catalog, &web, &table, &subsets, NULL);
    ql_search_run(star_search);
    known->dressing_cost = star_search->own_cost * classes_of(s, subset)->scale;
    known->dressing = order_of_dressing(star_search);
    ql_arena_destroy(arena);
}

static void consider_dressing(ql_search *s, uint32_t subset)
{
    knowledge *known = &s->known[subset];
    if (known->dressing_cost == 0)
        price_dressing(s, subset);
    double cost = known->dressing_cost * unmade_share(s, subset, known->outline, true);
    if (cost <= known->cost) {
        known->cost = cost;
        known->choice = DRESSED;
        known->recipe = known->outline;
    }
}

/* Among equals the least recipe wins, so that like subsets, in one family or two, are made alike. */
static void consider_split(ql_search *s, uint32_t subset, uint32_t split)
{
    knowledge *known = &s->known[subset];
    const knowledge *a = &s->known[s->subsets->splits.items[split].half[0]];
    const knowledge *b = &s->known[s->subsets->splits.items[split].half[1]];
    double below = a->cost + b->cost, tie = 1e-9 * known->cost;
    if (!isfinite(below))
        return;
    uint64_t recipe = ql_mix(known->outline + ql_mix(a->recipe) + ql_mix(b->recipe));
    double share = fmax(unmade_share(s, subset, recipe, false), 1e-6), room = (known->cost + tie) / share - below;
    if (unit_cost(s, subset, split) >= room)
        return;
    double cost = (below + split_cost(s, subset, split, room)) * share;
    bool is_tied = known->choice != QL_NONE && fabs(cost - known->cost) <= tie;
    if (is_tied ? recipe < known->recipe : cost < known->cost) {
        known->cost = cost;
        known->choice = split;
        known->recipe = recipe;
    }
}

/* Anything that costs `bound` or more is left at infinity. */
static void solve_subset(ql_search *s, uint32_t subset, double bound)
{
    knowledge *known = &s->known[subset];
    known->cost = bound;
    known->choice = QL_NONE;
    for (uint32_t id = s->subsets->all.items[subset].last_split; id != QL_NONE;
         id = s->subsets->splits.items[id].previous)
        consider_split(s, subset, id);
    if (known->star)
        consider_dressing(s, subset);
    if (known->choice == QL_NONE)
        known->cost = INFINITY;
}

static double solve(ql_search *s, double largest, double bound)
{
    size_t count = s->subsets->all.count;
    for (uint32_t subset = (uint32_t)s->web->vertex_count; subset < count; subset++)
        if (s->subsets->all.items[subset].elements <= largest)
            solve_subset(s, subset, bound);
        else
            s->known[subset].cost = INFINITY;
    return s->known[count - 1].cost;
}

static void enter(ql_search *s, uint32_t subset, double cost)
{
    ql_ledger *ledger = s->ledger;
    const knowledge *known = &s->known[subset];
    entry made = {.cost = cost};
    if (s->subsets->all.items[subset].outer) /* A whole web belongs to one family. */
        made.prints = prints_by(s, subset, known->recipe, known->choice == DRESSED);
    ql_ledger_enter(ledger, made.prints, 1);
    QL_PUSH(s->arena, &s->entered, made);
    if (known->choice != DRESSED)
        return;
    uint32_t type = s->web->vertices[known->star->centre].type_id;
    if (ql_number(ledger->arena, &ledger->dressed, type) == ledger->dressings.count)
        QL_PUSH(ledger->arena, &ledger->dressings, known->dressing);
}

/* Adds up the chosen tree below a subset, and enters it in the ledger. */
static void adopt(ql_search *s, uint32_t subset)
{
    const knowledge *known = &s->known[subset];
    if (subset < s->web->vertex_count)
        return;
    double cost = known->choice == DRESSED ? known->dressing_cost : split_cost(s, subset, known->choice, INFINITY);
    s->own_cost += cost;
    s->signature = ql_hash_step(s->signature + subset, known->choice);
    if (s->ledger)
        enter(s, subset, cost);
    for (int side = 0; side < 2 && known->choice != DRESSED; side++)
        adopt(s, s->subsets->splits.items[known->choice].half[side]);
}

void ql_search_withdraw(ql_search *s)
{
    QL_EACH (const entry, made, &s->entered)
        ql_ledger_enter(s->ledger, made->prints, -1);
    s->entered.count = 0;
}

/* The trees whose intermediates stay small are few, and the best of them rules out most of the others. */
static double first_bound(ql_search *s)
{
    double largest = s->subsets->all.items[s->subsets->all.count - 1].elements;
    for (size_t v = 0; v < s->web->vertex_count; v++)
        largest = fmax(largest, s->subsets->all.items[v].elements);
    return solve(s, largest, INFINITY);
}

bool ql_search_run(ql_search *s)
{
    ql_search_withdraw(s);
    if (!isfinite(solve(s, INFINITY, SLACK * (s->bound > 0 ? s->bound : first_bound(s)))))
        solve(s, INFINITY, INFINITY);
    uint64_t before = s->signature;
    s->signature = 1;
    s->own_cost = 0;
    adopt(s, (uint32_t)s->subsets->all.count - 1);
    s->bound = s->bound > 0 ? fmin(s->bound, s->own_cost) : s->own_cost;
    return s->signature != before;
}

double ql_search_cost(const ql_search *s)
{
    double cost = 0;
    QL_EACH (const entry, made, &s->entered)
        cost += made->cost * ql_ledger_share(s->ledger, made->prints);
    return cost;
}

static uint32_t add_dressed(const ql_search *s, const ql_star *star, ql_arena *arena, ql_tree *tree)
{
    uint32_t id = star->centre;
    for (int port = 0; port < QL_DRESSED_AXES; port++)
        id = ql_tree_join(tree, arena, id, star->matrix[port]);
    uint32_t settled = ql_number_find(&s->ledger->dressed, s->web->vertices[star->centre].type_id);
    uint32_t order = s->ledger->dressings.items[settled];
    tree->branches.items[id].is_dressed = true;
    for (int turn = 0; turn < QL_DRESSED_AXES; turn++, order /= QL_DRESSED_AXES)
        tree->branches.items[id].dressing[turn] = order % QL_DRESSED_AXES;
    return id;
}

static uint32_t add_branches(const ql_search *s, uint32_t subset, ql_arena *arena, ql_tree *tree)
{
    const knowledge *known = &s->known[subset];
    if (subset < s->web->vertex_count)
        return subset;
    if (known->choice == DRESSED)
        return add_dressed(s, known->star, arena, tree);
    const uint32_t *half = s->subsets->splits.items[known->choice].half;
    uint32_t left = add_branches(s, half[0], arena, tree), right = add_branches(s, half[1], arena, tree);
    return ql_tree_join(tree, arena, left, right);
}

void ql_search_tree(const ql_search *s, ql_arena *arena, ql_tree *tree)
{
    add_branches(s, (uint32_t)s->subsets->all.count - 1, arena, tree);
}
