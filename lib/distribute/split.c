#include "distribute/split.h"

#include "dag/of_plan.h"
#include "distribute/blocks.h"
#include "host/budget.h"
#include "schedule/order/measure.h"
#include "schedule/partition/partition.h"

#include <math.h>

static const double worthwhile_gain = 0.02; /* More parts must save this share of the time. */
static const double search_share = 0.02;    /* Of the time that a search may save. */
static const double seconds_for_a_pair = 20e-6;
static const double padding_elements = 64; /* No less than aligning a tensor adds. */

typedef struct splitter {
    ql_arena *arena;
    const ql_plan *plan;
    const ql_split_options *options;
    ql_machine rates;
    ql_pairs pairs; /* The untouched ones, in order. */
    ql_dag dag;     /* Only if the trees may be split. */
    double *node_work;
    ql_by_dependence whole;

    QL_VEC(ql_costed_part) parts;
    QL_VEC(ql_rank_pairs) stretches;
    double *load; /* For each rank. */
} splitter;

typedef struct candidate {
    int tree_parts, blocks;
    const ql_dag_part *trees; /* NULL for one part. */
    ql_pairs pairs;           /* In the order in which they are cut. */
    ql_nodes roots;           /* Of the busiest rank, */
    double work, spill;       /* its work with ample memory, and what the budget adds. */
} candidate;

static ql_pairs all_pairs(ql_arena *arena, const ql_times *times)
{
    size_t count = times->source_count * times->separation_count, *items = QL_NEW(arena, size_t, count);
    for (size_t i = 0; i < count; i++)
        items[i] = i;
    return (ql_pairs){items, count};
}

/* Whether the roots and any one node with its operands fit with room to spare for work space and alignment. */
static bool fits_easily(const ql_plan *plan, const ql_compile_options *options)
{
    double largest = 0, roots = 0;
    for (const ql_node *node = plan->nodes; node < plan->nodes + plan->node_count; node++) {
        double elements = (double)node->elements + padding_elements;
        roots += node->slot >= 0 ? elements : 0;
        for (uint32_t i = 0; node->kind == QL_NODE_COMPUTED && i < node->count; i++) {
            const ql_term *term = &plan->terms[node->first + i];
            elements += (double)plan->nodes[term->a.node].elements + padding_elements;
            elements += term->b.node == QL_NONE ? 0 : (double)plan->nodes[term->b.node].elements + padding_elements;
        }
        largest = fmax(largest, elements);
    }
    return (roots + 4 * largest) * (double)ql_element_bytes(options->precision) <= (double)options->memory;
}

static ql_status price_under(const void *options, const ql_plan *plan, ql_price *price, ql_error *err)
{
    return ql_price_plan(plan, options, price, err);
}

static ql_status plan_on_this_host(ql_arena *arena, const ql_diagrams *diagrams, const ql_plan_options *options,
                                   ql_plan *plan, ql_plan_summary *summary, ql_error *err)
{
    ql_arena_limit(arena, ql_host_limit("", 1).bytes);
    ql_status status = ql_plan_create(arena, diagrams, options, plan, summary, err);
    ql_arena_limit(arena, 0);
    return status;
}

/* A larger budget may get a plan that needs more than it has. The plan of the smallest budgets then takes over, so that
 * every budget from the one named in a refusal upwards will do. */
ql_status ql_plan_within(ql_arena *arena, const ql_diagrams *diagrams, const ql_compile_options *options, ql_plan *plan,
                         ql_plan_summary *summary, ql_error *err)
{
    int64_t element_bytes = (int64_t)ql_element_bytes(options->precision), needed;
    ql_plan_options within = {.memory_elements = options->memory ? QL_MAX(options->memory / element_bytes, 1) : 0};
    ql_arena *first = ql_arena_child(arena);
    within.pricing = (ql_pricing){price_under, options};
    QL_TRY(plan_on_this_host(first, diagrams, &within, plan, summary, err));
    if (within.memory_elements <= 1 || fits_easily(plan, options))
        return QL_OK;
    ql_part whole = {.plan = plan, .all_roots = true, .pairs = all_pairs(first, &plan->times)};
    QL_TRY(ql_smallest_budget(&whole, options, &needed, err));
    if (needed <= options->memory)
        return QL_OK;
    ql_arena_destroy(first);
    within.memory_elements = 1;
    return plan_on_this_host(arena, diagrams, &within, plan, summary, err);
}

static ql_by_dependence work_of_trees(const splitter *s, ql_nodes roots)
{
    ql_arena *scratch = ql_arena_child(s->arena);
    ql_dag part;
    const uint32_t *original = ql_dag_restrict(scratch, &s->dag, roots, &part);
    ql_by_dependence work = {{0}};
    for (uint32_t i = 0; i < part.node_count; i++)
        work.of[s->plan->nodes[original[i]].dependence] += s->node_work[original[i]];
    ql_arena_destroy(scratch);
    return work;
}

