/* Orders of a DAG's contractions.
 *
 * An order lists every node but the leaves once, children first. It depends on nothing but the DAG and the options.
 * Functions that take an arena must be called under ql_arena_run; the arena owns the result, and keeps nothing else.
 * Threads with arenas of their own may schedule at the same time. */
#ifndef QL_SCHEDULE_SCHEDULE_H
#define QL_SCHEDULE_SCHEDULE_H

#include "schedule/order/options.h"

ql_nodes ql_schedule(ql_arena *arena, const ql_dag *dag, const ql_schedule_options *options);

#endif
