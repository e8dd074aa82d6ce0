#include "plan/trees/choose.h"

#include "plan/trees/antisymmetry.h"
#include "plan/trees/baryon_block.h"
#include "plan/trees/search.h"

#include <math.h>

enum {
    GROWTH = 64,        /* How much larger than the largest vertex an intermediate may be, at first. */
    MOST_SHARING = 256, /* The most expensive families are searched in view of each other, the rest each by itself. */
    ROUNDS = 4,
    STARTS = 6,
    RANDOM_STARTS = 8,
    BARYON_WEIGHT = 3,
    MOST_PAIRS = 20000000,    /* Of subsets to look at: for one family, */
    ALL_PAIRS = 400000000,    /* and for all. */
    ALL_CELLS = 200000000,    /* Subsets times rows, of all the tables. */
    PRODUCTS_PER_CELL = 3000, /* A cheaper job gets fewer: its search should not outlast it. */
    USUAL_ROWS = 12000,
    FEWEST_ROWS = 64
};

/* How often each forest supposes that work at the sink is done, for each pair. Just below 1 breaks ties its way. */
static const double SINK_SHARES[QL_MOST_FORESTS] = {0.999, 1.0 / 3, 1.0 / 12};
static const double WHOLE_SHARE = 0.25; /* Of the cells. Those of whole tables take longer, being out of cache. */
static const double QUICK_SHARE = 0.04; /* Tables within this get the random starts too. */
static const double PROMISING = 0.99;   /* A later forest's estimated cost, over that of the one before. */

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
    ql_tree *greedy;
    QL_VEC(candidate) candidates;
    size_t forest_count;
    ql_runs runs[QL_MOST_FORESTS];
    ql_tree *forests[QL_MOST_FORESTS];
    ql_runs work[QL_MOST_FORESTS]; /* Each forest's estimated cost for one run of each dependence. */
} forester;

static void suppose_runs(forester *f)
{
    const double *actual = f->families->catalog->runs;
    double source = actual[QL_ON_SOURCE] / actual[QL_ON_PAIR], sink = actual[QL_ON_SINK] / actual[QL_ON_PAIR];
    for (size_t k = 0; k < QL_MOST_FORESTS && (!k || sink < SINK_SHARES[k - 1]); k++)
        f->runs[f->forest_count++] = (ql_runs){{[QL_ON_NOTHING] = source * SINK_SHARES[k],
                                                [QL_ON_SOURCE] = source,
                                                [QL_ON_SINK] = SINK_SHARES[k],
                                                [QL_ON_PAIR] = 1}};
}

static double cost_of(const ql_runs *work, const ql_runs *runs)
{
    double cost = 0;
    for (size_t dependence = 0; dependence < QL_COUNT(work->of); dependence++)
        cost += work->of[dependence] * runs->of[dependence];
    return cost;
}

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
        ql_tree_init(&f->greedy[id], f->families->arena, family->topology);
        ql_tree_grow_greedily(&f->greedy[id], f->families->arena, scratch);
        ql_arena_reset(scratch);
        if (family->topology->vertex_count > 2)
            QL_PUSH(arena, &f->candidates, (candidate){id, .weight = (double)rows * ql_tree_products(&f->greedy[id])});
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
    const ql_tree *greedy = &f->greedy[c->family];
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

static size_t rows_of(const forester *f, const candidate *c)
{
    const ql_family *family = &f->families->all.items[c->family];
    return family->rows.count + family->cofactors.count;
}

/* Subsets that differ only in vertices with one label throughout, as a meson's lines are, share their classes.
 * A baryon's rows are mostly spin components, which a sample keeps, so a whole table is worth less there. */
static double cells_of(const forester *f, ql_arena *arena, const candidate *c)
{
    const ql_family *family = &f->families->all.items[c->family];
    double weight = 1;
    for (uint32_t v = 0; v < family->topology->vertex_count; v++)
        if (ql_baryon_block_around(family->topology, v, &(ql_baryon_block){0}))
            weight = BARYON_WEIGHT;
    uint64_t varying = 0;
    for (uint32_t tuple = 1; tuple < family->tuple_count; tuple += 1 + tuple / 64)
        for (size_t v = 0; v < family->topology->vertex_count; v++)
            varying |= (uint64_t)(ql_family_tuple(family, tuple)[v] != ql_family_tuple(family, 0)[v]) << v;
    ql_numbering distinct = {0};
    QL_EACH (const ql_subset, subset, &c->subsets.all)
        ql_number(arena, &distinct, subset->vertices & varying);
    return weight * (double)rows_of(f, c) * (double)distinct.keys.count;
}

/* A sample misjudges how far sums reach, and two samples seldom show what their families share. So tables are whole
 * if all can be. If not, a family's share of the effort is its share of the rows. */
static ql_sampling sampling_for(const forester *f, const candidate *c, double whole_cells)
{
    if (whole_cells <= WHOLE_SHARE * f->cells)
        return (ql_sampling){SIZE_MAX, SIZE_MAX, 1};
    double share = (double)rows_of(f, c) / (double)f->families->diagram_count;
    size_t most = QL_MAX(FEWEST_ROWS, (size_t)(f->cells * share) / c->subsets.all.count);
    return (ql_sampling){QL_MIN(USUAL_ROWS, most), most, 1};
}

