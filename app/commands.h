/* The subcommands, one to a file. main.c lists them, prints the error that one returns, and sets the exit status. */
#ifndef QL_APP_COMMANDS_H
#define QL_APP_COMMANDS_H

#include "app/cli/command_line.h"

typedef ql_status ql_command(ql_command_line *line, ql_error *err);

ql_command ql_command_check;
ql_command ql_command_expand;
ql_command ql_command_plan;
ql_command ql_command_run;
ql_command ql_command_schedule;
ql_command ql_command_sample;
ql_command ql_command_show;
ql_command ql_command_merge;
ql_command ql_command_spectrum;
ql_command ql_command_inspect;
ql_command ql_command_import;
ql_command ql_command_version;

#endif
