#include "plan/constants/constants.h"

#include "plan/algebra/sparse.h"

enum {
    LARGEST_MERGER = 256,   /* Elements to which constants may grow by being multiplied. */
    MOST_ENTRIES = 16,      /* Of one choice. */
    MOST_COMBINATIONS = 729 /* Of all the choices of one network. */
};

typedef struct reduction {
    ql_catalog *catalog;
    ql_arena *arena;
    ql_reduced_network *reduced;
    ql_small_tensors small_tensors;
    bool *is_chosen;
    size_t combinations;
} reduction;

static bool first_on_its_vertex(const ql_joint *joints, int axis)
{
    for (int earlier = 0; earlier < axis; earlier++)
        if (joints[earlier] == joints[axis])
            return false;
    return joints[axis] >= 0;
}

static void take_vertex(reduction *r, const ql_vertex *vertex)
{
    const ql_complex *values = r->catalog->atoms.items[vertex->atom].values;
    const ql_form *form = ql_atom_form(r->catalog, vertex->atom);
    for (int axis = 0; axis < form->rank; axis++)
        if (vertex->joints[axis] >= 0)
            r->small_tensors.length[vertex->joints[axis]] = form->length[axis];
    if (values && vertex->slot == QL_NONE && ql_form_elements(form) <= QL_LARGEST_SMALL_TENSOR) {
        ql_small_tensors_add(&r->small_tensors, form, values, vertex->conjugated, vertex->joints);
        return;
    }
    for (int axis = 0; axis < form->rank; axis++)
        if (first_on_its_vertex(vertex->joints, axis))
            r->small_tensors.holders[vertex->joints[axis]]++;
    QL_PUSH(r->arena, &r->reduced->vertices, *vertex);
}

static void begin(reduction *r, ql_complex coefficient, size_t index_count, size_t open_count)
{
    r->small_tensors.length = QL_NEW(r->arena, int64_t, index_count);
    r->small_tensors.holders = QL_NEW(r->arena, uint32_t, index_count);
    r->is_chosen = QL_NEW(r->arena, bool, index_count);
    r->combinations = 1;
    *r->reduced = (ql_reduced_network){
        .coefficient = coefficient, .index_count = index_count, .open_count = open_count, .is_chosen = r->is_chosen};
    for (size_t index = 0; index < open_count; index++)
        r->small_tensors.holders[index] = 1;
}

static void take_factor(reduction *r, const uint32_t *slots, const ql_factor *factor)
{
    ql_vertex vertex = {.atom = factor->is_slot ? slots[factor->tensor] : factor->tensor,
                        .slot = factor->is_slot ? factor->tensor : QL_NONE,
                        .conjugated = factor->conjugated};
    const ql_shape *shape = &r->catalog->atoms.items[vertex.atom].tensor->shape;
    for (int axis = 0, rank = 0; axis < shape->rank; axis++)
        if (shape->length[axis] > 1)
            vertex.joints[rank++] = factor->joints[axis];
    take_vertex(r, &vertex);
}

static void take_network(reduction *r, const ql_network *network, const uint32_t *slots, const ql_shape *shape)
{
    size_t open_count = (size_t)shape->rank;
    begin(r, network->coefficient, QL_MAX(network->index_count, open_count), open_count);
    QL_RESERVE(r->arena, &r->reduced->vertices, network->factor_count);
    QL_RESERVE(r->arena, &r->small_tensors.all, network->factor_count);
    for (size_t f = 0; f < network->factor_count; f++)
        take_factor(r, slots, &network->factors[f]);
}

static size_t count_entries(const reduction *r, const ql_small_tensor *small_tensor)
{
    size_t entries = 0;
    for (int64_t i = ql_small_tensor_elements(&r->small_tensors, small_tensor); i-- > 0;)
        entries += small_tensor->values[i] != 0;
    return entries;
}

static bool stands_alone(const reduction *r, const ql_small_tensor *small_tensor)
{
    QL_EACH (const ql_small_tensor, other, &r->small_tensors.all)
        if (other != small_tensor && ql_small_tensors_touch(small_tensor, other))
            return false;
    return true;
}

static bool is_identity(const reduction *r, const ql_small_tensor *small_tensor, size_t entries)
{
    if (small_tensor->rank != 2 || small_tensor->index[1] < r->reduced->open_count)
        return false;
    int64_t n = r->small_tensors.length[small_tensor->index[0]];
    if (n != r->small_tensors.length[small_tensor->index[1]] || entries != (size_t)n || small_tensor->values[0] == 0)
        return false;
    for (int64_t i = 1; i < n; i++)
        if (small_tensor->values[i * (n + 1)] != small_tensor->values[0])
            return false;
    return true;
}