static int blocks_beside(const splitter *s, int parts)
{
    return (int)QL_MIN((size_t)QL_MAX(s->options->ranks / parts, 1), s->pairs.count);
}

static ql_by_dependence runs_in_costliest_block(const splitter *s, ql_pairs pairs, int blocks)
{
    return ql_runs_in_costliest_block(s->arena, &s->plan->times, pairs, blocks, &s->whole);
}

/* For how many sources a rank can keep what it has hoisted, in a quarter of its budget. */
static size_t sources_that_fit(const splitter *s)
{
    int64_t kept = 1, memory = s->options->compile.memory;
    for (uint32_t node = 0; node < s->dag.node_count; node++) {
        bool serves_pairs = false;
        QL_FOR_NODES (parent, ql_dag_parents(&s->dag, node))
            serves_pairs |= s->plan->nodes[parent].dependence == QL_ON_PAIR;
        if (serves_pairs && s->plan->nodes[node].dependence == QL_ON_SOURCE)
            kept += s->dag.size[node];
    }
    return memory ? (size_t)(memory / 4 / kept) : SIZE_MAX;
}

static candidate by_pairs(const splitter *s)
{
    candidate c = {.tree_parts = 1, .blocks = blocks_beside(s, 1), .pairs = s->pairs, .roots = s->dag.roots};
    if (c.blocks > 1)
        c.pairs = ql_arrange_in_bands(s->arena, &s->plan->times, s->pairs, c.blocks, &s->whole, sources_that_fit(s));
    ql_by_dependence runs = runs_in_costliest_block(s, c.pairs, c.blocks);
    c.work = ql_total_work(&s->whole, &runs);
    return c;
}

/* `stake` is the work that a good partition may save. */
static candidate by_trees(const splitter *s, int parts, const ql_by_dependence *runs, double stake)
{
    double *cost = QL_NEW(s->arena, double, s->dag.node_count);
    for (uint32_t node = 0; node < s->dag.node_count; node++)
        cost[node] = s->node_work[node] * runs->of[s->plan->nodes[node].dependence];
    ql_dag weighted = s->dag;
    weighted.cost = cost;
    int64_t effort = ql_effort_for(search_share * stake / s->rates.flops);
    ql_partition partition = ql_partition_trees(s->arena, &weighted, (uint32_t)parts, effort);

    candidate c = {.tree_parts = parts, .blocks = blocks_beside(s, parts), .trees = partition.parts, .pairs = s->pairs};
    for (int i = 0; i < parts; i++) {
        ql_by_dependence work = work_of_trees(s, c.trees[i].roots);
        if (ql_total_work(&work, runs) > c.work) {
            c.work = ql_total_work(&work, runs);
            c.roots = c.trees[i].roots;
        }
    }
    return c;
}

/* The first pairs, as many as the longest block has. */
static ql_pairs one_block(const candidate *c)
{
    return (ql_pairs){c->pairs.items, c->pairs.count - ql_block_start(c->pairs.count, c->blocks - 1, c->blocks)};
}

static void guess_spill(const splitter *s, candidate *c)
{
    ql_arena *scratch = ql_arena_child(s->arena);
    ql_dag part;
    ql_dag_restrict(scratch, &s->dag, c->roots, &part);
    c->spill = (double)one_block(c).count * ql_spill_work(scratch, &part, &s->options->compile);
    ql_arena_destroy(scratch);
}

/* Stripes and a search often spare most of the traffic that was guessed. Only a compiled part tells, and that is
 * expensive. */
static void verify_spill(const splitter *s, candidate *c)
{
    ql_part busiest = {.plan = s->plan, .roots = c->roots, .pairs = one_block(c)};
    ql_compile_options options = s->options->compile;
    options.search_seconds = search_share * c->work / s->rates.flops;
    double work;
    if (c->spill > worthwhile_gain * c->work && ql_trial_work(&busiest, &options, &work))
        c->spill = fmax(work - c->work, 0);
}

static bool beats(double work, const candidate *rival)
{
    return work < (1 - worthwhile_gain) * (rival->work + rival->spill);
}

/* Tries ever more parts, as long as perfect ones would beat the best so far. */
static candidate try_parts(const splitter *s, candidate best, int most)
{
    for (int parts = 2; parts <= most; parts++) {
        int blocks = blocks_beside(s, parts);
        parts = QL_MIN(s->options->ranks / blocks, most);
        ql_by_dependence runs = runs_in_costliest_block(s, s->pairs, blocks);
        double perfect = ql_total_work(&s->whole, &runs) / parts;
        if (!beats(perfect, &best))
            continue;
        candidate c = by_trees(s, parts, &runs, QL_MIN(best.work + best.spill - perfect, perfect));
        guess_spill(s, &c);
        if (beats(c.work + c.spill, &best))
            best = c;
        parts = QL_MAX(parts, QL_MIN(2 * parts, most) - 1);
    }
    return best;
}

