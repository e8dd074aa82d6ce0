/* Tells whether two plans fill the same slots with the same numbers. No state. */
#ifndef QL_IR_PLAN_HASH_H
#define QL_IR_PLAN_HASH_H

#include "ir/plan.h"

/* Of the nodes and all that they refer to. It is the same in every process. */
uint64_t ql_plan_hash(const ql_plan *plan);

#endif
