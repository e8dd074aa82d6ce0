#include "wick/expander.h"

enum { MIB = 1 << 20, FORM_MIB_TO_FORECAST_FROM = 128, MOST_FORM_MIB = 4096 };

static const char *name_with_keys(ql_expander *x, const char *name, const uint32_t *keys, size_t count)
{
    ql_arena *arena = ql_arena_child(x->scratch);
    const char *text = "";
    for (size_t i = 0; i < count; i++)
        text = ql_arena_printf(arena, "%s%s%s", text, i ? "," : "", ql_key_text(&x->keys, keys[i], arena));
    name = count ? ql_arena_printf(x->result, "%s(%s)", name, text) : name;
    ql_arena_destroy(arena);
    return name;
}

uint32_t ql_need_tensor(ql_expander *x, ql_wick_use *use)
{
    if (use->tensor != QL_NONE)
        return use->tensor;
    size_t key_count = (size_t)use->symbol->key_count;
    ql_tensor tensor = {.kind = QL_TENSOR_DEFINED,
                        .name = name_with_keys(x, use->symbol->name, use->keys, key_count),
                        .dependence = use->traits.dependence};
    if (use->shape != QL_NONE)
        tensor.shape = *ql_shape_at(x, use->shape);
    if (use->kind == QL_USE_STORED) {
        tensor.kind = QL_TENSOR_STORED;
        tensor.entry = use->symbol->number;
        tensor.symmetry = x->job->entries[tensor.entry].symmetry;
        tensor.keys = use->keys;
        tensor.key_count = key_count;
    } else if (use->kind == QL_USE_OPEN_LOOP) {
        tensor.kind = QL_TENSOR_OPEN_LOOP;
        tensor.entry = (uint32_t)(use->symbol - x->job->symbols);
    } else if (use->kind == QL_USE_CONSTANT) {
        tensor.kind = QL_TENSOR_CONSTANT;
        tensor.values = use->values;
    } else {
        QL_PUSH(x->scratch, &x->definitions, use);
    }
    use->tensor = (uint32_t)x->tensors.count;
    QL_PUSH(x->result, &x->tensors, tensor);
    return use->tensor;
}

uint32_t ql_need_sign(ql_expander *x, const uint32_t *keys, size_t count)
{
    uint32_t number = ql_intern(x->result, &x->sign_keys, keys, count * sizeof *keys);
    if (number < x->sign_tensors.count)
        return x->sign_tensors.items[number];
    ql_tensor tensor = {.kind = QL_TENSOR_SIGN,
                        .name = name_with_keys(x, "boundary", keys, count),
                        .dependence = QL_ON_SOURCE,
                        .keys = x->sign_keys.strings.items[number].bytes,
                        .key_count = count};
    for (size_t i = 0; i < count; i++)
        if (ql_key_uses_separation(&x->keys, keys[i]))
            tensor.dependence = QL_ON_PAIR;
    QL_PUSH(x->scratch, &x->sign_tensors, (uint32_t)x->tensors.count);
    QL_PUSH(x->result, &x->tensors, tensor);
    return x->sign_tensors.items[number];
}

uint32_t ql_add_target(ql_expander *x, uint32_t shape, uint32_t tensor, int64_t offset, uint32_t level)
{
    QL_PUSH(x->result, &x->targets, (ql_target){ql_shape_at(x, shape), tensor, offset, level, x->name, x->place});
    return (uint32_t)x->targets.count - 1;
}

ql_status ql_check_growth(ql_expander *x)
{
    if (x->opened_terms > 0 && QL_MAX(x->diagrams, x->opened_terms) > QL_MAX_OPENED_DIAGRAMS) {
        x->findings->keeps_optional = true;
        return QL_STOPPED;
    }
    /* Real jobs repeat a few forms. Where new ones keep coming, memory would run out long before a limit is reached,
     * so the terms that are left are judged by those so far. */
    double form_mib = x->form_bytes / MIB, scale = 1;
    if (form_mib > FORM_MIB_TO_FORECAST_FROM)
        scale = QL_MAX(x->terms_to_write / x->terms_written, 1);
    if (x->diagrams * scale > QL_MAX_DIAGRAMS)
        return ql_too_large(x, "diagrams (Wick pairings) for one source and separation", QL_MAX_DIAGRAMS);
    if (form_mib * scale > MOST_FORM_MIB)
        return ql_too_large(x, "MiB of terms that differ in more than their tensors", MOST_FORM_MIB);
    return ql_check_host_memory(x, x->parts, 0, x->form_bytes * scale);
}

ql_status ql_check_coefficient(const ql_expander *x, ql_complex coefficient)
{
    if (ql_is_finite(coefficient))
        return QL_OK;
    return ql_fail_at(x->err, x->place, "a coefficient of `%s` overflows: the limit is 1e308", x->name);
}

static ql_status find_batch(ql_expander *x, const uint32_t key[4], ql_open_batch **batch)
{
    uint32_t number = ql_intern(x->scratch, &x->batch_keys, key, 4 * sizeof *key);
    bool is_new = number == x->batches.count;
    if (is_new)
        QL_PUSH(x->scratch, &x->batches, (ql_open_batch){{key[0], key[1]}, .name = x->name, .place = x->place});
    *batch = &x->batches.items[number];
    return is_new ? ql_count_pairings(x, *batch) : QL_OK;
}

static bool has_open_loop(const ql_monomial *term)
{
    for (size_t i = 0; i < term->slot_count; i++)
        if (term->slots[i]->kind == QL_USE_OPEN_LOOP)
            return true;
    return false;
}

ql_status ql_add_product(ql_expander *x, const ql_monomial *left, const ql_monomial *right, uint32_t target,
                         uint32_t shape, bool *has_diagrams)
{
    if (x->seeks_open_loops && x->targets.items[target].tensor == QL_NONE && !has_open_loop(left) &&
        !has_open_loop(right))
        return QL_OK;
    ql_open_batch *batch;
    QL_TRY(find_batch(x, (const uint32_t[]){left->form, right->form, shape, x->targets.items[target].level}, &batch));
    x->diagrams += batch->pairings;
    QL_TRY(ql_check_growth(x));
    if (batch->pairings == 0)
        return QL_OK;
    *has_diagrams = true;
    ql_complex coefficient = left->coefficient * right->coefficient;
    QL_TRY(ql_check_coefficient(x, coefficient));
    uint32_t *tensors = QL_NEW(x->result, uint32_t, left->slot_count + right->slot_count);
    for (size_t i = 0; i < left->slot_count; i++)
        tensors[i] = ql_need_tensor(x, left->slots[i]);
    for (size_t i = 0; i < right->slot_count; i++)
        tensors[left->slot_count + i] = ql_need_tensor(x, right->slots[i]);
    QL_PUSH(x->result, &batch->instances, (ql_instance){coefficient, target, tensors});
    return QL_OK;
}

ql_status ql_add_body(ql_expander *x, const ql_body *body, uint32_t target, bool *has_diagrams)
{
    ql_monomial one = {.coefficient = 1, .form = x->empty_form};
    ql_term_walk walk = {.body = body, .growth = QL_OPENING_GROWTH};
    for (ql_monomial term; ql_next_term(x, &walk, &term);)
        QL_TRY(ql_add_product(x, &term, &one, target, body->shape, has_diagrams));
    return QL_OK;
}
