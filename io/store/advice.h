/* Guesses why a file or dataset that a job names is not there. Call it under ql_arena_run; the arena owns
 * the result. */
#ifndef QL_IO_STORE_ADVICE_H
#define QL_IO_STORE_ADVICE_H

#include "base/arena.h"

/* `dataset` may be empty. NULL if there is nothing to say. It may list a folder, so it is not for every tensor. */
const char *ql_advise_on_names(ql_arena *arena, const char *path, const char *dataset);

#endif
