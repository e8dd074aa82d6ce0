#include "plan/trees/choose.h"

#include "plan/trees/search.h"

#include <math.h>

enum {
    GROWTH = 64,        /* How much larger than the largest vertex an intermediate may be, at first. */
    MOST_SHARING = 256, /* The most expensive families are searched in view of each other, the rest each by itself. */
    ROUNDS = 4,
    STARTS = 6,
    MOST_PAIRS = 20000000,    /* Of subsets to look at: for one family, */
    ALL_PAIRS = 400000000,    /* and for all. */
    ALL_CELLS = 200000000,    /* Subsets times rows, of all the tables. */
    PRODUCTS_PER_CELL = 3000, /* A cheaper job gets fewer: its search should not outlast it. */
    USUAL_ROWS = 12000,
    FEWEST_ROWS = 64
};

typedef struct candidate {
    uint32_t family;
    double weight; /* A rough cost. */
    ql_subsets subsets;
    ql_family_sample table;
    ql_tree_search *search;
} candidate;

typedef struct forester {
    const ql_families *families;
    double footprint, cells;
    ql_tree *trees;
    QL_VEC(candidate) candidates;
} forester;

static int dearest_first(const void *left, const void *right)
{
    const candidate *a = left, *b = right;
    return a->weight != b->weight ? QL_COMPARE(b->weight, a->weight) : QL_COMPARE(a->family, b->family);
}

/* Gives every family in use a greedy tree, which a search may then replace. */
static void plant(forester *f, ql_arena *arena)
{
    ql_arena *scratch = ql_arena_child(arena);
    for (uint32_t id = 0; id < f->families->all.count; id++) {
        const ql_family *family = &f->families->all.items[id];
        size_t rows = family->rows.count + family->cofactors.count;
        if (!rows)
            continue;
        ql_tree_init(&f->trees[id], f->families->arena, family->topology);
        ql_tree_grow_greedily(&f->trees[id], f->families->arena, scratch);
        ql_arena_reset(scratch);
        if (family->topology->vertex_count > 2)
            QL_PUSH(arena, &f->candidates, (candidate){id, .weight = (double)rows * ql_tree_products(&f->trees[id])});
    }
    QL_EACH (const candidate, c, &f->candidates)
        f->cells = fmin(ALL_CELLS, f->cells + c->weight / PRODUCTS_PER_CELL);
    QL_SORT(&f->candidates, dearest_first);
}

static double largest_branch(const ql_tree *tree, size_t count)
{
    double largest = 1;
    for (uint32_t id = 0; id < count; id++)
        largest = fmax(largest, ql_branch_elements(tree, id));
    return largest;
}

/* Looks within the memory first, and then without regard to it, since slicing may yet make a tree fit. Where the
 * subsets are too many, it tries those that are no larger than the greedy tree needs. */
static bool find_subsets(const forester *f, ql_arena *arena, candidate *c)
{
    const ql_tree *greedy = &f->trees[c->family];
    double needed = largest_branch(greedy, greedy->branches.count);
    double roomy = fmax(needed, GROWTH * largest_branch(greedy, greedy->topology->vertex_count));
    ql_subset_limits limits = {roomy, f->footprint, QL_MIN(MOST_PAIRS, ALL_PAIRS / f->candidates.count)};
    for (;;) {
        ql_subsets_outcome outcome = ql_subsets_find(arena, greedy->topology, limits, &c->subsets);
        if (outcome == QL_SUBSETS_FOUND)
            return true;
        if (outcome == QL_SUBSETS_TOO_MANY && limits.elements > needed)
            limits.elements = needed;
        else if (outcome == QL_SUBSETS_TOO_TIGHT && isfinite(limits.footprint))
            limits.footprint = INFINITY;
        else
            return false;
    }
}

static void start_search(const forester *f, ql_arena *arena, candidate *c, ql_shared_products *shared_products,
                         double share)
{
    const ql_family *family = &f->families->all.items[c->family];
    if (!find_subsets(f, arena, c))
        return;
    size_t most = QL_MAX(FEWEST_ROWS, (size_t)(f->cells * share) / c->subsets.all.count);
    const ql_sampling sampling = {QL_MIN(USUAL_ROWS, most), most, 1};
    c->table = ql_table_create(arena, f->families->catalog, family, sampling);
    c->search =
        ql_search_create(arena, f->families->catalog, family->topology, &c->table, &c->subsets, shared_products);
}

