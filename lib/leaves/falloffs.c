#include "leaves/falloffs.h"

#include <string.h>

/* Enters `work`, which changes with no more than `dependence`. */
static uint32_t enter(ql_falloffs *f, ql_dependence dependence)
{
    for (size_t pair = 0; pair < f->pairs; pair++)
        f->work[pair] += 0.0F; /* No -0: the bytes are compared. */
    uint32_t id = ql_intern(f->arena, &f->tables, f->work, f->pairs * sizeof *f->work);
    if (id == f->dependences.count)
        QL_PUSH(f->arena, &f->dependences, dependence);
    else if (f->dependences.items[id] == QL_ON_PAIR)
        f->dependences.items[id] = dependence;
    return id;
}

ql_falloffs ql_falloffs_create(ql_arena *arena, size_t pairs)
{
    ql_falloffs f = {arena, pairs, .work = QL_NEW(arena, float, pairs)};
    enter(&f, QL_ON_NOTHING);
    return f;
}

static bool fits(const ql_falloffs *f, const double *log_sizes, double slack, ql_size *size)
{
    const float *falloff = ql_falloff_at(f, size->falloff);
    double least = INFINITY, most = -INFINITY;
    for (size_t pair = 0; pair < f->pairs; pair++) {
        if (isinf(log_sizes[pair]) && isinf(falloff[pair]))
            continue;
        least = fmin(least, log_sizes[pair] - falloff[pair]);
        most = fmax(most, log_sizes[pair] - falloff[pair]);
        if (!(most - least <= 2 * slack))
            return false;
    }
    size->constant = (least + most) / 2;
    return true;
}

ql_size ql_falloff_fit(ql_falloffs *falloffs, const double *log_sizes, ql_dependence dependence, double slack)
{
    double largest = -INFINITY;
    for (size_t pair = 0; pair < falloffs->pairs; pair++)
        largest = fmax(largest, log_sizes[pair]);
    if (isinf(largest))
        return (ql_size){largest, 0};
    for (ql_size size = {0}; size.falloff < falloffs->dependences.count; size.falloff++)
        if (!(falloffs->dependences.items[size.falloff] & ~dependence) && fits(falloffs, log_sizes, slack, &size))
            return size;
    for (size_t pair = 0; pair < falloffs->pairs; pair++)
        falloffs->work[pair] = (float)round(log_sizes[pair] - largest);
    return (ql_size){largest, enter(falloffs, dependence)};
}

uint32_t ql_falloff_product(ql_falloffs *falloffs, uint32_t a, uint32_t b)
{
    if (!a || !b)
        return a + b;
    uint32_t id = ql_number(falloffs->arena, &falloffs->combined, (uint64_t)QL_MIN(a, b) << 32 | QL_MAX(a, b));
    if (id == falloffs->products.count) {
        for (size_t pair = 0; pair < falloffs->pairs; pair++)
            falloffs->work[pair] = ql_falloff_at(falloffs, a)[pair] + ql_falloff_at(falloffs, b)[pair];
        uint32_t product = enter(falloffs, falloffs->dependences.items[a] | falloffs->dependences.items[b]);
        QL_PUSH(falloffs->arena, &falloffs->products, product);
    }
    return falloffs->products.items[id];
}

ql_size ql_falloff_ratio(ql_falloffs *falloffs, uint32_t a, uint32_t b)
{
    const float *above = ql_falloff_at(falloffs, a), *below = ql_falloff_at(falloffs, b);
    float *ratio = falloffs->work, largest = -INFINITY;
    for (size_t pair = 0; pair < falloffs->pairs; pair++) {
        ratio[pair] = isinf(above[pair]) ? above[pair] : above[pair] - below[pair];
        largest = fmaxf(largest, ratio[pair]);
    }
    if (isinf(largest))
        return (ql_size){largest, 0};
    for (size_t pair = 0; pair < falloffs->pairs; pair++)
        ratio[pair] -= largest;
    return (ql_size){largest, enter(falloffs, falloffs->dependences.items[a] | falloffs->dependences.items[b])};
}

const float *ql_falloffs_export(const ql_falloffs *falloffs, ql_arena *arena, size_t *count)
{
    *count = (falloffs->dependences.count - 1) * falloffs->pairs;
    float *all = QL_NEW(arena, float, *count);
    for (uint32_t id = 1; id < falloffs->dependences.count; id++)
        memcpy(all + (id - 1) * falloffs->pairs, ql_falloff_at(falloffs, id), falloffs->pairs * sizeof *all);
    return all;
}
