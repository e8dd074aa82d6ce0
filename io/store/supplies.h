/* Arrays in the memory of a program that uses the library. They stand in for the files of a job's entries.
 *
 * A name such as "tau(:,8)" fixes some keys, as a file's name would, and the keys with a colon select along the
 * leading axes. A bare name fixes none. Threads may share supplies while none is added. */
#ifndef QL_IO_STORE_SUPPLIES_H
#define QL_IO_STORE_SUPPLIES_H

#include "base/hash.h"
#include "io/formats/array.h"

/* Row-major. Only `data` is borrowed beyond the call that takes it. */
typedef struct ql_supply {
    const char *name, *dtype;
    int rank;
    const int64_t *length;
    const void *data;
} ql_supply;

/* A zeroed one is empty. */
typedef struct ql_supplies {
    ql_interner names;
    QL_VEC(struct ql_supplied) arrays;
} ql_supplies;

/* Adds an array, or replaces the one of its name, and makes its entry a supplied one. A failure changes nothing.
 * Call it under ql_arena_run, always with the same arena. */
ql_status ql_supplies_add(ql_arena *arena, ql_supplies *supplies, ql_entry *entries, size_t entry_count,
                          const ql_supply *supply, ql_error *err);

/* `name` is a supplied entry's `file` with the keys filled in. `supplies` may be NULL. On failure *out is NULL. */
ql_status ql_supplies_open(const ql_supplies *supplies, const char *name, ql_array **out, ql_error *err);

/* Of every array's name, shape and numbers, all of which it reads. 0 for NULL, and for no arrays. */
uint64_t ql_supplies_fingerprint(const ql_supplies *supplies);

#endif
