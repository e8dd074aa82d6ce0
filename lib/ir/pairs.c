#include "ir/pairs.h"

#include "base/hash.h"

ql_distinct_pairs ql_choose_distinct_pairs(ql_arena *arena, const ql_times *times)
{
    ql_distinct_pairs pairs = {0};
    ql_numbering sinks = {0};
    for (size_t i = 0; i < times->source_count * times->separation_count; i++) {
        ql_pair pair = ql_pair_at(times, i);
        size_t known = sinks.keys.count;
        int64_t sink = ql_modulo(pair.source + pair.separation, times->extent);
        const bool is_new[] = {[QL_ON_NOTHING] = i == 0,
                               [QL_ON_SOURCE] = i % times->separation_count == 0,
                               [QL_ON_SINK] = ql_number(arena, &sinks, (uint64_t)sink) == known,
                               [QL_ON_PAIR] = true};
        for (size_t dependence = 0; dependence < QL_COUNT(is_new); dependence++)
            if (is_new[dependence])
                QL_PUSH(arena, &pairs.of[dependence], pair);
    }
    return pairs;
}
