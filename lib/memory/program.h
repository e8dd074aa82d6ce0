/* The memory manager: steps and a capacity in, a program of transfers and steps with addresses out. It walks the steps
 * ahead of time and touches no data. docs/internals/memory.md explains its choices.
 *
 * Deterministic, and without shared state. Call it under ql_arena_run; that arena owns the program, which also points
 * into the workload. */
#ifndef QL_MEMORY_PROGRAM_H
#define QL_MEMORY_PROGRAM_H

#include "ir/machine.h"
#include "ir/step.h"
#include "schedule/order/options.h"

typedef enum ql_tier { QL_TIER_NONE, QL_TIER_POOL, QL_TIER_HOST, QL_TIER_SCRATCH, QL_TIER_COUNT } ql_tier;

typedef struct ql_managed_tensor {
    int64_t bytes;
    bool is_leaf; /* It can be read from the input at any time. */
    /* Where the caller keeps it from one program to another, if it does. A home in the pool lies outside the capacity,
     * and the tensor is used right there. */
    ql_tier home;
    bool delivered; /* This program fills the home. Otherwise an earlier one has. */
} ql_managed_tensor;

typedef enum ql_access { QL_ACCESS_READ, QL_ACCESS_CREATE, QL_ACCESS_UPDATE } ql_access;

typedef struct ql_tensor_use {
    uint32_t tensor;
    ql_access access;
} ql_tensor_use;

/* A step as the manager sees it. It uses a tensor once. Work space is a tensor that it creates and nothing reads. */
typedef struct ql_demand {
    const ql_tensor_use *uses;
    uint32_t use_count;
    uint32_t step;  /* The caller's number for it. */
    double seconds; /* An estimate. */
} ql_demand;

typedef struct ql_memory_workload {
    const ql_managed_tensor *tensors;
    const ql_demand *demands;
    uint32_t tensor_count, demand_count;
} ql_memory_workload;

typedef struct ql_memory_options {
    int64_t capacity;      /* Of the pool. INT64_MAX for no limit. */
    int64_t host_capacity; /* Of the tier between the pool and the scratch file, or 0 if there is none. */
    ql_eviction eviction;
    ql_machine machine;
} ql_memory_options;

typedef enum ql_action_kind {
    QL_ACTION_STEP,
    QL_ACTION_READ,  /* From the input into the pool, the host tier or both. */
    QL_ACTION_LOAD,  /* From a lower tier into the pool. */
    QL_ACTION_STORE, /* From the pool into a lower tier. */
} ql_action_kind;

enum { QL_AT_HOME = -1, QL_NOWHERE = -2 }; /* In place of an address. */

typedef struct ql_action {
    ql_action_kind kind;
    uint32_t evictions; /* How many tensors were put out since the action before. */

    const ql_demand *demand;     /* A step, */
    const ql_address *addresses; /* with an address for each of its uses. */

    uint32_t tensor; /* A transfer, */
    ql_address address;
    ql_tier tier; /* and its other end: none for a plain read. */
    int64_t offset;
} ql_action;

/* Correct in the order given, and in any other that memory/precedence.h allows. */
typedef struct ql_program {
    const ql_managed_tensor *tensors;
    ql_action *actions;
    uint32_t tensor_count, action_count;
    int64_t bytes[QL_TIER_COUNT]; /* How far its addresses reach in each tier. Homes are not counted. */
    int64_t evictions, transfers, bytes_moved;
    double seconds; /* An estimate for all actions, one after another. */
} ql_program;

/* Whether an action moves a tensor into or out of the pool. */
static inline bool ql_action_is_transfer(const ql_action *action)
{
    return action->kind != QL_ACTION_STEP && action->address != QL_NOWHERE;
}

/* The tensors of the largest step. Any capacity from there up works, and none below. */
int64_t ql_smallest_capacity(const ql_memory_workload *workload);

ql_program ql_program_create(ql_arena *arena, const ql_memory_workload *workload, const ql_memory_options *options);

#endif
