/* Arithmetic on the small constant tensors of one network. The arena owns all of it and sets its threading. */
#ifndef QL_PLAN_CONSTANTS_SMALL_TENSORS_H
#define QL_PLAN_CONSTANTS_SMALL_TENSORS_H

#include "plan/algebra/catalog.h"

enum { QL_LARGEST_SMALL_TENSOR = 4096 }; /* Elements. A larger constant is treated like a stored tensor. */

/* Known numbers on distinct indices of a network. */
typedef struct ql_small_tensor {
    const ql_complex *values;
    bool conjugated;
    int rank;
    uint32_t index[QL_MAX_RANK];
    int64_t stride[QL_MAX_RANK];
} ql_small_tensor;

/* The products worked out so far, since the networks of one contraction share most of theirs. */
typedef struct ql_small_tensor_cache {
    ql_arena *arena;
    ql_interner asked;
    QL_VEC(const ql_complex *) answers;
} ql_small_tensor_cache;

typedef struct ql_small_tensors {
    ql_arena *arena;
    ql_small_tensor_cache
        *cache; /* It owns the values of merged small tensors, and those that are added must outlive it. */
    QL_VEC(ql_small_tensor) all;
    int64_t *length; /* Of each index. */
    uint32_t
        *holders; /* Of each index: the small tensors and other tensors that have it, and one more if it is open. */
} ql_small_tensors;

/* Adds a constant whose axes have these joints, and counts it among their holders. */
void ql_small_tensors_add(ql_small_tensors *small_tensors, const ql_form *form, const ql_complex *values,
                          bool conjugated, const ql_joint *joints);

/* Multiplies together the small tensors that share an index, while that gives no more than `largest` elements or
 * shrinks them. With `all`, those that share none too. Then every small tensor is row-major, with its indices rising,
 * is not conjugated, and has no index to itself. */
void ql_small_tensors_merge(ql_small_tensors *small_tensors, int64_t largest, bool all);

int64_t ql_small_tensor_elements(const ql_small_tensors *small_tensors, const ql_small_tensor *small_tensor);
bool ql_small_tensors_touch(const ql_small_tensor *a, const ql_small_tensor *b);

#endif
