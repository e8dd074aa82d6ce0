#include "tests/gpu/fixture.h"

#include <math.h>

enum { GAP = 16, POISON = 0xff };

ql_status try_to_open(ql_precision precision, bool plain_streams, ql_device **device, ql_error *err)
{
    ql_gpu_card card;
    *device = NULL;
    QL_TRY(ql_gpu_find(1, &card, err));
    return ql_gpu_open(&card, &(ql_gpu_options){precision, QUEUES, plain_streams}, device, err);
}

ql_device *open_gpu(ql_precision precision, bool plain_streams)
{
    ql_device *device;
    ql_error err;
    assert_ok(try_to_open(precision, plain_streams, &device, &err), err);
    return device;
}

static int64_t bytes_of(const exercise *e, size_t node)
{
    return e->plan.nodes[node].elements * (int64_t)ql_element_bytes(e->precision);
}

static void lower(ql_arena *arena, exercise *e, bool batched, int64_t work_bytes)
{
    ql_ids order = {0};
    for (uint32_t node = 0; node < e->plan.node_count; node++)
        if (e->plan.nodes[node].kind == QL_NODE_COMPUTED)
            QL_PUSH(arena, &order, node);
    ql_lower_options options = {
        .precision = e->precision, .step_bytes = INT64_MAX, .extra_bytes = batched ? INT64_MAX : 0};
    ql_steps steps;
    ql_error err;
    assert_ok(ql_lower(arena, &e->plan, order.items, order.count, &options, &steps, &err), err);
    e->steps = QL_COPY(arena, steps.items, steps.count);
    e->step_count = steps.count;
    for (size_t i = 0; i < steps.count; i++)
        e->steps[i].work_bytes = work_bytes;
}

/* The work spaces come first. */
static void place(ql_arena *arena, exercise *e, int64_t work_bytes)
{
    e->homes = QL_NEW(arena, ql_address, e->plan.node_count);
    e->pool_bytes = 2 * (work_bytes + GAP);
    for (size_t node = 0; node < e->plan.node_count; node++) {
        uint32_t base = e->plan.nodes[node].base;
        e->homes[node] = base == QL_NONE ? e->pool_bytes : e->homes[base];
        e->pool_bytes += base == QL_NONE ? bytes_of(e, node) + GAP : 0;
        if (base != QL_NONE)
            e->expected[base] = NULL;
    }
    e->addresses = QL_NEW(arena, ql_address *, e->step_count);
    for (size_t i = 0; i < e->step_count; i++) {
        const ql_step *step = &e->steps[i];
        ql_address *next = e->addresses[i] = QL_NEW(arena, ql_address, ql_step_address_count(step));
        for (size_t k = 0; k < step->input_count; k++)
            *next++ = e->homes[step->inputs[k]];
        for (size_t k = 0; k < step->output_count; k++)
            *next++ = e->homes[step->outputs[k].node];
        *next = (int64_t)(i % 2) * (work_bytes + GAP);
    }
}

exercise exercise_of(ql_arena *arena, const plan_recipe *recipe, ql_precision precision, int64_t work_bytes)
{
    exercise e = {.plan = random_plan(arena, recipe), .precision = precision};
    e.expected = evaluate_plainly(arena, &e.plan);
    lower(arena, &e, recipe->seed % 4 != 3, work_bytes);
    place(arena, &e, work_bytes);
    e.before = memset(QL_NEW(arena, char, (size_t)e.pool_bytes), POISON, (size_t)e.pool_bytes);
    e.after = QL_NEW(arena, unsigned char, (size_t)e.pool_bytes);
    for (size_t node = 0; node < e.plan.node_count; node++) {
        void *home = e.before + e.homes[node];
        for (int64_t i = 0; e.plan.nodes[node].kind == QL_NODE_CONSTANT && i < e.plan.nodes[node].elements; i++) {
            if (precision == QL_SINGLE)
                ((float complex *)home)[i] = (float complex)e.expected[node][i];
            else
                ((ql_complex *)home)[i] = e.expected[node][i];
        }
    }
    return e;
}

static bool is_untouched(const exercise *e, int64_t gap)
{
    return memcmp(e->before + gap, e->after + gap, GAP) == 0;
}

/* Rounding is relative to the terms, which may cancel in a trace. */
static bool is_right(const exercise *e, size_t node)
{
    const void *home = e->after + e->homes[node];
    int64_t elements = e->plan.nodes[node].elements;
    double scale = 1, error = 0;
    for (int64_t i = 0; i < elements; i++) {
        ql_complex found = e->precision == QL_SINGLE ? ((const float complex *)home)[i] : ((const ql_complex *)home)[i];
        ql_complex difference = found - e->expected[node][i];
        double off = fabs(creal(difference)) + fabs(cimag(difference));
        scale = fmax(scale, fabs(creal(e->expected[node][i])));
        error = isnan(off) ? INFINITY : fmax(error, off);
    }
    double tolerance = (e->precision == QL_SINGLE ? 1e-4 : 1e-12) * (elements <= 2 ? 100 : 1);
    return error <= tolerance * scale && is_untouched(e, e->homes[node] + bytes_of(e, node));
}

static ql_status pass_on(ql_device *device, int from, int to, ql_error *err)
{
    ql_event event;
    QL_TRY(device->ops->record(device, from, &event, err));
    return device->ops->await(device, to, event, err);
}

static ql_status run_once(ql_device *device, const exercise *e, const ql_call *calls, void *pinned, bool *right,
                          ql_error *err)
{
    QL_TRY(device->ops->copy_in(device, 0, 0, memcpy(pinned, e->before, (size_t)e->pool_bytes), e->pool_bytes, err));
    QL_TRY(pass_on(device, 0, 1, err));
    QL_TRY(device->ops->launch_stretch(device, 1, calls, e->step_count, err));
    QL_TRY(pass_on(device, 1, 2, err));
    QL_TRY(device->ops->copy_out(device, 2, pinned, 0, e->pool_bytes, err));
    QL_TRY(ql_device_finish(device, 2, err));
    memcpy(e->after, pinned, (size_t)e->pool_bytes);
    *right &= is_untouched(e, e->steps[0].work_bytes) && is_untouched(e, 2 * e->steps[0].work_bytes + GAP);
    for (size_t node = 0; node < e->plan.node_count; node++)
        *right &= !e->expected[node] || is_right(e, node);
    return QL_OK;
}

ql_status run_exercise(ql_device *device, const exercise *e, int runs, bool *right, ql_error *err)
{
    *right = true;
    QL_TRY(device->ops->reserve(device, e->pool_bytes, err));
    void *pinned;
    QL_TRY(device->ops->allocate_pinned(device, e->pool_bytes, &pinned, err));
    ql_call *calls = calloc(e->step_count, sizeof *calls);
    ql_status status = QL_OK;
    for (size_t i = 0; status == QL_OK && i < e->step_count; i++) {
        ql_kernel *kernel;
        status = device->ops->prepare(device, &e->steps[i], &kernel, err);
        calls[i] = (ql_call){kernel, e->addresses[i]};
    }
    for (int run = 0; status == QL_OK && run < runs; run++)
        status = run_once(device, e, calls, pinned, right, err);
    for (size_t i = 0; i < e->step_count; i++)
        device->ops->release(device, (ql_kernel *)calls[i].kernel);
    free(calls);
    device->ops->free_pinned(device, pinned);
    return status;
}
