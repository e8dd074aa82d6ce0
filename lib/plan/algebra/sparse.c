#include "plan/algebra/sparse.h"

#include <string.h>

enum { FEW_WEIGHTS = 24 };

static void sort_by_insertion(ql_weight *weights, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        if (weights[i - 1].key <= weights[i].key)
            continue;
        ql_weight moving = weights[i];
        size_t at = i;
        for (; at > 0 && weights[at - 1].key > moving.key; at--)
            weights[at] = weights[at - 1];
        weights[at] = moving;
    }
}

/* A merge sort, since it is stable, which fixes the order of additions, and long vectors are often nearly sorted. */
static void sort_weights(ql_weight *weights, size_t count, ql_weight *spare)
{
    if (count <= FEW_WEIGHTS) {
        sort_by_insertion(weights, count);
        return;
    }
    size_t half = count / 2;
    sort_weights(weights, half, spare);
    sort_weights(weights + half, count - half, spare);
    if (weights[half - 1].key <= weights[half].key)
        return;
    memcpy(spare, weights, half * sizeof *spare);
    const ql_weight *left = spare, *right = weights + half;
    ql_weight *out = weights;
    while (left < spare + half && right < weights + count)
        *out++ = right->key < left->key ? *right++ : *left++;
    memcpy(out, left, (size_t)(spare + half - left) * sizeof *out);
}

void ql_weights_tidy(ql_arena *arena, ql_weights *all, size_t first)
{
    size_t count = all->count - first, kept = 0;
    QL_RESERVE(arena, all, all->count + (count > FEW_WEIGHTS ? count / 2 : 0));
    ql_weight *weights = all->items + first;
    sort_weights(weights, count, weights + count);
    for (size_t i = 0; i < count;) {
        ql_weight sum = {weights[i].key, 0};
        double terms = 0;
        for (; i < count && weights[i].key == sum.key; i++) {
            sum.value += weights[i].value;
            terms += ql_magnitude(weights[i].value);
        }
        if (!ql_cancels(sum.value, terms))
            weights[kept++] = sum;
    }
    all->count = first + kept;
}

void ql_matrix_end_row(ql_arena *arena, ql_matrix *matrix)
{
    QL_RESERVE(arena, &matrix->weights, 1);
    QL_PUSH(arena, &matrix->ends, matrix->weights.count);
}

/* A large weight, so that the scaled ones stay in range, and the first such, so that rounding cannot pick another.
 * The threshold is no ratio that physics is fond of. */
static size_t pivot_of(ql_vector vector)
{
    double largest = 0;
    for (size_t i = 0; i < vector.count; i++)
        largest = QL_MAX(largest, ql_magnitude(vector.items[i].value));
    size_t pivot = 0;
    while (ql_magnitude(vector.items[pivot].value) < 0.2137 * largest)
        pivot++;
    return pivot;
}

/* Coarse, so that weights that differ by rounding nearly always agree. A miss only loses a merge. */
static inline uint64_t hash_weight(uint64_t key, ql_complex value)
{
    double mixed = 1048576.0 * (creal(value) + 0.7548776662 * cimag(value)) + 0.3819;
    return ql_hash_step((uint64_t)(isfinite(mixed) ? (int64_t)mixed : 0), key);
}

uint64_t ql_direction_hash(ql_vector vector)
{
    ql_complex scale = vector.items[pivot_of(vector)].value;
    uint64_t hash = 0;
    for (size_t i = 0; i < vector.count; i++)
        hash += hash_weight(vector.items[i].key, ql_divided(vector.items[i].value, scale));
    return hash;
}

static bool same_vector(ql_vector a, const ql_weight *b, size_t count)
{
    if (a.count != count)
        return false;
    for (size_t i = 0; i < count; i++)
        if (a.items[i].key != b[i].key || !ql_same_weight(a.items[i].value, b[i].value))
            return false;
    return true;
}

uint32_t ql_direction(ql_arena *arena, ql_directions *directions, ql_vector vector, ql_complex *scale)
{
    ql_weights *all = &directions->rows.weights;
    QL_RESERVE(arena, all, all->count + vector.count);
    ql_weight *scaled = all->items + all->count;
    ql_complex pivot = *scale = vector.items[pivot_of(vector)].value;
    uint64_t hash = 0;
    for (size_t i = 0; i < vector.count; i++) {
        ql_complex value = ql_divided(vector.items[i].value, pivot);
        scaled[i].key = vector.items[i].key;
        scaled[i].value = value;
        hash += hash_weight(vector.items[i].key, value);
    }
    ql_probe probe = ql_index_probe(arena, &directions->index, hash);
    for (uint32_t id; (id = ql_index_next(&directions->index, &probe)) != QL_NONE;)
        if (same_vector(ql_matrix_row(&directions->rows, id), scaled, vector.count))
            return id;
    uint32_t id = (uint32_t)directions->rows.ends.count;
    all->count += vector.count;
    ql_matrix_end_row(arena, &directions->rows);
    ql_index_insert(&directions->index, &probe, id);
    return id;
}
