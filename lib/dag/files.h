/* DAG, order and parts files, which docs/internals/scheduling.md describes, and Graphviz drawings.
 *
 * The caller opens and closes the streams, and checks those that were written. Results belong to the arena, under whose
 * ql_arena_run the readers must be called. One thread uses a stream at a time. */
#ifndef QL_DAG_FILES_H
#define QL_DAG_FILES_H

#include "dag/dag.h"

#include <stdio.h>

/* `path` only names the stream in errors, which give the line and the column. */
ql_status ql_dag_read(ql_arena *arena, FILE *stream, const char *path, ql_dag *dag, ql_error *err);

/* Refuses an order that lacks or repeats a contraction, or has one before its child. */
ql_status ql_dag_read_order(ql_arena *arena, FILE *stream, const char *path, const ql_dag *dag, ql_nodes *order,
                            ql_error *err);

void ql_dag_write(FILE *stream, const ql_dag *dag);
void ql_dag_write_order(FILE *stream, const ql_dag *dag, ql_nodes order);
void ql_dag_write_parts(FILE *stream, const ql_dag *dag, const uint32_t *part_of_root); /* Follows dag->roots. */
void ql_dag_write_dot(FILE *stream, const ql_dag *dag);

#endif