static candidate fastest(const splitter *s, candidate whole, int most)
{
    guess_spill(s, &whole);
    candidate cut = try_parts(s, whole, most);
    if (!cut.trees || cut.work + cut.spill < whole.work)
        return cut;
    verify_spill(s, &whole);
    if (beats(cut.work, &whole))
        verify_spill(s, &cut);
    return beats(cut.work + cut.spill, &whole) ? cut : whole;
}

static candidate choose(const splitter *s)
{
    candidate whole = by_pairs(s);
    ql_split_wish wish = s->options->wish;
    int most = (int)QL_MIN((size_t)(wish.parts ? wish.parts : s->options->ranks), s->dag.roots.count);
    int64_t memory = s->options->compile.memory;
    /* A budget that is too small is refused by the compiled part of the whole, which can name one that would do. */
    if (most < 2 || (wish.kind == QL_SPLIT_PAIRS && !wish.parts) || (memory && ql_min_capacity(&s->dag) > memory))
        return whole;
    if (wish.kind == QL_SPLIT_AUTO && !wish.parts)
        return fastest(s, whole, most);
    ql_by_dependence runs = runs_in_costliest_block(s, s->pairs, blocks_beside(s, most));
    return by_trees(s, most, &runs, ql_total_work(&s->whole, &runs) / most);
}

/* A part that does not fit would name a budget that is too small for another, so then the whole takes their place. */
static ql_status keep_parts_that_fit(const splitter *s, candidate *c, ql_error *err)
{
    const ql_compile_options *options = &s->options->compile;
    if (!c->trees || !options->memory || fits_easily(s->plan, options))
        return QL_OK;
    int64_t needed;
    ql_part part = {.plan = s->plan, .all_roots = true, .pairs = c->pairs};
    QL_TRY(ql_smallest_budget(&part, options, &needed, err));
    for (int i = 0, parts = needed > options->memory ? c->tree_parts : 0; i < parts && c->trees; i++) {
        part = (ql_part){.plan = s->plan, .roots = c->trees[i].roots, .pairs = c->pairs};
        QL_TRY(ql_smallest_budget(&part, options, &needed, err));
        if (needed > options->memory)
            *c = by_pairs(s);
    }
    return QL_OK;
}

static size_t add_part(splitter *s, ql_part part, const ql_by_dependence *runs)
{
    ql_by_dependence work = part.all_roots ? s->whole : work_of_trees(s, part.roots);
    ql_costed_part costed = {.part = part};
    costed.first_work = work.of[QL_ON_NOTHING] + work.of[QL_ON_SOURCE] + work.of[QL_ON_SINK];
    costed.pair_work = (ql_total_work(&work, runs) - costed.first_work) / runs->of[QL_ON_PAIR];
    costed.pair_work = fmax(costed.pair_work, 0) + seconds_for_a_pair * s->rates.flops;
    QL_PUSH(s->arena, &s->parts, costed);
    return s->parts.count - 1;
}

static void add_stretch(splitter *s, int rank, ql_unit pairs)
{
    const ql_costed_part *part = &s->parts.items[pairs.part];
    s->load[rank] += part->first_work + (double)pairs.count * part->pair_work;
    QL_PUSH(s->arena, &s->stretches, (ql_rank_pairs){rank, pairs});
}

static void lay_out(splitter *s, const candidate *c, ql_split *split)
{
    ql_by_dependence runs = ql_runs_for(s->arena, &s->plan->times, s->pairs);
    for (int i = 0; i < c->tree_parts; i++) {
        ql_part part = {.plan = s->plan, .all_roots = !c->trees, .pairs = c->pairs};
        if (c->trees)
            part.roots = c->trees[i].roots;
        if (c->trees && part.roots.count == 0)
            continue;
        size_t number = add_part(s, part, &runs);
        for (int block = 0; block < c->blocks; block++) {
            size_t first = ql_block_start(c->pairs.count, block, c->blocks);
            size_t end = ql_block_start(c->pairs.count, block + 1, c->blocks);
            int rank = (split->tree_parts * c->blocks + block) % s->options->ranks;
            add_stretch(s, rank, (ql_unit){number, first, end - first});
        }
        split->tree_parts++;
    }
    split->blocks = c->blocks;
    split->work = c->work + (double)one_block(c).count * seconds_for_a_pair * s->rates.flops;
    split->spill_work = c->spill;
}

