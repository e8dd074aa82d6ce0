/* The order in which a job's sections are read, and the small ones. */
#include "io/job/job.h"

#include "formula/key_table.h"
#include "formula/one_points.h"
#include "formula/spin.h"
#include "io/job/reader.h"

#include <inttypes.h>

enum { MOST_SLICES = 1 << 30, MOST_DEFAULT_SEPARATIONS = 1 << 22 };

/* Several files may have the section if they agree. NULL if none has it. */
static ql_status only_one(ql_job_reader *r, ql_section section, const char *name, const ql_yaml **node)
{
    *node = NULL;
    QL_EACH (const ql_yaml *, next, &r->sections[section]) {
        if (*node && (*node)->hash != (*next)->hash)
            return ql_fail_at(r->err, ql_yaml_place(r, *next), "`%s` differs from the one at %s:%u", name,
                              ql_yaml_place(r, *node).file, (*node)->line);
        *node = *next;
    }
    return QL_OK;
}

static ql_status read_times_within(ql_job_reader *r, const ql_yaml *node, const char *what, int64_t least, int64_t most,
                                   const int64_t **values, size_t *count)
{
    ql_tuples set;
    QL_TRY(ql_read_values(r, node, what, &set));
    for (size_t i = 0; i < set.count; i++)
        if (set.values[i] < least || set.values[i] > most)
            return ql_fail_at(r->err, ql_yaml_place(r, node),
                              "%s must lie in %" PRId64 "..%" PRId64 ", but has %" PRId64, what, least, most,
                              set.values[i]);
    *values = set.values;
    *count = set.count;
    return QL_OK;
}

static ql_status shift_sources(ql_job_reader *r, const ql_yaml *node)
{
    ql_job *job = r->draft.job;
    ql_text text;
    r->is_placing_data = true;
    QL_TRY(ql_read_text(r, node, "`shift`", &text));
    r->is_placing_data = false;
    ql_scanner scanner = ql_scan(&r->draft, &text);
    uint32_t key;
    QL_TRY(ql_parse_key(&scanner, &(ql_scope){0}, &key));
    QL_TRY(ql_expect_end(&scanner, "the end of `shift`, which is a key such as `37*{cfg}//10`"));
    ql_key_table keys;
    ql_key_table_init(&keys, r->scratch, job);
    QL_TRY(ql_key_run_constant(&keys, &job->vocabulary, key, NULL, ql_yaml_place(r, node), &job->shift, r->err));
    job->shift = ql_modulo(job->shift, job->times.extent);
    job->is_shifted = true;
    int64_t *sources = QL_COPY(r->draft.arena, job->times.sources, job->times.source_count);
    for (size_t i = 0; i < job->times.source_count; i++)
        sources[i] = (sources[i] + job->shift) % job->times.extent;
    job->times.sources = sources;
    return QL_OK;
}

static ql_status read_time(ql_job_reader *r, const ql_yaml *node, ql_times *times)
{
    enum { EXTENT, SOURCES, SEPARATIONS, BOUNDARY, SHIFT, FIELD_COUNT };
    static const char *const NAMES[] = {"extent", "sources", "separations", "boundary", "shift"};
    const ql_yaml *fields[FIELD_COUNT];
    QL_TRY(ql_read_fields(r, node, "`time`", NAMES, FIELD_COUNT, fields));
    if (!fields[EXTENT])
        return ql_fail_at(r->err, ql_yaml_place(r, node), "`time` needs an `extent`, the number of time slices");
    QL_TRY(ql_read_integer(r, fields[EXTENT], "`extent`", 1, &times->extent));
    int most = fields[SEPARATIONS] ? MOST_SLICES : MOST_DEFAULT_SEPARATIONS;
    if (times->extent > most)
        return ql_fail_at(r->err, ql_yaml_place(r, fields[EXTENT]), "`extent` is too large: the limit is %d%s", most,
                          fields[SEPARATIONS] ? "" : " without `separations`");
    int boundary = 0;
    if (fields[BOUNDARY])
        QL_TRY(
            ql_read_choice(r, fields[BOUNDARY], "`boundary`", (const char *[]){"antiperiodic", "periodic"}, &boundary));
    times->antiperiodic = boundary == 0;
    if (fields[SOURCES])
        QL_TRY(read_times_within(r, fields[SOURCES], "`sources`", 0, times->extent - 1, &times->sources,
                                 &times->source_count));
    if (fields[SHIFT])
        QL_TRY(shift_sources(r, fields[SHIFT]));
    if (fields[SEPARATIONS])
        return read_times_within(r, fields[SEPARATIONS], "`separations`", -QL_MOST_SEPARATION, QL_MOST_SEPARATION,
                                 &times->separations, &times->separation_count);
    int64_t *all = QL_NEW(r->draft.arena, int64_t, (size_t)times->extent);
    for (int64_t dt = 0; dt < times->extent; dt++)
        all[dt] = dt;
    times->separations = all;
    times->separation_count = (size_t)times->extent;
    return QL_OK;
}

