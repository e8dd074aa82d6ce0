/* A low peak does not make for low traffic, and what does is hard to foresee. So greedy orders and tilings compete,
 * with settings that change at random, and the winner is then improved by moving blocks of it. Simulation
 * judges all. */
#include "schedule/order/walk.h"
#include "schedule/search/greedy.h"
#include "schedule/search/regroup.h"
#include "schedule/search/search.h"
#include "schedule/search/tile.h"

#include <math.h>
#include <string.h>

typedef struct entrant {
    double bytes_moved;
    ql_nodes start;
    ql_tiling tiling;
} entrant;

typedef struct traffic_search {
    ql_order_search *search;
    const ql_dag *dag;
    uint32_t *best;
    int64_t best_bytes_moved;
} traffic_search;

static uint32_t random_below(traffic_search *c, size_t count)
{
    return ql_random_below(&c->search->random, count);
}

static double random_factor(traffic_search *c, double largest)
{
    return pow(largest, 2 * ql_unit_interval(ql_random(&c->search->random)) - 1);
}

static int64_t judge(traffic_search *c, ql_nodes order, ql_stays *stays)
{
    ql_order_search *search = c->search;
    const ql_schedule_options *options = &search->options;
    int64_t moved =
        ql_order_stays(search->scratch, c->dag, order, options->capacity, options->eviction, stays).bytes_moved;
    search->steps_left -= ql_pass_steps(c->dag);
    if (moved <= c->best_bytes_moved) {
        memcpy(c->best, order.items, order.count * sizeof *order.items);
        c->best_bytes_moved = moved;
    }
    return moved;
}

static ql_nodes best_order(const traffic_search *c)
{
    return (ql_nodes){c->best, c->dag->contraction_count};
}

/* The coarse DAG's traffic is only an estimate, so every new best is also tried on the fine one. */
static void offer_best(traffic_search *c)
{
    ql_order_search *search = c->search;
    ql_nodes goals = ql_fine_goals(search->scratch, &search->coarse, best_order(c));
    ql_search_offer(search, ql_depth_first(search->scratch, search->dag, goals));
}

/* Regroups forwards and backwards, up to `rounds` times but only while the order stays within `reach` of the
 * best. Returns the fewest bytes that it came to. */
static int64_t try_order(traffic_search *c, ql_nodes order, int rounds, double reach)
{
    ql_order_search *search = c->search;
    ql_stays stays = {0};
    int64_t best_before = c->best_bytes_moved, fewest = judge(c, order, &stays);
    bool late = random_below(c, 2);
    for (int round = 0; round < rounds && search->steps_left > 0; round++, late = !late) {
        if ((double)fewest > (1 + reach * (rounds - round) / rounds) * (double)c->best_bytes_moved)
            break;
        order = ql_regroup(search->scratch, c->dag, order, &stays, late);
        search->steps_left -= ql_pass_steps(c->dag);
        int64_t moved = judge(c, order, &stays);
        fewest = QL_MIN(fewest, moved);
    }
    if (fewest < best_before)
        offer_best(c);
    ql_arena_reset(search->scratch);
    return fewest;
}

static void search_greeds(traffic_search *c, int64_t floor)
{
    ql_order_search *search = c->search;
    ql_greed best = ql_greed_for_traffic(search->options.capacity);
    for (int64_t fewest = INT64_MAX; search->steps_left > floor;) {
        ql_greed greed = {.urgency = fmin(fabs(best.urgency + log2(random_factor(c, 1.5))), 2),
                          .reluctance = fmin(best.reluctance * random_factor(c, 6), 2),
                          .memory = best.memory * random_factor(c, 1.4)};
        ql_nodes roots = ql_greedy_roots(search->scratch, &search->tree_index, greed, &search->steps_left);
        int64_t moved = try_order(c, ql_depth_first(search->scratch, c->dag, roots), 4, 0.6);
        if (moved <= fewest) {
            fewest = moved;
            best = greed;
        }
    }
}

static ql_nodes tile(traffic_search *c, ql_nodes start, const ql_tiling *tiling)
{
    ql_order_search *search = c->search;
    int64_t steps = 0, allowed = QL_MAX(search->steps_left / 2, 4 * ql_pass_steps(c->dag));
    ql_nodes order = ql_tile_order(search->scratch, c->dag, start, tiling, allowed, &steps);
    search->steps_left -= steps;
    return order;
}

