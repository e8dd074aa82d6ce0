#include "poison.h"

#include "base/vec.h"

#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>

/* An element's mark is the node that wrote it, or one of these. */
static const uint32_t POISONED = QL_NONE, FROM_HOST = QL_NONE - 1;

typedef struct span {
    ql_address address;
    int64_t bytes;
    bool written;
} span;

/* Queued work: a tile if it has a kernel, and otherwise a copy. */
typedef struct order {
    struct order *next;
    int queue;
    uint64_t ticket; /* The first that it comes before. */
    const ql_kernel *kernel;
    uint32_t stage, tile;
    void *to_host;
    const void *from_host;
    size_t span_count;
    span spans[]; /* For a tile, one for each address; those that it leaves alone have no bytes. */
} order;

typedef struct poison {
    ql_device device;
    const ql_plan *plan;
    pthread_mutex_t lock;
    unsigned char *pool;
    uint32_t *marks;
    int64_t bytes, element_bytes, launches_left;
    order *orders;
    uint64_t tickets;
    double flops;
    atomic_uint waits;
} poison;

static void *must_allocate(size_t count, size_t size)
{
    void *block = calloc(count + 1, size);
    if (!block)
        abort();
    return block;
}

/* ---- The pool ---- */

static ql_complex get(const poison *p, ql_address tensor, int64_t at)
{
    const void *element = p->pool + tensor + at * p->element_bytes;
    return p->device.precision == QL_SINGLE ? *(const float complex *)element : *(const ql_complex *)element;
}

static void set(poison *p, ql_address tensor, int64_t at, ql_complex value)
{
    void *element = p->pool + tensor + at * p->element_bytes;
    if (p->device.precision == QL_SINGLE)
        *(float complex *)element = (float complex)value;
    else
        *(ql_complex *)element = value;
}

static void mark(poison *p, span where, uint32_t node)
{
    for (int64_t i = 0; i < where.bytes / p->element_bytes; i++)
        p->marks[where.address / p->element_bytes + i] = node;
}

static void spoil(poison *p, span where)
{
    mark(p, where, POISONED);
    for (int64_t i = 0; i < where.bytes / p->element_bytes; i++)
        set(p, where.address, i, ql_complex_of(NAN, NAN));
}

static ql_status expect(const poison *p, span where, uint32_t node, ql_error *err)
{
    for (int64_t i = 0; i < where.bytes / p->element_bytes; i++) {
        uint32_t found = p->marks[where.address / p->element_bytes + i];
        if (found != node && found != FROM_HOST)
            return ql_fail(err, QL_ERR_DEVICE, "node %u is not in its place, which holds %d", node, (int)found);
    }
    return QL_OK;
}

static bool clash(span a, span b)
{
    return (a.written || b.written) && a.bytes && b.bytes && a.address < b.address + b.bytes &&
           b.address < a.address + a.bytes;
}

static bool is_held(const poison *p, int queue, span wanted)
{
    for (const order *other = p->orders; other && wanted.bytes; other = other->next)
        for (size_t i = 0; other->queue != queue && i < other->span_count; i++)
            if (clash(other->spans[i], wanted))
                return true;
    return false;
}

/* ---- Doing the work ----
 * Each op is a stage with a tile for each of the step's outputs. */

static ql_complex operand(const poison *p, const span *spans, ql_operand which, int64_t offset)
{
    if (which.node == QL_NONE)
        return 1;
    ql_complex value = get(p, spans[which.node].address, which.offset + offset);
    return which.conjugated ? conj(value) : value;
}

static void add_term(poison *p, const span *spans, const ql_step_term *whole, const ql_loop *loops)
{
    const ql_term *term = &whole->term;
    int64_t count = 1;
    for (uint32_t i = 0; i < term->loop_count; i++)
        count *= loops[term->first_loop + i].length;
    for (int clearing = term->overwrites; clearing >= 0; clearing--) {
        for (int64_t flat = 0; flat < count; flat++) {
            ql_loop at = {flat, term->offset, 0, 0};
            for (const ql_loop *loop = loops + term->first_loop; at.length > 0; loop++) {
                int64_t i = at.length % loop->length;
                at =
                    (ql_loop){at.length / loop->length, at.out + i * loop->out, at.a + i * loop->a, at.b + i * loop->b};
            }
            ql_address out = spans[whole->out].address;
            ql_complex product = operand(p, spans, term->a, at.a) * operand(p, spans, term->b, at.b);
            set(p, out, at.out, clearing ? 0 : get(p, out, at.out) + term->coefficient * product);
        }
    }
    p->flops += ql_term_flops(term, loops);
}

