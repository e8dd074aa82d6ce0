/* The times at which a plan reads a tensor form a ring, in the order of their keys. If the tensor is zero at some and
 * not at others, then a zero one is followed by one that is not. So it is enough to hold each zero one against the
 * next, which needs no memory of what other threads, other ranks or an earlier run have read. */
#include "plan/zeros.h"

#include <string.h>

typedef struct ring {
    const ql_plan *plan;
    uint32_t entry, key_count;
    uint32_t times; /* A bit for each key that is a time in some leaf of the entry. */
    const ql_key_value *keys;
    ql_key_value next[QL_MAX_KEYS];
    int order; /* Of `next` against `keys`; 0 until there is one. */
} ring;

static int compare(const ring *r, const ql_key_value *a, const ql_key_value *b, uint32_t ignored)
{
    for (uint32_t k = 0; k < r->key_count; k++)
        if (!(ignored >> k & 1) && a[k].value != b[k].value)
            return QL_COMPARE(a[k].value, b[k].value);
    return 0;
}

static bool is_of_entry(const ring *r, uint32_t node)
{
    return r->plan->nodes[node].kind == QL_NODE_STORED && r->plan->nodes[node].entry == r->entry;
}

/* The least of the later keys, or else the least of all. */
static void try_times_of(ring *r, uint32_t leaf)
{
    for (size_t pair = 0; pair < r->plan->times.source_count * r->plan->times.separation_count; pair++) {
        ql_key_value keys[QL_MAX_KEYS] = {{0}};
        ql_plan_leaf_keys(r->plan, leaf, pair, keys);
        if (compare(r, keys, r->keys, r->times))
            return;
        int order = compare(r, keys, r->keys, 0);
        if (order && (!r->order || order > r->order || (order == r->order && compare(r, keys, r->next, 0) < 0))) {
            memcpy(r->next, keys, sizeof keys);
            r->order = order;
        }
    }
}

ql_status ql_check_zero_leaf(const ql_plan *plan, uint32_t leaf, const ql_key_value *keys, const ql_source *source,
                             ql_error *err)
{
    ring r = {plan, plan->nodes[leaf].entry, plan->nodes[leaf].count, .keys = keys};
    if (source->entries[r.entry].kind != QL_ENTRY_FILE || source->entries[r.entry].allows_zeros)
        return QL_OK;
    for (uint32_t node = 0; node < plan->node_count; node++)
        for (uint32_t k = 0; is_of_entry(&r, node) && k < r.key_count; k++)
            r.times |= (uint32_t)plan->keys[plan->leaf_keys[plan->nodes[node].first + k]].is_time << k;
    if (!r.times)
        return QL_OK;
    for (uint32_t node = 0; node < plan->node_count; node++)
        if (is_of_entry(&r, node))
            try_times_of(&r, node);
    return source->check_zero(source->context, r.entry, keys, r.order ? r.next : NULL, err);
}
