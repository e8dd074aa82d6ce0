/* A step: the work that a device is given at once. It holds no address, so it can run on other tensors each time.
 * The arena that it was lowered in owns it, and it points into its plan. Read-only, so threads may share it. */
#ifndef QL_IR_STEP_H
#define QL_IR_STEP_H

#include "ir/plan.h"

/* A byte offset into a device's pool, and a multiple of the element size. The host never dereferences one. */
typedef int64_t ql_address;

enum { QL_ALIGNMENT = 64 }; /* Tensors at multiples of this are the fastest. */

static inline int64_t ql_aligned(int64_t bytes)
{
    return (bytes + QL_ALIGNMENT - 1) / QL_ALIGNMENT * QL_ALIGNMENT;
}

/* A term of the plan in which `out`, `term.a.node` and `term.b.node` are positions in the step's addresses. */
typedef struct ql_step_term {
    ql_term term;
    uint32_t out;
} ql_step_term;

typedef enum ql_op_kind {
    QL_OP_SUMS,    /* Scaled copies, each with loops of its own. */
    QL_OP_PRODUCTS /* Products of one size as matrices, which often share operands: see device/grid.h. */
} ql_op_kind;

/* A batch of terms, none of which reads a tensor that one of them writes. The terms of one output are adjacent.
 * The additions may come in any fixed order, but an overwriting term goes before the others on its elements. */
typedef struct ql_op {
    ql_op_kind kind;
    const ql_step_term *terms;
    size_t term_count;
} ql_op;

/* With a `base`, which an earlier step made, the node takes over that node's memory and adds to it in place.
 * Links of a chain that lie wholly within the step are not listed, so `base` need not be the node's own. */
typedef struct ql_step_output {
    uint32_t node, base;
} ql_step_output;

/* A step runs on ql_step_address_count addresses: its inputs', its outputs', and last its work space's.
 * A node is listed once. A later op may read an output, so some outputs have no use beyond the step. */
typedef struct ql_step {
    const uint32_t *inputs; /* Nodes that are only read. */
    const ql_step_output *outputs;
    const ql_op *ops; /* In order. */
    size_t input_count, output_count, op_count;
    const ql_loop *loops; /* The plan's. */
    int64_t work_bytes;   /* Often 0. Its contents matter neither before nor after. */
    double flops;         /* The sum of ql_term_flops. */
} ql_step;

static inline size_t ql_step_address_count(const ql_step *step)
{
    return step->input_count + step->output_count + 1;
}

#endif
