/* Streams, events and stream capture. */
#include "tests/gpu/stand_in/machine.h"

#include <pthread.h>
#include <stdlib.h>

enum { MOST_CAPTURED_STREAMS = 32 };

/* There is one at a time. */
typedef struct capture {
    uint64_t serial;
    cudaGraph_t graph;
    cudaStream_t streams[MOST_CAPTURED_STREAMS]; /* The origin first. */
    int stream_count;
    pthread_t thread;
    enum cudaStreamCaptureMode mode;
    bool invalid;
} capture;

struct CUevent_st {
    int card;
    bool timed, recorded;
    uint64_t capture; /* The serial of the one that it was last recorded in, or 0. */
    int64_t node;
};

static capture ongoing;

static cudaError_t invalidate(cudaError_t code, const char *rule)
{
    ongoing.invalid = true;
    return refuse(code, rule);
}

cudaError_t check_unsafe_call(bool waits_for_all_streams)
{
    bool own = pthread_equal(ongoing.thread, pthread_self()) && ongoing.mode != cudaStreamCaptureModeRelaxed;
    if (ongoing.graph && (waits_for_all_streams || own || ongoing.mode == cudaStreamCaptureModeGlobal))
        return invalidate(cudaErrorStreamCaptureUnsupported,
                          "a call that may wait for the device came during a capture");
    return cudaSuccess;
}

cudaError_t check_stream(cudaStream_t stream)
{
    if (!stream)
        return refuse(cudaErrorInvalidResourceHandle, "the default stream would wait for the others");
    if (stream->card != current_card())
        return refuse(cudaErrorInvalidResourceHandle, "the stream is not on this thread's current device");
    return stream->capture && stream->capture->invalid ? cudaErrorStreamCaptureInvalidated : cudaSuccess;
}

static void append(cudaStream_t stream, work what, int64_t also_after)
{
    int64_t *last = stream->capture ? &stream->last_captured : &stream->last;
    work_node node = node_of(what, (int64_t[]){*last, also_after}, 2);
    *last = stream->capture ? add_to_graph(stream->capture->graph, node) : enqueue_node(node);
}

cudaError_t submit(cudaStream_t stream, work what)
{
    cudaError_t code = check_stream(stream);
    if (code == cudaSuccess)
        append(stream, what, NO_NODE);
    else
        free(what.arguments);
    return code;
}

static cudaError_t create_stream(cudaStream_t *stream)
{
    *stream = checked(malloc(sizeof **stream));
    **stream = (struct CUstream_st){.card = current_card(), .last = NO_NODE};
    machine.counts.live_objects++;
    return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *pStream, unsigned flags)
{
    CALL(flags == cudaStreamNonBlocking ? create_stream(pStream) : cudaErrorInvalidValue);
}

/* There is no default stream here for it to wait for. */
cudaError_t cudaStreamCreate(cudaStream_t *pStream)
{
    CALL(create_stream(pStream));
}

static cudaError_t destroy(void *object)
{
    free(object);
    machine.counts.live_objects--;
    return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream)
{
    FREEING_CALL(stream->capture ? refuse(cudaErrorIllegalState, "the stream is still being captured")
                                 : destroy(stream));
}

static cudaError_t synchronise_device(void)
{
    cudaError_t code = check_unsafe_call(true);
    if (code == cudaSuccess)
        run_everything();
    slow_host_from_now(); /* The pool is being reserved, so the planning is over. */
    return code != cudaSuccess ? code : machine.fault;
}

cudaError_t cudaDeviceSynchronize(void)
{
    FREEING_CALL(synchronise_device());
}

/* ---- Events ---- */

static cudaError_t create_event(cudaEvent_t *event, unsigned flags)
{
    *event = checked(malloc(sizeof **event));
    **event = (struct CUevent_st){.card = current_card(), .timed = !(flags & cudaEventDisableTiming), .node = NO_NODE};
    machine.counts.live_objects++;
    return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags)
{
    CALL(create_event(event, flags));
}

cudaError_t cudaEventDestroy(cudaEvent_t event)
{
    FREEING_CALL(destroy(event));
}

static cudaError_t record(cudaEvent_t event, cudaStream_t stream)
{
    cudaError_t code = check_stream(stream);
    if (code != cudaSuccess)
        return code;
    if (event->card != stream->card)
        return refuse(cudaErrorInvalidResourceHandle, "the event and the stream are on different devices");
    if (machine.settings.slowdown && !stream->capture) /* On an idle stream, the event's time is now. */
        append(stream, (work){0}, NO_NODE);
    event->recorded = true;
    event->capture = stream->capture ? stream->capture->serial : 0;
    event->node = stream->capture ? stream->last_captured : stream->last;
    return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream)
{
    CALL(record(event, stream));
}

