/* Arenas: memory that is freed all at once.
 *
 * A stage that builds a large structure does its work inside ql_arena_run. There an allocation never returns NULL:
 * if it fails, or its size overflows, the stage is abandoned and ql_arena_run returns QL_ERR_MEMORY. So a body may
 * hold nothing but arena memory across an allocation, unless its caller can release it.
 *
 * An arena and its descendants belong to one thread at a time. */
#ifndef QL_BASE_ARENA_H
#define QL_BASE_ARENA_H

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

#define QL_NEVER_NULL __attribute__((returns_nonnull))

typedef struct ql_arena ql_arena;

ql_arena *ql_arena_create(void);        /* NULL without memory. */
void ql_arena_destroy(ql_arena *arena); /* Frees its memory and its children. Accepts NULL. */
void ql_arena_reset(ql_arena *arena);   /* The same, but the arena stays usable. */

/* Calls `body`, and returns its status or QL_ERR_MEMORY. Calls may nest. */
ql_status ql_arena_run(ql_arena *arena, ql_status (*body)(ql_arena *arena, void *context, ql_error *err), void *context,
                       ql_error *err);

/* A cgroup grants any allocation, and kills the process that fills it. With a limit, large stages in this arena's
 * family fail as if out of memory once the process holds nearly that many bytes. 0 lifts it. */
void ql_arena_limit(ql_arena *arena, int64_t resident_bytes);

/* The rest may be called only under ql_arena_run on the same arena, or on one with the same oldest ancestor. */

/* An arena for scratch data, which may be destroyed before its parent. */
ql_arena *ql_arena_child(ql_arena *parent) QL_NEVER_NULL;

/* Zeroed, and aligned for any standard type. */
void *ql_arena_alloc(ql_arena *arena, size_t count, size_t size) QL_NEVER_NULL;
void *ql_arena_copy(ql_arena *arena, const void *items, size_t count, size_t size) QL_NEVER_NULL;
char *ql_arena_printf(ql_arena *arena, const char *format, ...) QL_PRINTF(2, 3) QL_NEVER_NULL;

/* Moves a block of exactly `old_count` items to a larger one, whose new part is not zeroed. */
void *ql_arena_grow(ql_arena *arena, void *items, size_t old_count, size_t count, size_t size) QL_NEVER_NULL;

#define QL_NEW(arena, type, count) ((type *)ql_arena_alloc(arena, count, sizeof(type)))
#define QL_COPY(arena, items, count) ql_arena_copy(arena, items, count, sizeof *(items))

#endif
