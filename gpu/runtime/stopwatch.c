#include "gpu/runtime/stopwatch.h"

#include "base/clock.h"

static cudaEvent_t last_counted_end(const ql_gpu_stopwatch *watch)
{
    return watch->ends[(watch->counted + QL_GPU_LAPS - 1) % QL_GPU_LAPS][1];
}

/* An event is made when it is first needed. */
static ql_status record(cudaEvent_t *event, cudaStream_t stream, ql_error *err)
{
    if (!*event)
        QL_TRY_CUDA(cudaEventCreateWithFlags(event, cudaEventBlockingSync), err);
    return QL_CUDA(cudaEventRecord(*event, stream), err);
}

ql_status ql_gpu_stopwatch_open(ql_gpu_stopwatch *watch, cudaStream_t stream, const ql_span_listener *listener,
                                ql_error *err)
{
    watch->listener = listener;
    QL_TRY(record(&watch->ends[QL_GPU_LAPS - 1][1], stream, err));
    QL_TRY_CUDA(cudaEventSynchronize(last_counted_end(watch)), err);
    watch->last_end = ql_seconds();
    return QL_OK;
}

void ql_gpu_stopwatch_close(ql_gpu_stopwatch *watch)
{
    for (int i = 0; i < 2 * QL_GPU_LAPS; i++)
        if (watch->ends[i / 2][i % 2])
            (void)cudaEventDestroy(watch->ends[i / 2][i % 2]);
}

/* CUDA gives times as floats, so each lap is timed from the one before, and not from the first. */
static ql_status count_oldest(ql_gpu_stopwatch *watch, ql_error *err)
{
    const cudaEvent_t *ends = watch->ends[watch->counted % QL_GPU_LAPS];
    float idle, busy; /* Milliseconds. */
    QL_TRY_CUDA(cudaEventElapsedTime(&idle, last_counted_end(watch), ends[0]), err);
    QL_TRY_CUDA(cudaEventElapsedTime(&busy, ends[0], ends[1]), err);
    double begin = watch->last_end + 1e-3 * idle;
    watch->last_end = begin + 1e-3 * busy;
    watch->seconds += 1e-3 * busy;
    watch->counted++;
    if (watch->listener->hear)
        watch->listener->hear(watch->listener->context, begin, watch->last_end);
    return QL_OK;
}

/* Counts the laps before number `end`, with one wait for them all. */
static ql_status count_until(ql_gpu_stopwatch *watch, uint64_t end, ql_error *err)
{
    if (watch->counted < end)
        QL_TRY_CUDA(cudaEventSynchronize(watch->ends[(end - 1) % QL_GPU_LAPS][1]), err);
    while (watch->counted < end)
        QL_TRY(count_oldest(watch, err));
    return QL_OK;
}

ql_status ql_gpu_stopwatch_start(ql_gpu_stopwatch *watch, cudaStream_t stream, ql_error *err)
{
    if (watch->stopped - watch->counted == QL_GPU_LAPS - 1)
        QL_TRY(count_until(watch, watch->counted + QL_GPU_LAPS / 2, err));
    return record(&watch->ends[watch->stopped % QL_GPU_LAPS][0], stream, err);
}

ql_status ql_gpu_stopwatch_stop(ql_gpu_stopwatch *watch, cudaStream_t stream, ql_error *err)
{
    QL_TRY(record(&watch->ends[watch->stopped % QL_GPU_LAPS][1], stream, err));
    watch->stopped++;
    return QL_OK;
}

ql_status ql_gpu_stopwatch_read(ql_gpu_stopwatch *watch, double *seconds, ql_error *err)
{
    QL_TRY(count_until(watch, watch->stopped, err));
    *seconds = watch->seconds;
    return QL_OK;
}