static double try_tiling(traffic_search *c, ql_nodes start, const ql_tiling *tiling)
{
    return (double)try_order(c, tile(c, start, tiling), 1, 0.3);
}

/* Changes one pass, or all from one on. */
static ql_tiling varied_tiling(traffic_search *c, ql_tiling tiling)
{
    uint32_t first = random_below(c, 2) ? 0 : random_below(c, QL_DISTINCT_PASSES / 2);
    uint32_t end = random_below(c, 3) ? QL_DISTINCT_PASSES : first + 1;
    double fill = random_factor(c, 1.12), span = random_factor(c, 8);
    uint32_t what = random_below(c, 8);
    tiling.on_demand ^= what == 0;
    for (ql_tile_pass *pass = tiling.passes + first; pass < tiling.passes + end; pass++) {
        if (what == 1)
            pass->backward = !pass->backward;
        else if (what >= 5)
            pass->fill = fmin(pass->fill * fill, 1.25);
        else if (what >= 2)
            pass->span = fmax(fmin(pass->span * span, 16), 0.01);
    }
    return tiling;
}

static void search_tilings(traffic_search *c, int64_t floor)
{
    ql_order_search *search = c->search;
    entrant *entrants = QL_NEW(search->arena, entrant, search->candidates.count);
    int64_t budget = search->steps_left - floor;
    size_t count = 0;
    while (count < search->candidates.count && search->steps_left > floor + budget / 2) {
        entrant *next = &entrants[count];
        *next = (entrant){0, search->candidates.items[count].order, ql_plain_tiling(search->options.capacity, 1)};
        next->bytes_moved = try_tiling(c, next->start, &next->tiling);
        ql_rank(entrants, ++count, sizeof *entrants);
    }

    while (count && search->steps_left > floor) {
        /* The field narrows as the steps run out. */
        double share = (double)(search->steps_left - floor) / (double)budget;
        size_t at = random_below(c, (size_t)pow((double)count + 1, share));
        ql_tiling tiling = varied_tiling(c, entrants[at].tiling);
        double moved = try_tiling(c, entrants[at].start, &tiling);
        if (moved <= entrants[at].bytes_moved) {
            entrants[at].tiling = tiling;
            entrants[at].bytes_moved = moved;
            ql_rank(entrants, count, sizeof *entrants);
        }
    }
}

/* Turns a block of the best order around, or swaps it with its neighbour. The walk then mends the dependencies. */
static void try_block_move(traffic_search *c)
{
    size_t count = c->dag->contraction_count;
    uint32_t *goals = QL_COPY(c->search->scratch, c->best, count);
    size_t length = (size_t)((double)count * random_factor(c, 12) / 12);
    size_t first = random_below(c, count - length + 1), split = random_below(c, length);
    if (random_below(c, 2)) {
        ql_reverse(goals + first, split);
        ql_reverse(goals + first + split, length - split);
    }
    ql_reverse(goals + first, length);
    c->search->steps_left -= ql_pass_steps(c->dag) / 2;
    try_order(c, ql_depth_first(c->search->scratch, c->dag, (ql_nodes){goals, count}), 4, 0.2);
}

static void try_tiling_again(traffic_search *c)
{
    ql_tiling tiling = ql_plain_tiling(c->search->options.capacity, 1);
    for (int i = 0; i < 4; i++)
        tiling = varied_tiling(c, tiling);
    try_order(c, tile(c, best_order(c), &tiling), 4, 0.3);
}

void ql_search_low_traffic(ql_order_search *search, int64_t steps)
{
    const ql_dag *dag = &search->coarse.dag;
    if (!dag->contraction_count)
        return;
    traffic_search c = {search, dag, QL_NEW(search->arena, uint32_t, dag->contraction_count), INT64_MAX};
    int64_t floor = search->steps_left - steps;
    ql_nodes so_far = ql_coarse_goals(search->scratch, &search->coarse, ql_search_best(search));
    try_order(&c, ql_depth_first(search->scratch, dag, so_far), 4, 1);
    search_greeds(&c, floor + steps * 3 / 5);
    search_tilings(&c, floor + steps / 3);
    while (search->steps_left > floor)
        if (random_below(&c, 3))
            try_block_move(&c);
        else
            try_tiling_again(&c);
}
