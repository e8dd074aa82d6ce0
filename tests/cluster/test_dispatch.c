/* The dispatcher, with simulated ranks and a simulated clock. */
#include "base/hash.h"
#include "distribute/dispatch.h"
#include "tests/support/suite.h"

#include <math.h>

enum { MOST_RANKS = 8, MOST_PARTS = 4, MOST_PAIRS = 256 };

/* A rank of speed 1 does a flop in a second. */
typedef struct world {
    int ranks;
    double speed[MOST_RANKS];
    ql_costed_part parts[MOST_PARTS];
    ql_rank_pairs stretches[MOST_RANKS * MOST_PARTS];
    size_t stretch_count;

    struct {
        ql_unit pairs[MOST_PARTS * MOST_PAIRS]; /* Each of one pair. */
        size_t given, finished, part;
        double due;
    } at[MOST_RANKS];
    int times_given[MOST_PARTS][MOST_PAIRS];
    size_t most_held;
    bool changed_part_while_busy;
    double end, fraction;
} world;

static void start_next_pair(world *w, int rank, double now)
{
    size_t part = w->at[rank].pairs[w->at[rank].finished].part;
    bool first = w->at[rank].finished == 0 || part != w->at[rank].part;
    w->at[rank].part = part;
    w->at[rank].due = now + (w->parts[part].pair_work + first * w->parts[part].first_work) / w->speed[rank];
}

static void supply(world *w, ql_dispatcher *dispatcher, int rank, double now)
{
    for (ql_unit unit; ql_dispatcher_next(dispatcher, rank, now, &unit);) {
        bool idle = w->at[rank].given == w->at[rank].finished;
        w->changed_part_while_busy |= !idle && unit.part != w->at[rank].part;
        for (size_t i = unit.first; i < unit.first + unit.count; i++) {
            w->times_given[unit.part][i]++;
            w->at[rank].pairs[w->at[rank].given++] = (ql_unit){unit.part, i, 1};
        }
        if (idle)
            start_next_pair(w, rank, now);
        w->most_held = QL_MAX(w->most_held, w->at[rank].given - w->at[rank].finished);
    }
}

static ql_status simulate(ql_arena *arena, void *context, ql_error *err)
{
    world *w = context;
    ql_split split = {.parts = w->parts, .stretches = w->stretches, .stretch_count = w->stretch_count};
    ql_dispatcher *dispatcher = ql_dispatcher_create(arena, &split, w->ranks, 1, 6);
    for (int tick = 0; !ql_dispatcher_done(dispatcher); tick++) {
        w->end = tick / 16.0;
        for (int rank = 0; rank < w->ranks; rank++) {
            if (w->at[rank].finished < w->at[rank].given && w->at[rank].due <= w->end) {
                if (ql_dispatcher_finish(dispatcher, rank, w->end) != &w->parts[w->at[rank].part])
                    return ql_fail(err, QL_ERR_INTERNAL, "a pair came back for the wrong part");
                if (++w->at[rank].finished < w->at[rank].given)
                    start_next_pair(w, rank, w->end);
            }
            supply(w, dispatcher, rank, w->end);
        }
        ql_dispatcher_rebalance(dispatcher, w->end);
        if (tick > 1000000)
            return ql_fail(err, QL_ERR_INTERNAL, "the job never ends");
    }
    w->fraction = ql_dispatcher_fraction(dispatcher);
    return QL_OK;
}

static void run_world(world *w)
{
    ql_arena *arena = ql_arena_create();
    ql_error err;
    assert_ok(ql_arena_run(arena, simulate, w, &err), err);
    ql_arena_destroy(arena);
    bool once = true;
    for (const ql_rank_pairs *s = w->stretches; s < w->stretches + w->stretch_count; s++)
        for (size_t i = 0; i < s->pairs.count; i++)
            once &= w->times_given[s->pairs.part][s->pairs.first + i] == 1;
    ck_assert(once && !w->changed_part_while_busy);
    ck_assert_double_eq_tol(w->fraction, 1, 1e-12);
}

/* One part, in equal blocks. */
static world *even_world(int ranks, size_t each, double first_work)
{
    world *w = calloc(1, sizeof *w);
    w->ranks = ranks;
    w->parts[0] = (ql_costed_part){.first_work = first_work, .pair_work = 1};
    for (int rank = 0; rank < ranks; rank++) {
        w->speed[rank] = 1;
        w->stretches[w->stretch_count++] = (ql_rank_pairs){rank, {0, (size_t)rank * each, each}};
    }
    return w;
}

START_TEST(ranks_of_nearly_equal_speed_keep_their_own_blocks)
{
    world *w = even_world(2, 3, 0.5);
    w->speed[_i] = 0.8;
    run_world(w);
    ck_assert(w->at[0].finished == 3 && w->at[1].finished == 3);
    ck_assert_uint_eq(w->most_held, 2);
    free(w);
}
END_TEST

START_TEST(short_pairs_are_held_further_ahead)
{
    world *w = even_world(1, 20, 0);
    w->parts[0].pair_work = _i ? 0.125 : 0.5;
    run_world(w);
    ck_assert_uint_eq(w->most_held, _i ? 7 : 3);
    free(w);
}
END_TEST

START_TEST(a_slow_rank_holds_nobody_up)
{
    world *w = even_world(4, 60, 0.5);
    w->speed[_i] = 0.1;
    run_world(w);
    double perfect = 240 / 3.1, two_slow_pairs = 20;
    ck_assert_double_lt(w->end, perfect + two_slow_pairs);
    free(w);
}
END_TEST

START_TEST(work_is_not_moved_where_starting_costs_more_than_it_saves)
{
    world *w = even_world(1, 20, 100);
    w->ranks = 2;
    w->speed[1] = 1;
    run_world(w);
    ck_assert_uint_eq(w->at[1].finished, 0);
    free(w);
}
END_TEST

START_TEST(every_pair_goes_out_once)
{
    uint64_t seed = (uint64_t)_i;
    world *w = even_world(0, 0, 0);
    w->ranks = 1 + (int)(ql_random(&seed) % MOST_RANKS);
    for (int rank = 0; rank < w->ranks; rank++)
        w->speed[rank] = exp(3 * ql_unit_interval(ql_random(&seed)) - 2);
    for (size_t part = 0; part < MOST_PARTS; part++) {
        w->parts[part].first_work = (double)(ql_random(&seed) % 4);
        w->parts[part].pair_work = exp(7 * ql_unit_interval(ql_random(&seed)) - 6);
        for (size_t block = ql_random(&seed) % MOST_RANKS, first = 0; block > 0; block--) {
            ql_unit pairs = {part, first, 1 + ql_random(&seed) % (MOST_PAIRS / MOST_RANKS)};
            w->stretches[w->stretch_count++] = (ql_rank_pairs){(int)(ql_random(&seed) % (unsigned)w->ranks), pairs};
            first += pairs.count;
        }
    }
    run_world(w);
    free(w);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("dispatch");
    TCase *tests = tcase_create("dispatch");
    tcase_add_loop_test(tests, ranks_of_nearly_equal_speed_keep_their_own_blocks, 0, 2);
    tcase_add_loop_test(tests, short_pairs_are_held_further_ahead, 0, 2);
    tcase_add_loop_test(tests, a_slow_rank_holds_nobody_up, 0, 4);
    tcase_add_test(tests, work_is_not_moved_where_starting_costs_more_than_it_saves);
    tcase_add_loop_test(tests, every_pair_goes_out_once, 0, 60);
    suite_add_tcase(suite, tests);
    return suite;
}
