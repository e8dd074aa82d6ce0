/* How a job is shared among ranks: its trees are cut into parts, its pairs into blocks, and each rank starts with one
 * part for one block. Splitting by pairs repeats only hoisted work, but needs many pairs. Splitting by trees repeats
 * the intermediates that parts share, and needs less memory on each rank.
 *
 * The arena, under whose ql_arena_run it must be made, owns a split. It depends on nothing but the arguments. */
#ifndef QL_DISTRIBUTE_SPLIT_H
#define QL_DISTRIBUTE_SPLIT_H

#include "distribute/cost.h"
#include "plan/planner.h"

typedef enum ql_split_kind { QL_SPLIT_AUTO, QL_SPLIT_PAIRS, QL_SPLIT_TREES } ql_split_kind;

typedef struct ql_split_wish {
    ql_split_kind kind;
    int parts; /* If not 0, this many whatever the kind. With more parts than ranks, each rank takes several. */
} ql_split_wish;

/* Some trees, and all the pairs that need them. */
typedef struct ql_costed_part {
    ql_part part;
    double first_work; /* What a rank pays once on taking this part up. */
    double pair_work;  /* What it then pays for a pair, on average. */
    size_t pass;       /* Whose plan it is a part of. */
} ql_costed_part;

/* Consecutive pairs of a part. */
typedef struct ql_unit {
    size_t part, first, count;
} ql_unit;

/* What a rank does unless it turns out slow or fast. */
typedef struct ql_rank_pairs {
    int rank;
    ql_unit pairs;
} ql_rank_pairs;

typedef struct ql_split {
    const ql_costed_part *parts;
    const ql_rank_pairs *stretches; /* By part. They cover each pair of each part once. */
    size_t part_count, stretch_count;
    int tree_parts, blocks;
    double work,
        spill_work; /* Of the busiest rank: with ample memory, and what the budget adds where that was weighed. */
    ql_compile_options compile; /* For all parts. */
    const ql_plan *plans;       /* For each pass. */
} ql_split;

/* The work that is left. A run that resumes may find pairs that lack only some of their trees. */
typedef struct ql_backlog {
    ql_pairs untouched;
    const ql_part *remnants;
    size_t remnant_count;
} ql_backlog;

typedef struct ql_split_options {
    ql_split_wish wish;
    int ranks;
    ql_compile_options compile;
    bool weighs_spill; /* Even where no choice depends on it. */
} ql_split_options;

/* The plan for a rank with these options. Call it under ql_arena_run. */
ql_status ql_plan_within(ql_arena *arena, const ql_diagrams *diagrams, const ql_compile_options *options, ql_plan *plan,
                         ql_plan_summary *summary, ql_error *err);

/* With a NULL backlog, all the work is left. The split points to `plan`. */
ql_status ql_split_create(ql_arena *arena, const ql_plan *plan, const ql_backlog *backlog,
                          const ql_split_options *options, ql_split *split, ql_error *err);

/* The same for the passes of a job, each with its plan and its backlog. A rank takes its parts of them in turn. */
ql_status ql_split_passes(ql_arena *arena, const ql_plan *plans, const ql_backlog *backlogs, size_t count,
                          const ql_split_options *options, ql_split *split, ql_error *err);

static inline ql_pairs ql_unit_pairs(const ql_costed_part *parts, ql_unit unit)
{
    return (ql_pairs){parts[unit.part].part.pairs.items + unit.first, unit.count};
}

#endif
