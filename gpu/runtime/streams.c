#include "gpu/runtime/streams.h"

ql_status ql_gpu_streams_open(ql_gpu_streams *streams, ql_error *err)
{
    for (int i = 0; i < QL_GPU_STREAMS; i++)
        QL_TRY_CUDA(cudaStreamCreateWithFlags(&streams->stream[i].stream, cudaStreamNonBlocking), err);
    return QL_OK;
}

void ql_gpu_streams_close(ql_gpu_streams *streams)
{
    for (ql_gpu_stream *stream = streams->stream; stream < streams->stream + QL_GPU_STREAMS; stream++) {
        if (stream->handle)
            (void)streams->blas.destroy(stream->handle);
        if (stream->workspace)
            (void)cudaFree(stream->workspace);
        if (stream->stream)
            (void)cudaStreamDestroy(stream->stream);
    }
    for (size_t i = 0; i < streams->event_count; i++)
        (void)cudaEventDestroy(streams->events[i]);
    free(streams->events);
}

ql_status ql_gpu_streams_reserve_events(ql_gpu_streams *streams, size_t count, ql_error *err)
{
    if (count <= streams->event_count)
        return QL_OK;
    cudaEvent_t *events = reallocarray(streams->events, count, sizeof *events);
    if (!events)
        return ql_fail(err, QL_ERR_MEMORY, "out of host memory");
    streams->events = events;
    for (; streams->event_count < count; streams->event_count++)
        QL_TRY_CUDA(cudaEventCreateWithFlags(&events[streams->event_count], cudaEventDisableTiming), err);
    return QL_OK;
}
