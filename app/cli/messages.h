/* What the command says on standard error, and its exit status. Any thread may print a warning. */
#ifndef QL_APP_CLI_MESSAGES_H
#define QL_APP_CLI_MESSAGES_H

#include "io/store/store.h"

#include <stdbool.h>

enum { QL_EXIT_DONE = 0, QL_EXIT_FAILED = 1, QL_EXIT_WRONG_INPUT = 2, QL_EXIT_STOPPED = 75 };

/* A name, path or value as one line that is safe to print; a very long one is cut. Returned by value, so that its
 * `text` can be an argument of printf. */
typedef struct ql_shown_text {
    char text[2 * QL_MESSAGE_SIZE];
} ql_shown_text;

ql_shown_text ql_shown(const char *text);

extern const ql_warnings ql_printed_warnings; /* Prints "place: warning: message". */

/* Prints "place: error: message", with the program's name for want of a place. An empty message prints nothing: that
 * is how a subcommand fails when it, or another rank, has already said why. */
void ql_print_error(const ql_error *err);

/* Whether writing to `path` fills the pipe or file on standard output, so that a table there would spoil it. Accepts
 * NULL. */
bool ql_is_standard_output(const char *path);

/* If `err` sums up several problems with the store's data, prints it with all of them, which need not fit in an error,
 * and empties its message. Accepts a NULL store. */
void ql_print_problems(const ql_store *store, ql_error *err);

/* Prints the error if `status` is one, or if standard output could not be written, and returns the exit status. */
int ql_conclude(ql_status status, ql_error *err);

#endif
