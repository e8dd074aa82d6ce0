/* A run computes its job in passes. Each is a rectangle: some correlators, or some of their rows and columns, at some
 * sources and separations. Each is contracted and planned as a job of its own.
 *
 * Most jobs are one pass. Correlators with separations of their own have one for each list of separations, and a run
 * that extends an output has those that cover what the output lacks.
 *
 * Call what takes an arena under ql_arena_run. The arena owns the result, which points into the job. */
#ifndef QL_PASSES_PASSES_H
#define QL_PASSES_PASSES_H

#include "formula/job.h"

/* Positions along an axis, ascending. With NULL items they are all, from 0 to count - 1. */
typedef struct ql_positions {
    const size_t *items;
    size_t count;
} ql_positions;

static inline size_t ql_position_at(ql_positions positions, size_t i)
{
    return positions.items ? positions.items[i] : i;
}

/* Some rows and columns of a request. One that is no matrix has one of each. */
typedef struct ql_submatrix {
    size_t request;
    ql_positions rows, columns;
} ql_submatrix;

typedef struct ql_pass {
    ql_positions sources;
    const int64_t *separations;
    size_t separation_count;
    const ql_submatrix *submatrices; /* In the order of the pass's values. */
    size_t submatrix_count;
} ql_pass;

typedef struct ql_passes {
    const ql_pass *items;
    size_t count;
} ql_passes;

ql_submatrix ql_whole_request(const ql_job *job, size_t request);

/* Passes while they are collected. Set the arena, and zero the rest. */
typedef struct ql_pass_list {
    ql_arena *arena;
    ql_interner rectangles; /* The sources and separations of each pass. */
    QL_VEC(ql_pass) passes;
    QL_VEC(struct ql_submatrices) members;
    QL_VEC(int64_t) key;
} ql_pass_list;

/* Adds the submatrix to the pass of these sources and these of the separations in `times`, unless something is empty.
 */
void ql_pass_list_add(ql_pass_list *list, ql_positions sources, const ql_times *times, ql_positions separations,
                      ql_submatrix submatrix);

/* Those that cover the whole job, with every request whole in one of them. */
ql_passes ql_passes_of(ql_arena *arena, const ql_job *job);

uint64_t ql_passes_hash(ql_passes passes); /* Equal for every shift of the sources. */

/* The pass's times, with the job's shift or without it. */
ql_times ql_pass_times(ql_arena *arena, const ql_job *job, const ql_pass *pass, bool shifted);

ql_job ql_pass_job(ql_arena *arena, const ql_job *job, const ql_pass *pass); /* It has a request for each submatrix. */

#endif
