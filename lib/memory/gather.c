/* Moves transfers earlier, so that steps form long unbroken runs: a GPU launches each run as one CUDA graph.
 *
 *     load a, step 1, load b, step 2    ->    load a, load b, step 1, step 2
 *
 * A transfer passes only steps that it does not have to wait for. */
#include "memory/precedence.h"

#include <string.h>

/* A run stops taking transfers in at this fraction of the program's, so that later ones overlap with it. */
enum { TRANSFER_SHARE = 8 };

/* Where the run that begins with the step `first` must end. */
static uint32_t end_of_run(const ql_program *program, const ql_latest *latest, uint32_t first, uint32_t most_steps)
{
    int64_t bytes = 0;
    uint32_t end = first;
    for (uint32_t steps = 0; end < program->action_count && steps < most_steps; end++) {
        const ql_action *action = &program->actions[end];
        if (action->kind == QL_ACTION_STEP)
            steps++;
        else if (latest[end].step > first || bytes > program->bytes_moved / TRANSFER_SHARE)
            break;
        else
            bytes += program->tensors[action->tensor].bytes;
    }
    return end;
}

void ql_gather_steps(ql_arena *arena, ql_program *program, uint32_t most_steps)
{
    ql_arena *work = ql_arena_child(arena);
    ql_precedence order = ql_precedence_of(work, program, (ql_grain){0}); /* A task is an action. */
    const ql_latest *latest = ql_latest_before(work, program, &order);
    ql_action *gathered = QL_NEW(work, ql_action, program->action_count), *next = gathered;
    for (uint32_t first = 0, end; first < program->action_count; first = end) {
        end =
            program->actions[first].kind == QL_ACTION_STEP ? end_of_run(program, latest, first, most_steps) : first + 1;
        for (uint32_t i = first; i < end; i++)
            if (program->actions[i].kind != QL_ACTION_STEP)
                *next++ = program->actions[i];
        for (uint32_t i = first; i < end; i++)
            if (program->actions[i].kind == QL_ACTION_STEP)
                *next++ = program->actions[i];
    }
    if (program->action_count > 0)
        memcpy(program->actions, gathered, program->action_count * sizeof *gathered);
    ql_arena_destroy(work);
}
