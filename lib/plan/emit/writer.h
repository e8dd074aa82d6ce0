/* Writes expressions of the graph as nodes and terms of a plan, with strides in place of axes.
 * `arena` owns the plan's arrays, and the graph's arena the rest. Threading is the catalog's. */
#ifndef QL_PLAN_EMIT_WRITER_H
#define QL_PLAN_EMIT_WRITER_H

#include "plan/emit/usage.h"

typedef struct ql_plan_writer {
    ql_arena *arena;
    const ql_graph *graph;
    const ql_expression_usage *usage;
    const uint32_t *layouts;
    double footprint;  /* The elements that a node may take with its operands. */
    uint32_t *node_of; /* For each expression that has been written. */

    QL_VEC(ql_node) nodes;
    QL_VEC(const char *) names;
    QL_VEC(ql_term) terms;
    QL_VEC(ql_loop) loops;
    QL_VEC(ql_complex) constants;
    ql_ids leaf_keys;

    ql_interner nests;  /* Lists of loops, */
    ql_ids nest_starts; /* and where each is in `loops`. */
    ql_uses pending, flat;
} ql_plan_writer;

/* Writes an expression that the device keeps. Its operands must have been written. */
void ql_write_expression(ql_plan_writer *writer, uint32_t expression);

/* Writes a root that fills the slots from `slot` with a use, row-major, and returns how many those are. */
int64_t ql_write_root(ql_plan_writer *writer, ql_use use, int64_t slot);

/* Adds a tensor's keys to the plan, and returns the position of the first. */
uint32_t ql_write_keys(ql_plan_writer *writer, const ql_tensor *tensor);

#endif
