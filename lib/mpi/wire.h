/* Turns a structure with pointers into one block of bytes, and back. Ranks run the same build, so it travels as it is.
 *
 * One walk over the structure serves both directions, so the two cannot disagree. Packing appends a copy of each array,
 * and unpacking finds it again. Either way the walk gets that copy, and mends the pointer to it:
 *
 *     static const void *walk(ql_wire *w, const void *original)
 *     {
 *         list *copy = ql_carry(w, original, 1, sizeof *copy);
 *         QL_CARRY(w, copy->items, copy->count);
 *         return copy;
 *     }
 */
#ifndef QL_MPI_WIRE_H
#define QL_MPI_WIRE_H

#include "base/arena.h"
#include "mpi/messages.h"

typedef struct ql_wire ql_wire;
typedef const void *ql_wire_walk(ql_wire *wire, const void *original);

void *ql_carry(ql_wire *wire, const void *items, size_t count, size_t size); /* A NULL array stays NULL. */
const char *ql_carry_text(ql_wire *wire, const char *text);
#define QL_CARRY(wire, items, count) ((items) = ql_carry(wire, items, count, sizeof *(items)))

ql_bytes ql_wire_pack(ql_arena *arena, ql_wire_walk *walk, const void *original); /* Under ql_arena_run. */
const void *ql_wire_unpack(ql_wire_walk *walk, void *bytes); /* It changes the bytes, and points into them. */

#endif
