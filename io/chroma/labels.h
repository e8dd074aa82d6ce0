/* The labels of Chroma's tensors as text, in the syntax of a job. No state. */
#ifndef QL_IO_CHROMA_LABELS_H
#define QL_IO_CHROMA_LABELS_H

#include "io/chroma/database.h"

const char *ql_chroma_kind_name(ql_chroma_kind kind); /* "meson" */

/* "[0, 0, -1]"; "[1, 2]" for a meson's path, and "[[], [], [1, 2]]" for a baryon's. */
void ql_add_triple(ql_phrase *text, const int32_t triple[3]);
void ql_add_path(ql_phrase *text, ql_chroma_kind kind, const ql_chroma_path *path);

/* The values of one of the database's lists, in rising order and separated by commas, then "..." if there are more
 * than `most`. Call it under ql_arena_run. */
const char *ql_chroma_list_text(ql_arena *arena, const ql_chroma_database *database, const ql_chroma_list *list,
                                size_t most);

#endif
