/* Our own scheduler. Call it under ql_arena_run; the arena keeps its scratch data with its result. */
#ifndef QL_SCHEDULE_SEARCH_AUTO_H
#define QL_SCHEDULE_SEARCH_AUTO_H

#include "schedule/order/options.h"

ql_nodes ql_auto_order(ql_arena *arena, const ql_dag *dag, const ql_schedule_options *options);

#endif
