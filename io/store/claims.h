/* What `adjoint` and `hermitian` say of a tensor's numbers. Those of a file are checked, and random ones are made to
 * comply. Errors leave it to the caller to name the tensor. Any number of threads may share a ql_claims. */
#ifndef QL_IO_STORE_CLAIMS_H
#define QL_IO_STORE_CLAIMS_H

#include "base/hash.h"
#include "ir/adjoint.h"

#include <pthread.h>

/* A whole tensor in host memory, divided by 2^exponent. */
typedef struct ql_host_tensor {
    ql_shape shape;
    void *numbers;
    ql_precision precision;
    int exponent;
    bool was_single; /* Where it is stored. */
} ql_host_tensor;

typedef struct ql_claims {
    const ql_entry *entries;
    int64_t extent;
    /* Reads a tensor in double precision, without regard to these claims. The caller frees its numbers. */
    ql_status (*fetch)(void *context, uint32_t entry, const ql_key_value *keys, ql_host_tensor *out, ql_error *err);
    void *context;

    pthread_mutex_t lock; /* For the rest, which start as zeros. */
    ql_arena *arena;
    ql_interner checked; /* The tensors whose `adjoint` holds, so that each partner is read for it only once. */
} ql_claims;

void ql_claims_release(ql_claims *claims);

/* Fails unless the entry's claims make sense for this shape. `where` names its array. */
ql_status ql_claims_fit(const ql_entry *entry, const ql_shape *shape, const char *where, ql_error *err);

/* Extends the hash of a random tensor by what its claims do to its numbers. Without claims it stays the same. */
uint64_t ql_claims_hash(const ql_entry *entry, uint64_t hash);

/* Whether they leave the entry's random tensors about as large as they were drawn. */
bool ql_claims_keep_size(const ql_entry *entries, uint32_t entry);

/* For a tensor that has just been read or drawn. */
ql_status ql_claims_apply(ql_claims *claims, uint32_t entry, const ql_key_value *keys, const ql_host_tensor *tensor,
                          ql_error *err);

#endif
