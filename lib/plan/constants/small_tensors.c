#include "plan/constants/small_tensors.h"

#include "plan/algebra/sparse.h"

enum { MOST_STEPS = 1 << 18 }; /* Of one product; more is work for the device. */

static int position_of(const ql_small_tensor *small_tensor, uint32_t index)
{
    for (int k = 0; k < small_tensor->rank; k++)
        if (small_tensor->index[k] == index)
            return k;
    return -1;
}

void ql_small_tensors_add(ql_small_tensors *small_tensors, const ql_form *form, const ql_complex *values,
                          bool conjugated, const ql_joint *joints)
{
    ql_small_tensor small_tensor = {.values = values, .conjugated = conjugated};
    int64_t stride = 1;
    for (int axis = (int)form->rank - 1; axis >= 0; stride *= form->length[axis--]) {
        if (joints[axis] < 0) {
            small_tensor.values += stride * QL_COMPONENT(joints[axis]);
            continue;
        }
        int at = position_of(&small_tensor, (uint32_t)joints[axis]);
        if (at < 0) {
            at = small_tensor.rank++;
            small_tensor.index[at] = (uint32_t)joints[axis];
            small_tensors->holders[joints[axis]]++;
        }
        small_tensor.stride[at] += stride;
    }
    QL_PUSH(small_tensors->arena, &small_tensors->all, small_tensor);
}

int64_t ql_small_tensor_elements(const ql_small_tensors *small_tensors, const ql_small_tensor *small_tensor)
{
    int64_t elements = 1;
    for (int k = 0; k < small_tensor->rank; k++)
        elements *= small_tensors->length[small_tensor->index[k]];
    return elements;
}

bool ql_small_tensors_touch(const ql_small_tensor *a, const ql_small_tensor *b)
{
    for (int k = 0; k < a->rank; k++)
        if (position_of(b, a->index[k]) >= 0)
            return true;
    return false;
}

typedef struct loop {
    uint32_t index;
    int64_t length, stride[2];
} loop;

/* The loops of a product of two small tensors. */
typedef struct nest {
    loop kept[2 * QL_MAX_RANK], summed[2 * QL_MAX_RANK];
    int kept_count, summed_count;
    int64_t elements, terms;
} nest;

static void add_loop(nest *n, const ql_small_tensors *small_tensors, const ql_small_tensor *a, const ql_small_tensor *b,
                     uint32_t index)
{
    int in_a = position_of(a, index), in_b = position_of(b, index);
    loop added = {
        index, small_tensors->length[index], {in_a < 0 ? 0 : a->stride[in_a], in_b < 0 ? 0 : b->stride[in_b]}};
    if (small_tensors->holders[index] == (uint32_t)(in_a >= 0) + (in_b >= 0)) {
        n->summed[n->summed_count++] = added;
        n->terms *= added.length;
        return;
    }
    int at = n->kept_count++;
    for (; at > 0 && n->kept[at - 1].index > index; at--)
        n->kept[at] = n->kept[at - 1];
    n->kept[at] = added;
    n->elements *= added.length;
}

static void find_loops(nest *n, const ql_small_tensors *small_tensors, const ql_small_tensor *a,
                       const ql_small_tensor *b)
{
    n->kept_count = n->summed_count = 0;
    n->elements = n->terms = 1;
    for (int k = 0; k < a->rank; k++)
        add_loop(n, small_tensors, a, b, a->index[k]);
    for (int k = 0; k < b->rank; k++)
        if (position_of(a, b->index[k]) < 0)
            add_loop(n, small_tensors, a, b, b->index[k]);
}

/* One step of an odometer. After its last step it is back at the start. */
static void advance(const loop *loops, int count, int64_t *counters, int64_t at[2])
{
    for (int k = count - 1; k >= 0; k--) {
        int64_t move = ++counters[k] < loops[k].length ? 1 : 1 - loops[k].length;
        at[0] += move * loops[k].stride[0];
        at[1] += move * loops[k].stride[1];
        if (move == 1)
            return;
        counters[k] = 0;
    }
}

