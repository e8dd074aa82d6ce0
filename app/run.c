#include "app/cli/messages.h"
#include "app/cli/progress.h"
#include "app/cli/signals.h"
#include "app/commands.h"
#include "app/each/each_run.h"
#include "app/session/report.h"
#include "app/session/session.h"
#include "base/hash.h"
#include "base/text.h"
#include "io/checkpoint/destination.h"

#include <string.h>

typedef struct run {
    ql_run_choices choices;
    const char *job_path;
    bool quiet, no_mpi;
    ql_progress_line progress;
    ql_each each;
    size_t pairs, saved; /* The second counts pairs, or with --each configurations. */
} run;

static void print_note(void *context, const char *message)
{
    (void)context;
    fprintf(stderr, "quarkloom: %s\n", ql_shown(message).text);
}

static void show_progress(void *context, const ql_progress *progress)
{
    run *r = context;
    ql_progress_show(&r->progress, progress);
}

static void wind_down(void *context, const ql_outcome *outcome)
{
    run *r = context;
    ql_ignore_stop_signals();
    ql_progress_clear(&r->progress);
    r->pairs = outcome->pairs;
    r->saved = outcome->pairs_finished;
}

static ql_status print_summary(void *context, const ql_whole_run *whole, ql_error *err)
{
    (void)err;
    ql_shown_text shown = ql_shown(((const run *)context)->choices.output);
    const char *output = shown.text;
    const ql_outcome *outcome = whole->outcome;
    if (!whole->values) {
        fprintf(stderr, "quarkloom: %s is finished already\n", output);
        return QL_OK;
    }
    char resumed[64] = "";
    if (outcome->pairs_resumed > 0)
        snprintf(resumed, sizeof resumed, " (%zu from the checkpoint)", outcome->pairs_resumed);
    double flops = ql_outcome_total(outcome).figures.flops;
    fprintf(stderr, "quarkloom: wrote %s: %zu pair%s%s, %s in %s after %s of planning\n", output, outcome->pairs,
            outcome->pairs == 1 ? "" : "s", resumed, ql_amount_text(flops, "flop").text,
            ql_duration_text(outcome->run_seconds).text, ql_duration_text(outcome->plan_seconds).text);
    return QL_OK;
}

static void print_failure(void *context, const ql_error *error)
{
    (void)context;
    ql_print_error(error);
}

static void end_ensemble(void *context, const ql_each_outcome *outcome)
{
    run *r = context;
    wind_down(r, outcome->total);
    r->saved = outcome->finished;
    if (r->quiet)
        return;
    char found[64] = "";
    if (outcome->found_finished)
        snprintf(found, sizeof found, " (%zu already)", outcome->found_finished);
    fprintf(stderr,
            "quarkloom: %zu of %zu configurations finished%s: %s on %d group%s of ranks in %s after %s of planning\n",
            outcome->finished, outcome->count, found,
            ql_amount_text(ql_outcome_total(outcome->total).figures.flops, "flop").text, outcome->groups,
            outcome->groups == 1 ? "" : "s", ql_duration_text(outcome->total->run_seconds).text,
            ql_duration_text(outcome->total->plan_seconds).text);
}

static ql_status parse(ql_command_line *line, run *r, ql_error *err)
{
    ql_option options[] = {
        [QL_RUNNING_OPTION_COUNT] =
            {"no-mpi", 0, NULL, ql_option_flag, &r->no_mpi,
             "let each of the launcher's processes run a job of its own, on its share of the node"},
        {"quiet", 'q', NULL, ql_option_flag, &r->quiet, "print only warnings and errors"},
    };
    ql_running_options(&r->choices, options);
    const ql_command_usage usage = {
        "JOB -o OUT.h5",
        "Computes a job's correlators, alone or under mpirun or srun. SIGUSR1, SIGTERM and SIGINT "
        "stop it with status 75 and a checkpoint.",
        options,
        QL_COUNT(options),
        1,
        1};
    QL_TRY(ql_parse_command_line(line, &usage, err));
    r->job_path = line->words[0];
    if (!r->choices.output)
        return ql_fail(err, QL_ERR_INPUT, "no output file; give one with -o OUT.h5");
    if (r->choices.job.each.count)
        QL_TRY(ql_each_open(&r->each, &r->choices.job, err));
    return ql_check_run_choices(&r->choices, err);
}

static ql_status explain_stop(const run *r, ql_error *err)
{
    const char *name = ql_stop_signal_name();
    name = name ? name : "a signal to another rank";
    if (r->each.count)
        return ql_fail(err, QL_STOPPED, "stopped by %s with %zu of %zu configurations done; --resume goes on", name,
                       r->saved, r->each.count);
    return ql_fail(err, QL_STOPPED, "stopped by %s with %zu of %zu pairs done; --resume goes on from %s%s", name,
                   r->saved, r->pairs, r->choices.output, QL_CHECKPOINT_SUFFIX);
}

static uint64_t with_text(uint64_t hash, const char *text)
{
    return text ? ql_hash_step(hash, ql_hash_bytes(text, strlen(text))) : hash;
}

static uint64_t purpose_of(const run *r)
{
    const ql_job_choices *job = &r->choices.job;
    const ql_words lists[] = {job->settings, job->each, job->only};
    uint64_t hash = with_text(with_text(0, r->job_path), r->choices.output);
    for (const ql_words *list = lists; list < lists + QL_COUNT(lists); list++)
        for (size_t i = 0; i < list->count; i++)
            hash = with_text(hash, list->items[i]);
    return hash;
}

static ql_status perform(run *r, ql_session session, ql_cluster *cluster, ql_error *err)
{
    session.choices = &r->choices;
    session.job_path = r->job_path;
    session.purpose = purpose_of(r);
    session.warnings = ql_printed_warnings;
    session.hooks = r->quiet ? (ql_session_hooks){.computed = wind_down, .context = r}
                             : (ql_session_hooks){print_note, show_progress, wind_down, print_summary, .context = r};
    session.hooks.list_problems = ql_print_problems;
    session.hooks.failed = print_failure;
    session.hooks.ended = end_ensemble;
    ql_status status =
        r->each.count ? ql_each_run(&session, &r->each, cluster, err) : ql_session_run(&session, cluster, err);
    ql_ignore_stop_signals();
    return status == QL_STOPPED ? explain_stop(r, err) : status;
}

/* Rank 0 says what went wrong before any rank exits, since the launcher then kills the others. */
ql_status ql_command_run(ql_command_line *line, ql_error *err)
{
    ql_session session = {.stop = ql_catch_stop_signals()};
    run r = {0};
    ql_error usage_error;
    if (parse(line, &r, &usage_error) != QL_OK)
        session.refusal = &usage_error;
    ql_cluster cluster = ql_cluster_apart();
    ql_status status = r.no_mpi ? QL_OK : ql_cluster_start(&cluster, err);
    ql_explain_forced_stop(cluster.rank == 0);
    if (status == QL_OK)
        status = perform(&r, session, &cluster, err);
    ql_each_close(&r.each);
    ql_job_choices_release(&r.choices.job);
    if (cluster.rank != 0 && !cluster.broken)
        err->message[0] = '\0';
    ql_cluster_stop(&cluster, ql_conclude(status, err));
    err->message[0] = '\0';
    return status;
}
