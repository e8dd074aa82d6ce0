/* A program as tasks and edges. Any order that follows the edges is correct and cannot deadlock: a task waits for the
 * tensors that it uses, and for the release of the earlier occupants of its addresses. Transfers form one chain.
 *
 * Ownership and threading are those of memory/program.h. */
#ifndef QL_MEMORY_PRECEDENCE_H
#define QL_MEMORY_PRECEDENCE_H

#include "memory/program.h"

typedef struct ql_edge {
    uint32_t before, after;
} ql_edge;

typedef struct ql_precedence {
    /* Task i does the actions from first_action[i] up to first_action[i + 1], which are all steps or all transfers. */
    const uint32_t *first_action;
    uint32_t task_count;
    uint32_t release_count; /* These do nothing but join edges, and are numbered after the tasks. */
    const ql_edge *edges;
    size_t edge_count;
} ql_precedence;

/* Adjacent actions share a task while it stays within these. All zero gives each action its own. */
typedef struct ql_grain {
    double step_seconds;
    int64_t transfer_bytes;
    uint32_t actions;
} ql_grain;

ql_precedence ql_precedence_of(ql_arena *arena, const ql_program *program, ql_grain grain);

/* One more than the number of the latest task of each kind that a task must follow directly, or 0. */
typedef struct ql_latest {
    uint32_t step, transfer;
} ql_latest;

const ql_latest *ql_latest_before(ql_arena *arena, const ql_program *program,
                                  const ql_precedence *order); /* By task. */

/* Moves transfers ahead of the steps that they do not wait for, so that up to `most_steps` steps follow each other. */
void ql_gather_steps(ql_arena *arena, ql_program *program, uint32_t most_steps);

#endif
