#include "app/library/job.h"
#include "app/library/options.h"
#include "app/library/ranks.h"
#include "app/library/result.h"
#include "io/common/hdf5.h"
#include "mpi/messages.h"

#include <string.h>

typedef struct run {
    ql_public_call call;
    const quarkloom_job *job;
    const quarkloom_options *options;
    quarkloom_result **wanted, *result;
    ql_cluster cluster;
    atomic_bool stop;
} run;

/* The caller's code runs in the caller's locale. */
static void warn(void *context, const char *place, const char *message)
{
    const run *r = context;
    if (!r->options->warn)
        return;
    locale_t before = uselocale(r->call.callers);
    r->options->warn(r->options->warn_context, ql_placed_message(place, message).message);
    uselocale(before);
}

static void tell_progress(void *context, const ql_progress *progress)
{
    run *r = context;
    if (!r->options->progress)
        return;
    locale_t before = uselocale(r->call.callers);
    if (r->options->progress(r->options->progress_context, progress->fraction) != 0)
        atomic_store(&r->stop, true);
    uselocale(before);
}

static ql_status keep_result(void *context, const ql_whole_run *whole, ql_error *err)
{
    run *r = context;
    return r->wanted ? ql_result_create(whole, r->options->choices.run.output, &r->result, err) : QL_OK;
}

static ql_status check_arguments(const run *r, ql_error *err)
{
    const quarkloom_job *job = r->job;
    QL_REQUIRE(job, err);
    if (r->cluster.rank == 0 && !r->wanted && !r->options->choices.run.output)
        return ql_fail(err, QL_ERR_INPUT, "the correlators would be lost: give `result`, or the option `output`");
    return ql_check_run_choices(&r->options->choices.run, err);
}

/* Any rank may compute any pair, so one with other numbers would silently spoil the result. */
static ql_status compare_with_rank_0(run *r, ql_error *err)
{
    if (r->cluster.size == 1)
        return QL_OK;
    struct fingerprints {
        uint64_t job, supplies;
    } own = {0}, first;
    if (r->job)
        own = (struct fingerprints){r->job->job.fingerprint, ql_supplies_fingerprint(&r->job->supplies)};
    ql_message message;
    QL_TRY(ql_cluster_broadcast(&r->cluster, (ql_bytes){&own, sizeof own}, &message, err));
    memcpy(&first, message.bytes ? message.bytes : &own, sizeof first);
    free(message.bytes);
    if (r->job && own.job != first.job)
        return ql_fail(err, QL_ERR_INPUT, "its job or its variables differ from those of rank 0");
    if (r->job && own.supplies != first.supplies)
        return ql_fail(err, QL_ERR_INPUT, "its supplied arrays differ from those of rank 0; every rank needs them all");
    return QL_OK;
}

static ql_status perform(run *r, ql_error *err)
{
    ql_session session = {.choices = &r->options->choices.run,
                          .stop = &r->stop,
                          .warnings = {warn, r},
                          .hooks = {.progress = tell_progress, .deliver = keep_result, .context = r}};
    ql_error refusal;
    if (compare_with_rank_0(r, &refusal) != QL_OK || check_arguments(r, &refusal) != QL_OK) {
        *err = refusal;
        session.refusal = &refusal;
    } else {
        session.job = &r->job->job;
        session.supplies = &r->job->supplies;
        for (size_t i = 0; r->cluster.rank == 0 && i < r->job->warnings.count; i++)
            warn(r, "", r->job->warnings.items[i]);
    }
    if (r->cluster.broken)
        return err->status;

    /* This restores the caller's error handler. It also starts HDF5 in the usual way, before ql_hdf5_enter could keep
     * it from closing the caller's files at exit. */
    ql_status status;
    H5E_BEGIN_TRY
    {
        status = ql_session_run(&session, &r->cluster, err);
    }
    H5E_END_TRY;
    return status;
}

/* `communicator` is NULL for one rank without MPI. */
static quarkloom_status run_on(const int *communicator, const quarkloom_job *job, const quarkloom_options *options,
                               quarkloom_result **result, quarkloom_error *error)
{
    run r = {.job = job, .options = ql_options_or_defaults(options), .wanted = result};
    ql_status status = ql_call_begin(&r.call);
    r.call.ranks_lost = status != QL_OK && communicator;
    r.cluster = ql_cluster_alone();
    if (status == QL_OK && communicator)
        status = ql_ranks_join(*communicator, &(ql_warnings){warn, &r}, &r.cluster, &r.call.err);
    if (status == QL_OK)
        status = perform(&r, &r.call.err);
    if (communicator)
        ql_ranks_leave(&r.cluster);
    r.call.ranks_lost |= r.cluster.broken;
    if (status != QL_OK)
        quarkloom_result_destroy(r.result);
    if (result)
        *result = status == QL_OK ? r.result : NULL;
    return ql_call_end(&r.call, status, error);
}

quarkloom_status quarkloom_run(const quarkloom_job *job, const quarkloom_options *options, quarkloom_result **result,
                               quarkloom_error *error)
{
    return run_on(NULL, job, options, result, error);
}

quarkloom_status quarkloom_run_on(int communicator, const quarkloom_job *job, const quarkloom_options *options,
                                  quarkloom_result **result, quarkloom_error *error)
{
    return run_on(&communicator, job, options, result, error);
}
