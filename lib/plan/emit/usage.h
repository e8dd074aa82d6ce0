/* Where each expression of the final graph is computed: on the host, as a node of the plan, or as terms of the sum
 * that uses it. The arena owns the result. Threading is the catalog's. */
#ifndef QL_PLAN_EMIT_USAGE_H
#define QL_PLAN_EMIT_USAGE_H

#include "plan/algebra/rebuild.h"

typedef struct ql_expression_usage {
    bool on_host;    /* The host needs this scalar, */
    bool is_root;    /* and cannot work it out from other scalars. */
    bool on_device;  /* The device needs it, */
    bool is_inlined; /* but only as terms of its users. */
} ql_expression_usage;

/* One for each node of the graph. */
ql_expression_usage *ql_find_usage(ql_arena *arena, const ql_graph *graph, ql_outputs outputs);

#endif
