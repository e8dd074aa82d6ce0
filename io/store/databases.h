/* The files of entries with `chroma`. Their indices are dear to read, so each is opened once and stays open until it
 * changes. One thread at a time may use them. */
#ifndef QL_IO_STORE_DATABASES_H
#define QL_IO_STORE_DATABASES_H

#include "io/chroma/search.h"
#include "io/store/open_arrays.h"

/* Zeroed, it is empty. */
typedef struct ql_databases {
    QL_VEC(struct ql_known_file {
        ql_chroma_database *database;
        const char *refusal; /* Why it could not be opened. */
    })
    files;                              /* By their numbers among the open arrays' paths. */
    QL_VEC(ql_chroma_database *) owned; /* Also those that have changed, which another thread may still read. */
    ql_numbering entries;
    QL_VEC(char *) masses; /* For each of those, as ql_chroma_search has it. */
} ql_databases;

/* An array of that one tensor, which the caller closes. `open_arrays` keeps the account of files. Call it under
 * ql_arena_run, always with the same arena. */
ql_status ql_databases_get(ql_arena *arena, ql_databases *databases, ql_open_arrays *open_arrays, const ql_entry *entry,
                           const ql_key_value *keys, ql_array **out, ql_error *err);

void ql_databases_forget(ql_databases *databases); /* All are opened afresh when next needed. */
void ql_databases_close(ql_databases *databases);

#endif
