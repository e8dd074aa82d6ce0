/* Turns a stretch of calls into a flow. The launches of one step are a chain, and steps that share memory keep their
 * order. Every address is checked against the pool here, since a kernel would not notice. */
#include "gpu/runtime/hazards.h"
#include "gpu/runtime/state.h"

#include <string.h>

_Static_assert(sizeof(void *) == sizeof(ql_address), "a table holds addresses and pointers alike");

typedef struct binder {
    ql_gpu *gpu;
    const ql_call *calls;
    size_t count, present;
    int64_t element_bytes;
    const ql_ids *before; /* For each call, those that it must follow. */
    uint32_t *last_nodes; /* For each call. One without nodes touches no memory, so nothing follows it. */
    ql_gpu_stretch *stretch;
    char *table; /* The host's copy. */
    size_t filled;
} binder;

static const ql_gpu_prepared *prepared_of(const ql_call *call)
{
    return (const ql_gpu_prepared *)call->kernel;
}

static size_t table_words(const ql_call *call)
{
    size_t words = ql_gpu_address_count(call);
    QL_EACH (const ql_gpu_launch, launch, &prepared_of(call)->recipe.launches)
        if (launch->gemm && !launch->gemm->strided)
            words += QL_GPU_OPERANDS * (size_t)launch->gemm->count;
    return words;
}

/* Returns where the words will lie on the device. */
static void *append_words(binder *b, const void *words, size_t count)
{
    char *on_device = b->stretch->table.bytes + b->filled;
    memcpy(b->table + b->filled, words, count * sizeof(ql_address));
    b->filled += count * sizeof(ql_address);
    return on_device;
}

/* In elements from the start of the pool. */
static int64_t position_of(const binder *b, const ql_call *call, const ql_gpu_gemm *gemm, int operand, int64_t matrix)
{
    const ql_gpu_place *place = &gemm->places[operand][gemm->strided ? 0 : matrix];
    int64_t offset = place->offset + (gemm->strided ? matrix * gemm->stride[operand] : 0);
    return call->addresses[place->tensor] / b->element_bytes + offset;
}

static void *pointer_to(const binder *b, int64_t position)
{
    return (char *)b->gpu->pool + position * b->element_bytes;
}

/* In single precision, a matrix at an odd position cannot be listed. */
static bool needs_list(const binder *b, const ql_call *call, const ql_gpu_gemm *gemm)
{
    for (int operand = 0; operand < QL_GPU_OPERANDS && !gemm->strided; operand++)
        for (int64_t i = 0; i < gemm->count; i++)
            if (position_of(b, call, gemm, operand, i) * b->element_bytes % QL_GPU_LISTED_ALIGNMENT != 0)
                return false;
    return !gemm->strided;
}

/* Takes the matrices from `first` on into a list. */
static void bind_listed(binder *b, const ql_call *call, int64_t first, ql_gpu_bound_gemm *bound)
{
    for (int operand = 0; operand < QL_GPU_OPERANDS; operand++) {
        bound->at[operand] = b->stretch->table.bytes + b->filled;
        for (int64_t i = first; i < first + bound->count; i++) {
            void *matrix = pointer_to(b, position_of(b, call, bound->gemm, operand, i));
            append_words(b, &matrix, 1);
        }
    }
}

/* Takes as many from `first` on as are evenly spaced. */
static void bind_strided(const binder *b, const ql_call *call, int64_t first, ql_gpu_bound_gemm *bound)
{
    for (int operand = 0; operand < QL_GPU_OPERANDS; operand++) {
        int64_t start = position_of(b, call, bound->gemm, operand, first), count = 1;
        int64_t stride = bound->count > 1 ? position_of(b, call, bound->gemm, operand, first + 1) - start : 0;
        while (count < bound->count && stride >= 0 &&
               position_of(b, call, bound->gemm, operand, first + count) == start + count * stride)
            count++;
        bound->at[operand] = pointer_to(b, start);
        bound->stride[operand] = stride;
        bound->count = count;
    }
}

static ql_status enqueue_gemm(const ql_gpu_blas *blas, const ql_gpu_stream *stream, const void *bound, ql_error *err)
{
    return ql_gpu_multiply(blas, stream->handle, bound, err);
}

/* Puts a node behind the call's last one, or if it is the first, behind the calls that this one follows. */
static void append_node(binder *b, ql_gpu_node node)
{
    ql_arena *arena = b->stretch->arena;
    ql_gpu_flow *flow = &b->stretch->flow;
    uint32_t added = ql_gpu_flow_add(arena, flow, node), *last = &b->last_nodes[b->present];
    if (*last != QL_NONE)
        ql_gpu_flow_precede(arena, flow, *last, added);
    else
        QL_EACH (uint32_t, earlier, &b->before[b->present])
            ql_gpu_flow_precede(arena, flow, b->last_nodes[*earlier], added);
    *last = added;
}

