/* Improves a split by simulated annealing, on the score log(most flops) + 0.3 log(most memory) over the parts. The
 * energy is a smooth form of that, in which p-norms with a large p stand in for the two maxima.
 *
 * A move takes all the trees of one net that lie in one part to another part, so that the first no longer pays for the
 * net. */
#include "schedule/partition/hypergraph.h"

#include "schedule/order/effort.h"

#include <math.h>
#include <string.h>

enum { MAX_ROUNDS = 64, MOVE_STEPS = 30, PIN_STEPS = 2, NET_STEPS = 3, USUAL_NET = 16 };
enum { MEMORY_SQUARINGS = 2 };

/* In the score, one part in a hundred of the flops is worth about three of the memory. */
static const double MEMORY_WEIGHT = 0.3;

/* How many of a net's trees lie in a part. */
typedef struct tally {
    uint32_t part, trees;
} tally;

typedef struct net {
    uint32_t first_tally, tally_count; /* With one for each part, the part is the position. */
    uint32_t moving;                   /* Trees, in the move under trial. */
    uint64_t parts;                    /* A bit for each of the first 64 that pays for it. */
} net;

typedef struct refiner {
    ql_arena *arena;
    const ql_tree_index *tree_index;
    const ql_burden *burden_of;
    int squarings;
    uint32_t part_count, *part_of;
    net *nets;
    tally *tallies;
    ql_burden *loads;
    double *energies;
    double flop_unit, memory_unit; /* One over each norm, as of the last round. */
    ql_ids moving_trees, moving_nets;
    uint64_t random;
    int64_t steps;
} refiner;

static uint32_t random_below(refiner *r, size_t count)
{
    return ql_random_below(&r->random, count);
}

static uint32_t random_item(refiner *r, ql_nodes list)
{
    return list.items[random_below(r, list.count)];
}

/* The part's tally, or else one with no trees. */
static tally *find_tally(refiner *r, uint32_t group, uint32_t part)
{
    const net *n = &r->nets[group];
    tally *first = r->tallies + n->first_tally, *unused = first;
    if (n->tally_count == r->part_count)
        return first + part;
    r->steps += n->tally_count / 8;
    for (tally *t = first; t < first + n->tally_count; t++) {
        if (t->trees && t->part == part)
            return t;
        unused = t->trees ? unused : t;
    }
    return unused;
}

static void add_burden(ql_burden *restrict load, const ql_burden *restrict burden, float sign)
{
    load->flops += sign * burden->flops;
    for (int moment = 0; moment < QL_MOMENTS; moment++)
        load->memory[moment] += sign * burden->memory[moment];
}

static double power(double x, int squarings)
{
    for (int i = 0; i < squarings; i++)
        x *= x;
    return x;
}

static double memory_powers(const ql_burden *load, double unit)
{
    double sum = 0;
    for (int moment = 0; moment < QL_MOMENTS; moment++)
        sum += power(load->memory[moment] * unit, MEMORY_SQUARINGS);
    return sum / QL_MOMENTS;
}

static double energy(const refiner *r, const ql_burden *load)
{
    return power(load->flops * r->flop_unit, r->squarings) / (1 << r->squarings) +
           MEMORY_WEIGHT * memory_powers(load, r->memory_unit) / (1 << MEMORY_SQUARINGS);
}

static void take_along(refiner *r, uint32_t tree)
{
    ql_nodes groups = ql_list(&r->tree_index->groups_of, tree);
    QL_PUSH(r->arena, &r->moving_trees, tree);
    QL_FOR_NODES (group, groups)
        if (!r->nets[group].moving++)
            QL_PUSH(r->arena, &r->moving_nets, group);
    r->steps += PIN_STEPS * (int64_t)groups.count;
}

static uint64_t bit_of(uint32_t part)
{
    return part < 64 ? (uint64_t)1 << part : 0;
}