static void take_tree(const forester *f, const candidate *c)
{
    ql_tree *tree = &f->trees[c->family];
    if (!c->search)
        return;
    tree->branches.count = tree->topology->vertex_count;
    ql_search_tree(c->search, f->families->arena, tree);
}

/* A family's share of the effort is its share of the rows. */
static double share_of(const forester *f, const candidate *c)
{
    const ql_family *family = &f->families->all.items[c->family];
    return (double)(family->rows.count + family->cofactors.count) / (double)f->families->diagram_count;
}

/* Lets the families choose in turn, each in view of the others, until none changes. Returns their cost together. */
static double negotiate(const candidate *all, size_t count, size_t first)
{
    for (size_t i = 0; i < count; i++)
        if (all[i].search)
            ql_search_withdraw(all[i].search);
    bool changed = true;
    for (int round = 0; round < ROUNDS && changed; round++) {
        changed = round == 0 && count > 1;
        for (size_t turn = 0; turn < count; turn++) {
            ql_tree_search *search = all[turn ? turn - (turn <= first) : first].search;
            changed |= search && ql_search_run(search);
        }
    }
    double cost = 0;
    for (size_t i = 0; i < count; i++)
        cost += all[i].search ? ql_search_cost(all[i].search) : 0;
    return cost;
}

/* Two families can hold each other to a poor choice, so each of the most expensive gets a turn at choosing first. */
static void search_together(forester *f, ql_arena *arena, size_t count)
{
    ql_shared_products shared_products = {.arena = arena};
    candidate *all = f->candidates.items;
    for (candidate *c = all; c < all + count; c++)
        start_search(f, arena, c, &shared_products, share_of(f, c));
    double least = INFINITY;
    for (size_t first = 0; first < QL_MIN(count, STARTS); first++) {
        double cost = negotiate(all, count, first);
        if (first && cost >= 0.999 * least)
            continue;
        least = cost;
        for (const candidate *c = all; c < all + count; c++)
            take_tree(f, c);
    }
}

static ql_status finish_trees(const forester *f, ql_arena *scratch, ql_error *err)
{
    for (size_t id = 0; id < f->families->all.count; id++) {
        const ql_target *target = &f->families->catalog->diagrams->targets[f->families->all.items[id].target];
        if (!f->trees[id].branches.count)
            continue;
        if (!ql_tree_finish(&f->trees[id], scratch))
            return ql_fail_at(err, target->place,
                              "`%s` cannot be planned: it needs an intermediate tensor beyond the limit of %d indices "
                              "or 2^58 elements",
                              target->name, QL_MAX_PLAN_AXES);
        ql_tree_slice(&f->trees[id], f->families->arena, f->footprint);
        ql_arena_reset(scratch);
    }
    return QL_OK;
}

ql_status ql_choose_trees(const ql_families *families, double footprint, ql_tree **trees, ql_error *err)
{
    ql_arena *arena = ql_arena_child(families->arena), *scratch = ql_arena_child(arena);
    *trees = QL_NEW(families->arena, ql_tree, families->all.count);
    forester f = {.families = families, .footprint = footprint, .trees = *trees};
    plant(&f, arena);
    size_t together = QL_MIN(f.candidates.count, MOST_SHARING);
    if (together)
        search_together(&f, scratch, together);
    for (size_t i = together; i < f.candidates.count; i++) {
        ql_arena_reset(scratch);
        start_search(&f, scratch, &f.candidates.items[i], NULL, share_of(&f, &f.candidates.items[i]));
        if (f.candidates.items[i].search)
            ql_search_run(f.candidates.items[i].search);
        take_tree(&f, &f.candidates.items[i]);
    }
    ql_status status = finish_trees(&f, scratch, err);
    ql_arena_destroy(arena);
    return status;
}
