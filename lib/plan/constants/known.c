#include "plan/constants/known.h"

#include "plan/algebra/sparse.h"
#include "plan/constants/constants.h"
#include "plan/constants/small_tensors.h"

typedef struct total {
    ql_complex *values;
    double *terms;
    bool is_unknown;
} total;

typedef struct folder {
    ql_catalog *catalog;
    ql_arena *arena;
    ql_numbering targets;
    QL_VEC(total) totals;
} folder;

static total *total_of(folder *f, uint32_t target)
{
    uint32_t id = ql_number(f->arena, &f->targets, target);
    if (id == f->totals.count)
        QL_PUSH(f->arena, &f->totals, (total){0});
    return &f->totals.items[id];
}

static void add_values(folder *f, total *sum, const ql_complex *values, ql_complex factor, size_t count)
{
    if (!sum->values) {
        sum->values = QL_NEW(f->catalog->arena, ql_complex, count);
        sum->terms = QL_NEW(f->arena, double, count);
    }
    for (size_t i = 0; i < count; i++) {
        sum->values[i] += factor * values[i];
        sum->terms[i] += ql_magnitude(factor * values[i]);
    }
}

static void add_batch(folder *f, const ql_batch *batch, ql_arena *scratch)
{
    const ql_target *first = &f->catalog->diagrams->targets[batch->instances[0].target];
    size_t count = (size_t)ql_shape_elements(first->shape);
    for (const ql_network *network = batch->networks; network < batch->networks + batch->network_count; network++) {
        bool is_small = !batch->slot_count && count <= QL_LARGEST_SMALL_TENSOR;
        const ql_complex *values = is_small ? ql_evaluate_network(f->catalog, scratch, batch, network) : NULL;
        for (const ql_instance *i = batch->instances; i < batch->instances + batch->instance_count; i++)
            if (values)
                add_values(f, total_of(f, i->target), values, network->coefficient * i->coefficient, count);
            else
                total_of(f, i->target)->is_unknown = true;
        ql_arena_reset(scratch);
        if (!values)
            return;
    }
}

void ql_fold_known_targets(ql_catalog *catalog, const ql_batch *const *batches, size_t count)
{
    const ql_target *targets = catalog->diagrams->targets;
    folder f = {.catalog = catalog, .arena = ql_arena_child(catalog->arena)};
    ql_arena *scratch = ql_arena_child(f.arena);
    for (size_t b = 0; b < count; b++)
        if (targets[batches[b]->instances[0].target].tensor != QL_NONE)
            add_batch(&f, batches[b], scratch);
    for (size_t id = 0; id < f.totals.count; id++) {
        const total *sum = &f.totals.items[id];
        const ql_target *target = &targets[f.targets.keys.items[id]];
        if (sum->is_unknown)
            continue;
        for (int64_t i = ql_shape_elements(target->shape); i-- > 0;)
            if (ql_cancels(sum->values[i], sum->terms[i]))
                sum->values[i] = 0;
        catalog->atoms.items[target->tensor].values = sum->values;
    }
    ql_arena_destroy(f.arena);
}
