/* A debug device that computes with plain loops and finds misuse of its pool.
 *
 * Fresh memory, new outputs and used work space hold NaN. Each element remembers which node wrote it, so reading a
 * tensor whose place has gone to another is an error. Work waits on its queue until someone waits for it, and holds its
 * memory meanwhile: two queues may not hold the same memory unless both only read it. */
#ifndef QL_TESTS_POISON_H
#define QL_TESTS_POISON_H

#include "device/device.h"

typedef struct poison_options {
    const ql_plan *plan; /* For the sizes of nodes. */
    ql_precision precision;
    int queue_count;
    bool is_gpu;            /* It lets nobody map its pool, and takes stretches of calls. */
    int64_t failing_launch; /* Counting from 1; 0 for none. */
} poison_options;

ql_device *poison_create(poison_options options); /* Ends the program without memory. */

int64_t poison_work_bytes(const ql_step *step, ql_precision precision);
int64_t poison_pool_bytes(const ql_device *device);

#endif
