#include "io/store/prefetch.h"

typedef struct prefetching {
    ql_store *store;
    const ql_diagrams *diagrams;
    int64_t bytes;
    const atomic_bool *stop;
    ql_numbering seen;
} prefetching;

static void prefetch_tensor(ql_arena *arena, prefetching *p, const ql_tensor *tensor, ql_pair pair)
{
    ql_key_value keys[QL_MAX_KEYS];
    uint64_t id = ql_mix(tensor->entry);
    for (size_t k = 0; k < tensor->key_count; k++) {
        keys[k] = ql_key_select(p->diagrams->keys, tensor->keys[k], pair, p->diagrams->times.extent);
        id = ql_hash_step(id, (uint64_t)keys[k].value);
    }
    size_t known = p->seen.keys.count;
    if (ql_number(arena, &p->seen, id) == known)
        p->bytes -= ql_store_prefetch(p->store, tensor->entry, keys);
}

static ql_status prefetch_pairs(ql_arena *arena, void *context, ql_error *err)
{
    (void)err;
    prefetching *p = context;
    const ql_diagrams *d = p->diagrams;
    for (size_t pair = 0; pair < d->times.source_count * d->times.separation_count; pair++) {
        for (const ql_tensor *tensor = d->tensors; tensor < d->tensors + d->tensor_count; tensor++) {
            if (p->bytes <= 0 || atomic_load(p->stop))
                return QL_OK;
            if (tensor->kind == QL_TENSOR_STORED && d->entries[tensor->entry].kind == QL_ENTRY_FILE)
                prefetch_tensor(arena, p, tensor, ql_pair_at(&d->times, pair));
        }
    }
    return QL_OK;
}

ql_status ql_prefetch(ql_store *store, const ql_diagrams *diagrams, int64_t bytes, const atomic_bool *stop,
                      ql_error *err)
{
    ql_arena *arena = ql_arena_create();
    if (!arena)
        return ql_fail(err, QL_ERR_MEMORY, "out of host memory");
    ql_status status = ql_arena_run(arena, prefetch_pairs, &(prefetching){store, diagrams, bytes, .stop = stop}, err);
    ql_arena_destroy(arena);
    return status;
}
