#include "plan/conjugates/rules.h"

#include "ir/adjoint.h"

/* A stored tensor by its entry and its keys: the value of a key that is fixed, and the number of one that is not. */
typedef struct tensor_name {
    int64_t entry;
    struct key_name {
        int64_t varies, value;
    } keys[QL_MAX_KEYS];
} tensor_name;

typedef struct directory {
    ql_interner names;
    ql_ids tensors; /* For each name. */
} directory;

static bool varies(const ql_key *keys, uint32_t id)
{
    return id != QL_NONE &&
           (keys[id].source || keys[id].separation || varies(keys, keys[id].dividend) || varies(keys, keys[id].rest));
}

static ql_key_value first_value(const ql_diagrams *diagrams, uint32_t key)
{
    return ql_key_select(diagrams->keys, key, ql_pair_at(&diagrams->times, 0), diagrams->times.extent);
}

static tensor_name name_of(const ql_diagrams *diagrams, const ql_tensor *tensor)
{
    tensor_name name = {.entry = tensor->entry};
    for (size_t k = 0; k < tensor->key_count; k++) {
        uint32_t key = tensor->keys[k];
        name.keys[k] = varies(diagrams->keys, key) ? (struct key_name){true, key}
                                                   : (struct key_name){false, first_value(diagrams, key).value};
    }
    return name;
}

static directory list_matrices(ql_arena *arena, const ql_diagrams *diagrams)
{
    directory all = {0};
    for (uint32_t id = 0; id < diagrams->tensor_count; id++) {
        if (diagrams->tensors[id].kind != QL_TENSOR_STORED || diagrams->tensors[id].shape.rank != 2)
            continue;
        const tensor_name name = name_of(diagrams, &diagrams->tensors[id]);
        if (ql_intern(arena, &all.names, &name, sizeof name) == all.tensors.count)
            QL_PUSH(arena, &all.tensors, id);
    }
    return all;
}

/* What holds at the first pair holds at all, if the keys that vary are only copied. */
static uint32_t find_partner(const ql_diagrams *diagrams, const directory *all, const ql_tensor *tensor,
                             ql_partners *partners)
{
    const tensor_name own = name_of(diagrams, tensor);
    ql_key_value keys[QL_MAX_KEYS] = {{0}};
    uint32_t varying = 0;
    for (size_t k = 0; k < tensor->key_count; k++) {
        keys[k] = first_value(diagrams, tensor->keys[k]);
        varying |= (uint32_t)own.keys[k].varies << k;
    }
    ql_error ignored; /* Reading the tensor reports it. */
    if (ql_find_partners(&diagrams->entries[tensor->entry], keys, diagrams->times.extent, partners, &ignored) !=
            QL_OK ||
        partners->count != 1 || partners->computed_from & varying)
        return QL_NONE;
    const ql_partner *partner = &partners->items[0];
    tensor_name name = {.entry = partner->entry};
    for (int k = 0; k < diagrams->entries[partner->entry].key_count; k++)
        name.keys[k] = partner->copied_from[k] >= 0 ? own.keys[partner->copied_from[k]]
                                                    : (struct key_name){false, partner->keys[k].value};
    uint32_t id = ql_intern_find(&all->names, &name, sizeof name);
    return id == QL_NONE ? QL_NONE : all->tensors.items[id];
}

static ql_conjugate_rule rule_for_matrix(const ql_diagrams *diagrams, const directory *all, const ql_tensor *tensor)
{
    ql_partners partners;
    uint32_t id = find_partner(diagrams, all, tensor, &partners);
    if (id == QL_NONE)
        return (ql_conjugate_rule){0};
    const ql_partner *partner = &partners.items[0];
    const int64_t *own = tensor->shape.length, *other = diagrams->tensors[id].shape.length;
    if (other[!partner->transposed] != own[0] || other[partner->transposed] != own[1])
        return (ql_conjugate_rule){0};
    return (ql_conjugate_rule){partner->factor, id, QL_NONE, partner->transposed, partner->conjugated};
}

static ql_conjugate_rule rule_for_line(ql_arena *scratch, ql_catalog *catalog, uint32_t id)
{
    const ql_tensor *tensor = &catalog->diagrams->tensors[id];
    const ql_entry *entry = &catalog->diagrams->entries[tensor->entry];
    const int64_t *n = tensor->shape.length;
    if ((tensor->key_count == 2 && tensor->keys[0] != tensor->keys[1]) || n[0] != entry->spins || n[1] != n[0] ||
        n[2] != n[3])
        return (ql_conjugate_rule){0};
    bool is_zero = true;
    for (int64_t i = 0; i < n[0] * n[0]; i++)
        is_zero &= entry->g5[i] == 0;
    if (is_zero)
        return (ql_conjugate_rule){0};
    ql_complex scale, *values = QL_COPY(scratch, entry->g5, (size_t)(n[0] * n[0]));
    uint32_t g5 = ql_catalog_constant(catalog, &(ql_form){.length = {n[0], n[0]}, .rank = 2}, values, &scale);
    return (ql_conjugate_rule){.factor = conj(scale * scale), .partner = id, .g5 = g5};
}

const ql_conjugate_rule *ql_conjugate_rules(ql_arena *arena, ql_catalog *catalog)
{
    const ql_diagrams *diagrams = catalog->diagrams;
    ql_conjugate_rule *rules = QL_NEW(arena, ql_conjugate_rule, diagrams->tensor_count);
    if (!diagrams->entries)
        return rules;
    ql_arena *scratch = ql_arena_child(arena);
    const directory all = list_matrices(scratch, diagrams);
    for (uint32_t id = 0; id < diagrams->tensor_count; id++) {
        const ql_tensor *tensor = &diagrams->tensors[id];
        if (tensor->kind != QL_TENSOR_STORED || ql_atom_form(catalog, id)->rank != tensor->shape.rank)
            continue;
        if (diagrams->entries[tensor->entry].adjoint_count && tensor->shape.rank == 2)
            rules[id] = rule_for_matrix(diagrams, &all, tensor);
        else if (diagrams->entries[tensor->entry].g5 && tensor->shape.rank == 4)
            rules[id] = rule_for_line(scratch, catalog, id);
    }
    ql_arena_destroy(scratch);
    return rules;
}
