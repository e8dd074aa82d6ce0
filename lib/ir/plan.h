/* The plan: one DAG of contractions and sums that serves every (source, separation) pair.
 *
 * A device computes the nodes. Each root fills slots of its own, and the host then assembles a pair's slots into its
 * correlator values. A plan is flat arrays that refer to each other by position, so it can be sent as it is.
 * The arena that it was made in owns it. Read-only once made, so threads may share it. */
#ifndef QL_IR_PLAN_H
#define QL_IR_PLAN_H

#include "ir/key.h"
#include "ir/shape.h"

enum { QL_MAX_LOOPS = 48 };

/* One index of a term, with its strides in elements. No stride is negative, and no length is 1.
 * A loop with out = 0 is summed. One with a = 0 or b = 0 belongs to the other operand alone. */
typedef struct ql_loop {
    int64_t length, out, a, b;
} ql_loop;

/* A use of a node, which the loops may permute, slice or run along a diagonal of. */
typedef struct ql_operand {
    uint32_t node;
    bool conjugated;
    int64_t offset;
} ql_operand;

/* Over all loops: out[offset + ...] += coefficient a[...] b[...].
 *
 * With b.node = QL_NONE it adds a scaled copy of `a`, and has no summed loop. In a product every summed loop runs over
 * both operands. A term may cover only part of its node: a gamma matrix is four such copies. */
typedef struct ql_term {
    ql_complex coefficient;
    ql_operand a, b;
    int64_t offset;
    uint32_t first_loop, loop_count; /* Terms with equal loops have the same first_loop. */
    bool overwrites;                 /* It is the first to touch its elements: = in place of +=. */
} ql_term;

typedef enum ql_node_kind {
    QL_NODE_STORED,   /* A leaf, read from the source. */
    QL_NODE_CONSTANT, /* A leaf, whose numbers are in the plan. */
    QL_NODE_SIGN,     /* A leaf of one element: the product of the boundary signs of its keys, times 2^falloff. */
    QL_NODE_COMPUTED  /* `base`, if it has one, plus its terms in order. */
} ql_node_kind;

/* Children come before their parents, and every node that is not a root has a parent. */
typedef struct ql_node {
    ql_node_kind kind;
    ql_dependence dependence;
    int64_t elements;
    /* Its range of `leaf_keys` (stored, sign), `constants` (constant) or `terms` (computed). */
    uint32_t first, count;
    uint32_t entry; /* Stored. */
    /* A long sum is a chain: this node takes over the memory of `base` and adds to it in place. A base is a computed
     * node with the same dependence and no other use. Without one (QL_NONE), overwriting terms cover the node. */
    uint32_t base;
    int64_t slot; /* A root, which is computed and has no parent, fills `elements` slots from here. Otherwise -1. */
    /* A device holds a stored leaf or a root divided by 2^(shift + falloff[pair]); see leaves/rescale.h. */
    int32_t shift;
    uint32_t falloff; /* Its table in `falloffs`, counted from 1; or 0 for none. */
} ql_node;

/* Arithmetic on scalars, which the host does. Numbers are kept in registers, of which the first are the slots.
 * registers[to] += coefficient registers[a] registers[b]; an operand of QL_NONE is 1. */
typedef struct ql_scalar_step {
    ql_complex coefficient;
    uint32_t to, a, b;
    bool conjugate_a, conjugate_b;
} ql_scalar_step;

/* A register that holds the product of the boundary signs of a range of `leaf_keys`. */
typedef struct ql_scalar_sign {
    uint32_t to, first, count;
} ql_scalar_sign;

/* values[offset + i] += registers[from + i] for i < count. */
typedef struct ql_delivery {
    int64_t offset, from, count;
} ql_delivery;

typedef struct ql_plan {
    ql_times times;
    const ql_key *keys;
    const uint32_t *leaf_keys;
    const ql_complex *constants;
    const ql_loop *loops;
    const ql_term *terms;
    const ql_node *nodes;
    const float *falloffs; /* Tables with an integer for each pair, or -INFINITY where the node is zero. */
    size_t key_count, leaf_key_count, constant_count, loop_count, term_count, node_count, falloff_count;

    const uint32_t *scaled_roots; /* Those with a shift or a falloff. */
    const ql_scalar_sign *signs;
    const ql_scalar_step *scalar_steps;
    const ql_delivery *deliveries;
    size_t scaled_root_count, sign_count, scalar_step_count, delivery_count;
    int64_t slot_count, register_count, value_count; /* For one pair. */
} ql_plan;

/* What running a plan does not need to know. */
typedef struct ql_plan_summary {
    int64_t diagrams; /* For one pair, after merging. */
    int64_t families;
    double unshared_flops;         /* For one pair, if each diagram were contracted by itself along the same tree. */
    const char *const *node_names; /* Of the leaves; NULL for a computed node. */
    const bool *is_leaf; /* For each tensor of the diagrams: the device gets it. Not if its diagrams cancel. */
    size_t tensor_count;
} ql_plan_summary;

/* 8 for each complex multiply-add. A plain copy (overwriting, with a coefficient of 1) has none. */
double ql_term_flops(const ql_term *term, const ql_loop *loops);
double ql_node_flops(const ql_plan *plan, uint32_t node);

/* All three are for the pair of that number. */
double ql_plan_falloff(const ql_plan *plan, const ql_node *node, size_t pair);
int ql_plan_exponent(const ql_plan *plan, const ql_node *node, size_t pair); /* With its shift; 0 where it is zero. */
int ql_plan_sign(const ql_plan *plan, uint32_t first_key, uint32_t key_count, size_t pair); /* Of `leaf_keys`. */

/* Turns the slots of the pair of that number into its `value_count` correlator values, always in the same order of
 * operations. `registers` has room for `register_count` numbers and begins with the slots, which it changes. */
void ql_plan_assemble(const ql_plan *plan, size_t pair, ql_complex *registers, ql_complex *values);

#endif
