/* The inside of the stand-in. One lock guards all of it, and queued work runs under that lock too. */
#ifndef QL_TESTS_MACHINE_H
#define QL_TESTS_MACHINE_H

#include <cuda_runtime_api.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

#include "tests/gpu/stand_in/stand_in.h"

/* ---- machine.c ---- */

typedef struct machine_state {
    stand_in_settings settings;
    stand_in_counts counts;
    cudaError_t fault; /* Of queued work. It stays. */
} machine_state;

extern machine_state machine;

uint64_t machine_random(void);
int current_card(void);
void *checked(void *allocation); /* Aborts on NULL. */
cudaError_t refuse(cudaError_t code, const char *rule);

/* Takes the lock, and gives the error with which the call must end at once, if any. */
cudaError_t enter(void);
cudaError_t leave(cudaError_t code);
void lock_machine(void);
void *grown(void *items, size_t length, size_t size); /* With room for one more item. */

/* The body of a call: `work` is evaluated under the lock, unless the call is to fail. */
#define CALL(work)                                                                                                     \
    cudaError_t entered = enter();                                                                                     \
    return leave(entered != cudaSuccess ? entered : (work))

/* The same for one that frees something, which it does even then. */
#define FREEING_CALL(work)                                                                                             \
    cudaError_t entered = enter(), freed = (work);                                                                     \
    return leave(entered != cudaSuccess ? entered : freed)

/* ---- memory.c ---- */

/* Where these bytes of device memory really lie. If they are not within one allocation: NULL, and the machine faults.
 */
void *device_bytes(const void *pointer, size_t bytes);
bool is_device_pointer(const void *pointer);

/* ---- work.c ---- */

/* A copy, a kernel or a product, with a copy of its arguments. With no `run` it only joins edges. */
typedef struct work {
    void (*run)(const void *arguments);
    void *arguments;
    size_t size;
    /* For the clock. */
    stand_in_unit unit;
    double seconds;
    bool is_table; /* A copy that must be made all the same, since later work is priced by what it brings. */
} work;

typedef struct work_node {
    work work;
    int64_t *before;
    size_t before_count;
} work_node;

enum { NO_NODE = -1 };

work work_of(void (*run)(const void *), const void *arguments, size_t size);
work_node node_of(work what, const int64_t *before, size_t count); /* Takes `what`; leaves out NO_NODE. */
void free_node(work_node *node);
int64_t add_to_graph(cudaGraph_t graph, work_node node); /* Takes it. */

int64_t enqueue_node(work_node node); /* Takes it. Numbers never repeat. */
bool is_done(int64_t node);
void run_until(int64_t node);
void run_everything(void);

/* ---- clock.c ---- */

/* Rates are for one second. */
typedef struct card_rates {
    double flops, tile_flops, plain_flops; /* In cuBLAS, in our kernel on tensor cores, and without those. */
    double memory, cache, bus;             /* Bytes. */
    double launch_seconds;                 /* On the card, for each piece of work. */
    double call_seconds;                   /* On the host, for each call. */
} card_rates;

extern const card_rates H100;

int64_t schedule_node(work_node node); /* Takes it, in place of enqueue_node. */
double end_of(int64_t node);
double seconds_until(int64_t node);
void sleep_until(int64_t node); /* Lets the lock go meanwhile. */
void slow_host_from_now(void);
void slow_thread(double extra_seconds); /* Without the lock. */

/* ---- streams.c ---- */

struct CUgraph_st {
    work_node *nodes;
    size_t count;
};

struct CUstream_st {
    int card;
    int64_t last;            /* In the machine's queue. */
    struct capture *capture; /* That it is a part of, or NULL. */
    int64_t last_captured;
};

cudaError_t check_stream(cudaStream_t stream);
cudaError_t submit(cudaStream_t stream, work what); /* Takes `what`. */

/* For a call that may wait for the device, which a capture may forbid. */
cudaError_t check_unsafe_call(bool waits_for_all_streams);

/* ---- graphs.c ---- */

cudaGraph_t new_graph(void);
void free_graph(cudaGraph_t graph);

/* Both fill *out only if the arguments are right. */
cudaError_t copy_work(void *to, const void *from, size_t bytes, enum cudaMemcpyKind direction, work *out);
cudaError_t kernel_work(const struct cudaKernelNodeParams *launch, work *out); /* In kernels.cpp. */

#ifdef __cplusplus
}
#endif

#endif
