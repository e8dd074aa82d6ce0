/* Recomputation, as a rewriting of the steps: the step that made a spilled tensor is repeated before each step that
 * had to load it. The old value is then dead at its eviction, and is never written. */
#include "memory/passes.h"

typedef struct history {
    uint32_t last_write, last_read; /* Steps. */
    uint32_t writes;
    uint32_t loads, last_reload; /* The latter is the last step that needed one. */
    bool is_loaded;              /* And not used since. */
    bool is_repeated;
} history;

typedef struct reload {
    uint32_t step, tensor;
} reload;

typedef struct recomputation {
    const ql_memory_workload *workload;
    history *tensors;
    QL_VEC(reload) reloads; /* In the order of their steps. */
} recomputation;

static void note_use(ql_arena *arena, recomputation *s, uint32_t step, ql_tensor_use use)
{
    history *tensor = &s->tensors[use.tensor];
    if (use.access != QL_ACCESS_CREATE)
        tensor->last_read = step;
    if (use.access != QL_ACCESS_READ) {
        tensor->last_write = step;
        tensor->writes++;
    }
    if (tensor->is_loaded) {
        tensor->is_loaded = false;
        tensor->loads++;
        tensor->last_reload = step;
        QL_PUSH(arena, &s->reloads, (reload){step, use.tensor});
    }
}

/* What one more run of the step that made `tensor` costs, if its operands have to be fetched. Negative if it would
 * change another tensor, or keep one alive for longer. */
static double repeat_seconds(const recomputation *s, uint32_t tensor, const ql_machine *machine)
{
    uint32_t step = s->tensors[tensor].last_write;
    const ql_demand *demand = &s->workload->demands[step];
    double seconds = demand->seconds;
    for (const ql_tensor_use *use = demand->uses; use < demand->uses + demand->use_count; use++) {
        const ql_managed_tensor *other = &s->workload->tensors[use->tensor];
        const history *past = &s->tensors[use->tensor];
        if (use->tensor == tensor)
            continue;
        if (use->access != QL_ACCESS_READ) {
            if (use->access == QL_ACCESS_UPDATE || past->last_read > step || other->home != QL_TIER_NONE)
                return -1;
            continue;
        }
        bool lasts = other->is_leaf || other->home != QL_TIER_NONE || past->last_read >= s->tensors[tensor].last_reload;
        if (!lasts || past->last_write > step)
            return -1;
        if (other->home != QL_TIER_POOL)
            seconds += ql_load_seconds(machine, other->bytes);
    }
    return seconds;
}

static bool is_worth_repeating(const recomputation *s, uint32_t tensor, const ql_machine *machine)
{
    const history *past = &s->tensors[tensor];
    const ql_managed_tensor *made = &s->workload->tensors[tensor];
    if (past->loads == 0 || past->writes != 1 || made->home != QL_TIER_NONE)
        return false;
    double repeat = repeat_seconds(s, tensor, machine);
    double move = ql_store_seconds(machine, made->bytes) / past->loads + ql_load_seconds(machine, made->bytes);
    return repeat >= 0 && repeat < move;
}

bool ql_add_recomputation(ql_arena *arena, const ql_memory_workload *workload, const ql_program *program,
                          const ql_machine *machine, ql_memory_workload *out)
{
    ql_arena *work = ql_arena_child(arena);
    recomputation s = {.workload = workload, .tensors = QL_NEW(work, history, workload->tensor_count)};
    for (uint32_t i = 0; i < program->action_count; i++) {
        const ql_action *action = &program->actions[i];
        if (action->kind == QL_ACTION_LOAD)
            s.tensors[action->tensor].is_loaded = true;
        for (uint32_t k = 0; action->kind == QL_ACTION_STEP && k < action->demand->use_count; k++)
            note_use(work, &s, (uint32_t)(action->demand - workload->demands), action->demand->uses[k]);
    }
    for (uint32_t i = 0; i < workload->tensor_count; i++)
        s.tensors[i].is_repeated = is_worth_repeating(&s, i, machine);

    QL_VEC(ql_demand) demands = {0};
    size_t next = 0;
    for (uint32_t step = 0; step < workload->demand_count; step++) {
        for (; next < s.reloads.count && s.reloads.items[next].step == step; next++) {
            const history *tensor = &s.tensors[s.reloads.items[next].tensor];
            if (tensor->is_repeated)
                QL_PUSH(arena, &demands, workload->demands[tensor->last_write]);
        }
        QL_PUSH(arena, &demands, workload->demands[step]);
    }
    ql_arena_destroy(work);
    *out = (ql_memory_workload){workload->tensors, demands.items, workload->tensor_count, (uint32_t)demands.count};
    return demands.count > workload->demand_count;
}
