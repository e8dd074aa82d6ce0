/* Finds the tensors of an entry with `chroma` among its files. Threading is as for databases. */
#ifndef QL_IO_CHROMA_SEARCH_H
#define QL_IO_CHROMA_SEARCH_H

#include "io/chroma/database.h"

typedef struct ql_chroma_search {
    const ql_entry *entry;
    char *mass; /* QL_CHROMA_MASS_SIZE bytes, at first zeros, which the caller keeps for the entry. */
    /* The database that one of the entry's patterns names for these keys, which must outlive the array that is found.
     * If there is no such file and `may_be_absent`, *out is NULL. */
    ql_status (*open)(void *context, const char *pattern, const ql_key_value *keys, bool may_be_absent,
                      const ql_chroma_database **out, ql_error *err);
    void *context;
} ql_chroma_search;

/* An array of that one tensor, with its indices in our order. It checks the files against the job, and if the tensor is
 * missing the error says what they do have. Call it under ql_arena_run. On failure *out is NULL. */
ql_status ql_chroma_search_tensor(ql_arena *arena, const ql_chroma_search *search, const ql_key_value *keys,
                                  ql_array **out, ql_error *err);

#endif
