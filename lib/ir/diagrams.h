/* A job after Wick contraction: sums of products of tensors, symbolic in time.
 *
 * Diagrams are kept factored. Terms that differ only in which tensors they name (momenta, say) are contracted once,
 * and form a batch: every network of a batch, filled with every instance of it, is one diagram.
 *
 * The arena that they were made in owns all of it. Read-only once made, so threads may share it. */
#ifndef QL_IR_DIAGRAMS_H
#define QL_IR_DIAGRAMS_H

#include "base/error.h"
#include "ir/key.h"
#include "ir/shape.h"

typedef enum ql_tensor_kind {
    QL_TENSOR_STORED,   /* Read from the source for each pair. Inline values whose keys vary with time are too. */
    QL_TENSOR_CONSTANT, /* Its numbers are known now. */
    QL_TENSOR_SIGN,     /* A scalar: the product of the boundary signs of its keys. */
    QL_TENSOR_DEFINED,  /* A definition without fields that is computed once and kept: the value of a target. */
    QL_TENSOR_OPEN_LOOP /* An unknown scalar, in diagrams that are planned but never run: see ql_wick_open_loops. */
} ql_tensor_kind;

/* Each tensor appears once: no two have the same entry or definition and the same keys. */
typedef struct ql_tensor {
    ql_tensor_kind kind;
    const char *name; /* For people, with its keys: "tau(t,t0)". */
    ql_shape shape;
    ql_symmetry symmetry;
    ql_dependence dependence;
    uint32_t entry;       /* Stored. For an open loop, the symbol of a current that has it. */
    const uint32_t *keys; /* Stored, sign. */
    size_t key_count;
    const ql_complex *values; /* Constant. */
} ql_tensor;

/* What an axis is joined to: an index of the network if >= 0, else the one component QL_COMPONENT(that number). */
typedef int64_t ql_joint;
#define QL_COMPONENT(c) (-1 - (c)) /* Its own inverse. */

typedef struct ql_factor {
    uint32_t tensor; /* Or, if `is_slot`, a position in each instance's tensors. */
    bool is_slot, conjugated;
    const ql_joint *joints; /* One for each axis. */
} ql_factor;

/* A product. Its first indices are the target's axes, in order, and each of those appears. The others are summed,
 * however often they appear; one that does not appear means nothing. There may be no factors. */
typedef struct ql_network {
    ql_complex coefficient;
    const ql_factor *factors;
    size_t factor_count, index_count;
} ql_network;

typedef struct ql_instance {
    ql_complex coefficient;
    uint32_t target;
    const uint32_t *tensors; /* One for each slot. */
} ql_instance;

/* All targets of a batch have one shape and level. All tensors in one slot have one shape, symmetry and dependence,
 * and are stored or defined. Constants and signs are never in slots, nor are definitions made of constants only. */
typedef struct ql_batch {
    const ql_network *networks;
    const ql_instance *instances;
    size_t network_count, instance_count, slot_count;
} ql_batch;

/* What diagrams add up to: a correlator, one element of a matrix, or a defined tensor. It is zero if it has none. */
typedef struct ql_target {
    const ql_shape *shape;
    uint32_t tensor; /* The defined tensor, or QL_NONE for an output. */
    int64_t offset;  /* An output's place, row-major, among the values of one pair. */
    /* Above the level of every defined tensor that its diagrams use. All outputs share the highest level. */
    uint32_t level;
    const char *name; /* Of its entry in the job, for errors. */
    ql_place place;
} ql_target;

typedef struct ql_diagrams {
    ql_times times;
    const struct ql_entry *entries; /* The job's, for what they declare; NULL in made-up diagrams. */
    const ql_key *keys;
    const ql_tensor *tensors;
    const ql_target *targets;
    const ql_batch *batches;
    size_t key_count, tensor_count, target_count, batch_count;
    int64_t value_count; /* The values of one pair: all correlators, one after another in the job's order. */
} ql_diagrams;

#endif
