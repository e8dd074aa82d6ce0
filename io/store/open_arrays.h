/* The arrays that are open: a few, of which the one least recently used is closed first. It also remembers every
 * file that was ever opened, to notice one that changes. One thread at a time may use a cache of open arrays. */
#ifndef QL_IO_STORE_OPEN_ARRAYS_H
#define QL_IO_STORE_OPEN_ARRAYS_H

#include "io/store/supplies.h"
#include "io/store/watch.h"
#include "ir/pattern.h"

enum { QL_MOST_OPEN_ARRAYS = 64 };

/* A zeroed cache of open arrays is empty. */
typedef struct ql_open_arrays {
    const ql_supplies *supplies; /* Or NULL. */
    struct ql_open_array {
        ql_array *array;
        uint32_t file;
        char *dataset;             /* Or NULL. */
        const ql_entry *declarer;  /* For an array whose shape or form the job gives; otherwise NULL. */
    } places[QL_MOST_OPEN_ARRAYS]; /* The most recently used first. */
    size_t count;
    ql_interner paths;
    QL_VEC(uint64_t) stamps; /* For each path; 0 until it is opened. */
    int64_t files;           /* Ever opened. */
    uint64_t fingerprint;    /* The sum of their stamps. */
    ql_watch watch;          /* Of those, of their parts, and of what their links lead to. */
} ql_open_arrays;

/* The array that holds an entry's tensor for these keys, valid until the next call. Call it under ql_arena_run, always
 * with the same arena. */
ql_status ql_open_arrays_get(ql_arena *arena, ql_open_arrays *open_arrays, const ql_entry *entry,
                             const ql_key_value *keys, ql_array **out, ql_error *err);
void ql_open_arrays_close(ql_open_arrays *open_arrays);

/* For files that are opened elsewhere: a path's number, and the note that it was opened. `array` may be NULL; its other
 * files are watched. */
uint32_t ql_open_arrays_number(ql_arena *arena, ql_open_arrays *open_arrays, const char *path);
void ql_open_arrays_note(ql_arena *arena, ql_open_arrays *open_arrays, uint32_t file, uint64_t stamp,
                         const ql_array *array);

/* With the keys filled in. A NULL pattern gives an empty text. */
ql_status ql_fill_pattern(const char *pattern, const ql_key_value *keys, ql_phrase *out, ql_error *err);

/* A bit for each key that is filled into the entry's `file` or `dataset`. The other keys select along axes. */
uint32_t ql_keys_in_names(const ql_entry *entry);

#endif
