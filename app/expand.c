#include "app/cli/messages.h"
#include "app/commands.h"
#include "app/session/choices.h"

ql_status ql_command_expand(ql_command_line *line, ql_error *err)
{
    ql_job_choices choices = {0};
    ql_option options[QL_JOB_OPTION_COUNT]; /* Only the first, --set, applies. */
    ql_job_options_of(&choices, options);
    const ql_command_usage usage = {"JOB",
                                    "Prints an ordinary job that gives the same correlators: one file, in which the "
                                    "operators of the channels are written out. Opens no data.",
                                    options,
                                    1,
                                    1,
                                    1};
    ql_status status = ql_parse_command_line(line, &usage, err);
    ql_job_options job_options = ql_chosen_job_options(&choices, ql_printed_warnings);
    if (status == QL_OK)
        status = ql_job_print_expanded(line->words[0], &job_options, stdout, err);
    ql_job_choices_release(&choices);
    return status;
}
