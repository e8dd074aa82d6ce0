/* What a data file holds, for people. Call it under ql_arena_run; the arena owns the result. Only one thread at a time
 * should be in HDF5. */
#ifndef QL_IO_INSPECT_INVENTORY_H
#define QL_IO_INSPECT_INVENTORY_H

#include "base/vec.h"
#include "io/chroma/database.h"

/* An array, or in HDF5 also a group or a dataset that is not numbers. */
typedef struct ql_item {
    const char *dataset;  /* Its path; empty in a format without datasets. */
    const char *summary;  /* "[32, 4, 4] complex128", "group", or why it cannot be read. */
    const char *metadata; /* Lines of text, or empty. */
    bool is_array;
    int rank;
    const int64_t *length;
} ql_item;

typedef struct ql_inventory {
    const char *path;
    const ql_format *format; /* NULL if it is raw. */
    int64_t bytes;           /* Of a raw file, which has no items. */
    QL_VEC(ql_item) items;
    ql_chroma_database *chroma; /* Or NULL. The caller closes it, also after a failure. */
    const char *why_not_chroma; /* For a .sbt file without that. */
} ql_inventory;

ql_status ql_take_inventory(ql_arena *arena, const char *path, ql_inventory *out, ql_error *err);

#endif
