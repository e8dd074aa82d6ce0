#include "app/cli/messages.h"
#include "app/commands.h"
#include "app/each/configuration.h"
#include "base/text.h"
#include "io/common/phrase.h"

#include <stdio.h>

/* One error holds only so many. `setting` may be NULL. */
static void list_problems(const ql_store *store, const char *setting, ql_error *err)
{
    size_t count = 0;
    const ql_problem *problems = store ? ql_store_problems(store, &count) : NULL;
    for (size_t i = 0; i < QL_MAX(count, 1); i++) {
        if (count)
            ql_error_record(err, err->status, problems[i].place, "%s", problems[i].message);
        if (setting)
            ql_wrap(err, "%s", setting);
        ql_print_error(err);
    }
    err->message[0] = '\0';
}

typedef struct checking {
    ql_pipeline pipeline;
    ql_job job; /* Only its counts stay valid. */
    int64_t correlators;
    ql_store_totals total; /* Over all configurations. */
} checking;

static ql_status check_job(checking *c, ql_job_run *job, ql_error *err)
{
    ql_status status = ql_pipeline_run(job, QL_GOAL_CHECK, err);
    if (status != QL_OK) {
        ql_loaded_job_explain_memory(&job->loaded, err);
        list_problems(job->loaded.store, job->options.each, err);
        return status;
    }
    ql_store_totals own = ql_store_total(job->loaded.store);
    c->job = job->loaded.job;
    c->correlators = 0;
    for (size_t i = 0; i < c->job.request_count; i++)
        c->correlators += !ql_is_one_point(c->job.requests[i].name);
    c->total.files += own.files;
    c->total.tensors += own.tensors;
    c->total.bytes = ql_add(c->total.bytes, own.bytes, &c->total.bytes) ? c->total.bytes : INT64_MAX;
    return QL_OK;
}

/* A job that cannot even be read is wrong for all of them. */
static ql_status check_each(checking *c, const ql_each *each, ql_error *err)
{
    ql_heard heard = {0};
    ql_phrase failed = {0};
    size_t failures = 0;
    ql_status status = QL_OK;
    for (size_t i = 0; i < each->count && status == QL_OK; i++) {
        ql_each_job job;
        status = ql_each_job_open(&job, each, i, &c->pipeline, err);
        if (status == QL_OK)
            status = check_job(c, &job.run, err);
        ql_heard_pass_on(&heard, job.warnings, job.warnings_size, &ql_printed_warnings);
        if (status == QL_ERR_INPUT && (job.run.loaded.store || failures < i)) {
            ql_phrase_add(&failed, "%s%s", failures++ ? "," : "", ql_each_value(each, i));
            status = QL_OK;
        }
        ql_each_job_close(&job, QL_OK, err);
    }
    ql_heard_release(&heard);
    if (status != QL_OK || !failures)
        return status;
    return ql_fail(err, QL_ERR_INPUT, "%zu of %zu configurations failed: %s=%s", failures, each->count, each->name,
                   failed.text);
}

static void print_summary(const char *path, const checking *c, size_t configurations)
{
    const ql_times *times = &c->job.times;
    printf("%s is sound\n", ql_shown(path).text);
    if (configurations)
        printf("  ensemble     %s configurations\n", ql_count_text((int64_t)configurations).text);
    printf("  correlators  %s\n", ql_count_text(c->correlators).text);
    printf("  pairs        %zu x %zu (sources x separations)\n", times->source_count, times->separation_count);
    printf("  files        %s\n", ql_count_text(c->total.files).text);
    printf("  tensors      %s, with %s to read\n", ql_count_text(c->total.tensors).text,
           ql_bytes_text((double)c->total.bytes).text);
}

static ql_status check(const char *path, const ql_run_choices *choices, ql_error *err)
{
    ql_session session = {.choices = choices, .job_path = path, .warnings = ql_printed_warnings};
    checking c = {.pipeline.session = &session};
    ql_each each = {0};
    ql_status status;
    if (choices->job.each.count) {
        status = ql_each_open(&each, &choices->job, err);
        status = status == QL_OK ? check_each(&c, &each, err) : status;
    } else {
        ql_job_run job = ql_job_run_of(&c.pipeline);
        status = check_job(&c, &job, err);
        ql_job_run_close(&job, QL_OK, err);
    }
    if (status == QL_OK)
        print_summary(path, &c, each.count);
    ql_each_close(&each);
    ql_pipeline_close(&c.pipeline);
    return status;
}

ql_status ql_command_check(ql_command_line *line, ql_error *err)
{
    ql_run_choices choices = {0};
    ql_option options[QL_JOB_OPTION_COUNT];
    ql_job_options_of(&choices.job, options);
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
    ql_job_choices_release(&choices.job);
    return status;
}
