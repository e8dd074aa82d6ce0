#include "plan/claims.h"

#include "base/hash.h"
#include "ir/adjoint.h"
#include "ir/pairs.h"

#include <string.h>

typedef struct checker {
    const ql_diagrams *diagrams;
    const bool *is_leaf;
    const ql_source *source;
    ql_precision precision;
    ql_arena *arena;
    ql_distinct_pairs pairs;
    ql_interner checked; /* An entry, then its keys' values. */
} checker;

/* A random tensor has its symmetry by construction. An `adjoint` may be one that no tensor can have. */
static bool has_claim(const checker *c, const ql_tensor *tensor)
{
    if (tensor->kind != QL_TENSOR_STORED)
        return false;
    const ql_entry *entry = &c->source->entries[tensor->entry];
    return entry->adjoint_count || entry->g5 ||
           (entry->kind != QL_ENTRY_RANDOM &&
            memcmp(&tensor->symmetry, &(ql_symmetry){{0}}, sizeof tensor->symmetry) != 0);
}

/* Whether it is new. */
static bool note(checker *c, uint32_t entry, const ql_key_value *keys)
{
    size_t known = c->checked.strings.count, count = (size_t)c->source->entries[entry].key_count;
    int64_t words[1 + QL_MAX_KEYS] = {entry};
    for (size_t k = 0; k < count; k++)
        words[1 + k] = keys[k].value;
    return ql_intern(c->arena, &c->checked, words, (1 + count) * sizeof *words) == known;
}

/* A tensor that underflowed would have every symmetry. */
static ql_status read_tensor(const checker *c, uint32_t entry, const ql_key_value *keys, void *numbers, ql_error *err)
{
    const ql_source *source = c->source;
    double log_size = 0;
    if (c->precision == QL_SINGLE)
        QL_TRY(source->measure(source->context, entry, keys, true, &log_size, err));
    return source->read(source->context, entry, keys, c->precision, isinf(log_size) ? 0 : (int)log_size, numbers, err);
}

/* Notes the tensor at all pairs. With `numbers`, reads into it those that were not noted before. */
static ql_status visit(checker *c, const ql_tensor *tensor, void *numbers, ql_error *err)
{
    QL_EACH (const ql_pair, pair, &c->pairs.of[tensor->dependence]) {
        ql_key_value keys[QL_MAX_KEYS] = {{0}};
        int64_t extent = c->diagrams->times.extent;
        for (size_t k = 0; k < tensor->key_count; k++)
            keys[k] = ql_key_select(c->diagrams->keys, tensor->keys[k], *pair, extent);
        if (note(c, tensor->entry, keys) && numbers)
            QL_TRY(read_tensor(c, tensor->entry, keys, numbers, err));
        ql_partner partner; /* Reading a tensor reads its partner too, and so checks all that this declares. */
        if (ql_has_mutual_partner(c->source->entries, tensor->entry, keys, extent, &partner))
            note(c, partner.entry, partner.keys);
    }
    return QL_OK;
}

static ql_status check(ql_arena *arena, void *context, ql_error *err)
{
    checker *c = context;
    const ql_diagrams *diagrams = c->diagrams;
    int64_t largest = 0;
    for (size_t id = 0; id < diagrams->tensor_count; id++)
        if (has_claim(c, &diagrams->tensors[id]) && !c->is_leaf[id])
            largest = QL_MAX(largest, ql_shape_elements(&diagrams->tensors[id].shape));
    if (!largest)
        return QL_OK;
    c->arena = ql_arena_child(arena);
    c->pairs = ql_choose_distinct_pairs(c->arena, &diagrams->times);
    void *numbers = ql_arena_alloc(c->arena, (size_t)largest, ql_element_bytes(c->precision));
    for (int is_leaf = 1; is_leaf >= 0; is_leaf--) /* First those that the run will read. */
        for (size_t id = 0; id < diagrams->tensor_count; id++)
            if (has_claim(c, &diagrams->tensors[id]) && c->is_leaf[id] == is_leaf)
                QL_TRY(visit(c, &diagrams->tensors[id], is_leaf ? NULL : numbers, err));
    return QL_OK;
}

ql_status ql_check_unread_claims(ql_arena *arena, const ql_diagrams *diagrams, const ql_plan_summary *summary,
                                 const ql_source *source, ql_precision precision, ql_error *err)
{
    checker c = {diagrams, summary->is_leaf, source, .precision = precision};
    ql_status status = ql_arena_run(arena, check, &c, err);
    ql_arena_destroy(c.arena);
    return status;
}
