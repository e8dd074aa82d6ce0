#include "memory/program.h"

#include "memory/passes.h"

int64_t ql_smallest_capacity(const ql_memory_workload *workload)
{
    int64_t largest = 0;
    for (uint32_t i = 0; i < workload->demand_count; i++) {
        const ql_demand *demand = &workload->demands[i];
        int64_t bytes = 0;
        for (uint32_t k = 0; k < demand->use_count; k++) {
            const ql_managed_tensor *tensor = &workload->tensors[demand->uses[k].tensor];
            if (tensor->home != QL_TIER_POOL)
                bytes += ql_aligned(tensor->bytes);
        }
        largest = QL_MAX(largest, bytes);
    }
    return largest;
}

static ql_program with_totals(ql_program program, const ql_machine *machine)
{
    for (uint32_t i = 0; i < program.action_count; i++) {
        const ql_action *action = &program.actions[i];
        program.evictions += action->evictions;
        if (action->kind == QL_ACTION_STEP) {
            program.seconds += action->demand->seconds;
        } else if (ql_action_is_transfer(action)) {
            int64_t bytes = program.tensors[action->tensor].bytes;
            program.transfers++;
            if (!ql_add(program.bytes_moved, bytes, &program.bytes_moved))
                program.bytes_moved = INT64_MAX;
            program.seconds +=
                action->kind == QL_ACTION_STORE ? ql_store_seconds(machine, bytes) : ql_load_seconds(machine, bytes);
        }
    }
    return program;
}

ql_program ql_program_create(ql_arena *arena, const ql_memory_workload *workload, const ql_memory_options *options)
{
    ql_arena *first = ql_arena_child(arena), *second = ql_arena_child(arena), *loser = second;
    ql_program program = with_totals(ql_place_in_pool(first, workload, options), &options->machine);

    ql_memory_workload repeating;
    if (program.evictions > 0 && ql_add_recomputation(second, workload, &program, &options->machine, &repeating)) {
        ql_program rival = with_totals(ql_place_in_pool(second, &repeating, options), &options->machine);
        if (rival.seconds < program.seconds) {
            program = rival;
            loser = first;
        }
    }
    ql_arena_destroy(loser);
    ql_place_below(arena, &program, options->host_capacity);
    return program;
}
