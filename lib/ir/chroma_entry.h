/* What an entry of `tensors` asks of Chroma's files. Plain values; the job owns what they point to. */
#ifndef QL_IR_CHROMA_ENTRY_H
#define QL_IR_CHROMA_ENTRY_H

#include "ir/source.h"

#include <string.h>

enum { QL_CHROMA_MOST_STEPS = 32, QL_CHROMA_MASS_SIZE = 128 };

typedef enum ql_chroma_kind { QL_CHROMA_PERAMBULATOR, QL_CHROMA_MESON, QL_CHROMA_BARYON } ql_chroma_kind;

/* The steps on each quark of a baryon; a meson has only the first list. A step is +-1, +-2 or +-3 for x, y and z, the
 * first one acts first, and zeros fill the rest. */
typedef struct ql_chroma_path {
    int8_t steps[3][QL_CHROMA_MOST_STEPS];
} ql_chroma_path;

static inline int ql_chroma_step_count(const int8_t steps[QL_CHROMA_MOST_STEPS])
{
    return (int)strnlen((const char *)steps, QL_CHROMA_MOST_STEPS);
}

/* All that names a tensor but its times. What does not apply is zero, so labels may be compared as bytes. */
typedef struct ql_chroma_label {
    char mass[QL_CHROMA_MASS_SIZE];
    int32_t momentum[3];
    int32_t phasing[2][3]; /* On the sink's or left vectors, and on the source's or right ones, before conjugation. */
    ql_chroma_path path;
} ql_chroma_label;

/* What a key can stand for. A perambulator's sink is its time. */
enum { QL_CHROMA_TIME, QL_CHROMA_SOURCE, QL_CHROMA_X, QL_CHROMA_Y, QL_CHROMA_Z, QL_CHROMA_PATH, QL_CHROMA_ROLES };

typedef struct ql_chroma_entry {
    ql_chroma_kind kind;
    const char *files; /* Patterns as in ql_entry, each with its NUL, in the order of the search. */
    size_t files_size;
    int key[QL_CHROMA_ROLES]; /* Positions among the entry's keys, or -1. */
    ql_chroma_label label;    /* Where no key says otherwise. An empty mass stands for the only one in the files. */
    const ql_chroma_path *paths;
    size_t path_count;
    bool steps_are_links; /* Otherwise they are derivatives. */
    bool allows_reversed;
    bool antiperiodic; /* The job's, as is the extent. */
    int64_t extent;
} ql_chroma_entry;

/* The pattern after `previous` among those of any entry of the kind QL_ENTRY_FILE. NULL begins and ends the list. */
static inline const char *ql_next_file(const ql_entry *entry, const char *previous)
{
    if (!entry->chroma)
        return previous ? NULL : entry->file;
    const char *next = previous ? previous + strlen(previous) + 1 : entry->chroma->files;
    return next < entry->chroma->files + entry->chroma->files_size ? next : NULL;
}

#endif
