#include "plan/trees/tree.h"

#include <math.h>
#include <string.h>

static const double MOST_ELEMENTS = 0x1p58; /* Their bytes still fit in an int64_t. */
static const double MOST_SLICES = 4096;

void ql_tree_init(ql_tree *tree, ql_arena *arena, const ql_topology *topology)
{
    *tree = (ql_tree){.topology = topology};
    QL_RESERVE(arena, &tree->branches, 2 * topology->vertex_count - 1);
    for (const ql_topology_vertex *vertex = topology->vertices; vertex < topology->vertices + topology->vertex_count;
         vertex++) {
        ql_branch branch = {.child = {QL_NONE, QL_NONE}, .rank = vertex->type->port_count};
        memcpy(branch.index, vertex->index, sizeof vertex->index);
        QL_PUSH(arena, &tree->branches, branch);
    }
}

uint32_t ql_tree_join(ql_tree *tree, ql_arena *arena, uint32_t left, uint32_t right)
{
    QL_PUSH(arena, &tree->branches, (ql_branch){.child = {left, right}});
    return (uint32_t)tree->branches.count - 1;
}

static bool has_index(const ql_branch *branch, uint32_t index)
{
    for (int k = 0; k < branch->rank; k++)
        if (branch->index[k] == index)
            return true;
    return false;
}

/* For each index, the branches that have it and are no one's child yet, and one more if it is open. */
static uint32_t *count_holders(const ql_topology *topology, ql_arena *scratch)
{
    uint32_t *holders = QL_NEW(scratch, uint32_t, topology->index_count);
    for (size_t index = 0; index < topology->index_count; index++)
        holders[index] = topology->open[index] >= 0;
    for (const ql_topology_vertex *vertex = topology->vertices; vertex < topology->vertices + topology->vertex_count;
         vertex++)
        for (int port = 0; port < vertex->type->port_count; port++)
            holders[vertex->index[port]]++;
    return holders;
}

/* The indices that the product of two branches keeps, rising. Returns how many there are. */
static int kept_indices(const ql_branch *a, const ql_branch *b, const uint32_t *holders, uint32_t *kept)
{
    int count = 0;
    for (int k = 0; k < a->rank + b->rank; k++) {
        uint32_t index = k < a->rank ? a->index[k] : b->index[k - a->rank];
        if (k < a->rank ? has_index(b, index) && holders[index] == 2 : has_index(a, index))
            continue;
        int at = count++;
        for (; at > 0 && kept[at - 1] > index; at--)
            kept[at] = kept[at - 1];
        kept[at] = index;
    }
    return count;
}

static bool finish_branch(ql_tree *tree, uint32_t id, uint32_t *holders)
{
    ql_branch *branch = &tree->branches.items[id];
    const ql_branch *a = &tree->branches.items[branch->child[0]], *b = &tree->branches.items[branch->child[1]];
    uint32_t kept[2 * QL_MAX_PLAN_AXES];
    int rank = kept_indices(a, b, holders, kept);
    if (rank > QL_MAX_PLAN_AXES)
        return false;
    branch->rank = rank;
    memcpy(branch->index, kept, (size_t)rank * sizeof *kept);
    for (int k = 0; k < a->rank; k++)
        holders[a->index[k]] -= has_index(b, a->index[k]);
    return ql_branch_elements(tree, id) <= MOST_ELEMENTS;
}

bool ql_tree_finish(ql_tree *tree, ql_arena *scratch)
{
    uint32_t *holders = count_holders(tree->topology, scratch);
    for (size_t id = tree->topology->vertex_count; id < tree->branches.count; id++)
        if (!finish_branch(tree, (uint32_t)id, holders))
            return false;
    return true;
}

static double growth(const ql_tree *tree, uint32_t a, uint32_t b, const uint32_t *holders)
{
    uint32_t kept[2 * QL_MAX_PLAN_AXES];
    double elements = 1;
    for (int k = kept_indices(&tree->branches.items[a], &tree->branches.items[b], holders, kept); k-- > 0;)
        elements *= (double)tree->topology->length[kept[k]];
    return elements / (ql_branch_elements(tree, a) + ql_branch_elements(tree, b));
}

/* Looks at every two branches that follow each other on an index. */
static void pick_greedily(const ql_tree *tree, const bool *is_child, const uint32_t *holders, uint32_t *last,
                          uint32_t best[2])
{
    double least = INFINITY;
    memset(last, 0xff, tree->topology->index_count * sizeof *last);
    for (uint32_t id = 0; id < tree->branches.count; id++)
        for (int k = 0; !is_child[id] && k < tree->branches.items[id].rank; k++) {
            uint32_t *other = &last[tree->branches.items[id].index[k]];
            double grown = *other == QL_NONE ? INFINITY : growth(tree, *other, id, holders);
            if (grown < least)
                least = grown, best[0] = *other, best[1] = id;
            *other = id;
        }
}