static void join_capture(cudaStream_t stream)
{
    ongoing.streams[ongoing.stream_count++] = stream;
    stream->capture = &ongoing;
    stream->last_captured = NO_NODE;
}

static cudaError_t wait_for_event(cudaStream_t stream, cudaEvent_t event)
{
    cudaError_t code = check_stream(stream);
    if (code != cudaSuccess || ++machine.counts.waits == machine.settings.dropped_wait || !event->recorded)
        return code;
    if (event->capture && (!ongoing.graph || event->capture != ongoing.serial))
        return refuse(cudaErrorCapturedEvent, "the event was last recorded in a capture that has ended");
    if (stream->capture && !event->capture)
        return invalidate(cudaErrorStreamCaptureIsolation, "a captured stream waited for an event from outside");
    if (event->capture && !stream->capture)
        join_capture(stream);
    append(stream, (work){0}, event->node);
    return cudaSuccess;
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags)
{
    CALL(flags == cudaEventWaitDefault ? wait_for_event(stream, event) : cudaErrorInvalidValue);
}

static cudaError_t synchronise_event(cudaEvent_t event)
{
    if (event->capture)
        return invalidate(cudaErrorCapturedEvent, "the host waited for a captured event");
    cudaError_t code = check_unsafe_call(false);
    if (code == cudaSuccess)
        run_until(event->node);
    return code != cudaSuccess ? code : machine.fault;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event)
{
    CALL(synchronise_event(event));
}

static cudaError_t check_timed(const struct CUevent_st *event)
{
    if (!event->timed || !event->recorded || event->capture)
        return refuse(cudaErrorInvalidResourceHandle, "this event has no time");
    return is_done(event->node) ? cudaSuccess : refuse(cudaErrorNotReady, "this event has not fired");
}

static cudaError_t time_between(float *ms, const struct CUevent_st *start, const struct CUevent_st *end)
{
    if (check_timed(start) != cudaSuccess)
        return cudaErrorInvalidResourceHandle;
    *ms = machine.settings.slowdown ? (float)(1e3 * (end_of(end->node) - end_of(start->node))) : 0;
    return check_timed(end);
}

cudaError_t cudaEventElapsedTime(float *ms, cudaEvent_t start, cudaEvent_t end)
{
    CALL(time_between(ms, start, end));
}

/* ---- Capture ---- */

static cudaError_t begin_capture(cudaStream_t stream, enum cudaStreamCaptureMode mode)
{
    cudaError_t code = check_stream(stream);
    if (code != cudaSuccess)
        return code;
    if (ongoing.graph)
        return refuse(cudaErrorIllegalState, "a capture is already under way");
    ongoing = (capture){.serial = ongoing.serial + 1, .graph = new_graph(), .thread = pthread_self(), .mode = mode};
    join_capture(stream);
    machine.counts.captures++;
    return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, enum cudaStreamCaptureMode mode)
{
    CALL(begin_capture(stream, mode));
}

static bool is_all_joined(void)
{
    const struct CUgraph_st *graph = ongoing.graph;
    bool *joined = checked(calloc(graph->count + 1, sizeof *joined)), all = true;
    if (ongoing.streams[0]->last_captured != NO_NODE)
        joined[ongoing.streams[0]->last_captured] = true;
    for (size_t i = graph->count; i-- > 0;) {
        all &= joined[i];
        for (size_t k = 0; k < graph->nodes[i].before_count; k++)
            joined[graph->nodes[i].before[k]] = true;
    }
    free(joined);
    return all;
}

static cudaError_t end_capture(cudaStream_t stream, cudaGraph_t *graph, cudaError_t code)
{
    *graph = NULL;
    if (!ongoing.graph || stream != ongoing.streams[0])
        return refuse(cudaErrorStreamCaptureUnmatched, "a capture must end on the stream that began it");
    if (!pthread_equal(ongoing.thread, pthread_self()))
        return refuse(cudaErrorStreamCaptureWrongThread, "a capture must end on the thread that began it");
    if (code == cudaSuccess && ongoing.invalid)
        code = cudaErrorStreamCaptureInvalidated;
    if (code == cudaSuccess && !is_all_joined())
        code = refuse(cudaErrorStreamCaptureUnjoined, "a captured stream did not join the origin");
    for (int i = 0; i < ongoing.stream_count; i++)
        ongoing.streams[i]->capture = NULL;
    if (code == cudaSuccess)
        *graph = ongoing.graph;
    else
        free_graph(ongoing.graph);
    ongoing.graph = NULL;
    return code;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *pGraph)
{
    cudaError_t entered = enter();
    return leave(end_capture(stream, pGraph, entered));
}
