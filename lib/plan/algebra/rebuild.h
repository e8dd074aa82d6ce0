/* Copies what the outputs need into a fresh graph, in which whatever has become equal is merged.
 * Threading is the catalog's. */
#ifndef QL_PLAN_ALGEBRA_REBUILD_H
#define QL_PLAN_ALGEBRA_REBUILD_H

#include "plan/algebra/expressions.h"

typedef struct ql_outputs {
    ql_use *items;
    size_t count;
} ql_outputs;

/* Changes to the sums that a graph had when they were begun. They may use newer expressions, but make no cycle. */
typedef struct ql_edits {
    size_t node_count;
    bool *is_dropped; /* For each weight of the graph's sums. */
    ql_uses *added;   /* For each node. */
} ql_edits;

ql_edits ql_edits_begin(ql_arena *arena, const ql_graph *graph);

/* Replaces *graph, destroying its arena, and the outputs. A sum that only one other sum uses is flattened into it.
 * The terms of a sum that change less often than it does are added up apart. `edits` may be NULL. */
void ql_rebuild(ql_graph *graph, ql_outputs outputs, const ql_edits *edits);

#endif
