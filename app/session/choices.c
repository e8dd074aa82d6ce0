#include "app/session/choices.h"

#include "io/checkpoint/destination.h"

#include <string.h>

enum { MOST_THREADS = 4096 };

void ql_job_choices_release(ql_job_choices *choices)
{
    free(choices->settings.items);
    free(choices->only.items);
    free(choices->each.items);
}

void ql_job_options_of(ql_job_choices *choices, ql_option options[QL_JOB_OPTION_COUNT])
{
    const ql_option all[QL_JOB_OPTION_COUNT] = {
        {"set", 0, "NAME=VALUE", ql_option_list, &choices->settings, "a job variable; repeatable"},
        {"each", 0, "NAME=VALUES", ql_option_list, &choices->each,
         "an ensemble: the job for each value of a variable, as in \"cfg=1000..1990 step 10\" or \"cfg=a,b,c\""},
        {"only", 0, "NAME", ql_option_list, &choices->only, "only this correlator, group or shell pattern; repeatable"},
    };
    memcpy(options, all, sizeof all);
}

void ql_planning_options(ql_job_choices *choices, ql_option options[QL_PLANNING_OPTION_COUNT])
{
    const ql_option shared[QL_PLANNING_OPTION_COUNT] = {
        [QL_JOB_OPTION_COUNT] =
            {"memory", 0, "SIZE", ql_option_size, &choices->memory,
             "each rank's budget for tensors on its device, such as 512MiB or 2G (default: a share of the device's, "
             "cgroup's or Slurm's limit)"},
        {"host-memory", 0, "SIZE", ql_option_size, &choices->host_memory,
         "with a GPU, each rank's budget for evicted tensors in RAM (default: a share of the limit)"},
        {"scheduler", 0, QL_SCHEDULER_CHOICES, ql_option_choice, &choices->scheduler,
         "the order of contractions (default: auto, our own best)"},
        {"eviction", 0, QL_EVICTION_CHOICES, ql_option_choice, &choices->eviction,
         "evict the tensor whose next use is furthest (default), or the least recently used"},
        {"precision", 0, QL_PRECISION_CHOICES, ql_option_choice, &choices->precision,
         "of tensors and contractions; sums and output stay double (default: double)"},
        {"split", 0, QL_SPLIT_CHOICES, ql_option_choice, &choices->split,
         "give each rank some (source, separation) pairs, or some contraction trees (default: auto, whichever "
         "mix the cost model finds fastest)"},
        {"tree-parts", 0, "N", ql_option_count, &choices->tree_parts,
         "cut the trees into N parts, whatever --split says; more parts than ranks let a checkpoint save less than a "
         "pair"},
        {"report", 0, "FILE", ql_option_text, &choices->report, "write the figures as JSON"},
    };
    memcpy(options, shared, sizeof shared);
    ql_job_options_of(choices, options);
}

void ql_running_options(ql_run_choices *choices, ql_option options[QL_RUNNING_OPTION_COUNT])
{
    const ql_option all[QL_RUNNING_OPTION_COUNT] = {
        {"output", 'o', "OUT.h5", ql_option_text, &choices->output, "where the correlators go; required"},
        [1 + QL_PLANNING_OPTION_COUNT] =
            {"device", 0, QL_DEVICE_CHOICES, ql_option_choice, &choices->device.kind,
             "where contractions run (default: auto, a GPU if there is one that outruns the cores)"},
        {"gpu-launch", 0, QL_GPU_LAUNCH_CHOICES, ql_option_choice, &choices->device.gpu_launch,
         "replay captured CUDA graphs (default), or launch each kernel"},
        {"threads", 0, "N", ql_option_count, &choices->threads,
         "worker threads of each rank (default: its share of the physical cores)"},
        {"scratch", 0, "DIR", ql_option_text, &choices->scratch,
         "where evicted intermediates go when RAM is short (default: $TMPDIR)"},
        {"resume", 0, NULL, ql_option_flag, &choices->resume,
         "go on from OUT.h5" QL_CHECKPOINT_SUFFIX " if there is one; do nothing if OUT.h5 is this job's result"},
        {"extend", 0, NULL, ql_option_flag, &choices->extend,
         "keep what OUT.h5 has of this job and these data, and compute only the rest"},
        {"force", 0, NULL, ql_option_flag, &choices->force,
         "replace an existing OUT.h5, or a file that is no older report or trace; never an input"},
        {"papi", 0, "EVENT,...", ql_option_text, &choices->events, "count these PAPI events"},
        {"trace", 0, "FILE", ql_option_text, &choices->trace, "write a timeline in the Chrome trace format"},
    };
    memcpy(options, all, sizeof all);
    ql_planning_options(&choices->job, options + 1);
}

ql_status ql_check_run_choices(const ql_run_choices *choices, ql_error *err)
{
    if (choices->threads > MOST_THREADS)
        return ql_fail(err, QL_ERR_INPUT, "--threads takes at most %d, not %d", MOST_THREADS, choices->threads);
    if (choices->resume && !choices->output)
        return ql_fail(err, QL_ERR_INPUT, "--resume needs --output, beside which the checkpoint lies");
    if (choices->extend && !choices->output)
        return ql_fail(err, QL_ERR_INPUT, "--extend needs --output, the file to extend");
    return QL_OK;
}

ql_job_options ql_chosen_job_options(const ql_job_choices *choices, ql_warnings warnings)
{
    return (ql_job_options){
        .settings = choices->settings.items, .setting_count = choices->settings.count, .warnings = warnings};
}

ql_split_wish ql_chosen_split(const ql_job_choices *choices)
{
    return (ql_split_wish){(ql_split_kind)choices->split, choices->tree_parts};
}

ql_compile_options ql_chosen_compile_options(const ql_job_choices *choices)
{
    return (ql_compile_options){.precision = (ql_precision)choices->precision,
                                .scheduler = (ql_scheduler)choices->scheduler,
                                .eviction = (ql_eviction)choices->eviction,
                                .memory = choices->memory,
                                .host_memory = choices->host_memory};
}
