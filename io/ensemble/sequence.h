/* Configurations that are missing from an even sequence, such as 1020 from 1000, 1010, 1030, 1040. */
#ifndef QL_IO_ENSEMBLE_SEQUENCE_H
#define QL_IO_ENSEMBLE_SEQUENCE_H

#include "base/arena.h"

/* Gives a warning for each stream that lacks some. `streams` may be NULL. Call it under ql_arena_run. */
void ql_warn_of_gaps(ql_arena *arena, const int64_t *numbers, const char *const *streams, size_t count,
                     const ql_warnings *warnings);

#endif
