/* The three schedulers of the Redstar scheduling paper, which docs/internals/scheduling.md describes.
 * Each must be called under ql_arena_run, and leaves its scratch data in the arena with its result. */
#ifndef QL_SCHEDULE_PUBLISHED_PUBLISHED_H
#define QL_SCHEDULE_PUBLISHED_PUBLISHED_H

#include "schedule/order/tree_index.h"

ql_nodes ql_sibling_order(ql_arena *arena, const ql_dag *dag);

/* These two give a sequence of roots, for ql_depth_first. They do not see the tree index's common nodes. */
ql_nodes ql_rs_gs_roots(ql_arena *arena, const ql_tree_index *tree_index);
ql_nodes ql_tree_roots(ql_arena *arena, const ql_tree_index *tree_index);

/* The Tree scheduler, one tree at a time. */
typedef struct ql_tree_scheduler ql_tree_scheduler;

ql_tree_scheduler *ql_tree_scheduler_create(ql_arena *arena, const ql_tree_index *tree_index);
uint32_t ql_tree_scheduler_next(ql_tree_scheduler *scheduler); /* Runs a tree and returns it, or QL_NONE. */

/* By how much the memory in use would fall if this tree, which has not run, ran now. */
int64_t ql_tree_scheduler_gain(const ql_tree_scheduler *scheduler, uint32_t tree);

#endif
