#include "io/redstar/import.h"
#include "app/cli/messages.h"
#include "app/commands.h"

#include <stdio.h>

static void print_refusal(void *context, const char *place, const char *message)
{
    (void)context;
    ql_error refusal;
    ql_error_record(&refusal, QL_ERR_INPUT, (ql_place){place, 0, 0}, "%s", message);
    ql_print_error(&refusal);
}

ql_status ql_command_import(ql_command_line *line, ql_error *err)
{
    ql_redstar_options import = {.warnings = ql_printed_warnings, .refusals = {print_refusal, NULL}};
    const ql_option options[] = {
        {"output", 'o', "JOB", ql_option_text, &import.output, "the job to write"},
        {"cfg", 0, "NUMBER", ql_option_text, &import.configuration,
         "the configuration, as the databases' paths spell it; there it becomes the variable cfg"},
        {"force", 0, NULL, ql_option_flag, &import.replace, "replace an existing job"},
    };
    const ql_command_usage usage = {
        "REDSTAR.xml -o JOB",
        "Writes Redstar's input as a job with one correlator for each entry of NPointList. The job's opening "
        "comment says which operators are confirmed against Redstar's numbers.",
        options,
        QL_COUNT(options),
        1,
        1};
    QL_TRY(ql_parse_command_line(line, &usage, err));
    if (!import.output)
        return ql_fail(err, QL_ERR_INPUT, "import needs a job to write: -o JOB");
    import.input = line->words[0];
    size_t count;
    QL_TRY(ql_redstar_import(&import, &count, err));
    fprintf(stderr, "Wrote %zu correlator%s to %s\n", count, count == 1 ? "" : "s", ql_shown(import.output).text);
    return QL_OK;
}