static ql_complex *multiply_values(ql_arena *arena, const nest *n, const ql_small_tensor *a, const ql_small_tensor *b)
{
    ql_complex *values = QL_NEW(arena, ql_complex, (size_t)n->elements);
    int64_t outer[2 * QL_MAX_RANK] = {0}, inner[2 * QL_MAX_RANK] = {0}, at[2] = {0};
    for (int64_t i = 0; i < n->elements; i++, advance(n->kept, n->kept_count, outer, at)) {
        ql_complex sum = 0;
        double terms = 0;
        for (int64_t k = 0; k < n->terms; k++, advance(n->summed, n->summed_count, inner, at)) {
            if (a->values[at[0]] == 0)
                continue;
            ql_complex term =
                ql_conjugate_if(a->conjugated, a->values[at[0]]) * ql_conjugate_if(b->conjugated, b->values[at[1]]);
            sum += term;
            terms += ql_magnitude(term);
        }
        values[i] = ql_cancels(sum, terms) ? 0 : sum;
    }
    return values;
}

static const ql_complex *recall_values(ql_small_tensor_cache *cache, const nest *n, const ql_small_tensor *a,
                                       const ql_small_tensor *b)
{
    uint64_t question[3 + 3 * 2 * QL_MAX_RANK], *end = question;
    *end++ = (uintptr_t)a->values;
    *end++ = (uintptr_t)b->values;
    *end++ = 4U * (unsigned)n->kept_count + 2U * a->conjugated + b->conjugated;
    for (int k = 0; k < n->kept_count + n->summed_count; k++) {
        const loop *l = k < n->kept_count ? &n->kept[k] : &n->summed[k - n->kept_count];
        *end++ = (uint64_t)l->length, *end++ = (uint64_t)l->stride[0], *end++ = (uint64_t)l->stride[1];
    }
    uint32_t id = ql_intern(cache->arena, &cache->asked, question, (size_t)(end - question) * sizeof *end);
    if (id == cache->answers.count)
        QL_PUSH(cache->arena, &cache->answers, multiply_values(cache->arena, n, a, b));
    return cache->answers.items[id];
}

static ql_small_tensor multiply(ql_small_tensors *small_tensors, const nest *n, const ql_small_tensor *a,
                                const ql_small_tensor *b)
{
    ql_small_tensor product = {.values = recall_values(small_tensors->cache, n, a, b), .rank = n->kept_count};
    int64_t stride = 1;
    for (int k = n->kept_count - 1; k >= 0; stride *= n->kept[k--].length) {
        product.index[k] = n->kept[k].index;
        product.stride[k] = stride;
        small_tensors->holders[product.index[k]] -= n->kept[k].stride[0] && n->kept[k].stride[1];
    }
    for (int k = 0; k < n->summed_count; k++)
        small_tensors->holders[n->summed[k].index] = 0;
    return product;
}

/* Takes one later small tensor into the small tensor at `at`, if any suits. */
static bool absorb_one(ql_small_tensors *small_tensors, size_t at, int64_t largest, bool all)
{
    ql_small_tensor *a = &small_tensors->all.items[at];
    for (ql_small_tensor *b = a + 1; b < small_tensors->all.items + small_tensors->all.count; b++) {
        if (!all && !ql_small_tensors_touch(a, b))
            continue;
        nest n;
        find_loops(&n, small_tensors, a, b);
        bool is_small = n.elements <= largest || n.elements <= ql_small_tensor_elements(small_tensors, a) ||
                        n.elements <= ql_small_tensor_elements(small_tensors, b);
        if (!is_small || n.elements * n.terms > MOST_STEPS)
            continue;
        *a = multiply(small_tensors, &n, a, b);
        *b = small_tensors->all.items[--small_tensors->all.count];
        return true;
    }
    return false;
}

void ql_small_tensors_merge(ql_small_tensors *small_tensors, int64_t largest, bool all)
{
    static const ql_complex unit = 1;
    static const ql_small_tensor one = {.values = &unit};
    for (size_t at = 0; at < small_tensors->all.count; at++) {
        bool is_fresh = false;
        while (absorb_one(small_tensors, at, largest, all))
            is_fresh = true;
        if (is_fresh)
            continue;
        nest n;
        find_loops(&n, small_tensors, &small_tensors->all.items[at], &one);
        small_tensors->all.items[at] = multiply(small_tensors, &n, &small_tensors->all.items[at], &one);
    }
}
