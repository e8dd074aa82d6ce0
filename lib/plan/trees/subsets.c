#include "plan/trees/subsets.h"

enum { BITS = 64 };

typedef struct finder {
    ql_arena *arena;
    const ql_topology *topology;
    ql_subset_limits limits;
    ql_subsets *subsets;
    ql_numbering numbers;
    uint64_t holders[BITS], open;
} finder;

static double volume(const ql_topology *topology, uint64_t indices)
{
    double elements = 1;
    for (; indices; indices &= indices - 1)
        elements *= (double)topology->length[__builtin_ctzll(indices)];
    return elements;
}

static void add_vertices(finder *f)
{
    for (size_t index = 0; index < f->topology->index_count; index++)
        f->open |= (uint64_t)(f->topology->open[index] >= 0) << index;
    for (size_t v = 0; v < f->topology->vertex_count; v++) {
        const ql_topology_vertex *vertex = &f->topology->vertices[v];
        ql_subset single = {
            .vertices = (uint64_t)1 << v, .dependence = vertex->type->dependence, .last_split = QL_NONE};
        for (int port = 0; port < vertex->type->port_count; port++) {
            single.outer |= (uint64_t)1 << vertex->index[port];
            f->holders[vertex->index[port]] |= single.vertices;
        }
        single.elements = volume(f->topology, single.outer);
        ql_number(f->arena, &f->numbers, single.vertices);
        QL_PUSH(f->arena, &f->subsets->all, single);
    }
}

static bool is_gamma(const finder *f, uint32_t subset)
{
    return subset < f->topology->vertex_count && f->topology->vertices[subset].type->is_gamma;
}

static void try_union(finder *f, uint32_t left, uint32_t right)
{
    const ql_subset a = f->subsets->all.items[left], b = f->subsets->all.items[right];
    ql_subset whole = {.vertices = a.vertices | b.vertices,
                       .outer = a.outer | b.outer,
                       .dependence = a.dependence | b.dependence,
                       .last_split = QL_NONE};
    uint64_t shared = a.outer & b.outer;
    for (uint64_t rest = shared & ~f->open; rest; rest &= rest - 1)
        if (!(f->holders[__builtin_ctzll(rest)] & ~whole.vertices))
            whole.outer &= ~(rest & -rest);
    whole.elements = volume(f->topology, whole.outer);
    if (whole.elements > f->limits.elements || whole.elements + a.elements + b.elements > f->limits.footprint ||
        __builtin_popcountll(whole.outer) > QL_MAX_PLAN_AXES)
        return;
    uint32_t id = ql_number(f->arena, &f->numbers, whole.vertices);
    if (id == f->subsets->all.count)
        QL_PUSH(f->arena, &f->subsets->all, whole);
    bool is_one_pass = (is_gamma(f, left) || is_gamma(f, right)) && !(shared & (shared - 1)) && !(shared & whole.outer);
    ql_subset_split split = {{left, right},
                             f->subsets->all.items[id].last_split,
                             is_one_pass ? whole.elements : volume(f->topology, a.outer | b.outer)};
    f->subsets->all.items[id].last_split = (uint32_t)f->subsets->splits.count;
    QL_PUSH(f->arena, &f->subsets->splits, split);
}

static void join_layers(finder *f, const uint32_t *starts, size_t small, size_t large)
{
    for (uint32_t a = starts[small]; a < starts[small + 1]; a++)
        for (uint32_t b = small == large ? a + 1 : starts[large]; b < starts[large + 1]; b++) {
            const ql_subset *all = f->subsets->all.items;
            if (!(all[a].vertices & all[b].vertices) && (all[a].outer & all[b].outer))
                try_union(f, a, b);
        }
}

ql_subsets_outcome ql_subsets_find(ql_arena *arena, const ql_topology *topology, ql_subset_limits limits,
                                   ql_subsets *subsets)
{
    *subsets = (ql_subsets){0};
    size_t count = topology->vertex_count, effort = 0;
    if (count > BITS || topology->index_count > BITS)
        return QL_SUBSETS_TOO_MANY;
    finder f = {.arena = arena, .topology = topology, .limits = limits, .subsets = subsets};
    add_vertices(&f);
    uint32_t starts[BITS + 2] = {0}; /* Of the subsets of each size. */
    for (size_t size = 2; size <= count; size++) {
        starts[size] = (uint32_t)subsets->all.count;
        for (size_t small = 1, large = size - 1; small <= large; small++, large--) {
            effort += (size_t)(starts[small + 1] - starts[small]) * (starts[large + 1] - starts[large]);
            if (effort > limits.effort)
                return QL_SUBSETS_TOO_MANY;
            join_layers(&f, starts, small, large);
        }
    }
    return subsets->all.count > starts[count] ? QL_SUBSETS_FOUND : QL_SUBSETS_TOO_TIGHT;
}