static void carry_out(refiner *r, uint32_t from, uint32_t to)
{
    QL_FOR_NODES (tree, r->moving_trees)
        r->part_of[tree] = to;
    QL_FOR_NODES (group, r->moving_nets) {
        tally *departure = find_tally(r, group, from);
        departure->trees -= r->nets[group].moving;
        r->nets[group].parts = (r->nets[group].parts | bit_of(to)) & ~(departure->trees ? 0 : bit_of(from));
        tally *arrival = find_tally(r, group, to);
        *arrival = (tally){to, arrival->trees + r->nets[group].moving};
    }
}

static void try_moving(refiner *r, uint32_t from, uint32_t to, double temperature)
{
    ql_burden left = r->loads[from], joined = r->loads[to];
    QL_FOR_NODES (group, r->moving_nets) {
        if (find_tally(r, group, from)->trees == r->nets[group].moving)
            add_burden(&left, &r->burden_of[group], -1);
        if (!find_tally(r, group, to)->trees)
            add_burden(&joined, &r->burden_of[group], 1);
    }
    double left_energy = energy(r, &left), joined_energy = energy(r, &joined);
    double rise = left_energy + joined_energy - r->energies[from] - r->energies[to];
    if (rise <= 0 || (rise < 16 * temperature && ql_unit_interval(ql_random(&r->random)) < exp(-rise / temperature))) {
        carry_out(r, from, to);
        r->loads[from] = left;
        r->loads[to] = joined;
        r->energies[from] = left_energy;
        r->energies[to] = joined_energy;
    }
    r->steps += MOVE_STEPS + NET_STEPS * (int64_t)r->moving_nets.count;
    QL_FOR_NODES (group, r->moving_nets)
        r->nets[group].moving = 0;
    r->moving_trees.count = r->moving_nets.count = 0;
}

/* Mostly a part that has a neighbour of the tree. */
static uint32_t choose_target(refiner *r, uint32_t tree)
{
    if (random_below(r, 16) == 0)
        return random_below(r, r->part_count);
    uint32_t group = random_item(r, ql_list(&r->tree_index->groups_of, tree));
    return r->part_of[random_item(r, ql_list(&r->tree_index->trees_of, group))];
}

/* Another part that already pays for all that the tree shares, or QL_NONE. */
static uint32_t free_target(refiner *r, uint32_t tree)
{
    ql_nodes groups = ql_list(&r->tree_index->groups_of, tree);
    uint64_t parts = groups.count > 1 ? ~bit_of(r->part_of[tree]) : 0;
    for (size_t i = 1; i < groups.count && parts; i++, r->steps++)
        parts &= r->nets[groups.items[i]].parts;
    if (!parts)
        return QL_NONE;
    for (uint32_t skipped = random_below(r, (size_t)__builtin_popcountll(parts)); skipped; skipped--)
        parts &= parts - 1;
    return (uint32_t)__builtin_ctzll(parts);
}

static void scatter(refiner *r, ql_nodes trees, uint32_t from, double temperature)
{
    QL_FOR_NODES (tree, trees) {
        uint32_t to = r->part_of[tree] == from ? free_target(r, tree) : QL_NONE;
        if (to == QL_NONE)
            continue;
        take_along(r, tree);
        try_moving(r, from, to, temperature);
    }
}

static void try_move(refiner *r, double temperature)
{
    const ql_tree_index *tree_index = r->tree_index;
    r->steps += MOVE_STEPS / 3;
    ql_nodes trees = ql_list(&tree_index->trees_of,
                             tree_index->groups_of.items.items[random_below(r, tree_index->groups_of.items.count)]);
    /* A net is drawn as often as it has trees, and a large one must not take all the time. */
    if (trees.count > USUAL_NET && random_below(r, trees.count) >= USUAL_NET)
        return;
    uint32_t first = random_item(r, trees), from = r->part_of[first], to = choose_target(r, first);
    if (to == from)
        return;
    if (random_below(r, 2))
        scatter(r, trees, from, temperature);
    QL_FOR_NODES (tree, trees)
        if (r->part_of[tree] == from)
            take_along(r, tree);
    r->steps += (int64_t)trees.count / 4;
    if (r->moving_trees.count)
        try_moving(r, from, to, temperature);
}

