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

/* A left term times a right one, with identical hadrons in one of their orders. */
typedef struct term_pair {
    ql_complex coefficient;
    uint32_t target, forms[2];
    uint32_t *tensors;
} term_pair;

static uint32_t tensor_of(const ql_factor *factor, const term_pair *pair)
{
    return factor->is_slot ? pair->tensors[factor->tensor] : factor->tensor;
}

static ql_complex product_at(const evaluation *v, const ql_network *network, const term_pair *pair, const int64_t *at)
{
    ql_complex product = network->coefficient * pair->coefficient;
    for (const ql_factor *f = network->factors; f < network->factors + network->factor_count; f++) {
        const ql_shape *shape = &v->e->expansion.diagrams.tensors[tensor_of(f, pair)].shape;
        int64_t offset = 0;
        for (int axis = 0; axis < shape->rank; axis++)
            offset = offset * shape->length[axis] +
                     (f->joints[axis] < 0 ? QL_COMPONENT(f->joints[axis]) : at[f->joints[axis]]);
        ql_complex element = v->tensors[tensor_of(f, pair)][offset];
        product *= f->conjugated ? conj(element) : element;
    }
    return product;
}

static void add_diagram(const evaluation *v, const ql_network *network, const term_pair *pair)
{
    const ql_diagrams *d = &v->e->expansion.diagrams;
    const ql_target *target = &d->targets[pair->target];
    int64_t *lengths = QL_NEW(v->e->arena, int64_t, network->index_count);
    int64_t *at = QL_NEW(v->e->arena, int64_t, network->index_count);
    for (const ql_factor *f = network->factors; f < network->factors + network->factor_count; f++) {
        const ql_shape *shape = &d->tensors[tensor_of(f, pair)].shape;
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
        out[offset] += product_at(v, network, pair, at);
        for (index = 0; index < network->index_count && ++at[index] >= lengths[index]; index++)
            at[index] = 0;
    } while (index < network->index_count);
}

static void exchange(const ql_identical_hadrons *group, uint32_t *tensors, uint32_t a, uint32_t b)
{
    for (uint32_t k = 0; k < group->width; k++) {
        uint32_t *x = &tensors[group->slots[a * group->width + k]], *y = &tensors[group->slots[b * group->width + k]];
        uint32_t held = *x;
        *x = *y;
        *y = held;
    }
}

/* The mean over the orders of the hadrons from `hadron` on, in this group of identical ones and all later ones. */
static void add_orders(const evaluation *v, term_pair pair, int side, size_t g, uint32_t hadron)
{
    const ql_diagrams *d = &v->e->expansion.diagrams;
    if (side == 2) {
        const ql_contraction *contraction = ql_find_contraction(d, pair.forms[0], pair.forms[1]);
        for (size_t n = 0; contraction && n < contraction->network_count; n++)
            add_diagram(v, &contraction->networks[n], &pair);
        return;
    }
    const ql_term_form *form = &d->forms[pair.forms[side]];
    if (g == form->identical_count) {
        add_orders(v, pair, side + 1, 0, 0);
        return;
    }
    const ql_identical_hadrons *group = &form->identical[g];
    uint32_t *tensors = pair.tensors + (side ? d->forms[pair.forms[0]].slot_count : 0);
    bool is_last = hadron + 1 == group->count;
    for (uint32_t other = hadron; other < group->count; other++) {
        term_pair share = pair;
        share.coefficient *= (group->anticommute && other != hadron ? -1.0 : 1.0) / (group->count - hadron);
        exchange(group, tensors, hadron, other);
        add_orders(v, share, side, g + is_last, is_last ? 0 : hadron + 1);
        exchange(group, tensors, hadron, other);
    }
}

static void add_terms(const evaluation *v, uint32_t target, const ql_operator_term *left, const ql_operator_term *right)
{
    const ql_term_form *forms = v->e->expansion.diagrams.forms;
    size_t first = forms[left->form].slot_count, count = first + forms[right->form].slot_count;
    uint32_t *tensors = QL_NEW(v->e->arena, uint32_t, count);
    for (size_t slot = 0; slot < count; slot++)
        tensors[slot] = slot < first ? left->tensors[slot] : right->tensors[slot - first];
    add_orders(v, (term_pair){left->coefficient * right->coefficient, target, {left->form, right->form}, tensors}, 0, 0,
               0);
}

static ql_status evaluate_levels(ql_arena *arena, void *context, ql_error *err)
{
    evaluation *v = context;
    const ql_diagrams *d = &v->e->expansion.diagrams;
    QL_TRY(load_tensors(arena, v, err));
    v->values = QL_NEW(arena, ql_complex, (size_t)d->value_count);
    for (const ql_operator_product *product = d->products; product < d->products + d->product_count; product++) {
        const ql_operator_table *left = &d->operators[product->operators[0]],
                                *right = &d->operators[product->operators[1]];
        for (size_t n = 0; n < left->term_count * right->term_count; n++)
            add_terms(v, product->target, &left->terms[n / right->term_count], &right->terms[n % right->term_count]);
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
