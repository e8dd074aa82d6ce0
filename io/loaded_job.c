#include "io/loaded_job.h"

#include "io/loops.h"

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
    ql_status status = ql_wick_contract(loaded->arena, job, &source, &options->warnings, &loaded->expansion, err);
    if (status == QL_OK ? survey : loaded->expansion.lacks_data)
        QL_TRY(ql_store_survey(loaded->store, &loaded->expansion.diagrams, err));
    return status == QL_OK && loaded->expansion.has_open_loops ? ql_check_open_loops(job, &source, err) : status;
}

void ql_loaded_job_close(ql_loaded_job *loaded)
{
    ql_store_destroy(loaded->store);
    ql_arena_destroy(loaded->arena);
    *loaded = (ql_loaded_job){0};
}
