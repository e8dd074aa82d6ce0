#include "io/load/loaded_job.h"

#include "base/text.h"
#include "host/budget.h"
#include "io/load/loops.h"

#include <string.h>

ql_status ql_loaded_job_read(ql_loaded_job *loaded, const char *path, const ql_job_options *options, ql_error *err)
{
    *loaded = (ql_loaded_job){.arena = ql_arena_create()};
    if (!loaded->arena)
        return ql_fail(err, QL_ERR_MEMORY, "out of host memory");
    return ql_job_load(loaded->arena, path, options, &loaded->job, err);
}

ql_status ql_loaded_job_open(ql_loaded_job *loaded, const char *path, const ql_job_options *options, bool survey,
                             ql_error *err)
{
    QL_TRY(ql_loaded_job_read(loaded, path, options, err));
    return ql_loaded_job_expand(loaded, options, survey, err);
}

ql_status ql_loaded_job_expand(ql_loaded_job *loaded, const ql_job_options *options, bool survey, ql_error *err)
{
    const ql_job *job = &loaded->job;
    QL_TRY(ql_store_create(job->entries, job->entry_count, job->times.extent, &loaded->store, err));
    ql_store_supply(loaded->store, options->supplies);
    ql_source source = ql_store_source(loaded->store);
    loaded->job.host_bytes = ql_host_limit("", 1).bytes;
    ql_arena_limit(loaded->arena, loaded->job.host_bytes);
    ql_status status = ql_wick_contract(loaded->arena, job, &source, &options->warnings, &loaded->expansion, err);
    ql_arena_limit(loaded->arena, 0);
    if (status == QL_OK ? survey : loaded->expansion.lacks_data)
        QL_TRY(ql_store_survey(loaded->store, &loaded->expansion.diagrams, err));
    return status == QL_OK && loaded->expansion.has_open_loops ? ql_check_open_loops(job, &source, err) : status;
}

void ql_loaded_job_explain_memory(const ql_loaded_job *loaded, ql_error *err)
{
    const ql_diagrams *diagrams = &loaded->expansion.diagrams;
    if (err->status != QL_ERR_MEMORY || *err->place || !diagrams->target_count ||
        !strstr(err->message, "out of host memory"))
        return;
    int64_t *counts = calloc(diagrams->target_count, sizeof *counts);
    if (!counts)
        return;
    for (const ql_batch *batch = diagrams->batches; batch < diagrams->batches + diagrams->batch_count; batch++)
        for (size_t i = 0; i < batch->instance_count; i++)
            counts[batch->instances[i].target] += (int64_t)batch->network_count;
    size_t largest = 0;
    for (size_t t = 1; t < diagrams->target_count; t++) {
        if (diagrams->targets[t].name == diagrams->targets[t - 1].name) /* The elements of one matrix. */
            counts[t] += counts[t - 1];
        largest = counts[t] > counts[largest] ? t : largest;
    }
    const ql_target *target = &diagrams->targets[largest];
    ql_error_record(err, QL_ERR_MEMORY, target->place,
                    "%s; the largest entry is `%s`, with %s of the job's %s diagrams", err->message, target->name,
                    ql_count_text(counts[largest]).text, ql_count_text(loaded->expansion.pairings).text);
    free(counts);
}

void ql_loaded_job_close(ql_loaded_job *loaded)
{
    ql_store_destroy(loaded->store);
    ql_arena_destroy(loaded->arena);
    *loaded = (ql_loaded_job){0};
}