static void append_gemm(binder *b, const ql_call *call, const ql_gpu_gemm *gemm)
{
    bool listed = needs_list(b, call, gemm);
    for (int64_t first = 0; first < gemm->count;) {
        ql_gpu_bound_gemm *bound = QL_NEW(b->stretch->arena, ql_gpu_bound_gemm, 1);
        *bound = (ql_gpu_bound_gemm){.gemm = gemm,
                                     .precision = b->gpu->device.precision,
                                     .count = QL_MIN(gemm->count - first, QL_GPU_LONGEST_BATCH),
                                     .listed = listed};
        if (listed)
            bind_listed(b, call, first, bound);
        else
            bind_strided(b, call, first, bound);
        append_node(b, (ql_gpu_node){.kind = QL_GPU_CALL, .call = {enqueue_gemm, bound}});
        first += bound->count;
    }
}

static ql_gpu_node kernel_node(binder *b, const ql_call *call, const ql_gpu_launch *launch, const int64_t *addresses)
{
    ql_gpu_arguments arguments = {b->gpu->pool, addresses, prepared_of(call)->table.bytes, launch->kernel_launch};
    void **parameters = QL_NEW(b->stretch->arena, void *, 1);
    parameters[0] = QL_COPY(b->stretch->arena, &arguments, 1);
    ql_gpu_entry entry = ql_gpu_entry_of(launch->kernel, b->gpu->device.precision == QL_SINGLE);
    return (ql_gpu_node){.kind = QL_GPU_KERNEL,
                         .kernel = {.func = (void *)entry.function,
                                    .gridDim = {(unsigned)QL_MIN(launch->kernel_launch.blocks, INT32_MAX), 1, 1},
                                    .blockDim = {entry.threads, 1, 1},
                                    .sharedMemBytes = entry.shared_bytes,
                                    .kernelParams = parameters}};
}

static ql_status find_order(binder *b, ql_arena *scratch, ql_error *err)
{
    QL_VEC(ql_gpu_access) accesses = {0};
    for (uint32_t job = 0; job < b->count; job++) {
        const ql_call *call = &b->calls[job];
        for (size_t i = 0; i < ql_gpu_address_count(call); i++) {
            ql_gpu_extent extent = prepared_of(call)->recipe.extents[i];
            ql_address address = call->addresses[i];
            if (extent.end == 0)
                continue;
            if (address < 0 || address % b->element_bytes != 0 || address > b->gpu->pool_bytes - extent.end)
                return ql_fail(err, QL_ERR_INTERNAL,
                               "a step has a tensor at %lld, which is misaligned or leaves the pool",
                               (long long)address);
            QL_PUSH(scratch, &accesses,
                    (ql_gpu_access){job, {address + extent.begin, address + extent.end, extent.written}});
        }
    }
    b->before = ql_gpu_find_hazards(scratch, accesses.items, accesses.count, (uint32_t)b->count);
    return QL_OK;
}

static void append_call(binder *b)
{
    const ql_call *call = &b->calls[b->present];
    const int64_t *addresses = append_words(b, call->addresses, ql_gpu_address_count(call));
    b->last_nodes[b->present] = QL_NONE;
    QL_EACH (const ql_gpu_launch, launch, &prepared_of(call)->recipe.launches) {
        if (launch->gemm)
            append_gemm(b, call, launch->gemm);
        else
            append_node(b, kernel_node(b, call, launch, addresses));
    }
}

static ql_status bind(ql_arena *arena, void *context, ql_error *err)
{
    binder *b = context;
    ql_gpu *gpu = b->gpu;
    ql_gpu_stretch *stretch = b->stretch = QL_NEW(arena, ql_gpu_stretch, 1);
    stretch->arena = arena;
    ql_arena *scratch = ql_arena_child(arena);
    QL_TRY(find_order(b, scratch, err));

    for (size_t i = 0; i < b->count; i++)
        stretch->table_bytes += table_words(&b->calls[i]) * sizeof(ql_address);
    QL_TRY(ql_gpu_table_create(&gpu->tables, stretch->table_bytes, &stretch->table, err));
    b->table = QL_NEW(scratch, char, stretch->table_bytes);
    b->last_nodes = QL_NEW(scratch, uint32_t, b->count);
    for (; b->present < b->count; b->present++)
        append_call(b);
    ql_gpu_flow_finish(arena, &stretch->flow);
    QL_TRY(ql_gpu_upload(&gpu->staging, gpu->streams.stream[0].stream, stretch->table.bytes, b->table, b->filled, err));
    ql_arena_destroy(scratch);
    return QL_OK;
}

ql_status ql_gpu_bind(ql_gpu *gpu, const ql_call *calls, size_t count, ql_gpu_stretch **out, ql_error *err)
{
    *out = NULL;
    ql_arena *arena = ql_arena_create();
    if (!arena)
        return ql_fail(err, QL_ERR_MEMORY, "out of host memory");
    binder b = {
        .gpu = gpu, .calls = calls, .count = count, .element_bytes = (int64_t)ql_element_bytes(gpu->device.precision)};
    ql_status status = ql_arena_run(arena, bind, &b, err);
    if (status == QL_OK)
        *out = b.stretch;
    else if (b.stretch)
        ql_gpu_stretch_destroy(b.stretch);
    else
        ql_arena_destroy(arena);
    return status;
}

void ql_gpu_stretch_destroy(ql_gpu_stretch *stretch)
{
    if (!stretch)
        return;
    ql_gpu_flow_release(&stretch->flow);
    ql_gpu_table_free(&stretch->table);
    ql_arena_destroy(stretch->arena);
}
