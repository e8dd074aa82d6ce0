/* Entries of a job's `tensors` to start from, for the arrays of a file. Call it under ql_arena_run; the arena owns the
 * result. */
#ifndef QL_IO_INSPECT_SUGGEST_H
#define QL_IO_INSPECT_SUGGEST_H

#include "io/inspect/inventory.h"

typedef struct ql_suggestion {
    const char *head;    /* "light(source)" */
    const char *dataset; /* "/light/source_{source}", or empty. */
    const char *remarks; /* Lines of text. */
    const char *fields;  /* Further lines of YAML, or NULL. */
    const char *mass;    /* As the file has it, or NULL. */
} ql_suggestion;

typedef QL_VEC(ql_suggestion) ql_suggestions;

/* Datasets of one shape whose names differ only in numbers share an entry, with a key for each such number. */
ql_suggestions ql_suggest_entries(ql_arena *arena, const ql_inventory *inventory);

/* chroma_entries.c. The last two give lines of text. `elementals` is YAML that uses the entries, or empty. */
ql_suggestions ql_suggest_chroma_entries(ql_arena *arena, const ql_chroma_database *database);
const char *ql_suggest_chroma_elementals(ql_arena *arena, const ql_chroma_database *database);
const char *ql_describe_chroma(ql_arena *arena, const ql_chroma_database *database);

#endif
