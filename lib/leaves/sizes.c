/* A leaf's first tensor is measured both whole and by a sample. If the two agree, samples serve for its other times. */
#include "leaves/sizes.h"

static const double MOST_BIAS = 3; /* Of a sample, in powers of two. */

typedef struct meter {
    ql_arena *arena;
    const ql_plan *plan;
    const ql_source *source;
    size_t *first_alike[QL_ON_PAIR + 1]; /* For each dependence and pair, the first pair with the same tensors. */
    ql_interner tensors;                 /* An entry, then its keys' values. */
    QL_VEC(double) log_sizes;            /* Of each of those. */
} meter;

static void find_alike_pairs(meter *m, size_t pairs)
{
    const ql_times *times = &m->plan->times;
    for (int dependence = 0; dependence <= QL_ON_PAIR; dependence++)
        m->first_alike[dependence] = QL_NEW(m->arena, size_t, pairs);
    ql_numbering sinks = {0};
    QL_VEC(size_t) firsts = {0};
    for (size_t i = 0; i < pairs; i++) {
        ql_pair pair = ql_pair_at(times, i);
        uint32_t sink = ql_number(m->arena, &sinks, (uint64_t)ql_modulo(pair.source + pair.separation, times->extent));
        if (sink >= firsts.count)
            QL_PUSH(m->arena, &firsts, i);
        m->first_alike[QL_ON_SOURCE][i] = i - i % times->separation_count;
        m->first_alike[QL_ON_SINK][i] = firsts.items[sink];
        m->first_alike[QL_ON_PAIR][i] = i;
    }
}

/* `bias` is the whole's size less the sample's, or NaN until the leaf has had a tensor that is not zero. */
static ql_status measure(const meter *m, uint32_t entry, const ql_key_value *keys, double *bias, double *log_size,
                         ql_error *err)
{
    double sampled;
    QL_TRY(m->source->measure(m->source->context, entry, keys, false, &sampled, err));
    *log_size = sampled + *bias;
    if (fabs(*bias) <= MOST_BIAS && isfinite(sampled))
        return QL_OK;
    QL_TRY(m->source->measure(m->source->context, entry, keys, true, log_size, err));
    *bias = isnan(*bias) ? *log_size - sampled : *bias;
    return QL_OK;
}

static ql_status measure_leaf(meter *m, uint32_t leaf, size_t pairs, double *log_sizes, ql_error *err)
{
    const ql_node *node = &m->plan->nodes[leaf];
    double bias = NAN;
    for (size_t pair = 0; pair < pairs; pair++) {
        if (m->first_alike[node->dependence][pair] < pair) {
            log_sizes[pair] = log_sizes[m->first_alike[node->dependence][pair]];
            continue;
        }
        ql_key_value keys[QL_MAX_KEYS] = {{0}};
        int64_t words[1 + QL_MAX_KEYS] = {node->entry};
        ql_plan_leaf_keys(m->plan, leaf, pair, keys);
        for (uint32_t k = 0; k < node->count; k++)
            words[1 + k] = keys[k].value;
        uint32_t id = ql_intern(m->arena, &m->tensors, words, (1 + node->count) * sizeof *words);
        if (id == m->log_sizes.count) {
            QL_PUSH(m->arena, &m->log_sizes, 0);
            QL_TRY(measure(m, node->entry, keys, &bias, &m->log_sizes.items[id], err));
        }
        log_sizes[pair] = m->log_sizes.items[id];
    }
    return QL_OK;
}

ql_status ql_measure_leaves(ql_falloffs *falloffs, const ql_plan *plan, const ql_source *source, double slack,
                            ql_size *sizes, ql_error *err)
{
    meter m = {ql_arena_child(falloffs->arena), plan, .source = source};
    double *log_sizes = QL_NEW(m.arena, double, falloffs->pairs);
    find_alike_pairs(&m, falloffs->pairs);
    for (uint32_t id = 0; id < plan->node_count; id++) {
        if (plan->nodes[id].kind != QL_NODE_STORED)
            continue;
        QL_TRY(measure_leaf(&m, id, falloffs->pairs, log_sizes, err));
        sizes[id] = ql_falloff_fit(falloffs, log_sizes, plan->nodes[id].dependence, slack);
    }
    ql_arena_destroy(m.arena);
    return QL_OK;
}
