#include "distribute/blocks.h"

static const double worthwhile_gain = 0.01;

ql_by_dependence ql_runs_in_costliest_block(ql_arena *arena, const ql_times *times, ql_pairs pairs, int blocks,
                                            const ql_by_dependence *work)
{
    ql_by_dependence dearest = {{0}};
    for (int block = 0; block < blocks; block++) {
        size_t first = ql_block_start(pairs.count, block, blocks), end = ql_block_start(pairs.count, block + 1, blocks);
        ql_by_dependence runs = ql_runs_for(arena, times, (ql_pairs){pairs.items + first, end - first});
        if (ql_total_work(work, &runs) >= ql_total_work(work, &dearest))
            dearest = runs;
    }
    return dearest;
}

typedef struct placed_pair {
    int64_t band, sink;
    size_t number;
} placed_pair;

static int by_band_then_sink(const void *left, const void *right)
{
    const placed_pair *a = left, *b = right;
    if (a->band != b->band)
        return QL_COMPARE(a->band, b->band);
    return a->sink != b->sink ? QL_COMPARE(a->sink, b->sink) : QL_COMPARE(a->number, b->number);
}

static ql_pairs in_bands(ql_arena *arena, const ql_times *times, ql_pairs pairs, size_t width)
{
    placed_pair *placed = QL_NEW(arena, placed_pair, pairs.count);
    for (size_t i = 0; i < pairs.count; i++)
        placed[i] = (placed_pair){.band = ql_pair_at(times, pairs.items[i]).source, .number = pairs.items[i]};
    ql_sort(placed, pairs.count, sizeof *placed, by_band_then_sink);
    int64_t source = -1, sources_seen = 0;
    for (size_t i = 0; i < pairs.count; i++) {
        ql_pair pair = ql_pair_at(times, placed[i].number);
        sources_seen += pair.source != source;
        source = pair.source;
        placed[i].band = (sources_seen - 1) / (int64_t)width;
        placed[i].sink = ql_sink_of(times, pair);
    }
    ql_sort(placed, pairs.count, sizeof *placed, by_band_then_sink);
    size_t *items = QL_NEW(arena, size_t, pairs.count);
    for (size_t i = 0; i < pairs.count; i++)
        items[i] = placed[i].number;
    return (ql_pairs){items, pairs.count};
}

ql_pairs ql_arrange_in_bands(ql_arena *arena, const ql_times *times, ql_pairs pairs, int blocks,
                             const ql_by_dependence *work, size_t widest)
{
    ql_by_dependence runs = ql_runs_in_costliest_block(arena, times, pairs, blocks, work);
    double least = ql_total_work(work, &runs);
    size_t best = 0;
    for (size_t width = 1; width <= QL_MIN(widest, times->source_count); width *= 2) {
        ql_arena *scratch = ql_arena_child(arena);
        runs = ql_runs_in_costliest_block(scratch, times, in_bands(scratch, times, pairs, width), blocks, work);
        ql_arena_destroy(scratch);
        if (ql_total_work(work, &runs) < (1 - worthwhile_gain) * least) {
            least = ql_total_work(work, &runs);
            best = width;
        }
    }
    return best ? in_bands(arena, times, pairs, best) : pairs;
}
