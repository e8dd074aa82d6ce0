/* Splits a DAG's trees into parts that share no tensors: each part computes every node that its roots need.
 * Ownership, threading and repeatability are those of schedule/schedule.h. */
#ifndef QL_SCHEDULE_PARTITION_PARTITION_H
#define QL_SCHEDULE_PARTITION_PARTITION_H

#include "dag/dag.h"

typedef struct ql_dag_part {
    ql_nodes roots; /* Ascending; ql_dag_restrict makes their DAG. Empty where more parts would not help. */
    double flops;   /* Repeated intermediates included. */
} ql_dag_part;

typedef struct ql_partition {
    uint32_t part_count;
    const ql_dag_part *parts;
    const uint32_t *part_of_root; /* Follows dag->roots. */
} ql_partition;

/* Lowers the busiest part's flops first, and the parts' memory second. `part_count` is at least 1. `effort` is in the
 * steps of ql_schedule_options, with 0 for as many as still pay. */
ql_partition ql_partition_trees(ql_arena *arena, const ql_dag *dag, uint32_t part_count, int64_t effort);

/* The same, from a good order of the whole DAG that is already at hand. */
ql_partition ql_partition_order(ql_arena *arena, const ql_dag *dag, ql_nodes order, uint32_t part_count,
                                int64_t effort);

#endif
