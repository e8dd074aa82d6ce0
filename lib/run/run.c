#include "run/protocol.h"

#include <string.h>

bool ql_run_note(ql_run *run, ql_status status, const ql_error *err)
{
    ql_status known = run->first_error.status;
    if (status != QL_OK && (known == QL_OK || (known == QL_STOPPED && status != QL_STOPPED))) {
        run->first_error = *err;
        run->first_error.status = status;
    }
    return status == QL_OK;
}

ql_status ql_run_check_stop(const ql_run *run, ql_error *err)
{
    const atomic_bool *stop = run->runner->options->stop;
    return stop && atomic_load(stop) ? ql_fail(err, QL_STOPPED, "stopped on request") : QL_OK;
}

double ql_run_pause(const ql_run *run)
{
    return ql_cluster_pause(run->cluster, ql_runner_is_busy(run->runner));
}

static ql_status say_hello(const ql_run *run, ql_error *err)
{
    const ql_run_options *options = run->runner->options;
    ql_hello hello = {run->runner->capacity, options->purpose, options->compile.precision, run->first_error};
    return ql_cluster_send(run->cluster, 0, QL_HELLO, &(ql_bytes){&hello, sizeof hello}, 1, err);
}

ql_status ql_run_open(ql_run *run, ql_cluster *cluster, ql_runner *runner, const ql_error *own, ql_error *err)
{
    *run = (ql_run){.cluster = cluster, .runner = runner, .capacity = runner->capacity};
    ql_run_note(run, own->status, own);
    ql_run_note(run, cluster->rank == 0 ? ql_run_hear_hellos(run, err) : say_hello(run, err), err);
    *err = run->first_error;
    return err->status;
}

ql_compile_options ql_run_compile_options(const ql_run *run)
{
    ql_compile_options options = run->runner->options->compile;
    options.is_gpu = run->capacity.is_gpu;
    options.work_bytes = run->runner->device->ops->work_bytes;
    if (!options.memory)
        options.memory = run->capacity.memory;
    if (!options.host_memory)
        options.host_memory = run->capacity.host_memory;
    return options;
}

double ql_run_flop_rate(const ql_run *run)
{
    const ql_capacity *capacity = &run->capacity;
    return ql_machine_of(capacity->is_gpu, run->runner->options->compile.precision).flops *
           (capacity->is_gpu ? 1 : capacity->threads);
}

void ql_run_forget(ql_run *run)
{
    if (run->has_program)
        ql_runner_drop_program(run->runner);
    run->has_program = false;
    free(run->program.bytes);
    run->program = (ql_message){0};
}

ql_status ql_run_dismiss(ql_run *run, bool to_regroup, ql_error *err)
{
    bool is_awaited = run->cluster->rank == 0 && !run->is_dismissed && !run->cluster->broken;
    run->is_dismissed = true;
    run->is_regrouping = to_regroup;
    const ql_bytes word = {&to_regroup, sizeof to_regroup};
    return is_awaited ? ql_cluster_broadcast(run->cluster, word, &(ql_message){0}, err) : QL_OK;
}

void ql_run_regroup(ql_run *run, ql_cluster *cluster, bool is_dismissed)
{
    ql_run_forget(run);
    run->cluster = cluster;
    run->is_dismissed = is_dismissed;
}

static ql_status share_error(ql_run *run, ql_error *verdict, ql_error *err)
{
    QL_TRY(ql_run_dismiss(run, false, err));
    ql_message message;
    QL_TRY(ql_cluster_broadcast(run->cluster, (ql_bytes){verdict, sizeof *verdict}, &message, err));
    if (message.bytes)
        memcpy(verdict, message.bytes, sizeof *verdict);
    free(message.bytes);
    return QL_OK;
}

ql_status ql_run_close(ql_run *run, ql_status status, ql_error *err)
{
    ql_run_forget(run);
    ql_leader_destroy(run->leader);
    free(run->order.bytes);
    ql_error verdict = {0};
    if (status != QL_OK)
        verdict = *err;
    verdict.status = status;
    if (run->cluster->broken && status == QL_OK)
        verdict = run->first_error;
    if (run->cluster->broken || share_error(run, &verdict, err) == QL_OK || status != QL_OK)
        *err = verdict;
    *run = (ql_run){0};
    return err->status;
}
