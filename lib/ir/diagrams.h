/* A job after Wick contraction: sums of products of tensors, symbolic in time.
 *
 * Diagrams are kept factored. A correlator is a product of two operators, and an operator is a table of terms. Terms
 * that differ only in a coefficient and in the tensors that fill their slots (momenta, say) have one form, and quarks
 * are contracted once for each pair of forms:
 *
 *     target = sum over its products, their left terms l, their right terms r and the networks n of (l.form, r.form)
 *              of l.coefficient r.coefficient n(l.tensors, r.tensors).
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
    uint32_t tensor; /* Or, if `is_slot`, a slot: the left term's come first, and then the right term's. */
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

/* Hadrons of one form that differ only in their slots, such as the three of pi(p) pi(q) pi(r). Pairings that differ by
 * an exchange of them are listed once, with their number in the network's coefficient. So a network stands for its
 * mean over all permutations of these hadrons' tensors, each with its sign if they anticommute. */
typedef struct ql_identical_hadrons {
    uint32_t count, width; /* How many there are, and the slots of each. */
    bool anticommute;
    const uint32_t *slots; /* [count][width], among the form's own. */
} ql_identical_hadrons;

/* All tensors in one slot of a form have one shape, symmetry and dependence, and are stored or defined. Constants and
 * signs are never in slots, nor are definitions made of constants only. */
typedef struct ql_term_form {
    size_t slot_count, identical_count;
    const ql_identical_hadrons *identical;
} ql_term_form;

typedef struct ql_operator_term {
    ql_complex coefficient;
    uint32_t form;
    const uint32_t *tensors; /* One for each slot. */
} ql_operator_term;

/* A row or a column of a matrix. Any other formula is the left one of a product whose right one is the number 1. */
typedef struct ql_operator_table {
    const ql_operator_term *terms;
    size_t term_count;
} ql_operator_table;

typedef struct ql_operator_product {
    uint32_t target, operators[2];
} ql_operator_product;

/* The Wick pairings of the fields of two forms. */
typedef struct ql_contraction {
    uint32_t forms[2];
    const ql_network *networks;
    size_t network_count;
} ql_contraction;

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
    const ql_term_form *forms;
    const ql_operator_table *operators;
    const ql_operator_product *products; /* In the order of their targets' levels, and then of their targets. */
    const ql_contraction *contractions;  /* In the order of their forms. */
    size_t key_count, tensor_count, target_count, form_count, operator_count, product_count, contraction_count;
    int64_t value_count; /* The values of one pair: all correlators, one after another in the job's order. */
} ql_diagrams;

int ql_compare_contractions(const void *left, const void *right); /* For qsort. */

/* NULL if the fields of the two forms cannot all pair. */
const ql_contraction *ql_find_contraction(const ql_diagrams *diagrams, uint32_t left, uint32_t right);

#endif
