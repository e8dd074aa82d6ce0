#include "app/library/job.h"

#include "io/job/job.h"

#include <string.h>

typedef struct reading {
    const char *path, *text; /* Without a text, the file is read. */
    const char *const *variables;
    quarkloom_job **job;
} reading;

static void keep_warning(void *context, const char *place, const char *message)
{
    quarkloom_job *job = context;
    const char *text = ql_arena_printf(job->arena, "%s", ql_placed_message(place, message).message);
    QL_PUSH(job->arena, &job->warnings, text);
}

static ql_status build(ql_arena *arena, void *context, ql_error *err)
{
    const reading *r = context;
    quarkloom_job *job = QL_NEW(arena, quarkloom_job, 1);
    job->arena = arena;
    ql_job_options options = {.settings = r->variables, .warnings = {keep_warning, job}, .supplies = &job->supplies};
    while (r->variables && r->variables[options.setting_count])
        options.setting_count++;
    QL_TRY(r->text ? ql_job_parse(arena, r->path, r->text, strlen(r->text), &options, &job->job, err)
                   : ql_job_load(arena, r->path, &options, &job->job, err));
    job->job.entries = job->entries = QL_COPY(arena, job->job.entries, job->job.entry_count);
    *r->job = job;
    return QL_OK;
}

static ql_status load(const char *path, const char *const *variables, quarkloom_job **job, ql_error *err)
{
    QL_REQUIRE(job, err);
    QL_REQUIRE(path, err);
    return ql_build_handle(build, &(reading){path, NULL, variables, job}, err);
}

quarkloom_status quarkloom_job_load(const char *path, const char *const *variables, quarkloom_job **job,
                                    quarkloom_error *error)
{
    if (job)
        *job = NULL;
    ql_public_call call;
    ql_status status = ql_call_begin(&call);
    if (status == QL_OK)
        status = load(path, variables, job, &call.err);
    return ql_call_end(&call, status, error);
}

static ql_status parse(const char *text, const char *path, const char *const *variables, quarkloom_job **job,
                       ql_error *err)
{
    QL_REQUIRE(job, err);
    QL_REQUIRE(text, err);
    return ql_build_handle(build, &(reading){path ? path : "job", text, variables, job}, err);
}

quarkloom_status quarkloom_job_parse(const char *text, const char *path, const char *const *variables,
                                     quarkloom_job **job, quarkloom_error *error)
{
    if (job)
        *job = NULL;
    ql_public_call call;
    ql_status status = ql_call_begin(&call);
    if (status == QL_OK)
        status = parse(text, path, variables, job, &call.err);
    return ql_call_end(&call, status, error);
}

void quarkloom_job_destroy(quarkloom_job *job)
{
    if (job)
        ql_arena_destroy(job->arena);
}

typedef struct supplying {
    quarkloom_job *job;
    ql_supply supply;
} supplying;

static ql_status add_supply(ql_arena *arena, void *context, ql_error *err)
{
    const supplying *s = context;
    return ql_supplies_add(arena, &s->job->supplies, s->job->entries, s->job->job.entry_count, &s->supply, err);
}

static ql_status supply(quarkloom_job *job, const char *name, const char *dtype, int rank, const int64_t *shape,
                        const void *data, ql_error *err)
{
    QL_REQUIRE(job, err);
    QL_REQUIRE(name, err);
    QL_REQUIRE(dtype, err);
    QL_REQUIRE(data, err);
    if (rank > 0)
        QL_REQUIRE(shape, err);
    return ql_arena_run(job->arena, add_supply, &(supplying){job, {name, dtype, rank, shape, data}}, err);
}

quarkloom_status quarkloom_job_supply(quarkloom_job *job, const char *name, const char *dtype, int rank,
                                      const int64_t *shape, const void *data, quarkloom_error *error)
{
    ql_public_call call;
    ql_status status = ql_call_begin(&call);
    if (status == QL_OK)
        status = supply(job, name, dtype, rank, shape, data, &call.err);
    return ql_call_end(&call, status, error);
}
