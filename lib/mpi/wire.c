#include "mpi/wire.h"

#include <stdalign.h>
#include <string.h>

struct ql_wire {
    char *bytes; /* NULL while the size is being measured. */
    size_t size;
    bool unpacking;
    ql_arena *scratch; /* Holds the copies meanwhile. */
};

void *ql_carry(ql_wire *wire, const void *items, size_t count, size_t size)
{
    if (!items)
        return NULL;
    size_t at = wire->size;
    wire->size += (count * size + alignof(max_align_t) - 1) / alignof(max_align_t) * alignof(max_align_t);
    if (!wire->bytes)
        return ql_arena_copy(wire->scratch, items, count, size);
    return wire->unpacking ? wire->bytes + at : memcpy(wire->bytes + at, items, count * size);
}

const char *ql_carry_text(ql_wire *wire, const char *text)
{
    return text ? ql_carry(wire, text, strlen(wire->unpacking ? wire->bytes + wire->size : text) + 1, 1) : NULL;
}

ql_bytes ql_wire_pack(ql_arena *arena, ql_wire_walk *walk, const void *original)
{
    ql_wire measure = {.scratch = ql_arena_child(arena)};
    walk(&measure, original);
    ql_arena_destroy(measure.scratch);
    ql_wire wire = {.bytes = QL_NEW(arena, char, measure.size)};
    walk(&wire, original);
    return (ql_bytes){wire.bytes, wire.size};
}

const void *ql_wire_unpack(ql_wire_walk *walk, void *bytes)
{
    return walk(&(ql_wire){.bytes = bytes, .unpacking = true}, bytes);
}
