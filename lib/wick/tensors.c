/* The tensors and targets of the diagrams, listed as they are needed. */
#include "wick/expander.h"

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
