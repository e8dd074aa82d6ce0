/* The interface between the engine and whatever does the arithmetic.
 *
 * A device has one precision, one pool and some queues. Work on a queue runs in order, at some time after the call
 * that enqueued it; a device may also do it within that call. Only events order work on different queues. A fault in
 * queued work surfaces in a later call. Host memory given to a copy must stay until an event after the copy fires.
 *
 * One thread at a time may use a queue, and different threads may use different queues at once. `reserve`, `prepare`,
 * `release`, `flops` and `destroy` are for one thread, while no queue is in use. */
#ifndef QL_DEVICE_DEVICE_H
#define QL_DEVICE_DEVICE_H

#include "base/error.h"
#include "ir/step.h"

typedef struct ql_device ql_device;

/* A point in a queue's work. A plain value, which needs no release. */
typedef struct ql_event {
    int queue;
    uint64_t ticket;
} ql_event;

/* A step made ready for one device, which puts this at the start of a structure of its own. Its stages run one after
 * another. The tiles of one stage are independent: each is launched once, on any queue, in any order.
 * The result is the same to the bit however they are shared out. */
typedef struct ql_kernel {
    const ql_step *step;
    uint32_t stage_count;        /* At least 1. */
    const uint32_t *tile_counts; /* For each stage; at least 1. */
} ql_kernel;

typedef struct ql_launch {
    const ql_kernel *kernel;
    const ql_address *addresses; /* As ql_step says. Needed only during the call. */
    uint32_t stage, tile;
} ql_launch;

/* A whole kernel on some tensors. */
typedef struct ql_call {
    const ql_kernel *kernel;
    const ql_address *addresses; /* As ql_step says. Needed only during the call. */
} ql_call;

typedef struct ql_device_ops {
    const char *name;
    bool is_gpu;                        /* Its pool is memory of its own, and a launch on it is expensive. */
    void (*destroy)(ql_device *device); /* Waits for its queues. Release its kernels first. */

    /* Makes the pool `bytes` long. What it held is lost. */
    ql_status (*reserve)(ql_device *device, int64_t bytes, ql_error *err);
    /* Not on a GPU. Gives the bytes at `address` to a reader to fill, or to a writer to save,
     * in place of a copy. The caller first waits for all work that touches them. Safe on any thread. */
    void *(*map)(ql_device *device, ql_address address, int64_t bytes);

    /* These five exist only on a GPU. There the host end of a copy must lie in pinned memory. One
     * thread at a time allocates it, and frees it only when no queue is in use. */
    ql_status (*allocate_pinned)(ql_device *device, int64_t bytes, void **out, ql_error *err);
    void (*free_pinned)(ql_device *device, void *block);
    ql_status (*copy_within)(ql_device *device, int queue, ql_address to, ql_address from, int64_t bytes,
                             ql_error *err);
    ql_status (*copy_in)(ql_device *device, int queue, ql_address to, const void *from, int64_t bytes, ql_error *err);
    ql_status (*copy_out)(ql_device *device, int queue, void *to, ql_address from, int64_t bytes, ql_error *err);

    /* The work space that a step needs. A pure function, for ql_lower_options, so that planning needs no device. */
    int64_t (*work_bytes)(const ql_step *step, ql_precision precision);
    /* `step` must outlive the kernel, which stays valid across `reserve`. On failure *out is NULL. */
    ql_status (*prepare)(ql_device *device, const ql_step *step, ql_kernel **out, ql_error *err);
    void (*release)(ql_device *device, ql_kernel *kernel); /* Accepts NULL. */
    ql_status (*launch)(ql_device *device, int queue, const ql_launch *launch, ql_error *err);
    /* Only on a GPU. Enqueues a stretch of calls, with the effect of running them in order. The
     * device overlaps those that share no memory, and replays a stretch that it has seen before with a single launch.
     */
    ql_status (*launch_stretch)(ql_device *device, int queue, const ql_call *calls, size_t count, ql_error *err);
    /* Of all launches so far, counted as ql_term_flops does. */
    double (*flops)(const ql_device *device);
    /* NULL unless the device has a clock of its own. How long those launches took by it. As `flops` for threads. */
    ql_status (*kernel_seconds)(ql_device *device, double *seconds, ql_error *err);

    /* The event fires when all that is now on the queue is done. */
    ql_status (*record)(ql_device *device, int queue, ql_event *out, ql_error *err);
    /* Holds the queue's later work back until the event fires. Does not block the caller. */
    ql_status (*await)(ql_device *device, int queue, ql_event event, ql_error *err);
    /* Blocks the caller until the event fires. Safe on any thread. */
    ql_status (*wait)(ql_device *device, ql_event event, ql_error *err);
} ql_device_ops;

/* Hears when launches ran, by a device's own clock but in the terms of ql_seconds. The spans follow each other. It is
 * called on any thread, one call at a time, and for the last time within `kernel_seconds`. */
typedef struct ql_span_listener {
    void (*hear)(void *context, double begin, double end); /* Or NULL. */
    void *context;
} ql_span_listener;

/* A back end puts this at the start of a structure of its own. */
struct ql_device {
    const ql_device_ops *ops;
    ql_precision precision;
    int queue_count;
    uint64_t identity;      /* Of a card with memory of its own, the same in every process that uses it. Otherwise 0. */
    ql_span_listener spans; /* Its user may set this before the first launch. */
};

void ql_device_destroy(ql_device *device); /* Accepts NULL. */

/* Enqueues every tile of every stage on one queue. */
ql_status ql_device_run(ql_device *device, int queue, const ql_kernel *kernel, const ql_address *addresses,
                        ql_error *err);

/* Blocks until all that is on the queue is done. */
ql_status ql_device_finish(ql_device *device, int queue, ql_error *err);

#endif