static uint32_t node_at(const ql_step *step, size_t position)
{
    return position < step->input_count ? step->inputs[position] : step->outputs[position - step->input_count].node;
}

static bool writes(const ql_op *op, size_t position)
{
    for (size_t i = 0; i < op->term_count; i++)
        if (op->terms[i].out == position)
            return true;
    return false;
}

static ql_status do_tile(poison *p, const order *tile, ql_error *err)
{
    const ql_step *step = tile->kernel->step;
    size_t own = step->input_count + tile->tile, work = tile->span_count - 1;
    ql_step_output output = step->outputs[tile->tile];
    bool is_first = true;
    for (uint32_t stage = 0; stage < tile->stage; stage++)
        is_first &= !writes(&step->ops[stage], own);
    if (is_first && output.base == QL_NONE)
        spoil(p, tile->spans[own]);
    else
        QL_TRY(expect(p, tile->spans[own], is_first ? output.base : output.node, err));
    mark(p, tile->spans[own], output.node);
    spoil(p, tile->spans[work]);
    for (size_t i = 0; i < work; i++)
        QL_TRY(expect(p, tile->spans[i], node_at(step, i), err));

    const ql_op *op = &step->ops[tile->stage];
    for (int overwriting = 1; overwriting >= 0; overwriting--)
        for (size_t i = 0; i < op->term_count; i++)
            if (op->terms[i].out == own && op->terms[i].term.overwrites == overwriting)
                add_term(p, tile->spans, &op->terms[i], step->loops);
    return QL_OK;
}

static ql_status do_order(poison *p, const order *next, ql_error *err)
{
    if (next->kernel)
        return do_tile(p, next, err);
    span where = next->spans[0];
    if (next->span_count == 2) {
        memcpy(p->pool + where.address, p->pool + next->spans[1].address, (size_t)where.bytes);
        mark(p, where, FROM_HOST);
    } else if (next->to_host) {
        memcpy(next->to_host, p->pool + where.address, (size_t)where.bytes);
    } else {
        memcpy(p->pool + where.address, next->from_host, (size_t)where.bytes);
        mark(p, where, FROM_HOST);
    }
    return QL_OK;
}

/* ---- Queues ---- */

static order *new_order(int queue, size_t span_count)
{
    order *made = must_allocate(1, sizeof *made + span_count * sizeof *made->spans);
    made->queue = queue;
    made->span_count = span_count;
    return made;
}

static ql_status check_order(poison *p, const order *next, ql_error *err)
{
    if (next->queue < 0 || next->queue >= p->device.queue_count)
        return ql_fail(err, QL_ERR_DEVICE, "there is no queue %d", next->queue);
    if (next->kernel && --p->launches_left == 0)
        return ql_fail(err, QL_ERR_DEVICE, "the launch failed as it was told to");
    for (const span *s = next->spans; s < next->spans + next->span_count; s++) {
        if (s->bytes && (s->address < 0 || s->address + s->bytes > p->bytes || s->address % p->element_bytes))
            return ql_fail(err, QL_ERR_DEVICE, "a tensor lies outside the pool, or askew");
        if (is_held(p, next->queue, *s))
            return ql_fail(err, QL_ERR_DEVICE, "two queues hold the same memory");
    }
    return QL_OK;
}

/* Takes the order over. */
static ql_status enqueue(poison *p, order *next, ql_error *err)
{
    pthread_mutex_lock(&p->lock);
    ql_status status = check_order(p, next, err);
    next->ticket = p->tickets;
    order **end = &p->orders;
    while (*end)
        end = &(*end)->next;
    if (status == QL_OK)
        *end = next;
    else
        free(next);
    pthread_mutex_unlock(&p->lock);
    return status;
}

