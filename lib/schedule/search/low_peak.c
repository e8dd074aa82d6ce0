/* The search for the lowest peak, by successive halving. Annealing seldom leaves the local minimum that it starts near,
 * and the start with the lowest peak often does not lead to the best one. So many starts are annealed briefly, and the
 * better half goes on to each longer and finer stage. */
#include "schedule/order/walk.h"
#include "schedule/search/anneal.h"
#include "schedule/search/greedy.h"
#include "schedule/search/search.h"

enum { PASSES_PER_ANNEALING = 40 }; /* A shorter one only scrambles its start. */

/* Coarse slots blur the peak, so a result that is only a little worse may still be the better one to go on from. */
static const double TOLERATED_RISE = 1.08;

static const ql_annealing STAGES[] = {
    {.slot_count = 64, .squarings = 2, .hot = 16, .cold = 0.05},
    {.slot_count = 64, .squarings = 2, .hot = 16, .cold = 0.05},
    {.slot_count = 256, .squarings = 2, .hot = 16, .cold = 0.05},
    {.slot_count = 512, .squarings = 3, .hot = 2, .cold = 0.05},
    {.slot_count = 1024, .squarings = 5, .hot = 0.5, .cold = 0.05},
};

static ql_order_candidate add_candidate(ql_order_search *search, ql_nodes goals)
{
    const ql_dag *dag = &search->coarse.dag;
    ql_order_candidate added = {.order = ql_eager_order(search->arena, dag, goals)};
    added.peak = (double)ql_order_peak(search->arena, dag, added.order, NULL);
    QL_PUSH(search->arena, &search->candidates, added);
    search->steps_left -= ql_pass_steps(dag) * 5 / 4;
    return added;
}

/* Adds the order that `goals` give, and the one with its roots reversed. */
static void add_start(ql_order_search *search, ql_nodes goals)
{
    ql_nodes order = add_candidate(search, goals).order;
    ql_ids roots = {0};
    for (size_t i = order.count; i-- > 0;)
        if (ql_dag_is_root(&search->coarse.dag, order.items[i]))
            QL_PUSH(search->scratch, &roots, order.items[i]);
    add_candidate(search, ql_nodes_of(&roots));
    ql_arena_reset(search->scratch);
}

/* Takes them by their worth for their cost, while the steps left stay above `floor`. */
static void add_starts(ql_order_search *search, int64_t floor)
{
    static const ql_greed GREEDS[] = {{0.5, 0.1, 0}, {1, 0.1, 0}, {1, 1, 0}, {0.5, 1, 0}};
    int64_t pass = ql_pass_steps(&search->coarse.dag);
    QL_EACH (const ql_nodes, order, &search->first_orders)
        if (!search->candidates.count || search->steps_left - 4 * pass > floor)
            add_start(search, ql_coarse_goals(search->scratch, &search->coarse, *order));

    int64_t steps = QL_GREEDY_STEPS * search->tree_index.work;
    for (size_t i = 0; i < QL_COUNT(GREEDS) && search->steps_left - steps > floor; i++)
        add_start(search, ql_greedy_roots(search->scratch, &search->tree_index, GREEDS[i], &search->steps_left));
}

static void offer(ql_order_search *search, ql_order_candidate candidate)
{
    ql_nodes goals = ql_fine_goals(search->scratch, &search->coarse, candidate.order);
    ql_search_offer(search, ql_eager_order(search->scratch, search->dag, goals));
    search->steps_left -= ql_pass_steps(search->dag);
    ql_arena_reset(search->scratch);
}

/* Anneals the `count` candidates from `first` on. Their results follow all others, and are ranked. */
static void run_stage(ql_order_search *search, ql_annealing stage, size_t first, size_t count)
{
    size_t results = search->candidates.count;
    for (size_t i = first; i < first + count; i++) {
        stage.seed = ql_random(&search->random);
        ql_order_candidate start = search->candidates.items[i];
        ql_nodes annealed = ql_anneal_order(search->scratch, &search->coarse.dag, start.order, &stage);
        if (add_candidate(search, annealed).peak > TOLERATED_RISE * start.peak)
            search->candidates.items[search->candidates.count - 1] = start;
        search->steps_left -= stage.steps + ql_pass_steps(&search->coarse.dag);
        ql_arena_reset(search->scratch);
    }
    ql_rank(search->candidates.items + results, count, sizeof(ql_order_candidate));
    offer(search, search->candidates.items[results]);
}

void ql_search_low_peak(ql_order_search *search, int64_t steps)
{
    int64_t floor = search->steps_left - steps, pass = ql_pass_steps(&search->coarse.dag);
    add_starts(search, floor);
    size_t first = 0, count = search->candidates.count;
    ql_rank(search->candidates.items, count, sizeof(ql_order_candidate));
    offer(search, search->candidates.items[0]);

    int64_t annealings = (search->steps_left - floor) / (PASSES_PER_ANNEALING * pass);
    size_t stage_count = (size_t)QL_MAX(QL_MIN(annealings, (int64_t)QL_COUNT(STAGES)), 0);
    for (size_t done = 0; done < stage_count; done++) {
        int64_t share = (search->steps_left - floor) / (int64_t)(stage_count - done);
        size_t wanted = done == 0 ? count : (count + 1) / 2, results = search->candidates.count;
        count = QL_MIN(wanted, (size_t)QL_MAX(share / (PASSES_PER_ANNEALING * pass), 1));
        ql_annealing stage = STAGES[QL_COUNT(STAGES) - stage_count + done];
        stage.steps = share / (int64_t)count - 3 * pass;
        run_stage(search, stage, first, count);
        first = results;
    }
    ql_rank(search->candidates.items, search->candidates.count, sizeof(ql_order_candidate));
}
