#include "gpu/runtime/streams.h"

ql_status ql_gpu_lanes_open(ql_gpu_lanes *lanes, ql_error *err)
{
    for (int i = 0; i < QL_GPU_LANES; i++)
        QL_TRY_CUDA(cudaStreamCreateWithFlags(&lanes->lane[i].stream, cudaStreamNonBlocking), err);
    return QL_OK;
}

void ql_gpu_lanes_close(ql_gpu_lanes *lanes)
{
    for (ql_gpu_lane *lane = lanes->lane; lane < lanes->lane + QL_GPU_LANES; lane++) {
        if (lane->handle)
            (void)lanes->blas.destroy(lane->handle);
        if (lane->workspace)
            (void)cudaFree(lane->workspace);
        if (lane->stream)
            (void)cudaStreamDestroy(lane->stream);
    }
    for (size_t i = 0; i < lanes->event_count; i++)
        (void)cudaEventDestroy(lanes->events[i]);
    free(lanes->events);
}

ql_status ql_gpu_lanes_reserve_events(ql_gpu_lanes *lanes, size_t count, ql_error *err)
{
    if (count <= lanes->event_count)
        return QL_OK;
    cudaEvent_t *events = reallocarray(lanes->events, count, sizeof *events);
    if (!events)
        return ql_fail(err, QL_ERR_MEMORY, "out of host memory");
    lanes->events = events;
    for (; lanes->event_count < count; lanes->event_count++)
        QL_TRY_CUDA(cudaEventCreateWithFlags(&events[lanes->event_count], cudaEventDisableTiming), err);
    return QL_OK;
}
