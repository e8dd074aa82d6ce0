/* Adds up, by the GPU's own clock, how long stretches of one stream take. One thread at a time uses it. */
#ifndef QL_GPU_RUNTIME_STOPWATCH_H
#define QL_GPU_RUNTIME_STOPWATCH_H

#include "device/device.h"
#include "gpu/runtime/status.h"

enum {
    QL_GPU_LAPS = 128
}; /* The last that was counted, and those that may be under way before the host has to wait. */

typedef struct ql_gpu_stopwatch {
    cudaEvent_t ends[QL_GPU_LAPS][2];
    uint64_t stopped, counted;
    double seconds;
    double last_end; /* Of the laps counted, in the terms of ql_seconds. */
    const ql_span_listener *listener;
} ql_gpu_stopwatch;

/* For a zeroed one and an idle stream. It borrows the listener, which hears each lap. Close it after a failure too. */
ql_status ql_gpu_stopwatch_open(ql_gpu_stopwatch *watch, cudaStream_t stream, const ql_span_listener *listener,
                                ql_error *err);
void ql_gpu_stopwatch_close(ql_gpu_stopwatch *watch);

ql_status ql_gpu_stopwatch_start(ql_gpu_stopwatch *watch, cudaStream_t stream, ql_error *err);
ql_status ql_gpu_stopwatch_stop(ql_gpu_stopwatch *watch, cudaStream_t stream, ql_error *err);
ql_status ql_gpu_stopwatch_read(ql_gpu_stopwatch *watch, double *seconds, ql_error *err); /* Waits for every lap. */

#endif