static void remove_identity(reduction *r, const ql_small_tensor *small_tensor)
{
    r->reduced->coefficient *= small_tensor->values[0];
    QL_EACH (ql_vertex, vertex, &r->reduced->vertices)
        for (int axis = (int)ql_atom_form(r->catalog, vertex->atom)->rank; axis-- > 0;)
            if (vertex->joints[axis] == small_tensor->index[1])
                vertex->joints[axis] = small_tensor->index[0];
}

static ql_form form_of_small_tensor(const reduction *r, const ql_small_tensor *small_tensor)
{
    ql_form form = {.rank = small_tensor->rank};
    for (int k = 0; k < small_tensor->rank; k++)
        form.length[k] = r->small_tensors.length[small_tensor->index[k]];
    return form;
}

static int count_axes_on(const reduction *r, uint32_t index)
{
    int count = 0;
    QL_EACH (const ql_vertex, vertex, &r->reduced->vertices)
        for (int axis = (int)ql_atom_form(r->catalog, vertex->atom)->rank; axis-- > 0;)
            count += vertex->joints[axis] == index;
    return count;
}

/* The sign with which the second half of an axis repeats the first, or 0. Only a sum that is linear in one axis of one
 * neighbour can be taken there first. */
static int fold_of(const reduction *r, const ql_small_tensor *small_tensor, int k)
{
    int64_t n = r->small_tensors.length[small_tensor->index[k]], half = n / 2 * small_tensor->stride[k];
    for (int sign = -1; sign <= 1 && n >= 4 && n % 2 == 0; sign += 2) {
        bool repeats = true;
        for (int64_t i = ql_small_tensor_elements(&r->small_tensors, small_tensor); repeats && i-- > 0;)
            repeats =
                i % (2 * half) < half || ql_same_weight(small_tensor->values[i], sign * small_tensor->values[i - half]);
        if (repeats)
            return count_axes_on(r, small_tensor->index[k]) == 1 ? sign : 0;
    }
    return 0;
}

static void add_choice(reduction *r, const ql_small_tensor *small_tensor, const int *folds, size_t entries)
{
    ql_complex *weights = QL_NEW(r->arena, ql_complex, entries);
    int64_t *components = QL_NEW(r->arena, int64_t, entries * (size_t)small_tensor->rank);
    QL_PUSH(r->arena, &r->reduced->choices,
            (ql_choice){small_tensor->rank, small_tensor->index, entries, weights, components});
    for (int64_t i = 0, left = (int64_t)entries; left > 0; i++) {
        bool is_listed = small_tensor->values[i] != 0;
        for (int k = 0; is_listed && k < small_tensor->rank; k++) {
            int64_t n = r->small_tensors.length[small_tensor->index[k]], component = i / small_tensor->stride[k] % n;
            is_listed = !folds[k] || component < n / 2;
            components[k] = folds[k] ? ql_folded_component(n, component, folds[k]) : component;
        }
        if (is_listed)
            *weights++ = small_tensor->values[i], components += small_tensor->rank, left--;
    }
    for (int k = 0; k < small_tensor->rank; k++)
        r->is_chosen[small_tensor->index[k]] = true;
    r->combinations *= entries;
}

/* Spin that stays fused with the vectors makes larger, faster matrix products. On a tensor with three vector indices it
 * only multiplies the work, so there a matrix is taken entry by entry if it has just two. */
static bool stays_a_gamma(const reduction *r, const ql_form *form, const ql_small_tensor *small_tensor)
{
    bool has_cube = false;
    QL_EACH (const ql_vertex, vertex, &r->reduced->vertices) {
        const ql_form *own = ql_atom_form(r->catalog, vertex->atom);
        has_cube |= own->rank == 3 && own->length[0] == own->length[1] && own->length[0] == own->length[2];
    }
    return ql_is_gamma(form, small_tensor->values) && !(has_cube && form->length[0] == 2);
}

static bool try_choice(reduction *r, const ql_small_tensor *small_tensor, size_t entries)
{
    ql_form form = form_of_small_tensor(r, small_tensor);
    if (small_tensor->index[0] < r->reduced->open_count || stays_a_gamma(r, &form, small_tensor) ||
        !stands_alone(r, small_tensor))
        return false;
    int folds[QL_MAX_RANK] = {0};
    for (int k = 0; k < small_tensor->rank; k++) {
        folds[k] = fold_of(r, small_tensor, k);
        entries /= folds[k] ? 2 : 1;
    }
    bool is_sparse = 2 * (double)entries <= ql_form_elements(&form) || (small_tensor->rank == 1 && entries <= 4);
    if (!is_sparse || entries > MOST_ENTRIES || r->combinations * entries > MOST_COMBINATIONS)
        return false;
    add_choice(r, small_tensor, folds, entries);
    return true;
}

