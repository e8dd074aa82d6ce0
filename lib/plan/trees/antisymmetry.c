#include "plan/trees/antisymmetry.h"

enum { MOST_ROWS = 256, MOST_PAIRS = 64 };

/* Two indices of one vertex, and the share of the work that packing them leaves. */
typedef struct packable_pair {
    uint64_t vertex, indices; /* As bits. */
    double share;
} packable_pair;

static bool is_antisymmetric(const ql_catalog *catalog, uint32_t id, int j, int k)
{
    ql_label label = ql_label_of(catalog, id);
    const ql_form *form = ql_atom_form(catalog, label.atom);
    const ql_joint *joints = ql_pattern_of(catalog, label.pattern);
    int group_j = 0, group_k = 0;
    for (int axis = 0; axis < form->rank; axis++) {
        group_j = joints[axis] == j ? form->group[axis] : group_j;
        group_k = joints[axis] == k ? form->group[axis] : group_k;
    }
    return group_j < 0 && group_j == group_k;
}

static double antisymmetric_share(const ql_catalog *catalog, const ql_family_sample *table, size_t vertex, int j, int k)
{
    size_t count = QL_MIN(table->row_count, MOST_ROWS), found = 0;
    for (size_t i = 0; i < count; i++)
        found += is_antisymmetric(catalog, table->labels[i * table->row_count / count][vertex], j, k);
    return (double)found / (double)count;
}

static size_t list_pairs(const ql_catalog *catalog, const ql_topology *topology, const ql_family_sample *table,
                         packable_pair *pairs)
{
    size_t count = 0;
    for (size_t v = 0; v < topology->vertex_count; v++) {
        const ql_topology_vertex *vertex = &topology->vertices[v];
        for (int k = 1; k < vertex->type->port_count && !vertex->type->is_gamma; k++)
            for (int j = 0; j < k && count < MOST_PAIRS; j++) {
                double share = antisymmetric_share(catalog, table, v, j, k);
                if (share > 0)
                    pairs[count++] = (packable_pair){(uint64_t)1 << v,
                                                     (uint64_t)1 << vertex->index[j] | (uint64_t)1 << vertex->index[k],
                                                     1 - share / 2};
            }
    }
    return count;
}

static bool can_pack(const packable_pair *pair, const ql_subset *own, const ql_subset *other)
{
    uint64_t met = other->outer & pair->indices;
    return own->vertices & pair->vertex && (own->outer & pair->indices) == pair->indices &&
           (!met || met == pair->indices);
}

void ql_discount_packed_splits(const ql_catalog *catalog, const ql_topology *topology, const ql_family_sample *table,
                               ql_subsets *subsets)
{
    packable_pair pairs[MOST_PAIRS];
    size_t count = list_pairs(catalog, topology, table, pairs);
    QL_EACH (ql_subset_split, split, &subsets->splits) {
        const ql_subset *a = &subsets->all.items[split->half[0]], *b = &subsets->all.items[split->half[1]];
        double least = 1;
        for (const packable_pair *pair = pairs; pair < pairs + count; pair++)
            if (can_pack(pair, a, b) || can_pack(pair, b, a))
                least = QL_MIN(least, pair->share);
        split->products *= least;
    }
}
