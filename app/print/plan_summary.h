/* What `plan` prints on standard output. Call it under ql_arena_run. */
#ifndef QL_APP_PRINT_PLAN_SUMMARY_H
#define QL_APP_PRINT_PLAN_SUMMARY_H

#include "run/run.h"
#include "wick/wick.h"

typedef struct ql_explanation {
    const ql_expansion *expansion;
    ql_plan plan;
    ql_plan_summary summary;
    ql_split split;
    ql_machine rates;
    ql_outcome forecast;
    bool rough;                /* As ql_forecast says. */
    const char *budget_origin; /* Or NULL. */
} ql_explanation;

void ql_explain(ql_arena *arena, const ql_explanation *explanation);

#endif
