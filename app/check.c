#include "app/cli/messages.h"
#include "app/commands.h"
#include "app/session/pipeline.h"
#include "base/text.h"

#include <stdio.h>

/* One error holds only so many. */
static ql_status list_problems(const ql_store *store, ql_status status, ql_error *err)
{
    size_t count = 0;
    const ql_problem *problems = store ? ql_store_problems(store, &count) : NULL;
    if (count == 0)
        return status;
    for (size_t i = 0; i < count; i++) {
        ql_error_record(err, status, problems[i].place, "%s", problems[i].message);
        ql_print_error(err);
    }
    err->message[0] = '\0';
    return status;
}

static void print_summary(const char *path, const ql_loaded_job *loaded)
{
    const ql_times *times = &loaded->job.times;
    ql_store_totals totals = ql_store_total(loaded->store);
    printf("%s is sound\n", ql_shown(path).text);
    printf("  correlators  %s\n", ql_count_text((int64_t)loaded->job.request_count).text);
    printf("  pairs        %zu x %zu (sources x separations)\n", times->source_count, times->separation_count);
    printf("  files        %s\n", ql_count_text(totals.files).text);
    printf("  tensors      %s, with %s to read\n", ql_count_text(totals.tensors).text,
           ql_bytes_text((double)totals.bytes).text);
}

static ql_status check(const char *path, const ql_run_choices *choices, ql_error *err)
{
    ql_session session = {.choices = choices, .job_path = path, .warnings = ql_printed_warnings};
    ql_pipeline pipeline = {.session = &session};
    ql_job_run job = ql_job_run_of(&pipeline);
    ql_status status = ql_pipeline_run(&job, QL_GOAL_CHECK, err);
    if (status == QL_OK)
        print_summary(path, &job.loaded);
    else
        status = list_problems(job.loaded.store, status, err);
    ql_job_run_close(&job, status, err);
    ql_pipeline_close(&pipeline);
    return status;
}

ql_status ql_command_check(ql_command_line *line, ql_error *err)
{
    ql_run_choices choices = {0};
    const ql_option options[] = {ql_set_option(&choices.job)};
    const ql_command_usage usage = {
        "JOB",
        "Verifies a job, and that every tensor it needs is there with the right shape. Lists all "
        "that is missing. Reads no numbers.",
        options,
        QL_COUNT(options),
        1,
        1};
    ql_status status = ql_parse_command_line(line, &usage, err);
    if (status == QL_OK)
        status = check(line->words[0], &choices, err);
    free(choices.job.settings.items);
    return status;
}
