/* What trees share, as the partitioner sees it: a hypergraph whose vertices are the trees and whose nets are a tree
 * index's groups. A part pays for a net once if it has any of the net's trees.
 *
 * Call these under ql_arena_run. The arena owns the results and keeps the scratch data. */
#ifndef QL_SCHEDULE_PARTITION_HYPERGRAPH_H
#define QL_SCHEDULE_PARTITION_HYPERGRAPH_H

#include "schedule/order/tree_index.h"

enum { QL_MOMENTS = 16 }; /* Of an order, at which memory is counted. */

typedef struct ql_burden {
    double flops;             /* As a share of the DAG's. */
    float memory[QL_MOMENTS]; /* As a share of the order's peak. */
} ql_burden;

typedef struct ql_hypergraph {
    ql_tree_index tree_index;
    const ql_burden *burden_of; /* Each group's. Common nodes are left out, since most parts will need them. */
} ql_hypergraph;

ql_hypergraph ql_hypergraph_create(ql_arena *arena, const ql_dag *dag, ql_nodes order, int64_t max_work);

/* A part for each tree. */
typedef struct ql_tree_split {
    double score; /* The lower the better: the logarithms of the most flops and, with less weight, the most memory. */
    uint32_t part_count;
    uint32_t *part_of;
} ql_tree_split;

/* Cuts the roots, as `order` has them, into the consecutive runs whose busiest has the fewest flops. Sets no score. */
ql_tree_split ql_split_runs(ql_arena *arena, const ql_hypergraph *sharing, ql_nodes order, uint32_t part_count);

typedef struct ql_refinement {
    int squarings;    /* The busiest part's flops are smoothed to their norm of power 2^squarings. */
    double hot, cold; /* The temperature falls between these, in flops of a typical net. */
    int64_t steps;
    uint64_t seed;
} ql_refinement;

/* Improves the split by simulated annealing, never makes it worse, and sets its score. */
void ql_split_refine(ql_arena *arena, const ql_hypergraph *sharing, ql_tree_split *split,
                     const ql_refinement *refinement);

#endif
