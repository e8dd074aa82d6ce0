/* The text of an imported job. Call this under ql_arena_run. */
#ifndef QL_IO_REDSTAR_JOB_TEXT_H
#define QL_IO_REDSTAR_JOB_TEXT_H

#include "io/redstar/entries.h"

/* `name` is the input's, for the opening comment. The settings' paths are written as they are, but for each
 * `configuration` in them, unless that is NULL: it becomes the variable `cfg`. */
ql_status ql_redstar_job_text(ql_arena *arena, const char *name, const char *configuration,
                              const ql_redstar_settings *settings, const ql_redstar_entries *entries, const char **out,
                              ql_error *err);

#endif
