/* XXH3 in pieces, with the widest vectors that this CPU has. All widths give one value. A packaged libxxhash may use
 * only the narrowest, so CMake compiles xxh3.c for each. The caller owns the state. */
#ifndef QL_TENSOR_XXH3_H
#define QL_TENSOR_XXH3_H

#include <stdalign.h>
#include <stddef.h>
#include <stdint.h>

typedef struct ql_xxh3_state {
    alignas(64) unsigned char bytes[640];
} ql_xxh3_state;

typedef struct ql_xxh3 {
    void (*begin)(ql_xxh3_state *state);
    void (*add)(ql_xxh3_state *state, const void *bytes, size_t size);
    uint64_t (*end)(const ql_xxh3_state *state);
} ql_xxh3;

extern const ql_xxh3 ql_xxh3_portable;

const ql_xxh3 *ql_xxh3_widest(void);

#endif
