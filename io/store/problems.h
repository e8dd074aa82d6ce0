/* Collects what is wrong with a job's data, so that the user hears all of it at once. The arena that is passed owns it
 * and sets its threading; call these under ql_arena_run. */
#ifndef QL_IO_STORE_PROBLEMS_H
#define QL_IO_STORE_PROBLEMS_H

#include "base/hash.h"
#include "io/common/phrase.h"
#include "io/store/store.h"

/* A zeroed one is empty. */
typedef struct ql_problems {
    ql_numbering causes; /* By their hashes. */
    ql_ids newest;       /* For each of those, its last place in `by_cause`. */
    QL_VEC(struct ql_cause) by_cause;
    QL_VEC(ql_problem) listed;
} ql_problems;

ql_phrase ql_tensor_phrase(const ql_entry *entry, const ql_key_value *keys); /* "tau(3,0)" */

/* Notes that a tensor failed. What follows a "; " in `message` is advice, which is given once for each entry.
 * Of many tensors with one cause only the first are named, unless the cause does not tell which they are: `name_all`.
 * All entries are of one array. */
void ql_problems_add(ql_arena *arena, ql_problems *problems, const ql_entry *entry, const ql_key_value *keys,
                     const char *message, bool name_all);

/* Fills `listed`, in the order of the entries, and fails with a summary unless it is empty. */
ql_status ql_problems_report(ql_arena *arena, ql_problems *problems, ql_error *err);

#endif
