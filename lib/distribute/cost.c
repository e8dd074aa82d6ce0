#include "distribute/cost.h"

#include "base/hash.h"
#include "schedule/order/measure.h"

int64_t ql_sink_of(const ql_times *times, ql_pair pair)
{
    /* In this form nothing overflows. */
    return ql_modulo(ql_modulo(pair.separation, times->extent) - (times->extent - pair.source), times->extent);
}

ql_by_dependence ql_runs_for(ql_arena *arena, const ql_times *times, ql_pairs pairs)
{
    ql_arena *scratch = ql_arena_child(arena);
    ql_numbering sources = {0}, sinks = {0};
    for (size_t i = 0; i < pairs.count; i++) {
        ql_pair pair = ql_pair_at(times, pairs.items[i]);
        ql_number(scratch, &sources, (uint64_t)pair.source);
        ql_number(scratch, &sinks, (uint64_t)ql_sink_of(times, pair));
    }
    ql_by_dependence runs = {{[QL_ON_NOTHING] = pairs.count > 0,
                              [QL_ON_SOURCE] = (double)sources.keys.count,
                              [QL_ON_SINK] = (double)sinks.keys.count,
                              [QL_ON_PAIR] = (double)pairs.count}};
    ql_arena_destroy(scratch);
    return runs;
}

double ql_total_work(const ql_by_dependence *work, const ql_by_dependence *runs)
{
    double total = 0;
    for (size_t i = 0; i < QL_COUNT(work->of); i++)
        total += work->of[i] * runs->of[i];
    return total;
}

double ql_node_work(const ql_plan *plan, uint32_t node, const ql_compile_options *options)
{
    ql_machine machine = ql_machine_for(options);
    double seconds = machine.node_seconds;
    if (plan->nodes[node].kind != QL_NODE_COMPUTED)
        seconds +=
            (double)plan->nodes[node].elements * (double)ql_element_bytes(options->precision) / machine.load_bytes;
    return ql_node_flops(plan, node) + seconds * machine.flops;
}

double ql_spill_work(ql_arena *arena, const ql_dag *dag, const ql_compile_options *options)
{
    int64_t all_bytes = 0, leaf_bytes = 0;
    for (uint32_t node = 0; node < dag->node_count; node++) {
        all_bytes += dag->size[node];
        leaf_bytes += ql_dag_is_leaf(dag, node) ? dag->size[node] : 0;
    }
    if (!options->memory || all_bytes <= options->memory)
        return 0;
    ql_arena *scratch = ql_arena_child(arena);
    ql_nodes order = ql_schedule(scratch, dag, &(ql_schedule_options){.effort = 1});
    int64_t smallest = ql_min_capacity(dag), capacity = QL_MAX(options->memory, smallest);
    ql_order_traffic traffic = ql_order_simulate(scratch, dag, order, capacity, options->eviction);
    ql_arena_destroy(scratch);
    ql_machine machine = ql_machine_for(options);
    return (double)QL_MAX(traffic.bytes_moved - leaf_bytes, 0) / machine.load_bytes * machine.flops;
}

bool ql_trial_work(const ql_part *part, const ql_compile_options *options, double *work)
{
    ql_compiled *compiled;
    ql_figures figures;
    ql_error unused; /* The rank that needs this compiled part reports it. */
    bool exists = ql_compile(part, options, &compiled, &unused) == QL_OK &&
                  ql_compiled_predict(compiled, part->pairs, &figures, &unused) == QL_OK;
    ql_compiled_destroy(compiled);
    ql_machine machine = ql_machine_for(options);
    if (exists)
        *work = figures.flops + (double)figures.bytes_moved / machine.load_bytes * machine.flops;
    return exists;
}
