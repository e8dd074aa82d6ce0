/* Takes the text of a job as far as its diagrams, and evaluates those with plain loops. */
#ifndef QL_TESTS_EXPAND_H
#define QL_TESTS_EXPAND_H

#include "io/job/job.h"
#include "io/store/store.h"
#include "wick/wick.h"

typedef struct expanded {
    ql_arena *arena;
    ql_store *store;
    ql_job job;
    ql_expansion expansion;
    ql_status status;
    ql_error err;
    char warnings[QL_MESSAGE_SIZE]; /* A line for each. */
} expanded;

/* As the file job.yaml, with one --set unless `setting` is NULL. Also looks for all the tensors that it needs. */
void expand_bytes(expanded *e, const char *text, size_t size, const char *setting);
void expand(expanded *e, const char *text); /* Asserts success. */
void release(expanded *e);

/* One pair's values, which the arena owns. */
const ql_complex *evaluate(expanded *e, size_t pair);

const ql_tensor *tensor_called(const expanded *e, const char *name); /* Or NULL. */

void write_file(const char *path, const char *text);

#endif
