/* What `plan` prints on standard output. Call it under ql_arena_run. */
#ifndef QL_APP_PRINT_PLAN_SUMMARY_H
#define QL_APP_PRINT_PLAN_SUMMARY_H

#include "app/session/pipeline.h"
#include "distribute/groups.h"

enum { QL_ORIGIN_SIZE = 256 };

typedef struct ql_explanation {
    const ql_job *job;
    bool is_resized; /* Its shapes are assumed. */
    const ql_job_work *work;
    const ql_job_plan *plan;
    const ql_split *split;
    ql_machine rates;
    ql_outcome forecast;
    ql_ensemble_forecast ensemble;      /* Zero without --each. */
    bool rough;                         /* As ql_forecast says. */
    char budget_origin[QL_ORIGIN_SIZE]; /* Follows the budget. */
} ql_explanation;

void ql_explain(ql_arena *arena, const ql_explanation *explanation);

#endif
