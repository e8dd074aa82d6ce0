/* Notices that input files have been written to, replaced or removed. The arena that is passed owns a watch and sets
 * its threading. A zeroed one is empty. */
#ifndef QL_IO_STORE_WATCH_H
#define QL_IO_STORE_WATCH_H

#include "base/hash.h"

typedef struct ql_watch {
    ql_interner paths;
    QL_VEC(uint64_t) states;
} ql_watch;

/* Notes how the file is now, unless it is watched already. Call it under ql_arena_run. */
void ql_watch_add(ql_arena *arena, ql_watch *watch, const char *path);

bool ql_watch_sees_change(const ql_watch *watch);

#endif
