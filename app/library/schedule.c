#include "schedule/schedule.h"
#include "app/library/options.h"
#include "schedule/order/measure.h"

#include <inttypes.h>

typedef struct request {
    size_t node_count;
    const int64_t *bytes;
    const double *flops;
    const size_t *first_child, *children;
    const ql_library_choices *choices;
    quarkloom_schedule **schedule;
} request;

static ql_status add_node(ql_arena *arena, const request *q, size_t node, ql_ids *children, ql_dag_builder *builder,
                          ql_error *err)
{
    if (q->bytes[node] < 0)
        return ql_fail(err, QL_ERR_INPUT, "node %zu has %" PRId64 " bytes", node, q->bytes[node]);
    if (!isfinite(q->flops[node]) || q->flops[node] < 0)
        return ql_fail(err, QL_ERR_INPUT, "node %zu costs %g flops", node, q->flops[node]);
    children->count = 0;
    for (size_t i = q->first_child[node]; i < q->first_child[node + 1]; i++) {
        if (q->children[i] >= node)
            return ql_fail(err, QL_ERR_INPUT, "node %zu has the child %zu, but children come first", node,
                           q->children[i]);
        QL_PUSH(arena, children, (uint32_t)q->children[i]);
    }
    ql_dag_add(arena, builder, q->bytes[node], q->flops[node], ql_nodes_of(children), QL_NONE);
    return QL_OK;
}

static ql_status read_dag(ql_arena *arena, const request *q, ql_dag *dag, ql_error *err)
{
    if (q->node_count == 0 || q->node_count >= INT32_MAX)
        return ql_fail(err, QL_ERR_INPUT, "a DAG has from 1 to %d nodes, not %zu", INT32_MAX - 1, q->node_count);
    for (size_t node = 0; node < q->node_count; node++)
        if (q->first_child[node] > q->first_child[node + 1])
            return ql_fail(err, QL_ERR_INPUT, "`first_child` falls from node %zu to the next", node);
    const size_t *children = q->children;
    if (q->first_child[0] < q->first_child[q->node_count])
        QL_REQUIRE(children, err);
    ql_dag_builder builder = {0};
    ql_ids own = {0};
    for (size_t node = 0; node < q->node_count; node++)
        QL_TRY(add_node(arena, q, node, &own, &builder, err));
    return ql_dag_finish(arena, &builder, dag, err);
}

static ql_status find_schedule(ql_arena *arena, void *context, ql_error *err)
{
    const request *q = context;
    const ql_job_choices *choices = &q->choices->run.job;
    ql_dag dag;
    QL_TRY(read_dag(arena, q, &dag, err));
    QL_TRY(ql_check_capacity(&dag, choices->memory, err));
    ql_schedule_options options = {.scheduler = (ql_scheduler)choices->scheduler,
                                   .capacity = choices->memory,
                                   .eviction = (ql_eviction)choices->eviction,
                                   .effort = q->choices->effort > 0 ? ql_effort_for(q->choices->effort) : 0};
    ql_nodes order = ql_schedule(arena, &dag, &options);
    int64_t peak = ql_order_peak(arena, &dag, order, NULL);
    ql_order_traffic traffic =
        ql_order_simulate(arena, &dag, order, options.capacity ? options.capacity : INT64_MAX, options.eviction);

    struct {
        quarkloom_schedule schedule;
        size_t order[];
    } *block = malloc(sizeof *block + order.count * sizeof *block->order);
    if (!block)
        return ql_fail(err, QL_ERR_MEMORY, "out of host memory");
    for (size_t step = 0; step < order.count; step++)
        block->order[step] = order.items[step];
    block->schedule = (quarkloom_schedule){
        order.count, block->order, peak, traffic.peak_bytes, traffic.evictions, traffic.transfers, traffic.bytes_moved};
    *q->schedule = &block->schedule;
    return QL_OK;
}

static ql_status schedule_dag(request *q, ql_error *err)
{
    const void *bytes = q->bytes, *flops = q->flops, *first_child = q->first_child, *schedule = q->schedule;
    QL_REQUIRE(bytes, err);
    QL_REQUIRE(flops, err);
    QL_REQUIRE(first_child, err);
    QL_REQUIRE(schedule, err);
    ql_arena *arena = ql_arena_create();
    if (!arena)
        return ql_fail(err, QL_ERR_MEMORY, "out of host memory");
    ql_status status = ql_arena_run(arena, find_schedule, q, err);
    ql_arena_destroy(arena);
    return status;
}

quarkloom_status quarkloom_schedule_dag(size_t node_count, const int64_t *bytes, const double *flops,
                                        const size_t *first_child, const size_t *children,
                                        const quarkloom_options *options, quarkloom_schedule **schedule,
                                        quarkloom_error *error)
{
    if (schedule)
        *schedule = NULL;
    request q = {node_count, bytes, flops, first_child, children, &ql_options_or_defaults(options)->choices, schedule};
    ql_public_call call;
    ql_status status = ql_call_begin(&call);
    if (status == QL_OK)
        status = schedule_dag(&q, &call.err);
    return ql_call_end(&call, status, error);
}

void quarkloom_schedule_destroy(quarkloom_schedule *schedule)
{
    free(schedule);
}
