/* Lowering: an order of nodes in, steps out. Deterministic, and without shared state.
 *
 * Work that is bound by memory when done alone (traces, and small products that share operands) is put off until a
 * batch of it has gathered. That keeps its operands alive for longer than the order would, within a limit. */
#ifndef QL_LOWER_LOWER_H
#define QL_LOWER_LOWER_H

#include "base/arena.h"
#include "ir/step.h"

typedef struct ql_lower_options {
    ql_precision precision;
    /* The most that a step's inputs, outputs and work space may take together, each rounded up to QL_ALIGNMENT.
     * Only a step of one node can exceed it. */
    int64_t step_bytes;
    /* How much more may be alive between steps than under the order itself. With 0 the order is kept. Lowering uses
     * no more than pays, so INT64_MAX suits both limits when memory is plentiful. */
    int64_t extra_bytes;
    int64_t (*work_bytes)(const ql_step *step, ql_precision precision); /* The device's, or NULL for none. */
    /* Batches are wider. And since a GPU can do with less work space, a step of one node gets only what fits. */
    bool is_gpu;
    int64_t waiting_bytes; /* So much may be kept alive for the sake of batches, if it is more than the usual. */
} ql_lower_options;

typedef struct ql_steps {
    const ql_step *items; /* Each comes after those that make its inputs. */
    size_t count;
} ql_steps;

/* `order` lists some of the plan's computed nodes, children before parents. Any other node that they use, computed or
 * not, is an input. `arena` owns the steps, which also point into `plan`. Runs the arena itself. */
ql_status ql_lower(ql_arena *arena, const ql_plan *plan, const uint32_t *order, size_t count,
                   const ql_lower_options *options, ql_steps *out, ql_error *err);

#endif
