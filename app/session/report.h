/* The report of a run or a plan, whose keys docs/reference/command.md lists. No state. */
#ifndef QL_APP_SESSION_REPORT_H
#define QL_APP_SESSION_REPORT_H

#include "io/results/output.h"
#include "run/run.h"

#include <jansson.h>

ql_counters ql_outcome_total(const ql_outcome *outcome); /* Over all ranks. */

json_t *ql_report_json(const ql_outcome *outcome); /* The caller owns it. NULL without memory. */

/* Puts the report's numbers, counts and times into a record for /run. Call it under ql_arena_run. The record points
 * into the arena and into `report`. */
void ql_report_record(ql_arena *arena, json_t *report, ql_run_record *record);

#endif
