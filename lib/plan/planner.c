#include "plan/planner.h"

#include "plan/conjugates/conjugates.h"
#include "plan/constants/known.h"
#include "plan/emit/emit.h"
#include "plan/expand/build.h"
#include "plan/factor/factor.h"
#include "plan/factor/partial_sums.h"
#include "plan/families/fill.h"
#include "plan/families/label_order.h"
#include "plan/pack/pack.h"
#include "plan/trees/choose.h"

/* A faster candidate wins only if it needs at most this many times the fewest flops of any. */
static const double MOST_FLOPS = 1.005;

/* For planning a job twice. A loop of 16 vertices passes through eight mesons. */
enum { LONG_LOOP = 16, MANY_DIAGRAMS = 2000000 };
static const double DEAR_FLOPS = 1e13;

/* The diagrams of the defined tensors of one level, or of the outputs. */
typedef struct level {
    ql_families families;
    ql_forests forests;
} level;

/* A whole plan, from one forest of each level. */
typedef struct candidate {
    ql_arena *arena; /* NULL for none. */
    ql_plan plan;
    ql_plan_summary summary;
    ql_price price;
} candidate;

typedef struct planner {
    const ql_diagrams *diagrams;
    const ql_plan_options *options;
    ql_arena *arena, *scratch;
    ql_catalog catalog;
    double footprint;
    level *levels;
    size_t level_count;
    candidate best;
    double fewest_flops;
    bool merges_conjugates;
    size_t longest_merged; /* The vertices of the longest loop that gave way to its reverse. */
} planner;

/* The elements that one node may take with its operands: half the memory, which leaves room for work space and for
 * reading ahead. No plan can do with less than its leaves and outputs need, so all smaller budgets get one plan, and
 * the smallest budget that the memory manager names for that plan is the job's. */
static double footprint_for(const ql_diagrams *diagrams, int64_t memory_elements)
{
    int64_t largest = 1;
    for (size_t id = 0; id < diagrams->tensor_count; id++)
        if (diagrams->tensors[id].kind != QL_TENSOR_DEFINED)
            largest = QL_MAX(largest, ql_shape_elements(&diagrams->tensors[id].shape));
    for (size_t id = 0; id < diagrams->target_count; id++)
        largest = QL_MAX(largest, ql_shape_elements(diagrams->targets[id].shape));
    return memory_elements ? fmax(0.5 * (double)memory_elements, 3 * (double)largest) : INFINITY;
}

static uint32_t level_of(const ql_diagrams *diagrams, size_t product)
{
    return diagrams->targets[diagrams->products[product].target].level;
}

static ql_status add_level(planner *p, const ql_operator_product *products, size_t count, ql_error *err)
{
    level *next = &p->levels[p->level_count++];
    ql_fold_known_targets(&p->catalog, products, count);
    ql_families_init(&next->families, ql_arena_child(p->scratch), &p->catalog);
    QL_TRY(ql_families_fill(&next->families, products, count, err));
    ql_families_close(&next->families);
    size_t longest = p->merges_conjugates ? ql_merge_conjugates(&next->families) : 0;
    p->longest_merged = QL_MAX(p->longest_merged, longest);
    return ql_choose_trees(&next->families, p->footprint, &next->forests, err);
}

static ql_use *zeros(ql_arena *arena, size_t count)
{
    ql_use *uses = QL_NEW(arena, ql_use, count);
    for (size_t i = 0; i < count; i++)
        uses[i] = QL_ZERO;
    return uses;
}

static void count_diagrams(const ql_families *families, const ql_tree *trees, ql_plan_summary *summary)
{
    summary->diagrams += families->diagram_count;
    summary->unshared_flops += 8 * ql_unshared_products(families, trees);
    for (size_t id = 0; id < families->all.count; id++)
        summary->families += trees[id].branches.count > 1;
}

/* Puts every level into the graph. The families take much memory, so they go once their last forest is in. */
static ql_outputs expand(planner *p, size_t forest, bool is_last, ql_graph *graph, candidate *c)
{
    const ql_diagrams *diagrams = p->diagrams;
    ql_use *values = zeros(p->scratch, diagrams->target_count), *defined = zeros(graph->arena, diagrams->tensor_count);
    for (level *l = p->levels; l < p->levels + p->level_count; l++) {
        ql_build_targets(graph, &l->families, l->forests.trees[forest], defined, values);
        count_diagrams(&l->families, l->forests.trees[forest], &c->summary);
        for (size_t target = 0; target < diagrams->target_count; target++)
            if (diagrams->targets[target].tensor != QL_NONE)
                defined[diagrams->targets[target].tensor] = values[target];
        if (is_last)
            ql_arena_destroy(l->families.arena);
    }
    for (size_t target = 0; target < diagrams->target_count; target++)
        if (diagrams->targets[target].tensor != QL_NONE)
            values[target] = QL_ZERO;
    return (ql_outputs){values, diagrams->target_count};
}

