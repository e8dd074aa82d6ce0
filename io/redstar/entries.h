/* The entries of NPointList as a job's correlators. Call this under ql_arena_run. */
#ifndef QL_IO_REDSTAR_ENTRIES_H
#define QL_IO_REDSTAR_ENTRIES_H

#include "io/redstar/definitions.h"
#include "io/redstar/settings.h"

/* An operator that stands at some point. */
typedef struct ql_redstar_use {
    const ql_redstar_multiplet *multiplet;
    unsigned line; /* Of the first such point. */
    bool is_confirmed;
} ql_redstar_use;

typedef struct ql_redstar_entries {
    size_t count;
    ql_redstar_lines text; /* The `correlators` section, without its heading. */
    ql_redstar_definitions definitions;
    QL_VEC(ql_redstar_use) uses;
} ql_redstar_entries;

/* Also refuses what the settings lack for these entries. The result is whole only if nothing was refused. */
ql_redstar_entries ql_redstar_read_entries(ql_redstar_document *d, const ql_redstar_settings *settings);

#endif
