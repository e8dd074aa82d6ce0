#include "distribute/dispatch.h"

#include <math.h>

static const double seconds_for_a_unit = 0.05; /* Long beside the pauses of two busy ranks, even on a fast core. */
static const double most_seconds_ahead = 1;    /* What a rank holds cannot move to a faster one. */
static const double least_gain_seconds = 0.05; /* Below this, a difference between ranks is noise. */

typedef struct rank_state {
    QL_VEC(ql_unit) queue; /* What it has not been given yet. Stretches before `front` are used up. */
    size_t front;
    bool front_begun;

    size_t part, held; /* The pairs that it has been given and has not finished. */
    double first_due;  /* The part's first work, until a pair has paid it. */
    double work_done, under_way;
    double busy_seconds, busy_since;
} rank_state;

struct ql_dispatcher {
    const ql_costed_part *parts;
    rank_state *ranks;
    int rank_count;
    double unit_work, work_ahead;
    size_t pairs_ahead, pairs_left;
};

ql_dispatcher *ql_dispatcher_create(ql_arena *arena, const ql_split *split, int ranks, double flop_rate,
                                    size_t pairs_ahead)
{
    ql_dispatcher *d = QL_NEW(arena, ql_dispatcher, 1);
    *d = (ql_dispatcher){split->parts,
                         QL_NEW(arena, rank_state, (size_t)ranks),
                         ranks,
                         .unit_work = seconds_for_a_unit * flop_rate,
                         .work_ahead = most_seconds_ahead * flop_rate,
                         .pairs_ahead = pairs_ahead};
    for (int rank = 0; rank < ranks; rank++)
        QL_RESERVE(arena, &d->ranks[rank].queue, 1); /* For what it takes over. */
    for (size_t i = 0; i < split->stretch_count; i++) {
        QL_PUSH(arena, &d->ranks[split->stretches[i].rank].queue, split->stretches[i].pairs);
        d->pairs_left += split->stretches[i].pairs.count;
    }
    return d;
}

static bool has_queue(const rank_state *r)
{
    return r->front < r->queue.count;
}

bool ql_dispatcher_next(ql_dispatcher *dispatcher, int rank, double now, ql_unit *unit)
{
    rank_state *r = &dispatcher->ranks[rank];
    if (!has_queue(r))
        return false;
    ql_unit *stretch = &r->queue.items[r->front];
    const ql_costed_part *part = &dispatcher->parts[stretch->part];
    size_t size = (size_t)ceil(dispatcher->unit_work / part->pair_work);
    size_t ahead = (size_t)fmin(ceil(dispatcher->work_ahead / part->pair_work), (double)dispatcher->pairs_ahead);
    if (r->held > (r->front_begun ? QL_MAX(size, ahead) : 0))
        return false;
    if (r->held == 0)
        r->busy_since = now;
    if (!r->front_begun)
        r->first_due = part->first_work;

    *unit = (ql_unit){stretch->part, stretch->first, QL_MIN(size, stretch->count)};
    r->part = unit->part;
    r->held += unit->count;
    stretch->first += unit->count;
    stretch->count -= unit->count;
    r->front_begun = stretch->count > 0;
    r->front += stretch->count == 0;
    return true;
}

static double work_of_first_held(const ql_dispatcher *d, const rank_state *r)
{
    return r->held ? r->first_due + d->parts[r->part].pair_work : 0;
}

const ql_costed_part *ql_dispatcher_finish(ql_dispatcher *dispatcher, int rank, double now)
{
    rank_state *r = &dispatcher->ranks[rank];
    r->work_done += work_of_first_held(dispatcher, r);
    r->first_due = r->under_way = 0;
    r->busy_seconds += now - r->busy_since;
    r->busy_since = now;
    r->held--;
    dispatcher->pairs_left--;
    return &dispatcher->parts[r->part];
}

void ql_dispatcher_hear(ql_dispatcher *dispatcher, int rank, double flops)
{
    rank_state *r = &dispatcher->ranks[rank];
    r->under_way = fmin(flops, work_of_first_held(dispatcher, r));
}

static double work_left(const ql_dispatcher *d, const rank_state *r)
{
    double work = r->held ? r->first_due + (double)r->held * d->parts[r->part].pair_work : 0;
    for (size_t i = r->front; i < r->queue.count; i++) {
        const ql_costed_part *part = &d->parts[r->queue.items[i].part];
        work += (double)r->queue.items[i].count * part->pair_work;
        work += i == r->front && r->front_begun ? 0 : part->first_work;
    }
    return work;
}

/* Seconds for each flop of a busy rank, at best: as if its running pair were about to end. */
static double best_pace(const ql_dispatcher *d, const rank_state *r, double now)
{
    return (r->busy_seconds + now - r->busy_since) / (r->work_done + work_of_first_held(d, r));
}

static double seconds_left(const ql_dispatcher *d, const rank_state *r, double now)
{
    return best_pace(d, r, now) * (work_left(d, r) - work_of_first_held(d, r));
}

static rank_state *slowest_rank(const ql_dispatcher *d, double now)
{
    rank_state *slowest = NULL;
    double longest = least_gain_seconds;
    for (rank_state *r = d->ranks; r < d->ranks + d->rank_count; r++)
        if (r->held && has_queue(r) && seconds_left(d, r, now) > longest) {
            slowest = r;
            longest = seconds_left(d, r, now);
        }
    return slowest;
}

/* Moves as many pairs as let both ranks end together. */
static bool take_over(const ql_dispatcher *d, rank_state *idle, rank_state *slow, double now)
{
    ql_unit *last = &slow->queue.items[slow->queue.count - 1];
    const ql_costed_part *part = &d->parts[last->part];
    double slow_pace = best_pace(d, slow, now);
    double pace = idle->work_done > 0 ? idle->busy_seconds / idle->work_done : slow_pace;
    double lead = seconds_left(d, slow, now) - pace * part->first_work;
    double count = fmin(fmax(round(lead / ((pace + slow_pace) * part->pair_work)), 1), (double)last->count);
    if (lead - pace * part->pair_work * count < least_gain_seconds)
        count--;
    if (count < 1)
        return false;

    last->count -= (size_t)count;
    idle->queue.items[0] = (ql_unit){last->part, last->first + last->count, (size_t)count};
    idle->queue.count = 1;
    idle->front = 0;
    idle->front_begun = false;
    slow->queue.count -= last->count == 0;
    return true;
}

bool ql_dispatcher_rebalance(ql_dispatcher *dispatcher, double now)
{
    bool moved = false;
    rank_state *slow = slowest_rank(dispatcher, now);
    for (rank_state *r = dispatcher->ranks; slow && r < dispatcher->ranks + dispatcher->rank_count; r++)
        if (!r->held && !has_queue(r) && take_over(dispatcher, r, slow, now)) {
            moved = true;
            slow = slowest_rank(dispatcher, now);
        }
    return moved;
}

bool ql_dispatcher_done(const ql_dispatcher *dispatcher)
{
    return dispatcher->pairs_left == 0;
}

double ql_dispatcher_fraction(const ql_dispatcher *dispatcher)
{
    double done = 0, all = 0;
    for (const rank_state *r = dispatcher->ranks; r < dispatcher->ranks + dispatcher->rank_count; r++) {
        done += r->work_done + r->under_way;
        all += r->work_done + work_left(dispatcher, r);
    }
    return all > 0 ? done / all : 1;
}
