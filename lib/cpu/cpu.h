/* The CPU as a device. Its pool is host memory, and it does all work within the call that enqueues it, on the calling
 * thread: give each worker a queue of its own. Threading is otherwise as device/device.h says. */
#ifndef QL_CPU_CPU_H
#define QL_CPU_CPU_H

#include "device/device.h"
#include "host/affinity.h"

typedef struct ql_cpu_options {
    ql_precision precision;
    int queue_count;
    int workers; /* How many threads will share the tiles of a large step. */
    /* "avx512", "avx2", "blas" or "portable". NULL for $QUARKLOOM_KERNELS, or else the first that runs here. */
    const char *kernels;
    ql_caches caches;
    const ql_affinity *affinity; /* Places the pool; or NULL. */
} ql_cpu_options;

/* On failure *out is NULL. The pool is empty until it is reserved. */
ql_status ql_cpu_create(const ql_cpu_options *options, ql_device **out, ql_error *err);

int64_t ql_cpu_work_bytes(const ql_step *step, ql_precision precision); /* The device's `work_bytes`. */

#endif