ql_status ql_read_declarations(ql_job_reader *r)
{
    static const int64_t ZERO[] = {0};
    QL_EACH (const ql_yaml *, format, &r->sections[QL_SECTION_FORMAT])
        QL_TRY(ql_read_format(r, *format));
    const ql_yaml *time, *spin;
    QL_TRY(only_one(r, QL_SECTION_TIME, "time", &time));
    QL_TRY(only_one(r, QL_SECTION_SPIN, "spin", &spin));
    r->draft.job->times = (ql_times){1, true, ZERO, ZERO, 1, 1};
    if (time) {
        ql_times *times = &r->draft.job->times;
        QL_TRY(read_time(r, time, times));
        if (times->source_count > QL_MOST_PAIRS / times->separation_count)
            return ql_fail_at(r->err, ql_yaml_place(r, time),
                              "`time` has %zu sources x %zu separations, and the limit is %d pairs",
                              times->source_count, times->separation_count, QL_MOST_PAIRS);
    }
    int basis = QL_DEGRAND_ROSSI;
    if (spin)
        QL_TRY(ql_read_choice(r, spin, "`spin`", ql_spin_basis_names, &basis));
    r->basis = (ql_spin_basis)basis;
    QL_TRY(ql_read_sets(r));
    QL_TRY(ql_read_tensors(r));
    QL_TRY(ql_declare_operators(r));
    QL_TRY(ql_spin_declare_gammas(&r->draft, r->basis));
    QL_TRY(ql_read_operators(r));
    return ql_read_claims(r);
}

static ql_status read_sections(ql_job_reader *r)
{
    QL_TRY(ql_expand_channels(r));
    QL_TRY(ql_read_declarations(r));
    QL_TRY(ql_read_correlators(r));
    QL_TRY(ql_draft_finish(&r->draft));
    ql_add_one_points(r->draft.arena, r->draft.job);
    return QL_OK;
}

typedef struct call {
    const char *path, *text;
    size_t size;
    const ql_job_options *options;
    ql_job *job;
    FILE *copy; /* Where to print it, or NULL. */
} call;

static ql_status load(ql_arena *arena, void *context, ql_error *err)
{
    static const ql_job_options DEFAULTS = {0};
    const call *c = context;
    ql_job_reader r = {.scratch = ql_arena_child(arena), .err = err, .options = c->options ? c->options : &DEFAULTS};
    r.draft = (ql_draft){.arena = arena, .err = err, .job = c->job, .warnings = r.options->warnings};
    *c->job = (ql_job){0};
    ql_status status = ql_read_job_files(&r, c->path, c->text, c->size);
    if (status == QL_OK)
        status = read_sections(&r);
    if (status == QL_OK && c->copy)
        status = ql_print_job(&r, c->copy);
    ql_arena_destroy(r.scratch);
    return status;
}

ql_status ql_job_load(ql_arena *arena, const char *path, const ql_job_options *options, ql_job *job, ql_error *err)
{
    return ql_arena_run(arena, load, &(call){path, NULL, 0, options, job, NULL}, err);
}

ql_status ql_job_parse(ql_arena *arena, const char *path, const char *text, size_t size, const ql_job_options *options,
                       ql_job *job, ql_error *err)
{
    return ql_arena_run(arena, load, &(call){path, size ? text : "", size, options, job, NULL}, err);
}

ql_status ql_job_print_expanded(const char *path, const ql_job_options *options, FILE *to, ql_error *err)
{
    ql_arena *arena = ql_arena_create();
    if (!arena)
        return ql_fail(err, QL_ERR_MEMORY, "out of host memory");
    ql_job job;
    ql_status status = ql_arena_run(arena, load, &(call){path, NULL, 0, options, &job, to}, err);
    ql_arena_destroy(arena);
    return status;
}
