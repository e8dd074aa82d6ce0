#include "app/each/configuration.h"

#include "io/common/atomic_file.h"

#include <string.h>

static void keep_warning(void *context, const char *place, const char *message)
{
    ql_each_job *job = context;
    char *warnings = realloc(job->warnings, job->warnings_size + strlen(place) + strlen(message) + 2);
    if (!warnings)
        return;
    job->warnings = warnings;
    job->warnings_size = (size_t)(stpcpy(stpcpy(warnings + job->warnings_size, place) + 1, message) + 1 - warnings);
}

ql_status ql_each_job_open(ql_each_job *job, const ql_each *each, size_t position, ql_pipeline *pipeline, ql_error *err)
{
    *job = (ql_each_job){ql_job_run_of(pipeline), .position = position};
    ql_job_run *run = &job->run;
    run->options.each = each->settings[position];
    run->options.warnings = (ql_warnings){keep_warning, job};
    const char **patterns[] = {&run->output, &run->report, &run->trace};
    char *paths[] = {job->output, job->report, job->trace};
    for (size_t i = 0; i < QL_COUNT(paths); i++) {
        bool is_own = ql_each_is_in(each, *patterns[i]);
        if (is_own)
            QL_TRY(ql_each_path(each, position, *patterns[i], paths[i], err));
        *patterns[i] = is_own ? paths[i] : NULL;
    }
    return QL_OK;
}

ql_status ql_each_job_make_folders(ql_each_job *job, ql_error *err)
{
    char *paths[] = {job->output, job->report, job->trace};
    for (size_t i = 0; i < QL_COUNT(paths); i++)
        if (*paths[i])
            QL_TRY(ql_make_folders(paths[i], err));
    return QL_OK;
}

ql_status ql_each_job_close(ql_each_job *job, ql_status status, ql_error *err)
{
    if (job->run.pipeline)
        ql_job_run_close(&job->run, status, err);
    free(job->warnings);
    job->warnings = NULL;
    job->warnings_size = 0;
    return status;
}

typedef struct hearing {
    ql_heard *heard;
    uint64_t hash;
    bool is_new;
} hearing;

static ql_status hear(ql_arena *arena, void *context, ql_error *err)
{
    (void)err;
    hearing *h = context;
    size_t known = h->heard->hashes.keys.count;
    h->is_new = ql_number(arena, &h->heard->hashes, h->hash) == known;
    return QL_OK;
}

/* Without memory, all are new. */
bool ql_heard_is_new(ql_heard *heard, const char *place, const char *message)
{
    hearing h = {heard, ql_hash_step(ql_hash_bytes(place, strlen(place)), ql_hash_bytes(message, strlen(message))),
                 true};
    heard->arena = heard->arena ? heard->arena : ql_arena_create();
    if (heard->arena)
        ql_arena_run(heard->arena, hear, &h, &(ql_error){0});
    return h.is_new;
}

void ql_heard_pass_on(ql_heard *heard, const char *warnings, size_t size, const ql_warnings *to)
{
    for (size_t at = 0; to->emit && at < size;) {
        const char *place = warnings + at, *message = place + strlen(place) + 1;
        if (ql_heard_is_new(heard, place, message))
            to->emit(to->context, place, message);
        at = (size_t)(message - warnings) + strlen(message) + 1;
    }
}

void ql_heard_release(ql_heard *heard)
{
    ql_arena_destroy(heard->arena);
    *heard = (ql_heard){0};
}