/* Does the queue's work up to the event, and no further. */
static ql_status poison_wait(ql_device *device, ql_event event, ql_error *err)
{
    poison *p = (poison *)device;
    if (atomic_fetch_add_explicit(&p->waits, 1, memory_order_relaxed) % 32 == 0)
        sched_yield(); /* Lets other queues meet what this one holds. */
    pthread_mutex_lock(&p->lock);
    ql_status status = QL_OK;
    for (order **link = &p->orders; *link;) {
        order *next = *link;
        if (next->queue != event.queue || next->ticket > event.ticket) {
            link = &next->next;
            continue;
        }
        if (status == QL_OK)
            status = do_order(p, next, err);
        *link = next->next;
        free(next);
    }
    pthread_mutex_unlock(&p->lock);
    return status;
}

static ql_status poison_record(ql_device *device, int queue, ql_event *out, ql_error *err)
{
    (void)err;
    poison *p = (poison *)device;
    pthread_mutex_lock(&p->lock);
    *out = (ql_event){queue, p->tickets++};
    pthread_mutex_unlock(&p->lock);
    return QL_OK;
}

static ql_status poison_await(ql_device *device, int queue, ql_event event, ql_error *err)
{
    (void)queue;
    return poison_wait(device, event, err);
}

static ql_status poison_copy_in(ql_device *device, int queue, ql_address to, const void *from, int64_t bytes,
                                ql_error *err)
{
    order *copy = new_order(queue, 1);
    copy->from_host = from;
    copy->spans[0] = (span){to, bytes, true};
    return enqueue((poison *)device, copy, err);
}

static ql_status poison_copy_out(ql_device *device, int queue, void *to, ql_address from, int64_t bytes, ql_error *err)
{
    order *copy = new_order(queue, 1);
    copy->to_host = to;
    copy->spans[0] = (span){from, bytes, false};
    return enqueue((poison *)device, copy, err);
}

static ql_status poison_copy_within(ql_device *device, int queue, ql_address to, ql_address from, int64_t bytes,
                                    ql_error *err)
{
    order *copy = new_order(queue, 2);
    copy->spans[0] = (span){to, bytes, true};
    copy->spans[1] = (span){from, bytes, false};
    return enqueue((poison *)device, copy, err);
}

static ql_status poison_allocate_pinned(ql_device *device, int64_t bytes, void **out, ql_error *err)
{
    (void)device, (void)err;
    *out = memset(must_allocate((size_t)bytes, 1), 0xff, (size_t)bytes);
    return QL_OK;
}

static void poison_free_pinned(ql_device *device, void *block)
{
    if (((poison *)device)->orders)
        abort(); /* A copy may still need it. */
    free(block);
}

/* It cannot tell what the caller will do there, so it counts on the results to show a wrong tensor. */
static void *poison_map(ql_device *device, ql_address address, int64_t bytes)
{
    poison *p = (poison *)device;
    pthread_mutex_lock(&p->lock);
    if (address < 0 || address + bytes > p->bytes || is_held(p, -1, (span){address, bytes, false}))
        abort(); /* The interface gives it no way to fail. */
    mark(p, (span){address, bytes, true}, FROM_HOST);
    pthread_mutex_unlock(&p->lock);
    return p->pool + address;
}

static ql_status poison_launch(ql_device *device, int queue, const ql_launch *launch, ql_error *err)
{
    poison *p = (poison *)device;
    const ql_step *step = launch->kernel->step;
    order *tile = new_order(queue, ql_step_address_count(step));
    tile->kernel = launch->kernel;
    tile->stage = launch->stage;
    tile->tile = launch->tile;
    size_t own = step->input_count + launch->tile, work = tile->span_count - 1;
    const ql_op *op = &step->ops[launch->stage];
    for (const ql_step_term *term = op->terms; term < op->terms + op->term_count; term++) {
        const uint32_t operands[] = {term->term.a.node, term->term.b.node};
        for (int i = 0; i < 2 && term->out == own; i++)
            if (operands[i] != QL_NONE)
                tile->spans[operands[i]].bytes = 1;
    }
    for (size_t i = 0; i < work; i++)
        if (tile->spans[i].bytes || (i == own && writes(op, own)))
            tile->spans[i] =
                (span){launch->addresses[i], p->plan->nodes[node_at(step, i)].elements * p->element_bytes, i == own};
    if (launch->tile == 0)
        tile->spans[work] = (span){launch->addresses[work], step->work_bytes, true};
    return enqueue(p, tile, err);
}

