/* Seeded random plans with every kind of view, and their values by plain loops. Call both under ql_arena_run. */
#ifndef QL_TESTS_RANDOM_PLAN_H
#define QL_TESTS_RANDOM_PLAN_H

#include "base/arena.h"
#include "ir/plan.h"

typedef struct plan_recipe {
    uint64_t seed;
    /* Every tensor has some of these four axes: the batch, rows, columns and depth of the products. 0 ends a list. */
    int64_t batch[3], rows[4], columns[4], depth[4];
    int operands; /* Leaves on each side. */
    int products; /* Nodes that multiply them. */
    int sums;     /* Nodes that add those up, and each other. */
    int traces;   /* Roots. */
} plan_recipe;

/* Its leaves are constants, and its nodes are in a valid order. */
ql_plan random_plan(ql_arena *arena, const plan_recipe *recipe);

/* Each node's elements. */
ql_complex **evaluate_plainly(ql_arena *arena, const ql_plan *plan);

#endif
