/* Makes a tensor's digest from its pieces, in order, while they are in the cache. The hash does not depend on where
 * the pieces are cut. The caller owns each digester; one thread uses it at a time. */
#ifndef QL_TENSOR_DIGESTER_H
#define QL_TENSOR_DIGESTER_H

#include "ir/shape.h"
#include "tensor/digest.h"
#include "tensor/xxh3.h"

typedef struct ql_digester {
    ql_xxh3_state state;
    const ql_xxh3 *xxh3;
    uint64_t
        header; /* A hash of the shape, which the caller may extend. In the stream it would misalign the numbers. */
    bool is_scalar, is_uneven;
    double unit;              /* The modulus of the first element that is not zero, or 0 until there is one. */
    double squares, elements; /* In that unit: the sum that the samples suggest, and over how many. */
} ql_digester;

void ql_digester_begin(ql_digester *digester, const ql_shape *shape);

void ql_digester_hash(ql_digester *digester, const void *bytes, size_t size);

/* For the size and QL_DIGEST_UNIFORM. Of most tensors it looks at few elements. */
void ql_digester_inspect(ql_digester *digester, const void *numbers, ql_precision precision, size_t count);

/* The inspected numbers were the tensor's divided by 2^exponent. */
ql_digest ql_digester_end(const ql_digester *digester, int exponent);

#endif