void ql_tree_grow_greedily(ql_tree *tree, ql_arena *arena, ql_arena *scratch)
{
    size_t total = 2 * tree->topology->vertex_count - 1;
    uint32_t *holders = count_holders(tree->topology, scratch),
             *last = QL_NEW(scratch, uint32_t, tree->topology->index_count);
    bool *is_child = QL_NEW(scratch, bool, total);
    while (tree->branches.count < total) {
        uint32_t best[2] = {0};
        pick_greedily(tree, is_child, holders, last, best);
        is_child[best[0]] = is_child[best[1]] = true;
        if (!finish_branch(tree, ql_tree_join(tree, arena, best[0], best[1]), holders))
            return; /* ql_tree_finish will fail at the same place. */
    }
}

bool ql_tree_is_sliced(const ql_tree *tree, uint32_t index)
{
    QL_EACH (const uint32_t, sliced, &tree->sliced)
        if (*sliced == index)
            return true;
    return false;
}

static double length_of(const ql_tree *tree, uint32_t index)
{
    return ql_tree_is_sliced(tree, index) ? 1 : (double)tree->topology->length[index];
}

double ql_branch_elements(const ql_tree *tree, uint32_t branch)
{
    double elements = 1;
    for (int k = 0; k < tree->branches.items[branch].rank; k++)
        elements *= length_of(tree, tree->branches.items[branch].index[k]);
    return elements;
}

double ql_branch_products(const ql_tree *tree, uint32_t branch)
{
    const uint32_t *child = tree->branches.items[branch].child;
    const ql_branch *a = &tree->branches.items[child[0]], *b = &tree->branches.items[child[1]];
    double products = ql_branch_elements(tree, child[0]);
    for (int k = 0; k < b->rank; k++)
        if (!has_index(a, b->index[k]))
            products *= length_of(tree, b->index[k]);
    return products;
}

static double count_slices(const ql_tree *tree)
{
    double slices = 1;
    QL_EACH (const uint32_t, index, &tree->sliced)
        slices *= (double)tree->topology->length[*index];
    return slices;
}

double ql_tree_products(const ql_tree *tree)
{
    double products = 0;
    for (size_t id = tree->topology->vertex_count; id < tree->branches.count; id++)
        products += ql_branch_products(tree, (uint32_t)id);
    return products * count_slices(tree);
}

/* By how many elements, all told, the products pass the limit. A slice of a vertex takes the room of the whole. */
static double excess(const ql_tree *tree, double limit)
{
    const ql_tree whole = {.topology = tree->topology, .branches = tree->branches};
    double total = 0;
    for (size_t id = tree->topology->vertex_count; id < tree->branches.count; id++) {
        double footprint = ql_branch_elements(tree, (uint32_t)id);
        for (int side = 0; side < 2; side++) {
            uint32_t child = tree->branches.items[id].child[side];
            footprint += ql_branch_elements(child < tree->topology->vertex_count ? &whole : tree, child);
        }
        total += fmax(0, footprint - limit);
    }
    return total;
}

/* Of the indices that lessen the excess, the one that leaves the least work for what it gains. */
static uint32_t best_to_slice(ql_tree *tree, double limit)
{
    double before = excess(tree, limit), least = INFINITY;
    uint32_t best = QL_NONE;
    for (uint32_t index = 0; before > 0 && index < tree->topology->index_count; index++) {
        if (tree->topology->open[index] >= 0 || ql_tree_is_sliced(tree, index))
            continue;
        tree->sliced.items[tree->sliced.count++] = index;
        double gain = before - excess(tree, limit);
        if (gain > 0 && count_slices(tree) <= MOST_SLICES && ql_tree_products(tree) / gain < least)
            least = ql_tree_products(tree) / gain, best = index;
        tree->sliced.count--;
    }
    return best;
}

void ql_tree_slice(ql_tree *tree, ql_arena *arena, double limit)
{
    for (;;) {
        QL_RESERVE(arena, &tree->sliced, tree->sliced.count + 1);
        uint32_t index = best_to_slice(tree, limit);
        if (index == QL_NONE)
            return;
        QL_PUSH(arena, &tree->sliced, index);
        QL_EACH (ql_branch, branch, &tree->branches)
            branch->is_block = false;
    }
}
