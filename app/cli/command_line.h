/* GNU-style command lines: options before or after the arguments, as `--name value`, `--name=value`, `-o value` or
 * `-ovalue`; a name may be cut to any prefix that is its alone; `--` ends the options. For the main thread.
 *
 *     const char *output = NULL;
 *     const ql_option options[] = {{"output", 'o', "FILE", ql_option_text, &output, "where the result goes"}};
 *     const ql_command_usage usage = {"JOB", "Does it.", options, QL_COUNT(options), 1, 1};
 *     QL_TRY(ql_parse_command_line(line, &usage, err));
 */
#ifndef QL_APP_CLI_COMMAND_LINE_H
#define QL_APP_CLI_COMMAND_LINE_H

#include "app/session/option.h"

typedef struct ql_command_usage {
    const char *arguments;   /* "JOB -o OUT.h5" */
    const char *description; /* The help wraps it, and keeps its line breaks. */
    const ql_option *options;
    size_t option_count;
    size_t fewest_arguments, most_arguments;
} ql_command_usage;

/* What follows the subcommand's name. */
typedef struct ql_command_line {
    const char *command;
    char **words;
    size_t count;
} ql_command_line;

/* Sets the options' targets, and leaves only the arguments in `line`. For --help it prints the help and exits. */
ql_status ql_parse_command_line(ql_command_line *line, const ql_command_usage *usage, ql_error *err);

/* --force, for a command that writes only reports, pictures and the like. */
ql_option ql_force_option(bool *force);

#endif