static ql_status poison_launch_stretch(ql_device *device, int queue, const ql_call *calls, size_t count, ql_error *err)
{
    for (size_t i = 0; i < count; i++)
        QL_TRY(ql_device_run(device, queue, calls[i].kernel, calls[i].addresses, err));
    return QL_OK;
}

/* ---- Setting up ---- */

static ql_status poison_reserve(ql_device *device, int64_t bytes, ql_error *err)
{
    (void)err;
    poison *p = (poison *)device;
    free(p->pool);
    free(p->marks);
    p->bytes = bytes;
    p->pool = must_allocate((size_t)bytes, 1);
    p->marks = must_allocate((size_t)(bytes / p->element_bytes), sizeof *p->marks);
    spoil(p, (span){0, bytes, true});
    return QL_OK;
}

int64_t poison_work_bytes(const ql_step *step, ql_precision precision)
{
    return step->input_count % 2 ? 0 : 5 * (int64_t)ql_element_bytes(precision);
}

static ql_status poison_prepare(ql_device *device, const ql_step *step, ql_kernel **out, ql_error *err)
{
    (void)device, (void)err;
    *out = must_allocate(1, sizeof **out + step->op_count * sizeof(uint32_t));
    uint32_t *tile_counts = (uint32_t *)(*out + 1);
    for (size_t i = 0; i < step->op_count; i++)
        tile_counts[i] = (uint32_t)step->output_count;
    **out = (ql_kernel){step, (uint32_t)step->op_count, tile_counts};
    return QL_OK;
}

static void poison_release(ql_device *device, ql_kernel *kernel)
{
    (void)device;
    free(kernel);
}

static double poison_flops(const ql_device *device)
{
    return ((const poison *)device)->flops;
}

int64_t poison_pool_bytes(const ql_device *device)
{
    return ((const poison *)device)->bytes;
}

static void poison_destroy(ql_device *device)
{
    poison *p = (poison *)device;
    if (p->orders)
        abort(); /* Its kernels and host buffers are gone by now. */
    pthread_mutex_destroy(&p->lock);
    free(p->pool);
    free(p->marks);
    free(p);
}

#define POISON_OPS                                                                                                     \
    .name = "poison", .destroy = poison_destroy, .reserve = poison_reserve, .copy_in = poison_copy_in,                 \
    .copy_out = poison_copy_out, .work_bytes = poison_work_bytes, .prepare = poison_prepare,                           \
    .release = poison_release, .launch = poison_launch, .flops = poison_flops, .record = poison_record,                \
    .await = poison_await, .wait = poison_wait

static const ql_device_ops HOST_OPS = {POISON_OPS, .map = poison_map};
static const ql_device_ops SEPARATE_OPS = {.is_gpu = true,
                                           POISON_OPS,
                                           .launch_stretch = poison_launch_stretch,
                                           .copy_within = poison_copy_within,
                                           .allocate_pinned = poison_allocate_pinned,
                                           .free_pinned = poison_free_pinned};

ql_device *poison_create(poison_options options)
{
    poison *p = must_allocate(1, sizeof *p);
    p->device =
        (ql_device){options.is_gpu ? &SEPARATE_OPS : &HOST_OPS, options.precision, options.queue_count, .identity = 0};
    p->plan = options.plan;
    p->element_bytes = (int64_t)ql_element_bytes(options.precision);
    p->launches_left = options.failing_launch;
    pthread_mutex_init(&p->lock, NULL);
    return &p->device;
}