static ql_status put_in_order(const splitter *s, ql_pairs *pairs, ql_error *err)
{
    size_t *items = QL_COPY(s->arena, pairs->items, pairs->count);
    pairs->items = items;
    return ql_order_pairs(s->plan, &s->options->compile, items, pairs->count, err);
}

/* A remnant goes whole to the rank with the least to do. Others take over what it cannot finish in time. */
static ql_status add_remnant(splitter *s, ql_part remnant, ql_error *err)
{
    remnant.plan = s->plan;
    QL_TRY(put_in_order(s, &remnant.pairs, err));
    ql_by_dependence runs = ql_runs_for(s->arena, &s->plan->times, remnant.pairs);
    int idlest = 0;
    for (int rank = 1; rank < s->options->ranks; rank++)
        if (s->load[rank] < s->load[idlest])
            idlest = rank;
    add_stretch(s, idlest, (ql_unit){add_part(s, remnant, &runs), 0, remnant.pairs.count});
    return QL_OK;
}

static ql_status weigh_nodes(splitter *s, bool with_dag, ql_error *err)
{
    s->node_work = QL_NEW(s->arena, double, s->plan->node_count);
    for (uint32_t node = 0; node < s->plan->node_count; node++) {
        s->node_work[node] = ql_node_work(s->plan, node, &s->options->compile);
        s->whole.of[s->plan->nodes[node].dependence] += s->node_work[node];
    }
    int element_bytes = (int)ql_element_bytes(s->options->compile.precision);
    return with_dag ? ql_dag_of_plan(s->arena, s->plan, element_bytes, &s->dag, err) : QL_OK;
}

ql_status ql_split_create(ql_arena *arena, const ql_plan *plan, const ql_backlog *backlog,
                          const ql_split_options *options, ql_split *split, ql_error *err)
{
    ql_backlog left = backlog ? *backlog : (ql_backlog){.untouched = all_pairs(arena, &plan->times)};
    splitter s = {arena, plan, options, ql_machine_for(&options->compile), .pairs = left.untouched};
    s.load = QL_NEW(arena, double, (size_t)options->ranks);
    *split = (ql_split){.compile = options->compile, .plans = plan};
    QL_TRY(weigh_nodes(
        &s, options->ranks > 1 || options->wish.parts > 1 || options->weighs_spill || left.remnant_count > 0, err));
    if (s.pairs.count > 0) {
        QL_TRY(put_in_order(&s, &s.pairs, err));
        candidate best = choose(&s);
        QL_TRY(keep_parts_that_fit(&s, &best, err));
        if (options->weighs_spill && best.spill == 0)
            guess_spill(&s, &best);
        if (options->weighs_spill)
            verify_spill(&s, &best);
        lay_out(&s, &best, split);
    }
    for (size_t i = 0; i < left.remnant_count; i++)
        QL_TRY(add_remnant(&s, left.remnants[i], err));

    split->parts = s.parts.items;
    split->part_count = s.parts.count;
    split->stretches = s.stretches.items;
    split->stretch_count = s.stretches.count;
    return QL_OK;
}

ql_status ql_split_passes(ql_arena *arena, const ql_plan *plans, const ql_backlog *backlogs, size_t count,
                          const ql_split_options *options, ql_split *split, ql_error *err)
{
    QL_VEC(ql_costed_part) parts = {0};
    QL_VEC(ql_rank_pairs) stretches = {0};
    *split = (ql_split){.compile = options->compile, .plans = plans};
    for (size_t pass = 0; pass < count; pass++) {
        ql_split own;
        QL_TRY(ql_split_create(arena, &plans[pass], backlogs ? &backlogs[pass] : NULL, options, &own, err));
        size_t first_rank = stretches.count; /* Passes too small for all ranks go to different ones. */
        for (size_t i = 0; i < own.stretch_count; i++) {
            ql_rank_pairs stretch = own.stretches[i];
            stretch.rank = (int)(((size_t)stretch.rank + first_rank) % (size_t)options->ranks);
            stretch.pairs.part += parts.count;
            QL_PUSH(arena, &stretches, stretch);
        }
        for (size_t i = 0; i < own.part_count; i++) {
            QL_PUSH(arena, &parts, own.parts[i]);
            parts.items[parts.count - 1].pass = pass;
        }
        split->work += own.work;
        split->spill_work += own.spill_work;
        if (own.tree_parts * own.blocks > split->tree_parts * split->blocks) {
            split->tree_parts = own.tree_parts;
            split->blocks = own.blocks;
        }
    }
    split->parts = parts.items;
    split->part_count = parts.count;
    split->stretches = stretches.items;
    split->stretch_count = stretches.count;
    return QL_OK;
}
