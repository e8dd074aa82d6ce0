#include "runner.h"

#include "../support/suite.h"
#include "base/hash.h"

enum { GAP = 16, POISON = 0xff }; /* The gap keeps most tensors off the cache lines. */

typedef struct runner {
    ql_arena *arena;
    ql_device *device;
    const ql_plan *plan;
    ql_address *homes; /* By node; and last, of the work space. */
    uint64_t random;
} runner;

ql_steps lower_all(ql_arena *arena, const ql_plan *plan, const ql_lower_options *options)
{
    ql_ids order = {0};
    for (uint32_t i = 0; i < plan->node_count; i++)
        if (plan->nodes[i].kind == QL_NODE_COMPUTED)
            QL_PUSH(arena, &order, i);
    ql_steps steps;
    ql_error err;
    assert_ok(ql_lower(arena, plan, order.items, order.count, options, &steps, &err), err);
    return steps;
}

static int64_t bytes_of(const runner *r, size_t node)
{
    return r->plan->nodes[node].elements * (int64_t)ql_element_bytes(r->device->precision);
}

static void *home_of(const runner *r, size_t node)
{
    return r->device->ops->map(r->device, r->homes[node], 0);
}

static void write_leaf(const runner *r, size_t node)
{
    const ql_node *leaf = &r->plan->nodes[node];
    const double *parts = (const double *)(r->plan->constants + leaf->first);
    float *narrow = QL_NEW(r->arena, float, 2 * (size_t)leaf->elements);
    for (int64_t i = 0; i < 2 * leaf->elements; i++)
        narrow[i] = (float)parts[i];
    const void *from = r->device->precision == QL_SINGLE ? (const void *)narrow : parts;
    memcpy(r->device->ops->map(r->device, r->homes[node], bytes_of(r, node)), from, (size_t)bytes_of(r, node));
}

static ql_complex *read_node(const runner *r, size_t node)
{
    size_t elements = (size_t)r->plan->nodes[node].elements;
    ql_complex *values = QL_NEW(r->arena, ql_complex, elements);
    float *narrow = QL_NEW(r->arena, float, 2 * elements);
    bool is_single = r->device->precision == QL_SINGLE;
    void *to = is_single ? (void *)narrow : values;
    memcpy(to, r->device->ops->map(r->device, r->homes[node], bytes_of(r, node)), (size_t)bytes_of(r, node));
    for (size_t i = 0; is_single && i < elements; i++)
        values[i] = ql_complex_of(narrow[2 * i], narrow[2 * i + 1]);
    return values;
}

static void assert_gap_is_untouched(const char *gap)
{
    bool untouched = true;
    for (int i = 0; i < GAP; i++)
        untouched &= (unsigned char)gap[i] == POISON;
    if (!untouched)
        ck_abort_msg("a kernel wrote past the end of its memory");
}

static void run_step(runner *r, const ql_step *step)
{
    ql_address *addresses = QL_NEW(r->arena, ql_address, ql_step_address_count(step));
    for (size_t i = 0; i < step->input_count; i++)
        addresses[i] = r->homes[step->inputs[i]];
    for (size_t i = 0; i < step->output_count; i++)
        addresses[step->input_count + i] = r->homes[step->outputs[i].node];
    addresses[ql_step_address_count(step) - 1] = r->homes[r->plan->node_count];
    char *work = home_of(r, r->plan->node_count);
    memset(work, POISON, (size_t)step->work_bytes + GAP);

    ql_kernel *kernel;
    ql_error err;
    assert_ok(r->device->ops->prepare(r->device, step, &kernel, &err), err);
    for (ql_launch launch = {kernel, addresses, 0, 0}; launch.stage < kernel->stage_count; launch.stage++) {
        uint32_t tiles = kernel->tile_counts[launch.stage];
        uint64_t choice = ql_random(&r->random);
        for (uint32_t i = 0; i < tiles; i++) {
            launch.tile = (uint32_t)((choice / 2 + (choice % 2 ? i : tiles - i)) % tiles);
            assert_ok(r->device->ops->launch(r->device, (int)i % r->device->queue_count, &launch, &err), err);
        }
    }
    r->device->ops->release(r->device, kernel);
    assert_gap_is_untouched(work + step->work_bytes);
}

ql_complex **run_steps(ql_arena *arena, ql_device *device, const ql_plan *plan, ql_steps steps, uint64_t seed)
{
    runner r = {arena, device, plan, QL_NEW(arena, ql_address, plan->node_count + 1), seed};
    int64_t end = 0;
    for (size_t i = 0; i < plan->node_count; i++) {
        uint32_t base = plan->nodes[i].base;
        r.homes[i] = base == QL_NONE ? end : r.homes[base];
        end += base == QL_NONE ? bytes_of(&r, i) + GAP : 0;
    }
    r.homes[plan->node_count] = end;
    for (size_t i = 0; i < steps.count; i++)
        end = QL_MAX(end, r.homes[plan->node_count] + steps.items[i].work_bytes + GAP);
    ql_error err;
    assert_ok(device->ops->reserve(device, end, &err), err);
    memset(device->ops->map(device, 0, end), POISON, (size_t)end);
    for (size_t i = 0; i < plan->node_count; i++)
        if (plan->nodes[i].kind == QL_NODE_CONSTANT)
            write_leaf(&r, i);

    for (size_t i = 0; i < steps.count; i++)
        run_step(&r, &steps.items[i]);

    ql_complex **values = QL_NEW(arena, ql_complex *, plan->node_count);
    for (size_t i = 0; i < plan->node_count; i++) {
        assert_gap_is_untouched((const char *)home_of(&r, i) + bytes_of(&r, i));
        values[i] = read_node(&r, i);
        if (plan->nodes[i].base != QL_NONE)
            values[plan->nodes[i].base] = NULL;
    }
    return values;
}

typedef struct arena_call {
    void (*body)(ql_arena *arena, int index);
    int index;
} arena_call;

static ql_status call_body(ql_arena *arena, void *context, ql_error *err)
{
    (void)err;
    const arena_call *call = context;
    call->body(arena, call->index);
    return QL_OK;
}

void with_arena(void (*body)(ql_arena *arena, int index), int index)
{
    ql_arena *arena = ql_arena_create();
    ck_assert_ptr_nonnull(arena);
    arena_call call = {body, index};
    ql_error err;
    assert_ok(ql_arena_run(arena, call_body, &call, &err), err);
    ql_arena_destroy(arena);
}
