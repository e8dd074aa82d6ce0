/* Turns Redstar's XML input into an ordinary job. docs/guide/redstar.md says what is covered, and how surely.
 * One thread at a time. */
#ifndef QL_IO_REDSTAR_IMPORT_H
#define QL_IO_REDSTAR_IMPORT_H

#include "base/arena.h"

typedef struct ql_redstar_options {
    const char *input, *output;
    const char *configuration; /* Text in the databases' paths that becomes the variable `cfg`, or NULL. */
    bool replace;
    ql_warnings warnings;
    ql_warnings refusals; /* Gets each thing that cannot be imported, by line. The error then only counts them. */
} ql_redstar_options;

/* The job appears whole or not at all. `correlators` gets their number. */
ql_status ql_redstar_import(const ql_redstar_options *options, size_t *correlators, ql_error *err);

typedef struct ql_redstar_job {
    const char *text;
    size_t correlators;
    const char *const *databases; /* As the input names them. */
    size_t database_count;
} ql_redstar_job;

/* The same without any file: of the options it takes the input's name, and not the output's. `folder` goes before each
 * relative path, and is empty or ends in a slash. The arena owns the job. */
ql_status ql_redstar_translate(ql_arena *arena, const ql_redstar_options *options, const char *xml, size_t size,
                               const char *folder, ql_redstar_job *out, ql_error *err);

#endif