static void count_trees(refiner *r)
{
    const ql_tree_index *tree_index = r->tree_index;
    uint32_t tally_count = 0;
    for (uint32_t group = 0; group < tree_index->group_count; group++) {
        /* One to spare, so that a part that has none of the trees finds an unused tally. */
        uint32_t wanted = (uint32_t)ql_list(&tree_index->trees_of, group).count + 1;
        r->nets[group] = (net){tally_count, 2 * wanted < r->part_count ? wanted : r->part_count, 0, 0};
        tally_count += r->nets[group].tally_count;
    }
    r->tallies = QL_NEW(r->arena, tally, tally_count);
    for (uint32_t group = 0; group < tree_index->group_count; group++) {
        QL_FOR_NODES (tree, ql_list(&tree_index->trees_of, group)) {
            tally *t = find_tally(r, group, r->part_of[tree]);
            t->part = r->part_of[tree];
            r->nets[group].parts |= bit_of(t->part);
            if (!t->trees++)
                add_burden(&r->loads[t->part], &r->burden_of[group], 1);
        }
    }
}

/* Returns the score. */
static double renormalise(refiner *r)
{
    double most_flops = 0, most_memory = 1e-3, flop_sum = 0, memory_sum = 1e-3;
    for (uint32_t part = 0; part < r->part_count; part++) {
        most_flops = fmax(most_flops, r->loads[part].flops);
        for (int moment = 0; moment < QL_MOMENTS; moment++)
            most_memory = fmax(most_memory, r->loads[part].memory[moment]);
    }
    for (uint32_t part = 0; part < r->part_count; part++) {
        flop_sum += power(r->loads[part].flops / most_flops, r->squarings);
        memory_sum += memory_powers(&r->loads[part], 1 / most_memory);
    }
    r->flop_unit = 1 / (most_flops * pow(flop_sum / r->part_count, 1.0 / (1 << r->squarings)));
    r->memory_unit = 1 / (most_memory * pow(memory_sum / r->part_count, 1.0 / (1 << MEMORY_SQUARINGS)));
    for (uint32_t part = 0; part < r->part_count; part++)
        r->energies[part] = energy(r, &r->loads[part]);
    return log(most_flops) + MEMORY_WEIGHT * log(most_memory);
}

/* The geometric mean, weighted by flops. */
static double typical_flops(const refiner *r)
{
    double sum = 0, logarithms = 0;
    for (uint32_t group = 0; group < r->tree_index->group_count; group++) {
        double flops = r->burden_of[group].flops;
        sum += flops;
        logarithms += flops > 0 ? flops * log(flops) : 0;
    }
    return exp(logarithms / sum);
}

void ql_split_refine(ql_arena *arena, const ql_hypergraph *sharing, ql_tree_split *split,
                     const ql_refinement *refinement)
{
    const ql_tree_index *tree_index = &sharing->tree_index;
    refiner r = {.arena = arena,
                 .tree_index = tree_index,
                 .burden_of = sharing->burden_of,
                 .part_count = split->part_count,
                 .part_of = QL_COPY(arena, split->part_of, tree_index->tree_count),
                 .nets = QL_NEW(arena, net, tree_index->group_count),
                 .loads = QL_NEW(arena, ql_burden, split->part_count),
                 .energies = QL_NEW(arena, double, split->part_count),
                 .squarings = refinement->squarings,
                 .random = refinement->seed};
    count_trees(&r);
    split->score = renormalise(&r);
    double hot = refinement->hot * typical_flops(&r), cooling = refinement->cold / refinement->hot;
    int64_t steps = refinement->steps;
    int64_t rounds = QL_MIN(MAX_ROUNDS, steps / (tree_index->tree_count + (int64_t)MOVE_STEPS * 8 * r.part_count));
    for (int64_t round = 1; round <= rounds; round++) {
        double temperature = hot * r.flop_unit * pow(cooling, (double)round / (double)rounds);
        while (r.steps < steps / rounds * round)
            try_move(&r, temperature);
        double score = renormalise(&r);
        if (score < split->score) {
            split->score = score;
            memcpy(split->part_of, r.part_of, tree_index->tree_count * sizeof *r.part_of);
        }
    }
}