static void add_constant(reduction *r, const ql_small_tensor *small_tensor)
{
    ql_form form = form_of_small_tensor(r, small_tensor);
    ql_complex scale, *values = QL_COPY(r->arena, small_tensor->values, (size_t)ql_form_elements(&form));
    ql_vertex vertex = {.atom = ql_catalog_constant(r->catalog, &form, values, &scale), .slot = QL_NONE};
    for (int k = 0; k < small_tensor->rank; k++)
        vertex.joints[k] = small_tensor->index[k];
    r->reduced->coefficient *= scale;
    QL_PUSH(r->arena, &r->reduced->vertices, vertex);
}

static void settle_small_tensor(reduction *r, const ql_small_tensor *small_tensor)
{
    size_t entries = count_entries(r, small_tensor);
    if (!entries || !small_tensor->rank)
        r->reduced->coefficient *= small_tensor->values[0];
    else if (is_identity(r, small_tensor, entries) && stands_alone(r, small_tensor))
        remove_identity(r, small_tensor);
    else if (!try_choice(r, small_tensor, entries))
        add_constant(r, small_tensor);
}

/* A sum over an index of one tensor, such as a trace, becomes a product with a vector of ones. */
static bool tie_loose_indices(reduction *r)
{
    ql_reduced_network *reduced = r->reduced;
    uint32_t *holders = QL_NEW(r->arena, uint32_t, reduced->index_count);
    QL_EACH (const ql_vertex, vertex, &reduced->vertices)
        for (int axis = (int)ql_atom_form(r->catalog, vertex->atom)->rank; axis-- > 0;)
            if (first_on_its_vertex(vertex->joints, axis))
                holders[vertex->joints[axis]]++;
    for (uint32_t index = (uint32_t)reduced->open_count; index < reduced->index_count; index++) {
        if (holders[index] != 1 || r->is_chosen[index])
            continue;
        if (r->small_tensors.length[index] > QL_LONGEST_LOOSE_INDEX)
            return false;
        ql_complex *ones = QL_NEW(r->arena, ql_complex, (size_t)r->small_tensors.length[index]);
        for (int64_t i = 0; i < r->small_tensors.length[index]; i++)
            ones[i] = 1;
        add_constant(r, &(ql_small_tensor){.values = ones, .rank = 1, .index = {index}});
    }
    return true;
}

static bool finish(reduction *r)
{
    ql_small_tensors_merge(&r->small_tensors, LARGEST_MERGER, false);
    QL_EACH (const ql_small_tensor, small_tensor, &r->small_tensors.all)
        settle_small_tensor(r, small_tensor);
    return tie_loose_indices(r);
}

bool ql_reduce_again(ql_catalog *catalog, ql_arena *scratch, ql_small_tensor_cache *cache, ql_reduced_network *network)
{
    const ql_reduced_network old = *network;
    reduction r = {
        .catalog = catalog, .arena = scratch, .reduced = network, .small_tensors = {.arena = scratch, .cache = cache}};
    begin(&r, old.coefficient, old.index_count, old.open_count);
    QL_EACH (const ql_vertex, vertex, &old.vertices)
        take_vertex(&r, vertex);
    return finish(&r);
}

bool ql_reduce_network(ql_catalog *catalog, ql_arena *scratch, ql_small_tensor_cache *cache, const ql_network *network,
                       const uint32_t *slots, const ql_shape *shape, ql_reduced_network *reduced)
{
    reduction r = {
        .catalog = catalog, .arena = scratch, .reduced = reduced, .small_tensors = {.arena = scratch, .cache = cache}};
    take_network(&r, network, slots, shape);
    return finish(&r);
}

const ql_complex *ql_evaluate_network(ql_catalog *catalog, ql_arena *scratch, const ql_network *network,
                                      const ql_shape *shape)
{
    static const ql_complex one = 1;
    static const uint32_t no_slots[1] = {0};
    ql_reduced_network reduced = {0};
    ql_small_tensor_cache cache = {.arena = scratch};
    reduction r = {.catalog = catalog,
                   .arena = scratch,
                   .reduced = &reduced,
                   .small_tensors = {.arena = scratch, .cache = &cache}};
    take_network(&r, network, no_slots, shape);
    if (reduced.vertices.count)
        return NULL;
    ql_small_tensors_merge(&r.small_tensors, QL_LARGEST_SMALL_TENSOR, false);
    ql_small_tensors_merge(&r.small_tensors, QL_LARGEST_SMALL_TENSOR, true);
    if (r.small_tensors.all.count > 1)
        return NULL;
    return r.small_tensors.all.count ? r.small_tensors.all.items[0].values : &one;
}
