/* The inside of a compiled part, and the stages that make it. Call them under ql_arena_run; that arena owns the
 * results. */
#ifndef QL_COMPILE_BUDGET_SEARCH_H
#define QL_COMPILE_BUDGET_SEARCH_H

#include "compile/reuse.h"
#include "lower/lower.h"
#include "memory/program.h"

/* What every stage is given. */
typedef struct ql_compile_input {
    const ql_plan *plan;
    ql_nodes roots;
    ql_pairs pairs;
    const ql_reuse_schedule *reuse;
    ql_compile_options options;
    ql_machine machine;
    int64_t ring_limit; /* The part of `host_memory` that is set aside for feeding a device. */
} ql_compile_input;

static inline int64_t ql_node_bytes(const ql_compile_input *input, uint32_t node)
{
    return input->plan->nodes[node].elements * (int64_t)ql_element_bytes(input->options.precision);
}

int64_t ql_ring_limit(const ql_compile_input *input);

static inline int64_t ql_host_tier_limit(const ql_compile_input *input)
{
    return QL_MAX(input->options.host_memory - input->ring_limit, 0);
}

/* Which phase computes what, and what it keeps for others. */
typedef struct ql_hoisting {
    ql_dependence phase_of[QL_PHASES]; /* Work that would run as often as another phase's joins that phase. */
    uint32_t buffers[QL_PHASES];
    int64_t runs[QL_PHASES];
    int64_t buffer_bytes[QL_PHASES];
    bool repeats_times; /* It fits because it has too few buffers to compute each time only once. */
    struct ql_hoisted_node {
        uint8_t phases;     /* A bit for each phase that computes or reads it. */
        uint8_t users;      /* A bit for each other phase that takes it from there. If there is one, it is kept. */
        uint32_t use_count; /* In those. */
    } * nodes;
} ql_hoisting;

/* The part of the budget that what is kept may take without crowding the working space. */
static inline int64_t ql_room_to_keep(const ql_compile_options *options)
{
    return options->memory ? options->memory / 3 * 2 : INT64_MAX;
}

/* With `room` bytes of the pool to keep tensors in. What does not fit is computed again where that is cheaper: for
 * each pair, or for each time that has lost its buffer. */
ql_hoisting ql_hoist(ql_arena *arena, const ql_compile_input *input, int64_t room);

double ql_kept_bytes(const ql_hoisting *hoisting); /* On all buffers. */

/* Where a root or a kept tensor lies: at address + stride times the present buffer of its phase. */
typedef struct ql_home {
    ql_tier tier;
    ql_dependence phase;
    int64_t address, stride;
} ql_home;

typedef struct ql_persistent_memory {
    const ql_home *homes; /* By node. */
    /* The pool begins with the roots, phase by phase; those of one phase lie side by side in ascending order. */
    ql_nodes roots[QL_PHASES];
    int64_t first_result[QL_PHASES + 1];
    int64_t bytes[QL_TIER_COUNT]; /* Programs' addresses count from here. */
} ql_persistent_memory;

/* Gives the pool's `room` to the tensors that gain most by it. */
ql_persistent_memory ql_place_persistent(ql_arena *arena, const ql_compile_input *input, const ql_hoisting *hoisting,
                                         int64_t room);

enum { QL_LONGEST_STRETCH = 256 }; /* Of the steps that a device with memory of its own is given at once. */

typedef struct ql_phase {
    ql_nodes order;
    ql_steps steps;
    const uint32_t *node_of; /* For each tensor of the program; QL_NONE for work space. */
    ql_memory_workload workload;
    ql_program program;
} ql_phase;

typedef struct ql_phase_limits {
    int64_t capacity;    /* The working space, or INT64_MAX. */
    double search_share; /* Of one run's time, so that the search for an order does not grow with the pairs. */
} ql_phase_limits;

/* Schedules and lowers a phase, and leaves its program empty. */
ql_status ql_compile_phase(ql_arena *arena, const ql_compile_input *input, const ql_hoisting *hoisting,
                           const ql_persistent_memory *persistent, ql_dependence which, ql_phase_limits limits,
                           ql_phase *phase, ql_error *err);

int64_t ql_step_contractions(const ql_step *step);

typedef struct ql_candidate {
    ql_compile_input input; /* The one given, or the same with its plan fused or in stripes. */
    ql_hoisting hoisting;
    ql_persistent_memory persistent;
    ql_phase phases[QL_PHASES];
    int64_t bytes[QL_TIER_COUNT]; /* Of each tier, homes included. */
    int64_t read_ahead_bytes;     /* Host memory for the leaves of later pairs. */
    ql_address mirror;            /* Of as much in a pool that is not host memory, or QL_NOWHERE. */
    int64_t peak_bytes;
    double seconds, transfer_seconds; /* Estimates for all pairs. The first includes the second. */
    bool evicts;
} ql_candidate;

/* Fails, and names the smallest budget that would do, if the budget is too small. */
ql_status ql_candidate_create(ql_arena *arena, const ql_compile_input *input, ql_candidate *candidate, ql_error *err);
ql_status ql_candidate_smallest_budget(ql_arena *arena, ql_compile_input input, int64_t *bytes, ql_error *err);

/* The model peak of the phases' orders, one after another. */
ql_status ql_model_peak(ql_arena *arena, const ql_candidate *candidate, int64_t *peak, ql_error *err);

struct ql_compiled {
    ql_arena *arena;
    ql_reuse_schedule reuse;
    ql_candidate candidate;
    int64_t model_peak_bytes;
};

/* The figures that do not grow with the work done. */
ql_figures ql_compiled_sizes(const ql_compiled *compiled);

/* The stored leaf that an action reads, or QL_NONE. */
uint32_t ql_stored_leaf_of(const ql_plan *plan, const ql_phase *phase, const ql_action *action);

#endif
