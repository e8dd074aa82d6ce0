/* The readings of a tensor form a ring: all times of one leaf, then those of the next leaf that differs from it only in
 * times. If the tensor is zero at some and not at others, then a zero one is followed by one that is not. So it is
 * enough to hold each zero one against the next, which needs no memory of what other threads, other ranks or an earlier
 * run have read. */
#include "leaves/zeros.h"

static bool differ(const ql_key_value *a, const ql_key_value *b, uint32_t count, uint32_t ignored)
{
    for (uint32_t k = 0; k < count; k++)
        if (!(ignored >> k & 1) && a[k].value != b[k].value)
            return true;
    return false;
}

/* Counted from that of pair 0. */
static int64_t sink_of(const ql_times *times, size_t source, size_t separation)
{
    return ql_modulo(times->sources[source] - times->sources[0] + times->separations[separation] -
                         times->separations[0],
                     times->extent);
}

/* Many pairs have one sink, and a run may read it at any of them, so sinks follow each other by their times. */
static size_t pair_with_next_sink(const ql_times *times, size_t pair)
{
    int64_t own = sink_of(times, pair / times->separation_count, pair % times->separation_count), least = times->extent;
    size_t next = 0;
    for (size_t source = 0; source < times->source_count; source++) {
        for (size_t separation = 0; separation < times->separation_count && least > own + 1; separation++) {
            int64_t sink = sink_of(times, source, separation);
            if (sink > own && sink < least) {
                least = sink;
                next = source * times->separation_count + separation;
            }
        }
    }
    return next;
}

/* 0 after the last. */
static size_t next_pair(const ql_times *times, ql_dependence dependence, size_t pair)
{
    if (dependence == QL_ON_NOTHING)
        return 0;
    if (dependence == QL_ON_SINK)
        return pair_with_next_sink(times, pair);
    size_t step = dependence == QL_ON_SOURCE ? times->separation_count - pair % times->separation_count : 1;
    return (pair + step) % (times->source_count * times->separation_count);
}

static bool is_of_entry(const ql_node *node, uint32_t entry)
{
    return node->kind == QL_NODE_STORED && node->entry == entry;
}

/* The next leaf, or else this one, with the same keys wherever no leaf of the entry has a time. QL_NONE if none has. */
static uint32_t next_leaf(const ql_plan *plan, uint32_t leaf, const ql_key_value *keys)
{
    uint32_t entry = plan->nodes[leaf].entry, count = plan->nodes[leaf].count, times = 0;
    for (const ql_node *node = plan->nodes; node < plan->nodes + plan->node_count; node++)
        for (uint32_t k = 0; is_of_entry(node, entry) && k < count; k++)
            times |= (uint32_t)plan->keys[plan->leaf_keys[node->first + k]].is_time << k;
    for (uint32_t next = leaf; times;) {
        next = next + 1 < plan->node_count ? next + 1 : 0;
        if (!is_of_entry(&plan->nodes[next], entry))
            continue;
        ql_key_value its[QL_MAX_KEYS] = {{0}};
        ql_plan_leaf_keys(plan, next, 0, its);
        if (!differ(keys, its, count, times))
            return next;
    }
    return QL_NONE;
}

ql_status ql_check_zero_leaf(const ql_plan *plan, uint32_t leaf, size_t pair, const ql_source *source, ql_error *err)
{
    const ql_node *node = &plan->nodes[leaf];
    if (source->entries[node->entry].kind != QL_ENTRY_FILE || source->entries[node->entry].allows_zeros)
        return QL_OK;
    ql_key_value keys[QL_MAX_KEYS] = {{0}}, next[QL_MAX_KEYS] = {{0}};
    ql_plan_leaf_keys(plan, leaf, pair, keys);
    pair = next_pair(&plan->times, node->dependence, pair);
    if (!pair && (leaf = next_leaf(plan, leaf, keys)) == QL_NONE)
        return QL_OK;
    ql_plan_leaf_keys(plan, leaf, pair, next);
    return source->check_zero(source->context, node->entry, keys, differ(keys, next, node->count, 0) ? next : NULL,
                              err);
}
