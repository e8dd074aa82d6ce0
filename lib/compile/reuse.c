#include "compile/reuse.h"

static int64_t time_of(const ql_times *times, ql_dependence phase, size_t number)
{
    ql_pair pair = ql_pair_at(times, number);
    if (phase == QL_ON_NOTHING)
        return 0;
    if (phase == QL_ON_SOURCE)
        return pair.source;
    int64_t to_the_end = times->extent - pair.source;
    return ql_modulo(ql_modulo(pair.separation, times->extent) - to_the_end, times->extent);
}

static struct ql_recurrence recurrence_of(ql_arena *arena, const ql_times *times, ql_dependence phase, ql_pairs pairs)
{
    struct ql_recurrence found = {.next = QL_NEW(arena, uint32_t, pairs.count)};
    ql_arena *work = ql_arena_child(arena);
    ql_numbering seen = {0};
    ql_ids latest = {0};
    bool *recurs = QL_NEW(work, bool, pairs.count);
    for (uint32_t position = 0; position < pairs.count; position++) {
        uint32_t time = ql_number(work, &seen, (uint64_t)time_of(times, phase, pairs.items[position]));
        found.next[position] = QL_NONE;
        recurs[position] = time < latest.count;
        if (recurs[position])
            found.next[latest.items[time]] = position;
        else
            QL_PUSH(work, &latest, 0);
        latest.items[time] = position;
    }
    found.distinct = (uint32_t)latest.count;
    for (uint32_t position = 0, open = 0; position < pairs.count; position++) {
        open += !recurs[position];
        found.overlap = QL_MAX(found.overlap, open);
        open -= found.next[position] == QL_NONE;
    }
    ql_arena_destroy(work);
    return found;
}

ql_reuse_schedule ql_reuse_schedule_create(ql_arena *arena, const ql_times *times, ql_pairs pairs)
{
    ql_reuse_schedule reuse = {.times = *times};
    for (size_t i = 0; i < pairs.count; i++)
        ql_number(arena, &reuse.pairs, pairs.items[i]);
    for (int phase = 0; phase < QL_HOISTED_PHASES; phase++)
        reuse.recurrence[phase] = recurrence_of(arena, times, (ql_dependence)phase, pairs);
    return reuse;
}

ql_status ql_reuse_schedule_check(const ql_reuse_schedule *reuse, ql_pairs pairs, ql_error *err)
{
    for (size_t i = 0; i < pairs.count; i++)
        if (ql_number_find(&reuse->pairs, pairs.items[i]) == QL_NONE)
            return ql_fail(err, QL_ERR_INTERNAL, "pair %zu is not among those that were planned", pairs.items[i]);
    return QL_OK;
}

ql_buffer_cache ql_buffer_cache_create(ql_arena *arena, const ql_reuse_schedule *reuse, ql_dependence phase,
                                       uint32_t count)
{
    return (ql_buffer_cache){reuse, phase, count, 0, QL_NEW(arena, struct ql_buffer, count)};
}

static uint32_t buffer_of(const ql_buffer_cache *buffer_cache, size_t pair)
{
    int64_t time = time_of(&buffer_cache->reuse->times, buffer_cache->phase, pair);
    for (uint32_t buffer = 0; buffer < buffer_cache->filled; buffer++)
        if (buffer_cache->buffers[buffer].time == time)
            return buffer;
    return QL_NONE;
}

/* Pairs before `now` are done, if only by another rank. */
static uint32_t least_wanted(ql_buffer_cache *buffer_cache, uint32_t now)
{
    const uint32_t *next = buffer_cache->reuse->recurrence[buffer_cache->phase].next;
    uint32_t chosen = 0;
    for (uint32_t buffer = 0; buffer < buffer_cache->count; buffer++) {
        uint32_t *position = &buffer_cache->buffers[buffer].position;
        while (next[*position] <= now)
            *position = next[*position];
        if (next[*position] > next[buffer_cache->buffers[chosen].position])
            chosen = buffer;
    }
    return chosen;
}

bool ql_buffer_cache_visit(ql_buffer_cache *buffer_cache, size_t pair, uint32_t *buffer)
{
    *buffer = 0;
    if (buffer_cache->count == 0)
        return false;
    uint32_t now = ql_number_find(&buffer_cache->reuse->pairs, pair), found = buffer_of(buffer_cache, pair);
    if (found != QL_NONE)
        *buffer = found;
    else
        *buffer = buffer_cache->filled < buffer_cache->count ? buffer_cache->filled++ : least_wanted(buffer_cache, now);
    buffer_cache->buffers[*buffer] =
        (struct ql_buffer){time_of(&buffer_cache->reuse->times, buffer_cache->phase, pair), now};
    return found == QL_NONE;
}

int64_t ql_count_runs(ql_arena *arena, const ql_reuse_schedule *reuse, ql_dependence phase, uint32_t buffers,
                      ql_pairs pairs)
{
    if (phase == QL_ON_PAIR)
        return (int64_t)pairs.count;
    ql_arena *work = ql_arena_child(arena);
    ql_buffer_cache buffer_cache = ql_buffer_cache_create(work, reuse, phase, buffers);
    int64_t runs = 0;
    for (size_t i = 0; i < pairs.count; i++) {
        uint32_t buffer;
        runs += ql_buffer_cache_visit(&buffer_cache, pairs.items[i], &buffer);
    }
    ql_arena_destroy(work);
    return runs;
}

typedef struct timed_pair {
    size_t pass;
    int64_t time;
    size_t pair;
} timed_pair;

static int compare_timed_pairs(const void *left, const void *right)
{
    const timed_pair *a = left, *b = right;
    if (a->pass != b->pass)
        return QL_COMPARE(a->pass, b->pass);
    return a->time != b->time ? QL_COMPARE(a->time, b->time) : QL_COMPARE(a->pair, b->pair);
}

void ql_sort_pairs(ql_arena *arena, const ql_times *times, ql_pair_order order, size_t *pairs, size_t count)
{
    if (order.passes > 1)
        ql_sort_pairs(arena, times, (ql_pair_order){QL_ON_SOURCE, 1}, pairs, count);
    ql_arena *work = ql_arena_child(arena);
    timed_pair *timed = QL_NEW(work, timed_pair, count);
    for (size_t i = 0, source = 0; i < count; i++) {
        source += i > 0 && time_of(times, QL_ON_SOURCE, pairs[i]) != time_of(times, QL_ON_SOURCE, pairs[i - 1]);
        timed[i] = (timed_pair){source % order.passes, time_of(times, order.by, pairs[i]), pairs[i]};
    }
    ql_sort(timed, count, sizeof *timed, compare_timed_pairs);
    for (size_t i = 0; i < count; i++)
        pairs[i] = timed[i].pair;
    ql_arena_destroy(work);
}
