#include "tests/language/expand.h"

#include "tests/support/suite.h"

#include <stdio.h>

static void keep_warning(void *context, const char *place, const char *message)
{
    expanded *e = context;
    size_t used = strlen(e->warnings);
    snprintf(e->warnings + used, sizeof e->warnings - used, "%s: %s\n", place, message);
}

static ql_status expand_or_fail(expanded *e, const char *text, size_t size, const char *setting)
{
    ql_job_options options = {&setting, setting != NULL, .warnings = {keep_warning, e}};
    QL_TRY(ql_job_parse(e->arena, "job.yaml", text, size, &options, &e->job, &e->err));
    QL_TRY(ql_store_create(e->job.entries, e->job.entry_count, e->job.times.extent, &e->store, &e->err));
    ql_source source = ql_store_source(e->store);
    ql_status status = ql_wick_contract(e->arena, &e->job, &source, &options.warnings, &e->expansion, &e->err);
    if (status == QL_OK || e->expansion.lacks_data)
        QL_TRY(ql_store_survey(e->store, &e->expansion.diagrams, 1, &e->err));
    return status;
}

void expand_bytes(expanded *e, const char *text, size_t size, const char *setting)
{
    *e = (expanded){.arena = ql_arena_create()};
    ck_assert_ptr_nonnull(e->arena);
    e->status = expand_or_fail(e, text, size, setting);
}

void expand(expanded *e, const char *text)
{
    expand_bytes(e, text, strlen(text), NULL);
    ck_assert_msg(e->status == QL_OK, "%s: %.1000s", e->err.place, e->err.message);
}

void release(expanded *e)
{
    ql_store_destroy(e->store);
    ql_arena_destroy(e->arena);
}

typedef struct evaluation {
    expanded *e;
    ql_pair pair;
    ql_complex **tensors, *values;
} evaluation;

static ql_status load_tensors(ql_arena *arena, evaluation *v, ql_error *err)
{
    const ql_diagrams *d = &v->e->expansion.diagrams;
    ql_source source = ql_store_source(v->e->store);
    v->tensors = QL_NEW(arena, ql_complex *, d->tensor_count);
    for (size_t i = 0; i < d->tensor_count; i++) {
        const ql_tensor *tensor = &d->tensors[i];
        size_t elements = (size_t)ql_shape_elements(&tensor->shape);
        v->tensors[i] = QL_NEW(arena, ql_complex, elements);
        ql_key_value keys[QL_MAX_KEYS];
        if (tensor->kind == QL_TENSOR_CONSTANT)
            memcpy(v->tensors[i], tensor->values, elements * sizeof(ql_complex));
        if (tensor->kind == QL_TENSOR_SIGN)
            *v->tensors[i] = ql_keys_sign(d->keys, tensor->keys, tensor->key_count, v->pair, d->times.extent);
        if (tensor->kind != QL_TENSOR_STORED)
            continue;
        for (size_t k = 0; k < tensor->key_count; k++)
            keys[k] = ql_key_select(d->keys, tensor->keys[k], v->pair, d->times.extent);
        QL_TRY(source.read(source.context, tensor->entry, keys, QL_DOUBLE, 0, v->tensors[i], err));
    }
    return QL_OK;
}

static uint32_t tensor_of(const ql_factor *factor, const ql_instance *instance)
{
    return factor->is_slot ? instance->tensors[factor->tensor] : factor->tensor;
}

static ql_complex product_at(const evaluation *v, const ql_network *network, const ql_instance *instance,
                             const int64_t *at)
{
    ql_complex product = network->coefficient * instance->coefficient;
    for (const ql_factor *f = network->factors; f < network->factors + network->factor_count; f++) {
        const ql_shape *shape = &v->e->expansion.diagrams.tensors[tensor_of(f, instance)].shape;
        int64_t offset = 0;
        for (int axis = 0; axis < shape->rank; axis++)
            offset = offset * shape->length[axis] +
                     (f->joints[axis] < 0 ? QL_COMPONENT(f->joints[axis]) : at[f->joints[axis]]);
        ql_complex element = v->tensors[tensor_of(f, instance)][offset];
        product *= f->conjugated ? conj(element) : element;
    }
    return product;
}

static void add_diagram(const evaluation *v, const ql_network *network, const ql_instance *instance)
{
    const ql_diagrams *d = &v->e->expansion.diagrams;
    const ql_target *target = &d->targets[instance->target];
    int64_t *lengths = QL_NEW(v->e->arena, int64_t, network->index_count);
    int64_t *at = QL_NEW(v->e->arena, int64_t, network->index_count);
    for (const ql_factor *f = network->factors; f < network->factors + network->factor_count; f++) {
        const ql_shape *shape = &d->tensors[tensor_of(f, instance)].shape;
        for (int axis = 0; axis < shape->rank; axis++)
            if (f->joints[axis] >= 0)
                lengths[f->joints[axis]] = shape->length[axis];
    }
    ql_complex *out = target->tensor == QL_NONE ? v->values + target->offset : v->tensors[target->tensor];
    size_t index;
    do {
        int64_t offset = 0;
        for (int axis = 0; axis < target->shape->rank; axis++)
            offset = offset * target->shape->length[axis] + at[axis];
        out[offset] += product_at(v, network, instance, at);
        for (index = 0; index < network->index_count && ++at[index] >= lengths[index]; index++)
            at[index] = 0;
    } while (index < network->index_count);
}

static ql_status evaluate_levels(ql_arena *arena, void *context, ql_error *err)
{
    evaluation *v = context;
    const ql_diagrams *d = &v->e->expansion.diagrams;
    QL_TRY(load_tensors(arena, v, err));
    v->values = QL_NEW(arena, ql_complex, (size_t)d->value_count);
    for (uint32_t level = 0; level <= d->targets[0].level; level++) {
        for (const ql_batch *batch = d->batches; batch < d->batches + d->batch_count; batch++) {
            if (d->targets[batch->instances->target].level != level)
                continue;
            for (size_t n = 0; n < batch->network_count * batch->instance_count; n++)
                add_diagram(v, &batch->networks[n % batch->network_count], &batch->instances[n / batch->network_count]);
        }
    }
    return QL_OK;
}

const ql_complex *evaluate(expanded *e, size_t pair)
{
    evaluation v = {.e = e, .pair = ql_pair_at(&e->job.times, pair)};
    assert_ok(ql_arena_run(e->arena, evaluate_levels, &v, &e->err), e->err);
    return v.values;
}

const ql_tensor *tensor_called(const expanded *e, const char *name)
{
    const ql_diagrams *d = &e->expansion.diagrams;
    for (size_t i = 0; i < d->tensor_count; i++)
        if (!strcmp(d->tensors[i].name, name))
            return &d->tensors[i];
    return NULL;
}

void write_file(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    ck_assert_ptr_nonnull(file);
    ck_assert_int_ge(fputs(text, file), 0);
    ck_assert_int_eq(fclose(file), 0);
}
