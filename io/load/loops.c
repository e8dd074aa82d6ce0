/* The diagrams are planned, so whatever the planner can cancel counts: isospin, and the declared symmetries too. */
#include "io/load/loops.h"

#include "plan/planner.h"
#include "wick/wick.h"

static ql_status refuse(const ql_job *job, const ql_tensor *loop, ql_error *err)
{
    const ql_symbol *current = &job->symbols[loop->entry];
    return ql_fail_at(err, current->place,
                      "the current `%s` can pair with itself, and those disconnected diagrams do not cancel. Add "
                      "`loop: L` to have them, where L is Tr[Gamma M^-1(x,x)] with the current's keys, or `loop: none` "
                      "to leave them out",
                      current->name);
}

static ql_status check(ql_arena *arena, const ql_job *job, const ql_source *source, ql_error *err)
{
    ql_expansion expansion;
    ql_plan plan;
    ql_plan_summary summary = {0};
    ql_status status = ql_wick_open_loops(arena, job, source, &expansion, err);
    if (status != QL_OK && !expansion.lacks_data)
        return status;
    const ql_diagrams *diagrams = &expansion.diagrams;
    if (!expansion.lacks_data) /* Without shapes, nothing can be shown to cancel. */
        QL_TRY(ql_plan_create(arena, diagrams, &(ql_plan_options){0}, &plan, &summary, err));
    for (size_t id = 0; id < diagrams->tensor_count; id++)
        if (diagrams->tensors[id].kind == QL_TENSOR_OPEN_LOOP && (!summary.is_leaf || summary.is_leaf[id]))
            return refuse(job, &diagrams->tensors[id], err);
    return status;
}

ql_status ql_check_open_loops(const ql_job *job, const ql_source *source, ql_error *err)
{
    ql_arena *arena = ql_arena_create();
    if (!arena)
        return ql_fail(err, QL_ERR_MEMORY, "out of host memory");
    ql_status status = check(arena, job, source, err);
    ql_arena_destroy(arena);
    return status;
}
