/* Lays a flow out on streams by Taskflow's Algorithm 1: the nodes of each level go round the streams, and an edge
 * between two streams becomes an event. We leave out a wait that an earlier one on the same stream implies. */
#include "gpu/runtime/flow.h"

typedef struct placement {
    uint32_t node, level, stream;
    uint32_t position; /* In the order of issue, from 1. */
    uint32_t event;    /* Recorded after it, or QL_NONE. */
} placement;

typedef struct layout {
    ql_arena *arena;
    ql_gpu_flow *flow;
    placement *placements;                            /* By node. */
    uint32_t awaited[QL_GPU_STREAMS][QL_GPU_STREAMS]; /* The last position on one stream that another has waited for. */
    uint32_t streams_used;
} layout;

uint32_t ql_gpu_flow_add(ql_arena *arena, ql_gpu_flow *flow, ql_gpu_node node)
{
    QL_PUSH(arena, &flow->nodes, node);
    return (uint32_t)flow->nodes.count - 1;
}

void ql_gpu_flow_precede(ql_arena *arena, ql_gpu_flow *flow, uint32_t before, uint32_t after)
{
    ql_ids *list = &flow->nodes.items[after].before;
    QL_EACH (uint32_t, known, list)
        if (*known == before)
            return; /* CUDA refuses an edge twice. */
    QL_PUSH(arena, list, before);
}

static int by_level(const void *first, const void *second)
{
    const placement *x = first, *y = second;
    return x->level != y->level ? QL_COMPARE(x->level, y->level) : QL_COMPARE(x->node, y->node);
}

/* Fills the placements, and returns them in the order of issue. */
static placement *levelise(layout *l, ql_arena *scratch)
{
    uint32_t count = (uint32_t)l->flow->nodes.count;
    for (uint32_t node = 0; node < count; node++) {
        l->placements[node] = (placement){.node = node, .event = QL_NONE};
        QL_EACH (uint32_t, before, &l->flow->nodes.items[node].before)
            l->placements[node].level = QL_MAX(l->placements[node].level, l->placements[*before].level + 1);
    }
    placement *sorted = QL_COPY(scratch, l->placements, count);
    ql_sort(sorted, count, sizeof *sorted, by_level);
    for (uint32_t i = 0, in_level = 0; i < count; i++) {
        in_level = i > 0 && sorted[i].level == sorted[i - 1].level ? in_level + 1 : 0;
        placement *s = &l->placements[sorted[i].node];
        s->stream = in_level % QL_GPU_STREAMS;
        s->position = i + 1;
        l->streams_used = QL_MAX(l->streams_used, s->stream + 1);
    }
    return sorted;
}

/* For each stream, the node on it that `node` must wait for, or NULL. */
static void find_waits(layout *l, uint32_t node, placement *waits[QL_GPU_STREAMS])
{
    uint32_t stream = l->placements[node].stream;
    QL_EACH (uint32_t, before, &l->flow->nodes.items[node].before) {
        placement *earlier = &l->placements[*before];
        if (earlier->stream != stream && earlier->position > l->awaited[stream][earlier->stream]) {
            l->awaited[stream][earlier->stream] = earlier->position;
            waits[earlier->stream] = earlier;
        }
    }
}

static void order(layout *l, ql_gpu_order next)
{
    QL_PUSH(l->arena, &l->flow->orders, next);
}

static void order_handover(layout *l, uint32_t from, uint32_t to)
{
    order(l, (ql_gpu_order){QL_GPU_RECORD_EVENT, from, 0});
    order(l, (ql_gpu_order){QL_GPU_WAIT_FOR_EVENT, to, 0});
}

void ql_gpu_flow_finish(ql_arena *arena, ql_gpu_flow *flow)
{
    ql_arena *scratch = ql_arena_child(arena);
    size_t count = flow->nodes.count;
    layout l = {.arena = arena, .flow = flow, .placements = QL_NEW(scratch, placement, count)};
    const placement *sorted = levelise(&l, scratch);
    placement **waits = QL_NEW(scratch, placement *, count * QL_GPU_STREAMS);
    flow->orders.count = 0;
    flow->event_count = 1; /* Event 0 forks and joins. */
    for (size_t i = 0; i < count; i++) {
        find_waits(&l, sorted[i].node, waits + i * QL_GPU_STREAMS);
        for (placement **wait = waits + i * QL_GPU_STREAMS; wait < waits + (i + 1) * QL_GPU_STREAMS; wait++)
            if (*wait && (*wait)->event == QL_NONE)
                (*wait)->event = flow->event_count++;
    }

    for (uint32_t stream = 1; stream < l.streams_used; stream++)
        order_handover(&l, 0, stream);
    for (size_t i = 0; i < count; i++) {
        const placement *s = &l.placements[sorted[i].node];
        for (placement **wait = waits + i * QL_GPU_STREAMS; wait < waits + (i + 1) * QL_GPU_STREAMS; wait++)
            if (*wait)
                order(&l, (ql_gpu_order){QL_GPU_WAIT_FOR_EVENT, s->stream, (*wait)->event});
        order(&l, (ql_gpu_order){QL_GPU_RUN_NODE, s->stream, s->node});
        if (s->event != QL_NONE)
            order(&l, (ql_gpu_order){QL_GPU_RECORD_EVENT, s->stream, s->event});
    }
    for (uint32_t stream = 1; stream < l.streams_used; stream++)
        order_handover(&l, stream, 0);
    ql_arena_destroy(scratch);
}
