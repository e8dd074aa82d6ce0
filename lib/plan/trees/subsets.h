/* The connected subsets of a small topology's vertices, and the ways to make each from two others.
 * The arena owns them and sets their threading. */
#ifndef QL_PLAN_TREES_SUBSETS_H
#define QL_PLAN_TREES_SUBSETS_H

#include "plan/families/topology.h"

typedef struct ql_subset {
    uint64_t vertices, outer; /* As bits: its vertices, and the indices that lead out of it. */
    double elements;
    ql_dependence dependence;
    uint32_t last_split; /* QL_NONE for one vertex. */
} ql_subset;

typedef struct ql_subset_split {
    uint32_t half[2], previous; /* The subset's split before this one, or QL_NONE. */
    double products;            /* Multiply-adds for one product of the halves. */
} ql_subset_split;

/* Single vertices come first, halves come before their union, and the whole topology is last. */
typedef struct ql_subsets {
    QL_VEC(ql_subset) all;
    QL_VEC(ql_subset_split) splits;
} ql_subsets;

typedef struct ql_subset_limits {
    double elements;  /* Of one subset. */
    double footprint; /* Of one with its halves. */
    size_t effort;    /* Pairs of subsets to look at. */
} ql_subset_limits;

typedef enum ql_subsets_outcome {
    QL_SUBSETS_FOUND,
    QL_SUBSETS_TOO_TIGHT, /* The whole topology cannot be made within these sizes. */
    QL_SUBSETS_TOO_MANY
} ql_subsets_outcome;

ql_subsets_outcome ql_subsets_find(ql_arena *arena, const ql_topology *topology, ql_subset_limits limits,
                                   ql_subsets *subsets);

#endif
