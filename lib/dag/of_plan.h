/* A plan as schedulers see it. Ownership and threading are those of dag/dag.h. */
#ifndef QL_DAG_OF_PLAN_H
#define QL_DAG_OF_PLAN_H

#include "dag/dag.h"
#include "ir/plan.h"

/* The DAG of one (source, separation) pair. Nodes keep their numbers. `element_bytes` is 16, or 8 in
 * single precision. */
ql_status ql_dag_of_plan(ql_arena *arena, const ql_plan *plan, int element_bytes, ql_dag *dag, ql_error *err);

#endif