static ql_status make_candidate(planner *p, size_t forest, bool is_last, candidate *c, ql_error *err)
{
    *c = (candidate){.arena = ql_arena_child(p->arena)};
    ql_graph graph = {.arena = ql_arena_child(p->scratch), .catalog = &p->catalog};
    const ql_outputs outputs = expand(p, forest, is_last, &graph, c);
    ql_factor_sums(&graph, outputs);
    ql_pack_pairs(&graph, outputs);
    ql_share_partial_sums(&graph, outputs);
    ql_status status = ql_emit_plan(c->arena, &graph, outputs, p->footprint, &c->plan, &c->summary, err);
    ql_arena_destroy(graph.arena);
    return status;
}

static ql_status price(planner *p, candidate *c, ql_error *err)
{
    const ql_pricing *pricing = &p->options->pricing;
    if (c->price.seconds == 0)
        QL_TRY(pricing->price(pricing->context, &c->plan, &c->price, err));
    p->fewest_flops = fmin(p->fewest_flops, c->price.flops);
    return QL_OK;
}

/* A lone candidate is never priced. */
static ql_status keep_better(planner *p, candidate *rival, ql_error *err)
{
    candidate *best = &p->best;
    if (best->arena) {
        QL_TRY(price(p, best, err));
        QL_TRY(price(p, rival, err));
        double most = MOST_FLOPS * p->fewest_flops;
        if (best->price.flops <= most && (rival->price.flops > most || rival->price.seconds >= best->price.seconds)) {
            ql_arena_destroy(rival->arena);
            return QL_OK;
        }
        ql_arena_destroy(best->arena);
    }
    *best = *rival;
    return QL_OK;
}

static bool is_new_forest(const planner *p, size_t forest)
{
    bool is_new = forest == 0;
    for (const level *l = p->levels; !is_new && l < p->levels + p->level_count; l++)
        is_new = forest < l->forests.count && l->forests.trees[forest] != l->forests.trees[forest - 1];
    return is_new;
}

/* The search for trees only estimates. What a forest costs shows after factoring, and under the budget. */
static ql_status try_forests(planner *p, ql_error *err)
{
    size_t last = p->options->pricing.price ? QL_MOST_FORESTS - 1 : 0;
    while (!is_new_forest(p, last))
        last--;
    for (size_t forest = 0; forest <= last; forest++) {
        if (!is_new_forest(p, forest))
            continue;
        candidate c;
        QL_TRY(make_candidate(p, forest, forest == last, &c, err));
        QL_TRY(keep_better(p, &c, err));
    }
    return QL_OK;
}

static ql_status add_candidates(planner *p, bool merges_conjugates, ql_error *err)
{
    const ql_diagrams *diagrams = p->diagrams;
    ql_arena *old = p->scratch;
    p->scratch = ql_arena_child(p->arena);
    ql_arena_destroy(old);
    p->merges_conjugates = merges_conjugates;
    p->level_count = 0;
    ql_catalog_init(&p->catalog, p->scratch, diagrams);
    ql_rank_labels(&p->catalog);
    p->footprint = footprint_for(diagrams, p->options->memory_elements);
    uint32_t highest = 0;
    for (size_t target = 0; target < diagrams->target_count; target++)
        highest = QL_MAX(highest, diagrams->targets[target].level);
    p->levels = QL_NEW(p->scratch, level, (size_t)highest + 1);

    for (size_t first = 0, end = 0; first < diagrams->product_count; first = end) {
        while (end < diagrams->product_count && level_of(diagrams, end) == level_of(diagrams, first))
            end++;
        QL_TRY(add_level(p, diagrams->products + first, end - first, err));
    }
    return try_forests(p, err);
}

/* The work of long loops is in the pieces that they share, and half of the loops may need as many pieces as all, with
 * fewer sums to factor. So a job that is dear enough is planned both ways. */
static ql_status make_plan(ql_arena *arena, void *context, ql_error *err)
{
    planner *p = context;
    p->arena = arena;
    QL_TRY(add_candidates(p, true, err));
    if (!p->options->pricing.price || p->longest_merged < LONG_LOOP || p->best.summary.diagrams > MANY_DIAGRAMS)
        return QL_OK;
    QL_TRY(price(p, &p->best, err));
    return p->best.price.flops < DEAR_FLOPS ? QL_OK : add_candidates(p, false, err);
}

ql_status ql_plan_create(ql_arena *arena, const ql_diagrams *diagrams, const ql_plan_options *options, ql_plan *plan,
                         ql_plan_summary *summary, ql_error *err)
{
    planner p = {.diagrams = diagrams, .options = options, .fewest_flops = INFINITY};
    ql_status status = ql_arena_run(arena, make_plan, &p, err);
    ql_arena_destroy(p.scratch);
    *plan = p.best.plan;
    *summary = p.best.summary;
    return status == QL_ERR_MEMORY ? ql_wrap(err, "cannot plan the job") : status;
}
