/* Remembers stretches, so that one which comes again is replayed as a CUDA graph. The memory plan repeats its
 * addresses from pair to pair, and whatever differs between pairs, boundary signs too, is data in the pool. */
#include "gpu/runtime/state.h"

#include <string.h>

/* Graphs take memory on the card too. Stretches repeat in a cycle, where evicting old ones would evict the next one
 * needed; so a full graph cache keeps what it has, and further stretches run on streams. */
enum { MOST_NODES = 1 << 17, MOST_BYTES = 256 << 20 };

typedef struct request {
    ql_gpu *gpu;
    const ql_call *calls;
    size_t count;
    ql_gpu_stretch *stretch;
    bool is_kept;
} request;

/* Each call's kernel and addresses. */
static uint64_t *key_of(ql_arena *arena, const request *r, size_t *length)
{
    *length = 0;
    for (size_t i = 0; i < r->count; i++)
        *length += 1 + ql_gpu_address_count(&r->calls[i]);
    uint64_t *key = QL_NEW(arena, uint64_t, *length), *end = key;
    for (const ql_call *call = r->calls; call < r->calls + r->count; end += ql_gpu_address_count(call++)) {
        *end++ = (uintptr_t)call->kernel;
        memcpy(end, call->addresses, ql_gpu_address_count(call) * sizeof *end);
    }
    return key;
}

static ql_status find_or_bind(ql_arena *arena, request *r, const uint64_t *key, size_t length, ql_error *err)
{
    ql_gpu_graph_cache *graph_cache = &r->gpu->graph_cache;
    ql_probe probe = ql_index_probe(arena, &graph_cache->index, ql_hash_bytes(key, length * sizeof *key));
    for (uint32_t id; (id = ql_index_next(&graph_cache->index, &probe)) != QL_NONE;) {
        ql_gpu_stretch *known = graph_cache->stretches.items[id];
        if (known->key_length == length && memcmp(known->key, key, length * sizeof *key) == 0) {
            r->stretch = known;
            r->is_kept = true;
            return QL_OK;
        }
    }
    QL_TRY(ql_gpu_bind(r->gpu, r->calls, r->count, &r->stretch, err));
    if (graph_cache->node_count >= MOST_NODES || graph_cache->byte_count >= MOST_BYTES)
        return QL_OK;
    r->stretch->key = QL_COPY(arena, key, length);
    r->stretch->key_length = length;
    QL_PUSH(arena, &graph_cache->stretches, r->stretch);
    r->is_kept = true;
    ql_index_insert(&graph_cache->index, &probe, (uint32_t)graph_cache->stretches.count - 1);
    graph_cache->node_count += r->stretch->flow.nodes.count;
    graph_cache->byte_count += r->stretch->table_bytes;
    return QL_OK;
}

static ql_status look_up(ql_arena *arena, void *context, ql_error *err)
{
    ql_arena *scratch = ql_arena_child(arena);
    size_t length;
    const uint64_t *key = key_of(scratch, context, &length);
    ql_status status = find_or_bind(arena, context, key, length, err);
    ql_arena_destroy(scratch);
    return status;
}

ql_status ql_gpu_launch_calls(ql_gpu *gpu, int queue, const ql_call *calls, size_t count, ql_error *err)
{
    if (!gpu->graph_cache.arena && !(gpu->graph_cache.arena = ql_arena_create()))
        return ql_fail(err, QL_ERR_MEMORY, "out of host memory");
    request r = {.gpu = gpu, .calls = calls, .count = count};
    ql_status status = ql_arena_run(gpu->graph_cache.arena, look_up, &r, err);
    if (status == QL_OK)
        status = ql_gpu_submit(gpu, queue, &r.stretch->flow, err);
    for (size_t i = 0; status == QL_OK && i < count; i++)
        gpu->flops += calls[i].kernel->step->flops;
    if (!r.is_kept)
        ql_gpu_stretch_destroy(r.stretch);
    return status;
}

void ql_gpu_forget(ql_gpu_graph_cache *graph_cache)
{
    QL_EACH (ql_gpu_stretch *, stretch, &graph_cache->stretches)
        ql_gpu_stretch_destroy(*stretch);
    ql_arena_destroy(graph_cache->arena);
    *graph_cache = (ql_gpu_graph_cache){0};
}
