#include "app/library/result.h"

#include "io/results/read.h"

#include <string.h>

struct quarkloom_result {
    ql_arena *arena;
    quarkloom_correlator *correlators;
    size_t count;
    ql_interner names; /* Numbered as the correlators are. */
    const char *report;
};

typedef struct collecting {
    const ql_whole_run *run;
    const char *output;
    ql_reader reader;
    quarkloom_result **result;
} collecting;

static const char *copy_text(ql_arena *arena, const char *text)
{
    return ql_arena_copy(arena, text, strlen(text) + 1, 1);
}

static const char *const *copy_names(ql_arena *arena, const ql_axis *axis)
{
    if (!axis->names)
        return NULL;
    const char **names = QL_NEW(arena, const char *, (size_t)axis->length);
    for (int64_t i = 0; i < axis->length; i++)
        names[i] = copy_text(arena, axis->names[i]);
    return names;
}

static quarkloom_correlator describe(ql_arena *arena, const ql_correlator *correlator, const ql_times *times)
{
    size_t rank = 2 + (size_t)correlator->rank;
    int64_t *shape = QL_NEW(arena, int64_t, rank);
    const char **axis_names = QL_NEW(arena, const char *, rank);
    const char *const **item_names = QL_NEW(arena, const char *const *, rank);
    shape[0] = (int64_t)times->source_count;
    shape[1] = (int64_t)times->separation_count;
    axis_names[0] = "source";
    axis_names[1] = "separation";
    for (size_t axis = 2; axis < rank; axis++) {
        const ql_axis *own = &correlator->axes[axis - 2];
        shape[axis] = own->length;
        axis_names[axis] = copy_text(arena, own->label);
        item_names[axis] = copy_names(arena, own);
    }
    return (quarkloom_correlator){.name = copy_text(arena, correlator->name),
                                  .rank = (int)rank,
                                  .shape = shape,
                                  .sources = times->sources,
                                  .separations = times->separations,
                                  .axis_names = axis_names,
                                  .item_names = item_names};
}

static ql_status build(ql_arena *arena, void *context, ql_error *err)
{
    collecting *c = context;
    const ql_loaded_job *loaded = c->run->job;
    if (!c->run->values)
        QL_TRY(ql_reader_open(arena, c->output, &c->reader, err));
    ql_times shared = loaded->job.times;
    shared.sources = QL_COPY(arena, shared.sources, shared.source_count);
    shared.separations = QL_COPY(arena, shared.separations, shared.separation_count);

    quarkloom_result *result = QL_NEW(arena, quarkloom_result, 1);
    *result = (quarkloom_result){.arena = arena,
                                 .correlators = QL_NEW(arena, quarkloom_correlator, loaded->job.request_count),
                                 .report = copy_text(arena, c->run->report)};
    for (size_t i = 0; i < loaded->job.request_count; i++) {
        const ql_correlator *correlator = &loaded->correlators[i];
        if (ql_is_one_point(correlator->name))
            continue;
        ql_times times = ql_correlator_times(&shared, correlator);
        if (correlator->separations)
            times.separations = QL_COPY(arena, times.separations, times.separation_count);
        ql_complex *values =
            QL_NEW(arena, ql_complex,
                   times.source_count * times.separation_count * (size_t)ql_correlator_elements(correlator));
        if (c->run->values)
            ql_job_values_copy(c->run->values, i, values);
        else
            QL_TRY(ql_reader_values(&c->reader, correlator, values, err));
        result->correlators[result->count] = describe(arena, correlator, &times);
        result->correlators[result->count++].values = (const double *)values;
        ql_intern(arena, &result->names, correlator->name, strlen(correlator->name));
    }
    *c->result = result;
    return QL_OK;
}

ql_status ql_result_create(const ql_whole_run *run, const char *output, quarkloom_result **result, ql_error *err)
{
    collecting c = {.run = run, .output = output, .result = result};
    ql_status status = ql_build_handle(build, &c, err);
    ql_reader_close(&c.reader);
    return status;
}

size_t quarkloom_result_count(const quarkloom_result *result)
{
    return result ? result->count : 0;
}

const quarkloom_correlator *quarkloom_result_at(const quarkloom_result *result, size_t position)
{
    return result && position < result->count ? &result->correlators[position] : NULL;
}

const quarkloom_correlator *quarkloom_result_find(const quarkloom_result *result, const char *name)
{
    uint32_t position = result && name ? ql_intern_find(&result->names, name, strlen(name)) : QL_NONE;
    return position == QL_NONE ? NULL : &result->correlators[position];
}

const char *quarkloom_result_report(const quarkloom_result *result)
{
    return result ? result->report : NULL;
}

void quarkloom_result_destroy(quarkloom_result *result)
{
    if (result)
        ql_arena_destroy(result->arena);
}