static void start_search(const forester *f, ql_arena *arena, candidate *c, ql_sampling sampling,
                         ql_shared_products *shared_products)
{
    const ql_catalog *catalog = f->families->catalog;
    const ql_family *family = &f->families->all.items[c->family];
    c->table = ql_table_create(arena, catalog, family, sampling);
    ql_discount_packed_splits(catalog, family->topology, &c->table, &c->subsets);
    c->search = ql_search_create(arena, catalog, family->topology, &c->table, &c->subsets, shared_products);
}

static void take_tree(const forester *f, const candidate *c, size_t forest)
{
    ql_tree *tree = &f->forests[forest][c->family];
    ql_tree_init(tree, f->families->arena, tree->topology);
    ql_search_tree(c->search, f->families->arena, tree);
}

/* Lets the families choose in turn, each in view of the others, until none changes. Returns their work together. */
static ql_runs negotiate(const candidate *all, size_t count, size_t start, const ql_runs *runs)
{
    size_t first = start % QL_MIN(count, STARTS);
    for (size_t i = 0; i < count; i++)
        ql_search_withdraw(all[i].search);
    bool changed = true;
    for (int round = 0; round < ROUNDS && changed; round++) {
        changed = round == 0 && count > 1;
        for (size_t turn = 0; turn < count; turn++)
            changed |= ql_search_run(all[turn ? turn - (turn <= first) : first].search, runs,
                                     round || start == first ? 0 : start);
    }
    ql_runs work = {{0}};
    for (size_t i = 0; i < count; i++)
        ql_search_add_work(all[i].search, &work);
    return work;
}

/* Two families can hold each other to a poor choice, so each of the most expensive gets a turn at choosing first.
 * Further starts have random discounts in their first round. */
static void choose_forest(forester *f, const candidate *all, size_t count, size_t starts, size_t forest)
{
    double least = INFINITY;
    ql_runs best = {{0}};
    for (size_t first = 0; first < starts; first++) {
        ql_runs work = negotiate(all, count, first, &f->runs[forest]);
        if (first && cost_of(&work, &f->runs[forest]) >= 0.999 * least)
            continue;
        least = cost_of(&work, &f->runs[forest]);
        best = work;
        for (const candidate *c = all; c < all + count; c++)
            take_tree(f, c, forest);
    }
    for (size_t dependence = 0; dependence < QL_COUNT(best.of); dependence++)
        f->work[forest].of[dependence] += best.of[dependence];
}

static void search_together(forester *f, ql_arena *arena, candidate *all, size_t count)
{
    ql_shared_products shared_products = {.arena = arena};
    size_t searched = 0;
    double cells = count < f->candidates.count ? INFINITY : 0;
    for (candidate *c = all; c < all + count; c++)
        if (find_subsets(f, arena, c)) {
            cells += cells_of(f, arena, c);
            all[searched++] = *c;
        }
    for (candidate *c = all; c < all + searched; c++)
        start_search(f, arena, c, sampling_for(f, c, cells), &shared_products);
    bool is_quick = searched > 1 && cells <= QUICK_SHARE * f->cells;
    for (size_t forest = 0; forest < f->forest_count; forest++)
        choose_forest(f, all, searched, QL_MIN(searched, STARTS) + (is_quick ? RANDOM_STARTS : 0), forest);
    ql_arena_reset(arena);
}

static ql_status finish_trees(const forester *f, ql_tree *trees, ql_arena *scratch, ql_error *err)
{
    for (size_t id = 0; id < f->families->all.count; id++) {
        const ql_target *target = &f->families->catalog->diagrams->targets[f->families->all.items[id].target];
        if (!trees[id].branches.count)
            continue;
        if (!ql_tree_finish(&trees[id], scratch))
            return ql_fail_at(err, target->place,
                              "`%s` cannot be planned: it needs an intermediate tensor beyond the limit of %d indices "
                              "or 2^58 elements",
                              target->name, QL_MAX_PLAN_AXES);
        ql_tree_slice(&trees[id], f->families->arena, f->footprint);
        ql_arena_reset(scratch);
    }
    return QL_OK;
}

static ql_status keep_promising(const forester *f, ql_arena *scratch, ql_forests *forests, ql_error *err)
{
    *forests = (ql_forests){.count = f->forest_count};
    for (size_t k = 0, kept = 0; k < f->forest_count; k++) {
        if (!k || cost_of(&f->work[k], &f->runs[k]) < PROMISING * cost_of(&f->work[kept], &f->runs[k]))
            QL_TRY(finish_trees(f, f->forests[kept = k], scratch, err));
        forests->trees[k] = f->forests[kept];
    }
    return QL_OK;
}

ql_status ql_choose_trees(const ql_families *families, double footprint, ql_forests *forests, ql_error *err)
{
    ql_arena *arena = ql_arena_child(families->arena), *scratch = ql_arena_child(arena);
    forester f = {.families = families, .footprint = footprint, .greedy = QL_NEW(arena, ql_tree, families->all.count)};
    suppose_runs(&f);
    plant(&f, arena);
    for (size_t k = 0; k < f.forest_count; k++)
        f.forests[k] = QL_COPY(families->arena, f.greedy, families->all.count);
    for (size_t first = 0, count; first < f.candidates.count; first += count) {
        count = first ? 1 : QL_MIN(f.candidates.count, MOST_SHARING);
        search_together(&f, scratch, f.candidates.items + first, count);
    }
    ql_status status = keep_promising(&f, scratch, forests, err);
    ql_arena_destroy(arena);
    return status;
}
