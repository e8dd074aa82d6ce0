/* Defines the table QL_TABLE, for the instructions that it is compiled with. */
#include "tensor/xxh3.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

_Static_assert(sizeof(XXH3_state_t) <= sizeof(ql_xxh3_state), "the state fits");

static void begin(ql_xxh3_state *state)
{
    XXH3_64bits_reset((XXH3_state_t *)state);
}

static void add(ql_xxh3_state *state, const void *bytes, size_t size)
{
    XXH3_64bits_update((XXH3_state_t *)state, bytes, size);
}

static uint64_t end(const ql_xxh3_state *state)
{
    return XXH3_64bits_digest((const XXH3_state_t *)state);
}

const ql_xxh3 QL_TABLE = {begin, add, end};
